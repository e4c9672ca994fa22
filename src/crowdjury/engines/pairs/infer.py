"""The one way in to the ranking engines."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from crowdjury.engines.pairs.bradley_terry import bradley_terry
from crowdjury.engines.pairs.cgem import cgem
from crowdjury.engines.pairs.coding import read_comparisons
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.fit import Edges, RankingFit, Verdicts
from crowdjury.engines.pairs.frames import Gold
from crowdjury.engines.pairs.models import advice_of, check_answers, read_answers, score_models, unvoted_tasks
from crowdjury.engines.pairs.paper import cgem_paper, em, graph_em
from crowdjury.engines.pairs.result import RankingResult, tabulate
from crowdjury.engines.pairs.voices import fit_voices

_ENGINES: dict[str, Callable[[Comparisons], RankingFit]] = {
    "cgem": partial(fit_voices, engine=cgem),
    "cgem-paper": cgem_paper,
    "graph-em": graph_em,
    "em": em,
    "bradley-terry": bradley_terry,
}
ENGINES = tuple(_ENGINES)


def infer_ranking(
    votes: pd.DataFrame,
    engine: str = "cgem",
    gold: Gold = None,
    per_task: bool = False,
    *,
    models: pd.DataFrame | None = None,
) -> RankingResult:
    """Turn pairwise votes into verdicts, a ranking and an account of each annotator.

    Args:
        votes: Columns `worker`, `left`, `right` and `winner` (missing for a tie). A `side` column ("left", "right",
            missing for a tie) may replace `winner`, and must where an item meets itself. With a `task` column, an
            annotator's last vote on a task counts; without one, every row does. With a `group` column, items are
            ranked within their group; without one, within the sets that comparisons connect. An optional `time`
            (dates, ISO text or numbers) lets `cgem` notice that an annotator's skill has changed.
        engine: One of "cgem", "cgem-paper", "graph-em", "em" and "bradley-terry".
        gold: Experts' answers, with the columns of `votes` except `worker`; or a mapping from task to winner. Gold
            fixes its verdict, and teaches the engine about the annotators who voted there.
        per_task: Judge each task by its own votes, as when two models answer many prompts. Otherwise the tasks that
            show one pair share one verdict, which the rest of the graph may overturn.
        models: Models' answers: `task`, `model`, `winner` or `side` and, if there is one, a `score` that is higher when
            the model is surer. `cgem` weighs them by how well they foretell people's votes, which must have been cast
            without seeing them; other engines only score them. With `left` and `right` (and `group`, if the votes have
            one), a side is as that row shows it, and if any model earns weight, a task that only models answered gets
            a row with 0 `votes`.

    Raises:
        ValueError: The engine is unknown, a column or an id is missing, or a winner is neither side.
    """
    if engine not in ENGINES:
        raise ValueError(f"unknown ranking engine {engine!r}: choose from {', '.join(ENGINES)}")
    data = read_comparisons(votes, gold, per_task)
    models = None if models is None else check_answers(models, votes)
    fit = _fit(data, engine)
    result = alone = tabulate(data, fit)
    if models is None:
        return result

    unvoted = unvoted_tasks(models, votes, data)
    wider = read_comparisons(votes, gold, per_task, unvoted) if len(unvoted) else data
    answers, weights = read_answers(models, wider), None
    if engine == "cgem" and (answers["position"] >= 0).any():
        probability = np.full((len(wider.gold), 3), 1 / 3)
        # More tasks and items change the codes, but not the order of the votes.
        probability[wider.votes.contest] = fit.verdicts.probability[data.votes.contest]
        advice, weights = advice_of(answers, wider, probability)
        if weights.any():
            result = tabulate(wider, _fit(replace(wider, advice=advice), engine))
    return replace(result, models=score_models(answers, wider, weights), without_models=alone)


def _fit(data: Comparisons, engine: str) -> RankingFit:
    if not len(data.gold):
        nothing = np.zeros(0)
        return RankingFit(Verdicts(np.zeros((0, 3))), Edges(nothing, nothing), nothing, converged=True)
    return _ENGINES[engine](data)
