"""The entry points, and the tables that callers get."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdjury.engines.intervals import beta_interval
from crowdjury.engines.memory import Memory
from crowdjury.engines.regions.answers import best_cut, chance_within, find_rivals
from crowdjury.engines.regions.existence import fit_existence
from crowdjury.engines.regions.geometry import BOX, SPAN, Region, Shape
from crowdjury.engines.regions.matching import match
from crowdjury.engines.regions.options import choose_labels
from crowdjury.engines.regions.places import place
from crowdjury.engines.regions.votes import GOLD, RegionVotes, encode
from crowdjury.engines.tables import GoldByTask

TOLERANCE = 0.1
"""An answer is right if its F1 is at least 1 minus this: no error in 4 objects, or 3 wrong labels in 30."""
HARD_MARGIN = 0.15
"""A task is hard if its difficulty is this much above the median task's."""
PRIOR_VOTES = 2
"""A worker or a task is taken to have been like the others on this many votes before the first."""


@dataclass(frozen=True)
class RegionResult:
    """The verdicts, and what was learnt on the way. The distance of two answers is 1 - F1.

    Attributes:
        tasks: By task: `answer`, a list of regions; `confidence`, the chance that it is within the tolerance of the
            truth; `difficulty`, how far one more vote is expected to be from the truth; `hard`; the number of `votes`;
            `region_confidence`, for each region of the answer, the chance that it exists with that label and place; and
            `missing`, the expected number of objects that the answer leaves out.
        workers: By worker, most accurate first: the number of `votes`; `accuracy`, their answers' mean F1, with its 90%
            interval from `accuracy_low` to `accuracy_high`; `misses`, the share of objects that they do not mark; and
            `false_marks`, the share of their marks that are of no object.
        weights: A row per vote: `task`, `worker` and `weight`, its share of the marks behind the answer. It is 0 on a
            gold task.
        tolerance: The one given, or else the default.
        converged: False if the fit stopped at its limit of iterations.
    """

    tasks: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float
    converged: bool


