"""The entry points, and the tables that callers get."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.intervals import beta_interval
from crowdjury.engines.lookup import Lookup
from crowdjury.engines.regions.answers import best_cut, chance_within, find_rivals, given_rarity, rarity_of_empty
from crowdjury.engines.regions.existence import Detection, Existence, fit_existence, predict_existence
from crowdjury.engines.regions.geometry import BOX, SPAN, Region, Shape
from crowdjury.engines.regions.matching import Candidates, match
from crowdjury.engines.regions.options import Choice, Confusions, LabelOptions
from crowdjury.engines.regions.places import Places, Precision, fit_places, predict_places
from crowdjury.engines.regions.points import learn_reach, with_reach
from crowdjury.engines.regions.votes import GOLD, RegionVotes, encode
from crowdjury.engines.tables import GoldByTask

TOLERANCE = 0.1
"""An answer is right if its F1 is at least 1 minus this: no error in 4 objects, or 3 wrong labels in 30."""
HARD_MARGIN = 0.15
"""A task is hard if its difficulty is this much above the median task's."""
PRIOR_VOTES = 2
"""A worker or a task is taken to have been like the others on this many votes before the first."""


@dataclass(frozen=True)
class RegionParameters:
    tolerance: float
    labels: list[Any]
    worker_codes: Lookup  # the numbers that other keys are made of. All newcomers share one that is in none of them.
    first_labels: Confusions  # as if every candidate were real
    detection: Detection
    final_labels: Confusions
    precision: Precision
    cut: float  # a region must be likelier than this to be in an answer
    usual_f1: float
    usual_difficulty: float
    reach: float = 0
    empty_rarity: float = 1  # from `rarity_of_empty`: under 1 where nearly every task has an object


@dataclass(frozen=True)
class RegionVerdicts:
    """The distance of two answers is 1 - F1.

    Attributes:
        tasks: By task: `answer`, a list of regions; `confidence`, the chance that it is within the tolerance of the
            truth; `difficulty`, how far one more vote is expected to be from the truth; `hard`; the number of `votes`;
            `region_confidence`, for each region of the answer, the chance that it exists with that label and place;
            `missing`, the expected number of objects that the answer leaves out; `loss`, that of its wrong regions and
            the true ones that it lacks; and `size`, that of its regions and the truth's together.
        weights: A row per vote: `task`, `worker` and `weight`, its share of the marks behind the answer. It is 0 on a
            gold task.
        tolerance: The one given, or else the default.
        reach: How far a point or an instant may be from the true one. It is 0 for other shapes.
    """

    tasks: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float
    reach: float


@dataclass(frozen=True)
class RegionResult(RegionVerdicts):
    """The verdicts, and what only a fit finds.

    Attributes:
        workers: By worker, most accurate first: the number of `votes`; `accuracy`, their answers' mean F1, with its 90%
            interval from `accuracy_low` to `accuracy_high`; `misses`, the share of objects that they do not mark; and
            `false_marks`, the share of their marks that are of no object.
        converged: False if the fit stopped at its limit of iterations.
    """

    workers: pd.DataFrame
    converged: bool


