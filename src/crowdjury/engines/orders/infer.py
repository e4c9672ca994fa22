"""The entry point, and the tables that callers get."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crowdjury.engines import labels
from crowdjury.engines.ids import as_index
from crowdjury.engines.orders.distance import distances
from crowdjury.engines.orders.untouched import Effort, Idleness, fit_idleness, predict_effort
from crowdjury.engines.orders.votes import Lists, OrderVotes, encode
from crowdjury.engines.orders.worths import Fidelities, Worths, fit_worths, predict_worths
from crowdjury.engines.skill import accuracy_columns, difficulty_columns, usual_accuracy
from crowdjury.engines.tables import GoldByTask

TOLERANCE = 0.2
"""One pair in five: no slip among three items, one swap of neighbours among four, nine among ten."""
DRAWS = 200


@dataclass(frozen=True)
class OrderParameters:
    tolerance: float
    buckets: list[Any]
    idleness: tuple[Idleness, Idleness]
    fidelities: Fidelities
    bucket_votes: labels.LabelParameters | None  # None without buckets, or without a vote that was meant
    usual_accuracy: float


@dataclass(frozen=True)
class OrderVerdicts:
    """Each task's order.

    Attributes:
        tasks: By task: `answer`; `confidence`, the chance that it is within the tolerance of the truth; `difficulty`,
            the chance that one more vote is not; `hard`, if that is clearly more than usual; and the number of `votes`.
        items: A row for each item of each answer, best first: `task`, `item`, its `worth` within the task, and
            `worth_sd`. With buckets, also its `bucket`; the chance that this is right, `bucket_confidence`; and
            `is_sorted`, which is false if the voters seem to have meant no order within that bucket.
        weights: A row per vote: `task`, `worker`, `weight` (its rough share) and the chance that it is `untouched`.
        tolerance: The one given, or else the default.
    """

    tasks: pd.DataFrame
    items: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float


@dataclass(frozen=True)
class OrderResult(OrderVerdicts):
    """The verdicts, and what only a fit finds.

    Attributes:
        workers: By worker, most accurate first: `votes`; `accuracy`, the share of them within the tolerance, with its
            90% interval from `accuracy_low` to `accuracy_high`; and `untouched`, the share submitted without a look.
        converged: False if the fit stopped at its limit of iterations.
    """

    workers: pd.DataFrame
    converged: bool


def infer_orders(
    votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None, **lists: Any
) -> OrderResult:
    """The keywords are the fields of `Lists`."""
    return fit(votes, Lists(**lists), gold, tolerance)[1]


def fit(
    votes: pd.DataFrame, lists: Lists, gold: GoldByTask | None = None, tolerance: float | None = None
) -> tuple[OrderParameters, OrderResult]:
    """Infer the order of each task's items.

    Args:
        votes: Columns `task`, `worker` and `answer`: a list of items, best first, or a mapping from each bucket to such
            a list. An item that an answer leaves out is compared with nothing. A worker's last answer counts.
        lists: The buckets, and how each task's items were shown.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: The share of pairs that may be the other way round, and of items that may be in another bucket, in an
            answer that counts as right.

    Raises:
        ValueError: A column or a value is missing, an answer is no order, or the tolerance is not under 1.
    """
    tolerance = TOLERANCE if tolerance is None else tolerance
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be a share of pairs, from 0 to under 1, not {tolerance!r}")
    coded = encode(votes, gold, lists)
    idleness = fit_idleness(coded)
    effort = predict_effort(idleness, coded)
    fidelities, worths, converged = fit_worths(coded, effort)
    bucket_votes, chances = None, _chances_without_votes(coded)
    if given := _bucket_votes(coded, effort):
        bucket_votes, found = labels.fit(given[0], gold=given[1])
        chances[found.probabilities.index] = found.probabilities
    scores = _Scores(coded, effort, worths, chances, tolerance)
    usual = usual_accuracy(scores.right)
    parameters = OrderParameters(tolerance, list(coded.buckets), idleness, fidelities, bucket_votes, usual)
    columns = accuracy_columns(coded.worker, scores.right, len(coded.workers))
    columns["untouched"] = np.bincount(coded.worker, effort.untouched) / columns["votes"]
    workers = pd.DataFrame(columns, index=coded.workers).sort_values("accuracy", ascending=False, kind="stable")
    return parameters, OrderResult(**vars(_verdicts(parameters, scores)), workers=workers, converged=converged)


def predict(
    parameters: OrderParameters, votes: pd.DataFrame, lists: Lists, gold: GoldByTask | None = None
) -> OrderVerdicts:
    """Judge any tasks by an earlier fit. The buckets are that fit's."""
    coded = encode(votes, gold, replace(lists, buckets=parameters.buckets))
    effort = predict_effort(parameters.idleness, coded)
    worths, chances = predict_worths(parameters.fidelities, coded, effort), _chances_without_votes(coded)
    if given := _bucket_votes(coded, effort):
        if parameters.bucket_votes is None:
            raise ValueError("the fit had no votes on the buckets: fit all of the votes again")
        found = labels.predict(parameters.bucket_votes, *given)
        chances[found.probabilities.index] = found.probabilities
    return _verdicts(parameters, _Scores(coded, effort, worths, chances, parameters.tolerance))