def infer_spans(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> RegionResult:
    """`infer_regions` for dicts of `start`, `end` (exclusive) and `label`. A span is right if all three are."""
    return infer_regions(votes, SPAN, gold, tolerance)


def infer_boxes(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> RegionResult:
    """`infer_regions` for dicts of `x`, `y`, `width`, `height` and `label`. A box is right at an IoU of 0.5."""
    return infer_regions(votes, BOX, gold, tolerance)


def infer_regions(
    votes: pd.DataFrame,
    shape: Shape,
    gold: GoldByTask | None = None,
    tolerance: float | None = None,
    memory: Memory | None = None,
    most: Mapping[Hashable, int] | None = None,
) -> RegionResult:
    """Infer each task's regions, and each worker's misses and false marks.

    Args:
        votes: Columns `task`, `worker` and `answer`, a list of regions, which may be empty. Of a worker's repeated
            answers, the last counts.
        shape: `SPAN`, `BOX` or `SEGMENT`.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: How far below 1 an answer's F1 may be and still count as right. The default is 0.1.
        memory: A new one to fill, or that of a full fit to judge these tasks by.
        most: By label, how many regions an answer may have. The likeliest stand.

    Raises:
        ValueError: A column or a value is missing, a region is malformed, the answers to a task hold more than 3,000
            regions, or the tolerance is not from 0 to below 1.
    """
    tolerance = TOLERANCE if tolerance is None else tolerance
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance is a share of an answer's regions, from 0 to below 1, not {tolerance!r}")
    memory = memory or Memory()
    coded = encode(votes, gold, shape, memory)
    memory.needs_votes(len(coded.task))
    candidates = match(coded)
    task, group, n_tasks = candidates.task, candidates.of_mark, len(coded.tasks)
    first_labels = coded.mark_label[
        choose_labels(coded, candidates, np.ones(len(task)), memory.part("first labels")).mark
    ]
    existence = fit_existence(coded, candidates, first_labels, memory)
    real = np.where(coded.is_gold[task], candidates.gold_mark >= 0, existence.real)
    labels = choose_labels(coded, candidates, real, memory.part("final labels"))
    places = place(coded, candidates, real, memory.part("places"))
    right = real * labels.mark_right[labels.mark] * places.right
    # A span that loses to one that it overlaps was another view of the same object, and is not one more.
    distinct = ~find_rivals(coded, candidates, places.corners, right)
    objects = np.bincount(task, real * distinct, n_tasks) + existence.unseen

    voters = np.bincount(coded.task, minlength=n_tasks)
    unanimous = ~coded.is_gold[task] & (np.bincount(group) == voters[task])
    kept = distinct & (unanimous | (right > memory.keep("cut", best_cut(right[distinct], objects.sum()))))
    answers: list[list[Region]] = [[] for _ in range(n_tasks)]
    confidences: list[list[float]] = [[] for _ in range(n_tasks)]
    label, names = coded.mark_label[labels.mark], coded.labels.tolist()
    if most:
        place_in_label = pd.Series(np.where(kept, right, -1)).groupby([task, label]).rank("first", ascending=False)
        allowed = np.array([most.get(name, np.inf) for name in names])[label]
        kept &= coded.is_gold[task] | (place_in_label.to_numpy() <= allowed)
    order = np.lexsort((label, *places.corners.T[::-1]))
    for one in order[kept[order]].tolist():
        answers[task[one]].append(shape.region(places.corners[one].tolist(), names[label[one]]))
        confidences[task[one]].append(float(right[one]))

    marks, found = _by_vote(coded, np.ones(len(group))), _by_vote(coded, (real * distinct)[group])
    hits = _by_vote(coded, (real * distinct)[group] * labels.mark_right * places.mark_right)
    there = objects[coded.task]
    # An empty answer is right if there is no object.
    f1 = np.where(marks > 0, 2 * hits / np.maximum(marks + there, 1), 1 - there).clip(0, 1)
    guessed = f1 * existence.unseen[coded.task] / np.maximum(marks + there, 1)
    crowd = memory.keep("usual F1", (f1.sum() + 2) / (len(f1) + 3))
    difficulty = 1 - (np.bincount(coded.task, f1, n_tasks) + PRIOR_VOTES * crowd) / (voters + PRIOR_VOTES)
    usual = memory.keep("usual difficulty", pd.Series(difficulty).median())
    tasks = {
        "answer": pd.Series(answers, coded.tasks, object),
        "confidence": chance_within(task, kept, real * distinct, right * distinct, existence.unseen, tolerance),
        "difficulty": difficulty,
        "hard": pd.array(difficulty > usual + HARD_MARGIN, "boolean"),
        "votes": voters,
        "region_confidence": pd.Series(confidences, coded.tasks, object),
        "missing": np.maximum(objects - np.bincount(task, real * kept, n_tasks), 0),
    }
    misses, false_marks = (there - found, there), (marks - _by_vote(coded, real[group]), marks)
    return RegionResult(
        tasks=pd.DataFrame(tasks, index=coded.tasks),
        workers=_workers(coded, f1, guessed, crowd, misses, false_marks),
        weights=_weights(coded, _by_vote(coded, kept[group])),
        tolerance=tolerance,
        converged=existence.converged,
    )


def _by_vote(votes: RegionVotes, by_mark: np.ndarray) -> np.ndarray:
    drawn = votes.mark_vote != GOLD
    return np.bincount(votes.mark_vote[drawn], by_mark[drawn], len(votes.task)).astype(float)


def _workers(
    votes: RegionVotes,
    f1: np.ndarray,
    guessed: np.ndarray,
    crowd: float,
    misses: tuple[np.ndarray, ...],
    false: tuple[np.ndarray, ...],
) -> pd.DataFrame:
    """By vote: `guessed` is how far its F1 rests on the estimate of unseen objects; the rest are parts and wholes."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(votes.worker, values, len(votes.workers))

    def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        return (total(part) + part.sum() / max(whole.sum(), 1)) / (total(whole) + 1)

    count = np.bincount(votes.worker, minlength=len(votes.workers))
    accuracy = (total(f1) + PRIOR_VOTES * crowd) / (count + PRIOR_VOTES)
    # As if each answer were wholly right or wrong. F1 varies less than that, which leaves room for doubt of the truth.
    low, high = beta_interval(accuracy, count + PRIOR_VOTES)
    doubt = total(guessed) / np.maximum(count, 1)
    columns = {
        "votes": count,
        "accuracy": accuracy,
        "accuracy_low": np.maximum(low - doubt, 0),
        "accuracy_high": np.minimum(high + doubt, 1),
        "misses": share(*misses),
        "false_marks": share(*false),
    }
    return pd.DataFrame(columns, index=votes.workers).sort_values("accuracy", ascending=False, kind="stable")


def _weights(votes: RegionVotes, behind: np.ndarray) -> pd.DataFrame:
    behind = np.where(np.bincount(votes.task, behind)[votes.task] > 0, behind, 1)
    weight = behind / np.bincount(votes.task, behind)[votes.task] * ~votes.is_gold[votes.task]
    ids = {"task": votes.tasks.take(votes.task), "worker": votes.workers.take(votes.worker)}
    return pd.DataFrame(ids | {"weight": weight})