def infer_spans(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> RegionResult:
    """`infer_regions` for dicts of `start`, `end` (exclusive) and `label`. A span is right if all three are."""
    return infer_regions(votes, SPAN, gold, tolerance)


def infer_boxes(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> RegionResult:
    """`infer_regions` for dicts of `x`, `y`, `width`, `height` and `label`. A box is right at an IoU of 0.5."""
    return infer_regions(votes, BOX, gold, tolerance)


def infer_regions(
    votes: pd.DataFrame, shape: Shape, gold: GoldByTask | None = None, tolerance: float | None = None
) -> RegionResult:
    return fit(votes, shape, gold, tolerance)[1]


def fit(
    votes: pd.DataFrame,
    shape: Shape,
    gold: GoldByTask | None = None,
    tolerance: float | None = None,
    most: Mapping[Hashable, int] | None = None,
) -> tuple[RegionParameters, RegionResult]:
    """Infer each task's regions, and each worker's misses and false marks.

    Args:
        votes: Columns `task`, `worker` and `answer`, a list of regions, which may be empty. Of a worker's repeated
            answers, the last counts.
        shape: Such as `SPAN`, `BOX` or `POINT`.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: How far below 1 an answer's F1 may be and still count as right. The default is 0.1.
        most: By label, how many regions an answer may have. The likeliest stand.

    Raises:
        ValueError: A column or a value is missing, a region is malformed, the answers to a task hold more than 3,000
            regions, or the tolerance is not from 0 to below 1.
    """
    tolerance = TOLERANCE if tolerance is None else tolerance
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance is a share of an answer's regions, from 0 to below 1, not {tolerance!r}")
    coded = encode(votes, gold, shape)
    coded = replace(coded, shape=with_reach(shape, reach := learn_reach(coded)))
    candidates = match(coded)
    options = LabelOptions(coded, candidates)
    first_labels, labels = options.fit(np.ones(len(candidates.task)))
    detection, existence = fit_existence(coded, candidates, coded.mark_label[labels.mark])
    rarity = 1 if shape.exact else rarity_of_empty(candidates.task, existence.real, len(coded.tasks))
    existence = replace(existence, real=given_rarity(candidates.task, existence.real, rarity))
    final_labels, labels = options.fit(existence.real)
    precision, places = fit_places(coded, candidates, existence.real)
    scores = _Scores(coded, candidates, existence, labels, places)
    usual_f1 = float((scores.f1.sum() + 2) / (len(scores.f1) + 3))
    parameters = RegionParameters(
        tolerance=tolerance,
        labels=coded.labels.tolist(),
        worker_codes=Lookup.of(coded.workers, coded.worker_codes, default=len(coded.workers)),
        first_labels=first_labels,
        detection=detection,
        final_labels=final_labels,
        precision=precision,
        cut=best_cut(scores.right[scores.distinct], scores.objects.sum()),
        usual_f1=usual_f1,
        usual_difficulty=float(pd.Series(scores.difficulty(usual_f1)).median()),
        reach=reach,
        empty_rarity=rarity,
    )
    verdicts, workers = _verdicts(parameters, scores, most), _workers(scores, usual_f1)
    return parameters, RegionResult(**vars(verdicts), workers=workers, converged=existence.converged)


def predict(
    parameters: RegionParameters,
    votes: pd.DataFrame,
    shape: Shape,
    gold: GoldByTask | None = None,
    most: Mapping[Hashable, int] | None = None,
) -> RegionVerdicts:
    """Judge any tasks by an earlier fit, which must know all of their labels."""
    coded = encode(votes, gold, with_reach(shape, parameters.reach))
    coded = coded.numbered_as(parameters.labels, parameters.worker_codes)
    candidates = match(coded)
    options = LabelOptions(coded, candidates)
    labels = options.predict(parameters.first_labels, np.ones(len(candidates.task)))
    existence = predict_existence(parameters.detection, coded, candidates, coded.mark_label[labels.mark])
    existence = replace(existence, real=given_rarity(candidates.task, existence.real, parameters.empty_rarity))
    labels = options.predict(parameters.final_labels, existence.real)
    places = predict_places(parameters.precision, coded, candidates, existence.real)
    return _verdicts(parameters, _Scores(coded, candidates, existence, labels, places), most)


class _Scores:
    """How likely each candidate is to be right, and how near each vote is to the truth."""

    def __init__(
        self, votes: RegionVotes, candidates: Candidates, existence: Existence, labels: Choice, places: Places
    ) -> None:
        self.votes, self.candidates, self.real, self.unseen = votes, candidates, existence.real, existence.unseen
        self.label, self.corners = votes.mark_label[labels.mark], places.corners
        self.right = self.real * labels.mark_right[labels.mark] * places.right
        # A span that loses to one that it overlaps was another view of the same object, and is not one more.
        self.distinct = ~find_rivals(votes, candidates, places.corners, self.right)
        is_object, group = self.real * self.distinct, candidates.of_mark
        self.objects = np.bincount(candidates.task, is_object, len(votes.tasks)) + self.unseen
        self.voters = np.bincount(votes.task, minlength=len(votes.tasks))

        self.marks, there = _by_vote(votes, np.ones(len(group))), self.objects[votes.task]
        hits = _by_vote(votes, is_object[group] * labels.mark_right * places.mark_right)
        # An empty answer is right if there is no object.
        self.f1 = np.where(self.marks > 0, 2 * hits / np.maximum(self.marks + there, 1), 1 - there).clip(0, 1)

    def difficulty(self, usual_f1: float) -> np.ndarray:
        total = np.bincount(self.votes.task, self.f1, len(self.voters))
        return 1 - (total + PRIOR_VOTES * usual_f1) / (self.voters + PRIOR_VOTES)


def _verdicts(parameters: RegionParameters, scores: _Scores, most: Mapping[Hashable, int] | None) -> RegionVerdicts:
    votes, task, group = scores.votes, scores.candidates.task, scores.candidates.of_mark
    real, right, distinct, label = scores.real, scores.right, scores.distinct, scores.label
    names, n_tasks, tolerance = parameters.labels, len(votes.tasks), parameters.tolerance
    unanimous = ~votes.is_gold[task] & (np.bincount(group) == scores.voters[task])
    kept = distinct & (unanimous | (right > parameters.cut))
    if parameters.empty_rarity < 1:  # where everybody marked something, the likeliest beats calling it all background
        is_bare = np.bincount(task, kept, n_tasks) + np.bincount(votes.task, scores.marks == 0, n_tasks) == 0
        order = np.lexsort((label, *scores.corners.T[::-1], -right.round(9), task))
        likeliest = order[np.unique(task[order], return_index=True)[1]]
        kept[likeliest] |= (is_bare & ~votes.is_gold)[task[likeliest]]
    if most:
        place_in_label = pd.Series(np.where(kept, right, -1)).groupby([task, label]).rank("first", ascending=False)
        allowed = np.array([most.get(name, np.inf) for name in names])[label]
        kept &= votes.is_gold[task] | (place_in_label.to_numpy() <= allowed)
    answers: list[list[Region]] = [[] for _ in range(n_tasks)]
    confidences: list[list[float]] = [[] for _ in range(n_tasks)]
    order = np.lexsort((label, *scores.corners.T[::-1]))
    for one in order[kept[order]].tolist():
        answers[task[one]].append(votes.shape.region(scores.corners[one].tolist(), names[label[one]]))
        confidences[task[one]].append(float(right[one]))

    difficulty = scores.difficulty(parameters.usual_f1)
    size = np.bincount(task[kept], minlength=n_tasks) + scores.objects
    tasks = {
        "answer": pd.Series(answers, votes.tasks, object),
        "confidence": chance_within(task, kept, real * distinct, right * distinct, scores.unseen, tolerance),
        "loss": size - 2 * np.bincount(task, right * kept, n_tasks),
        "size": size,
        "difficulty": difficulty,
        "hard": pd.array(difficulty > parameters.usual_difficulty + HARD_MARGIN, "boolean"),
        "votes": scores.voters,
        "region_confidence": pd.Series(confidences, votes.tasks, object),
        "missing": np.maximum(scores.objects - np.bincount(task, real * kept, n_tasks), 0),
    }
    weights = _weights(votes, _by_vote(votes, kept[group]))
    return RegionVerdicts(pd.DataFrame(tasks, index=votes.tasks), weights, tolerance, parameters.reach)


def _by_vote(votes: RegionVotes, by_mark: np.ndarray) -> np.ndarray:
    drawn = votes.mark_vote != GOLD
    return np.bincount(votes.mark_vote[drawn], by_mark[drawn], len(votes.task)).astype(float)


def _workers(scores: _Scores, usual_f1: float) -> pd.DataFrame:
    votes, group, marks = scores.votes, scores.candidates.of_mark, scores.marks
    there = scores.objects[votes.task]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(votes.worker, values, len(votes.workers))

    def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        return (total(part) + part.sum() / max(whole.sum(), 1)) / (total(whole) + 1)

    count = np.bincount(votes.worker, minlength=len(votes.workers))
    accuracy = (total(scores.f1) + PRIOR_VOTES * usual_f1) / (count + PRIOR_VOTES)
    # As if each answer were wholly right or wrong. F1 varies less than that, which leaves room for doubt of the truth.
    low, high = beta_interval(accuracy, count + PRIOR_VOTES)
    # So much of their F1 rests on the estimate of unseen objects.
    doubt = total(scores.f1 * scores.unseen[votes.task] / np.maximum(marks + there, 1)) / np.maximum(count, 1)
    columns = {
        "votes": count,
        "accuracy": accuracy,
        "accuracy_low": np.maximum(low - doubt, 0),
        "accuracy_high": np.minimum(high + doubt, 1),
        "misses": share(there - _by_vote(votes, (scores.real * scores.distinct)[group]), there),
        "false_marks": share(marks - _by_vote(votes, scores.real[group]), marks),
    }
    return pd.DataFrame(columns, index=votes.workers).sort_values("accuracy", ascending=False, kind="stable")


def _weights(votes: RegionVotes, behind: np.ndarray) -> pd.DataFrame:
    behind = np.where(np.bincount(votes.task, behind)[votes.task] > 0, behind, 1)
    weight = behind / np.bincount(votes.task, behind)[votes.task] * ~votes.is_gold[votes.task]
    ids = {"task": votes.tasks.take(votes.task), "worker": votes.workers.take(votes.worker)}
    return pd.DataFrame(ids | {"weight": weight})
