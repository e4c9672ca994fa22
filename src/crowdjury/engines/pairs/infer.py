"""The one way in to the ranking engines."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crowdjury.engines.pairs.bradley_terry import bradley_terry
from crowdjury.engines.pairs.cgem import cgem
from crowdjury.engines.pairs.coding import read_comparisons
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.fit import Edges, RankingFit, Verdicts
from crowdjury.engines.pairs.frames import Gold
from crowdjury.engines.pairs.paper import cgem_paper, em, graph_em
from crowdjury.engines.pairs.result import RankingResult, tabulate

_ENGINES: dict[str, Callable[[Comparisons], RankingFit]] = {
    "cgem": cgem,
    "cgem-paper": cgem_paper,
    "graph-em": graph_em,
    "em": em,
    "bradley-terry": bradley_terry,
}
ENGINES = tuple(_ENGINES)


def infer_ranking(
    votes: pd.DataFrame, engine: str = "cgem", gold: Gold = None, per_task: bool = False
) -> RankingResult:
    """Turn pairwise votes into verdicts, a ranking and an account of each annotator.

    Args:
        votes: Columns `worker`, `left`, `right` and `winner` (missing for a tie). A `side` column ("left", "right",
            missing for a tie) may replace `winner`, and must where an item meets itself. With a `task` column, an
            annotator's last vote on a task counts; without one, every row does. With a `group` column, items are
            ranked within their group; without one, within the sets that comparisons connect.
        engine: One of "cgem", "cgem-paper", "graph-em", "em" and "bradley-terry".
        gold: Experts' answers, with the columns of `votes` except `worker`; or a mapping from task to winner. Gold
            fixes its verdict, and teaches the engine about the annotators who voted there.
        per_task: Judge each task by its own votes, as when two models answer many prompts. Otherwise the tasks that
            show one pair share one verdict, which the rest of the graph may overturn.

    Raises:
        ValueError: The engine is unknown, a column or an id is missing, or a winner is neither side.
    """
    if engine not in ENGINES:
        raise ValueError(f"unknown ranking engine {engine!r}: choose from {', '.join(ENGINES)}")
    data = read_comparisons(votes, gold, per_task)
    if not len(data.gold):
        nothing = np.zeros(0)
        return tabulate(data, RankingFit(Verdicts(np.zeros((0, 3))), Edges(nothing, nothing), nothing, converged=True))
    return tabulate(data, _ENGINES[engine](data))