def _chances_without_votes(votes: OrderVotes) -> np.ndarray:
    """For each slot, the chance of no bucket, and then of each."""
    size, is_gold = max(len(votes.buckets), 1) + 1, votes.is_gold[votes.slot_task]
    chances = np.eye(size)[np.where(is_gold, votes.gold_bucket + 1, 1)]
    if votes.buckets:
        chances[~is_gold] = np.r_[0, np.full(size - 1, 1 / (size - 1))]
    return chances


def _bucket_votes(votes: OrderVotes, effort: Effort) -> tuple[pd.DataFrame, pd.Series] | None:
    """An item's bucket is a label like any other. Gives the label engine's votes and gold, if any vote was meant."""
    meant = effort.untouched < 0.5
    if not (votes.buckets and meant.any()):
        return None
    label = pd.Categorical(votes.bucket + 1, categories=range(len(votes.buckets) + 1))
    worker = votes.workers.take(votes.worker[votes.entry_vote])
    frame = pd.DataFrame({"task": votes.entry_slot, "worker": worker, "label": label})
    return frame[meant[votes.entry_vote]], pd.Series(votes.gold_bucket + 1)[votes.is_gold[votes.slot_task]]


class _Scores:
    """Each slot's bucket and worth in the verdict, and the chance that each verdict and each vote is right."""

    def __init__(
        self, votes: OrderVotes, effort: Effort, worths: Worths, chances: np.ndarray, tolerance: float
    ) -> None:
        self.votes, self.effort, self.worths, self.chances = votes, effort, worths, chances
        self.bucket = chances.argmax(axis=1) - 1
        self.is_sorted = effort.is_sorted[votes.slot_task, self.bucket]
        # Where nobody set out to give an order, the items stay as listed, and doubt about that holds no task open.
        self.worth = np.where(self.is_sorted, worths.worth, -1e-8 * np.nan_to_num(votes.listed_place))
        sd = worths.sd * self.is_sorted
        self.confidence, self.loss, self.right = _chances_right(votes, self.worth, sd, chances, tolerance)


