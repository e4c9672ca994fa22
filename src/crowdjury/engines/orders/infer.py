"""The entry point, and the tables that callers get."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from scipy.special import ndtri

from crowdjury.engines import labels
from crowdjury.engines.ids import as_index
from crowdjury.engines.memory import Memory
from crowdjury.engines.orders.distance import distances
from crowdjury.engines.orders.fit import fit_orders
from crowdjury.engines.orders.votes import OrderVotes, encode
from crowdjury.engines.skill import accuracy_columns, difficulty_columns
from crowdjury.engines.tables import GoldByTask

TOLERANCE = 0.2
"""One pair in five: no slip among three items, one swap of neighbours among four, nine among ten."""
DRAWS = 200


@dataclass(frozen=True)
class OrderResult:
    """The verdicts, and what was learnt on the way.

    Attributes:
        tasks: By task: `answer`; `confidence`, the chance that it is within the tolerance of the truth; `difficulty`,
            the chance that one more vote is not; `hard`, if that is clearly more than usual; and the number of `votes`.
        items: A row for each item of each answer, best first: `task`, `item`, its `worth` within the task, and
            `worth_sd`. With buckets, also its `bucket`; the chance that this is right, `bucket_confidence`; and
            `is_sorted`, which is false if the voters seem to have meant no order within that bucket.
        workers: By worker, most accurate first: `votes`; `accuracy`, the share of them within the tolerance, with its
            90% interval from `accuracy_low` to `accuracy_high`; and `untouched`, the share submitted without a look.
        weights: A row per vote: `task`, `worker`, `weight` (its rough share) and the chance that it is `untouched`.
        tolerance: The one given, or else the default.
        converged: False if the fit stopped at its limit of iterations.
    """

    tasks: pd.DataFrame
    items: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float
    converged: bool


def infer_orders(
    votes: pd.DataFrame,
    gold: GoldByTask | None = None,
    tolerance: float | None = None,
    *,
    buckets: Sequence[Hashable] = (),
    ordered_buckets: bool = False,
    default_bucket: Hashable | None = None,
    shown: Mapping[Any, Sequence[Hashable]] | None = None,
    items: Mapping[Any, Iterable[Hashable]] | None = None,
    memory: Memory | None = None,
) -> OrderResult:
    """Infer the order of each task's items.

    Args:
        votes: Columns `task`, `worker` and `answer`: a list of items, best first, or a mapping from each bucket to such
            a list. An item that an answer leaves out is compared with nothing. A worker's last answer counts.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: The share of pairs that may be the other way round, and of items that may be in another bucket, in an
            answer that counts as right.
        buckets: Their names. The default is those that the answers have, in the order in which they name them.
        ordered_buckets: Whether the buckets go from best to worst. If not, only items in one bucket are compared.
        default_bucket: The one that every item starts in, if there is one.
        shown: By task, its items as they were listed. A vote that keeps this order counts as far as it seems meant.
        items: By task, its items, if there may be some that no answer places.
        memory: A new one to fill, or that of a full fit to judge these tasks by.

    Raises:
        ValueError: A column or a value is missing, an answer is no order, or the tolerance is not under 1.
    """
    tolerance = TOLERANCE if tolerance is None else tolerance
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be a share of pairs, from 0 to under 1, not {tolerance!r}")
    encoded = encode(votes, gold, buckets, ordered_buckets, shown or {}, default_bucket, items or {})
    memory = memory or Memory()
    memory.needs_votes(len(encoded.task))
    codes = memory.codes("workers", encoded.workers)
    fit, size = fit_orders(encoded, codes, memory), len(encoded.tasks)
    chances = _bucket_chances(encoded, fit.untouched < 0.5, codes, memory)
    bucket = chances.argmax(axis=1) - 1
    is_sorted = fit.is_sorted[encoded.slot_task, bucket]
    # Where nobody set out to give an order, the items stay as listed, and doubt about that holds no task open.
    worth = np.where(is_sorted, fit.worth, -1e-8 * np.nan_to_num(encoded.listed_place))
    confidence, right = _chances_right(encoded, worth, fit.sd * is_sorted, chances, tolerance)

    slots = np.lexsort((-worth.round(9), bucket, encoded.slot_task))
    slots = slots[bucket[slots] >= 0]
    names = as_index(item for each in encoded.items for item in each)[slots]
    answers: list[list[list[Hashable]]] = [[[] for _ in chances.T[1:]] for _ in range(size)]
    for slot, name in zip(slots, names, strict=True):
        answers[encoded.slot_task[slot]][bucket[slot]].append(name)
    rows = {"task": encoded.tasks.take(encoded.slot_task[slots]), "item": names}
    rows |= {"worth": worth[slots], "worth_sd": fit.sd[slots]}
    if encoded.buckets:
        rows |= {"bucket": as_index(encoded.buckets)[bucket[slots]], "bucket_confidence": chances.max(axis=1)[slots]}
        rows["is_sorted"] = is_sorted[slots]

    tasks = {
        "answer": [dict(zip(encoded.buckets, each, strict=True)) if encoded.buckets else each[0] for each in answers],
        "confidence": np.where(encoded.is_gold, 1, confidence),
    }
    workers = accuracy_columns(encoded.worker, right, len(encoded.workers))
    workers["untouched"] = np.bincount(encoded.worker, fit.untouched) / workers["votes"]
    share = fit.weight / np.maximum(np.bincount(encoded.task, fit.weight)[encoded.task], 1e-12)
    weights = {"task": encoded.tasks.take(encoded.task), "worker": encoded.workers.take(encoded.worker)}
    return OrderResult(
        tasks=pd.DataFrame(tasks | difficulty_columns(encoded.task, right, size, memory), index=encoded.tasks),
        items=pd.DataFrame(rows),
        workers=pd.DataFrame(workers, index=encoded.workers).sort_values("accuracy", ascending=False, kind="stable"),
        weights=pd.DataFrame(weights | {"weight": share, "untouched": fit.untouched}),
        tolerance=tolerance,
        converged=fit.converged,
    )


def _bucket_chances(votes: OrderVotes, meant: np.ndarray, codes: np.ndarray, memory: Memory) -> np.ndarray:
    """For each slot, the chance of no bucket, and then of each. An item's bucket is a label like any other."""
    size, is_gold = max(len(votes.buckets), 1) + 1, votes.is_gold[votes.slot_task]
    chances = np.eye(size)[np.where(is_gold, votes.gold_bucket + 1, 1)]
    if votes.buckets:
        chances[~is_gold] = np.r_[0, np.full(size - 1, 1 / (size - 1))]
    if votes.buckets and meant.any():
        label = pd.Categorical(votes.bucket + 1, categories=range(size))
        frame = pd.DataFrame(
            {"task": votes.entry_slot, "worker": codes[votes.worker[votes.entry_vote]], "label": label}
        )
        frame, gold = frame[meant[votes.entry_vote]], pd.Series(votes.gold_bucket + 1)[is_gold]
        if memory.learning:
            parameters, result = labels.fit(frame, gold=gold)
            memory.keep("bucket votes", parameters)
            found = result.probabilities
        else:
            known = msgspec.convert(memory["bucket votes"], labels.LabelParameters)
            found = labels.predict(known, frame, gold).probabilities
        chances[found.index] = found[list(range(size))].to_numpy()
    return chances


