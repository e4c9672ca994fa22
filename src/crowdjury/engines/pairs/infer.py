"""The one way in to the ranking engines."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.engines.pairs import surroundings
from crowdjury.engines.pairs.bradley_terry import bradley_terry
from crowdjury.engines.pairs.cgem import cgem
from crowdjury.engines.pairs.coding import read_comparisons
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.fit import Edges, RankingFit, Verdicts
from crowdjury.engines.pairs.frames import Gold
from crowdjury.engines.pairs.models import (
    advice_of,
    came_first,
    check_answers,
    checked_by_ranking,
    read_answers,
    score_models,
    unvoted_tasks,
)
from crowdjury.engines.pairs.paper import cgem_paper, em, graph_em
from crowdjury.engines.pairs.result import RankingResult, tabulate
from crowdjury.engines.pairs.voices import fit_voices

_BASELINES: dict[str, Callable[[Comparisons], RankingFit]] = {
    "cgem-paper": cgem_paper,
    "graph-em": graph_em,
    "em": em,
    "bradley-terry": bradley_terry,
}
ENGINES = ("cgem", *_BASELINES)


def infer_ranking(
    votes: pd.DataFrame,
    engine: str = "cgem",
    gold: Gold = None,
    per_task: bool = False,
    *,
    models: pd.DataFrame | None = None,
    memory: Memory | None = None,
    every_task: pd.DataFrame | None = None,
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
            a row with 0 `votes`. A `time` is as for labels.
        memory: A new one to fill, or that of a full fit to judge these tasks by. Then only `tasks` and `weights` hold.
        every_task: For filling a memory: by task, voted on or not, its `left`, `right` and any `group`, all as text.

    Raises:
        ValueError: The engine is unknown, a column or an id is missing, or a winner is neither side.
    """
    if engine not in ENGINES:
        raise ValueError(f"unknown ranking engine {engine!r}: choose from {', '.join(ENGINES)}")
    data = read_comparisons(votes, gold, per_task)
    models = None if models is None else check_answers(models, votes)
    memory = memory or Memory()
    if engine != "cgem":
        memory.refuse("only cgem can judge a few tasks")
    if not memory.learning:
        return _judge_few(data, votes, gold, models, memory)
    fit = _fit(data, engine, memory)
    result = alone = tabulate(data, fit)
    memory.keep("has ties", data.has_ties)
    memory.keep("advised", False)
    if models is not None:
        unvoted = unvoted_tasks(models, votes, data) if len(votes) else pd.DataFrame()
        wider = read_comparisons(votes, gold, per_task, unvoted) if len(unvoted) else data
        answers, weights = read_answers(models, wider), None
        if engine == "cgem" and (answers["position"] >= 0).any():
            probability = np.full((len(wider.gold), 3), 1 / 3)
            # More tasks and items change the codes, but not the order of the votes.
            probability[wider.votes.contest] = fit.verdicts.probability[data.votes.contest]
            answers = answers if per_task else checked_by_ranking(answers, wider, probability)
            advice, weights = advice_of(answers, wider, probability, memory)
            if memory.keep("advised", bool(weights.any())):
                advised = replace(wider, advice=advice, advice_came_first=came_first(answers, wider, weights))
                data, fit = wider, _fit(advised, engine, memory)
                result = tabulate(data, fit)
        result = replace(result, models=score_models(answers, wider, weights), without_models=alone)
    if every_task is not None and fit.around is not None:
        memory.by_task = surroundings.by_task(data, fit, every_task, memory)
    return result


def _judge_few(
    data: Comparisons, votes: pd.DataFrame, gold: Gold, models: pd.DataFrame | None, memory: Memory
) -> RankingResult:
    if data.has_ties and not memory["has ties"]:
        raise NotLearnt("this is the project's first tie")
    is_advised = models is not None and memory["advised"]
    if models is not None and is_advised and len(unvoted := unvoted_tasks(models, votes, data)):
        data = read_comparisons(votes, gold, data.per_task, unvoted)
    data = replace(data, has_ties=memory["has ties"], around=surroundings.recall(data, memory))
    if models is not None and is_advised and len(data.gold):
        # Once the weights are known, the advice does not depend on what people said.
        advice, _ = advice_of(read_answers(models, data), data, np.full((len(data.gold), 3), 1 / 3), memory)
        data = replace(data, advice=advice)
    return tabulate(data, _fit(data, "cgem", memory))


def _fit(data: Comparisons, engine: str, memory: Memory) -> RankingFit:
    if not len(data.gold):
        memory.needs_votes(0)
        nothing = np.zeros(0)
        return RankingFit(Verdicts(np.zeros((0, 3))), Edges(nothing, nothing), nothing, converged=True)
    return fit_voices(data, cgem, memory) if engine == "cgem" else _BASELINES[engine](data)