def _verdicts(parameters: OrderParameters, scores: _Scores) -> OrderVerdicts:
    votes, bucket, weight = scores.votes, scores.bucket, scores.worths.weight
    slots = np.lexsort((-scores.worth.round(9), bucket, votes.slot_task))
    slots = slots[bucket[slots] >= 0]
    names = as_index(item for each in votes.items for item in each)[slots]
    answers: list[list[list[Hashable]]] = [[[] for _ in scores.chances.T[1:]] for _ in votes.tasks]
    for slot, name in zip(slots, names, strict=True):
        answers[votes.slot_task[slot]][bucket[slot]].append(name)
    tasks = {
        "answer": [dict(zip(votes.buckets, each, strict=True)) if votes.buckets else each[0] for each in answers],
        "confidence": np.where(votes.is_gold, 1, scores.confidence),
        "loss": np.where(votes.is_gold, 0, scores.loss),
        **difficulty_columns(votes.task, scores.right, len(votes.tasks), parameters.usual_accuracy),
    }
    items = {
        "task": votes.tasks.take(votes.slot_task[slots]),
        "item": names,
        "worth": scores.worth[slots],
        "worth_sd": scores.worths.sd[slots],
    }
    if votes.buckets:
        items["bucket"] = as_index(votes.buckets)[bucket[slots]]
        items |= {"bucket_confidence": scores.chances.max(axis=1)[slots], "is_sorted": scores.is_sorted[slots]}
    weights = {
        "task": votes.tasks.take(votes.task),
        "worker": votes.workers.take(votes.worker),
        "weight": weight / np.maximum(np.bincount(votes.task, weight)[votes.task], 1e-12),
        "untouched": scores.effort.untouched,
    }
    tables = pd.DataFrame(tasks, index=votes.tasks), pd.DataFrame(items), pd.DataFrame(weights)
    return OrderVerdicts(*tables, parameters.tolerance)


def _chances_right(
    votes: OrderVotes, worth: np.ndarray, sd: np.ndarray, chances: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share of plausible truths within each verdict's tolerance, its mean distance, and each vote's share."""
    edges = np.arange(len(votes.tasks) + 1)
    slots, cast = np.searchsorted(votes.slot_task, edges), np.searchsorted(votes.task, edges)
    entries, below = np.searchsorted(votes.entry_vote, cast), chances.cumsum(axis=1)[:, :-1]
    confidence, loss, right = np.ones(len(votes.tasks)), np.zeros(len(votes.tasks)), np.ones(len(votes.task))
    for task in np.flatnonzero(np.diff(slots)):
        own, given = slice(*slots[task : task + 2]), slice(*entries[task : task + 2])
        normal, uniform = _draws(size := own.stop - own.start)
        truths = _order(worth[own] + sd[own] * normal, (uniform[:, :, None] > below[own]).sum(axis=2) - 1)
        verdict = _order(worth[own].round(9)[None], chances[own].argmax(axis=1)[None] - 1)
        place, bucket = votes.place[given].reshape(-1, size), votes.bucket[given].reshape(-1, size)
        apart = distances((np.vstack([verdict[0], place]), np.vstack([verdict[1], bucket])), truths, votes.ordered)
        within, same = apart <= tolerance + 1e-9, (truths[1] == verdict[1]).all(axis=1)
        loss[task], right[cast[task] : cast[task + 1]] = apart[0].mean(), within[1:].mean(axis=1)
        # The chance that every bucket is right is known exactly, and may be too near 1 for the draws to show.
        exact = chances[own].max(axis=1).prod()
        if_same, if_not = (within[0, draws].sum() / max(draws.sum(), 1) for draws in (same, ~same))
        confidence[task] = (DRAWS * (exact * if_same + (1 - exact) * if_not) + 0.5) / (DRAWS + 1)
    return confidence, loss, right


def _order(worth: np.ndarray, bucket: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.where(bucket < 0, np.nan, np.lexsort((-worth, bucket)).argsort()), bucket


@cache
def _draws(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The same evenly spread draws serve every task, so a confidence moves only when its votes do."""
    even = np.broadcast_to((np.arange(DRAWS)[:, None] + 0.5) / DRAWS, (2, DRAWS, size))
    first, second = np.random.default_rng(0).permuted(even, axis=1)
    return ndtri(first), second