def _chances_right(
    votes: OrderVotes, worth: np.ndarray, sd: np.ndarray, chances: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each verdict and each vote, the share of plausible truths that it is within the tolerance of."""
    edges = np.arange(len(votes.tasks) + 1)
    slots, cast = np.searchsorted(votes.slot_task, edges), np.searchsorted(votes.task, edges)
    entries, below = np.searchsorted(votes.entry_vote, cast), chances.cumsum(axis=1)[:, :-1]
    confidence, right = np.ones(len(votes.tasks)), np.ones(len(votes.task))
    for task in np.flatnonzero(np.diff(slots)):
        own, given = slice(*slots[task : task + 2]), slice(*entries[task : task + 2])
        normal, uniform = _draws(size := own.stop - own.start)
        truths = _order(worth[own] + sd[own] * normal, (uniform[:, :, None] > below[own]).sum(axis=2) - 1)
        verdict = _order(worth[own].round(9)[None], chances[own].argmax(axis=1)[None] - 1)
        place, bucket = votes.place[given].reshape(-1, size), votes.bucket[given].reshape(-1, size)
        apart = distances((np.vstack([verdict[0], place]), np.vstack([verdict[1], bucket])), truths, votes.ordered)
        within, same = apart <= tolerance + 1e-9, (truths[1] == verdict[1]).all(axis=1)
        right[cast[task] : cast[task + 1]] = within[1:].mean(axis=1)
        # The chance that every bucket is right is known exactly, and may be too near 1 for the draws to show.
        exact = chances[own].max(axis=1).prod()
        if_same, if_not = (within[0, draws].sum() / max(draws.sum(), 1) for draws in (same, ~same))
        confidence[task] = (DRAWS * (exact * if_same + (1 - exact) * if_not) + 0.5) / (DRAWS + 1)
    return confidence, right


def _order(worth: np.ndarray, bucket: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.where(bucket < 0, np.nan, np.lexsort((-worth, bucket)).argsort()), bucket


@cache
def _draws(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The same evenly spread draws serve every task, so a confidence moves only when its votes do."""
    even = np.broadcast_to((np.arange(DRAWS)[:, None] + 0.5) / DRAWS, (2, DRAWS, size))
    first, second = np.random.default_rng(0).permuted(even, axis=1)
    return ndtri(first), second
