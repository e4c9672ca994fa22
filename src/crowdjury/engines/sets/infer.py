"""The entry points, and the tables that callers get."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index
from crowdjury.engines.lookup import Lookup
from crowdjury.engines.sets.chances import chance_right, overall
from crowdjury.engines.sets.model import Rates, fit_rates, predict_applies
from crowdjury.engines.sets.votes import Path, SetVotes, Tree, encode, tips
from crowdjury.engines.skill import PRIOR_VOTES, accuracy_columns, difficulty_columns, usual_accuracy
from crowdjury.engines.tables import GoldByTask

SURE = 2 / 3
"""Below the top, an option must be this likely, given its parent, for a path to go on to it."""


@dataclass(frozen=True)
class AnswerRules:
    """What answers look like, and which of them a verdict may be."""

    nested: bool = False  # an answer lists paths, such as [["animal", "dog"], ["plant"]], and not options
    # A path ends at the deepest node that we are sure of; or with this, at the likeliest leaf that somebody ticked.
    leaves_only: bool = False
    most_paths: int | None = None  # of more than this, the likeliest stand

    def paths(self, answer: Any) -> Iterable[Path]:
        return map(_options, _listed(answer)) if self.nested else zip(_options(answer))

    def name(self, path: Path) -> Any:
        return list(path) if self.nested else path[0]


@dataclass(frozen=True)
class SetParameters:
    tolerance: int
    tree: Tree
    rates: Rates | None  # None if no vote spoke of any option
    weights: Lookup  # by worker
    usual_accuracy: float


@dataclass(frozen=True)
class SetVerdicts:
    """Which options apply.

    Attributes:
        tasks: By task: `answer`; `confidence`, the chance that it is right, within the tolerance; `difficulty`, the
            chance that one more vote is not; `hard`, if that is clearly more than usual; the number of `votes`;
            `loss`, the expected number of options that are missing or extra; and `size`, that of the answer's options
            and the truth's together.
        options: A row for each option that somebody ticked on a task: `task`, `option`, the number of `ticks`, and the
            `probability` that it applies.
        weights: A row per vote: `task`, `worker` and `weight`, about what one of its ticks adds to the log-odds.
        tolerance: How many options may be wrong in an answer that counts as right.
    """

    tasks: pd.DataFrame
    options: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float


@dataclass(frozen=True)
class SetResult(SetVerdicts):
    """The verdicts, and what only a fit finds.

    Attributes:
        workers: By worker, most accurate first: `votes`; `accuracy`, the share of them that are right, with its 90%
            interval from `accuracy_low` to `accuracy_high`; `misses`, the share of the options that apply which they
            leave out; and `false_marks`, the share of their ticks that do not apply.
        converged: False if the fit stopped at its limit of iterations.
    """

    workers: pd.DataFrame
    converged: bool


def infer_multilabel(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> SetResult:
    return fit(votes, AnswerRules(), gold, tolerance)[1]


def infer_taxonomy(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> SetResult:
    return fit(votes, AnswerRules(nested=True), gold, tolerance)[1]


def fit(
    votes: pd.DataFrame, rules: AnswerRules, gold: GoldByTask | None = None, tolerance: float | None = None
) -> tuple[SetParameters, SetResult]:
    """Infer which options apply to each task, and each worker's misses and false marks.

    Args:
        votes: Columns `task`, `worker` and `answer`, a list of options or of paths. An empty list says that none
            applies; whoever did not answer has no row. A worker's last answer to a task counts.
        rules: Whether the options are a tree, and what a verdict may hold.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: How many options, or nodes of a tree, may be missing or extra in an answer that counts as right. The
            default is none.

    Raises:
        ValueError: A column or a value is missing, an answer is not a list, or the tolerance is negative.
    """
    coded = encode(votes, gold, rules.paths)
    if tolerance is not None and not 0 <= tolerance < np.inf:
        raise ValueError(f"tolerance must be a number of options, from 0 up, not {tolerance!r}")
    allowed, (rates, applies, converged) = int(tolerance or 0), fit_rates(coded)
    right = _votes_right(coded, applies, allowed)
    habits, weight = _habits(coded, overall(coded.cells, applies))
    weights = Lookup.of(coded.workers, weight, default=weight.sum() / max(len(weight), 1))
    parameters = SetParameters(allowed, coded.tree, rates, weights, usual_accuracy(right))
    workers = pd.DataFrame(accuracy_columns(coded.worker, right, len(coded.workers)) | habits, index=coded.workers)
    workers = workers.sort_values("accuracy", ascending=False, kind="stable")
    verdicts = _verdicts(parameters, coded, rules, applies, right)
    return parameters, SetResult(**vars(verdicts), workers=workers, converged=converged)


def predict(
    parameters: SetParameters, votes: pd.DataFrame, rules: AnswerRules, gold: GoldByTask | None = None
) -> SetVerdicts:
    """Judge any tasks by an earlier fit, whose tree must fit their answers."""
    coded = encode(votes, gold, rules.paths, parameters.tree)
    applies = predict_applies(parameters.rates, coded)
    return _verdicts(parameters, coded, rules, applies, _votes_right(coded, applies, parameters.tolerance))


def _listed(value: Any) -> Any:
    if not isinstance(value, list | tuple | set | frozenset | np.ndarray):
        raise ValueError(f"{value!r:.60} is not a list: give options as ['a', 'b'], and paths as [['a', 'b'], ['c']]")
    return value


def _options(value: Any) -> Path:
    if not all(isinstance(option, Hashable) and option is not None and option == option for option in _listed(value)):
        raise ValueError(f"{value!r:.60} is not a list of options: each must be a string or a number")
    return tuple(value.tolist() if isinstance(value, np.ndarray) else value)


def _votes_right(votes: SetVotes, applies: np.ndarray, tolerance: int) -> np.ndarray:
    ticks = votes.mark_vote[votes.ticked], votes.mark_cell[votes.ticked]
    return chance_right(votes, applies, votes.task, ticks, tolerance)


def _verdicts(
    parameters: SetParameters, votes: SetVotes, rules: AnswerRules, applies: np.ndarray, right: np.ndarray
) -> SetVerdicts:
    cells, nodes = votes.cells, votes.tree.nodes
    chance, everyone = overall(cells, applies), np.arange(len(votes.tasks))
    ticks = np.bincount(votes.mark_cell[votes.ticked], minlength=len(chance))
    kept = _choose(votes, applies, ticks)
    if rules.leaves_only:
        kept = _down_to_leaves(votes, kept, chance, ticks)
    if rules.most_paths:
        kept = _likeliest_paths(votes, kept, chance, rules.most_paths)
    chosen = np.flatnonzero(kept)
    paths: list[list[Path]] = [[] for _ in everyone]
    for task, node in zip(cells.task[chosen], cells.node[chosen], strict=True):
        paths[task].append(nodes[node])
    tasks = {
        "answer": [[*map(rules.name, tips(each))] for each in paths],
        "confidence": chance_right(votes, applies, everyone, (cells.task[chosen], chosen), parameters.tolerance),
        "loss": np.bincount(cells.task, np.abs(kept - chance), len(everyone)),
        "size": np.bincount(cells.task, kept + chance, len(everyone)),
        **difficulty_columns(votes.task, right, len(everyone), parameters.usual_accuracy),
    }
    listed = np.flatnonzero((ticks > 0) | (chance > 0.5))
    options = {
        "task": votes.tasks.take(cells.task[listed]),
        "option": as_index(rules.name(nodes[node]) for node in cells.node[listed]),
        "ticks": ticks[listed],
        "probability": chance[listed],
    }
    weights = {
        "task": votes.tasks.take(votes.task),
        "worker": votes.workers.take(votes.worker),
        "weight": parameters.weights[votes.workers][votes.worker],
    }
    tables = pd.DataFrame(tasks, index=votes.tasks), pd.DataFrame(options), pd.DataFrame(weights)
    return SetVerdicts(*tables, parameters.tolerance)


def _choose(votes: SetVotes, applies: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """Marks the cells that more probably apply than not, of those that somebody ticked, down to the last sure one.

    "None applies" is an answer of its own: where no voter gave it, the likeliest option at the top stands instead.
    """
    cells, size = votes.cells, len(votes.tasks)
    chance = overall(cells, applies)
    sure = overall(cells, ((cells.depth == 0) | (applies > SURE)).astype(float)) > 0
    chosen = sure & (chance > 0.5) & ((ticks > 0) | votes.is_gold[cells.task])
    blank = np.bincount(votes.mark_vote, votes.ticked, len(votes.task)) == 0
    may_be_empty = votes.is_gold | (np.bincount(votes.task, blank, size) > 0)
    top = np.flatnonzero((cells.depth == 0) & (ticks > 0) & ~may_be_empty[cells.task])
    chosen[_likeliest(top, cells.task, chance)] = True
    return chosen


def _down_to_leaves(votes: SetVotes, chosen: np.ndarray, chance: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    cells, chosen = votes.cells, chosen.copy()
    for depth in range(1, cells.depth.max(initial=0) + 1):
        onward = (cells.depth == depth) & (ticks > 0) & _ends(votes, chosen)[cells.parent]
        chosen[_likeliest(np.flatnonzero(onward), cells.parent, chance)] = True
    return chosen


def _likeliest_paths(votes: SetVotes, chosen: np.ndarray, chance: np.ndarray, count: int) -> np.ndarray:
    cells = votes.cells
    kept = chosen & votes.is_gold[cells.task]
    kept[_likeliest(np.flatnonzero(_ends(votes, chosen)), cells.task, chance, count)] = True
    for depth in range(cells.depth.max(initial=0), 0, -1):
        kept[cells.parent[kept & (cells.depth == depth)]] = True
    return kept


def _ends(votes: SetVotes, chosen: np.ndarray) -> np.ndarray:
    """Marks the chosen cells at which a path stops. An expert's paths stay as they are, so they have none."""
    cells = votes.cells
    ends = chosen & ~votes.is_gold[cells.task]
    ends[cells.parent[chosen & (cells.depth > 0)]] = False
    return ends


def _likeliest(among: np.ndarray, family: np.ndarray, chance: np.ndarray, count: int = 1) -> np.ndarray:
    """Of the cells `among`, the `count` likeliest of each family."""
    among = among[np.lexsort((-chance[among].round(6), family[among]))]
    return among[np.arange(len(among)) - np.searchsorted(family[among], family[among]) < count]


def _habits(votes: SetVotes, chance: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each worker's misses and false marks, and the log of how much likelier they tick what applies."""
    worker, applies = votes.worker[votes.mark_vote], chance[votes.mark_cell]

    def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        usual = (part @ whole + 0.5) / (whole.sum() + 2)
        parts, wholes = (np.bincount(worker, each, len(votes.workers)) for each in (part * whole, whole))
        return (parts + PRIOR_VOTES * usual) / (wholes + PRIOR_VOTES)

    misses = share(~votes.ticked, applies)
    weight = np.log((1 - misses) / share(votes.ticked, 1 - applies))
    return {"misses": misses, "false_marks": share(1 - applies, votes.ticked)}, weight
