"""The entry point, and the tables that callers get."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammainc, stdtr, stdtrit

from crowdjury.engines.intervals import INTERVAL, beta_interval, lost_votes
from crowdjury.engines.memory import Memory
from crowdjury.engines.ratings.verdicts import SHARED_ERROR, RatingFit, fit_ratings
from crowdjury.engines.ratings.votes import RatingVotes, encode
from crowdjury.engines.tables import GoldByTask

HARD_LEVEL = 1.5
"""A task is hard if its votes are probably at least this many times as noisy as the usual task's."""
PRIOR_VOTES = 3
"""A worker is taken to have been as accurate as the crowd on this many votes before their first."""


@dataclass(frozen=True)
class RatingResult:
    """The verdicts, and what was learnt on the way.

    Attributes:
        tasks: By task: `answer`, with its 90% interval from `low` to `high`; `confidence`, the chance that it is within
            the tolerance of the truth; `difficulty`, the chance that one more vote misses the truth by more than the
            tolerance; `hard`, if it is clearly noisier than the other tasks; and the number of `votes`.
        workers: By worker, most accurate first: the number of `votes`; `accuracy`, the share of them within the
            tolerance, with its 90% interval from `accuracy_low` to `accuracy_high`; `offset`, how much too high they
            answer; and `noise`, the standard deviation around that on a usual task.
        weights: A row per vote: `task`, `worker` and `weight`, its share of the answer. It is 0 for a typing slip, for
            a worker whose answers do not follow the tasks, and on a gold task.
        tolerance: The one given, or else the default.
        converged: False if the fit stopped at its limit of iterations.
    """

    tasks: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float
    converged: bool


def infer_ratings(
    votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None, memory: Memory | None = None
) -> RatingResult:
    """Infer each task's number, and each worker's offset and noise.

    Args:
        votes: Columns `task`, `worker` and `answer`, a number. A worker's repeated answers count once, as their median.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: How far from the truth an answer may be and still count as right. The default is 1 for whole numbers
            that span at most 10, and otherwise a tenth of the span of the tasks' median votes.
        memory: A new one to fill, or that of a full fit to judge these tasks by.

    Raises:
        ValueError: A column or a value is missing, an answer is not a number, or the tolerance is not above 0.
    """
    memory = memory or Memory()
    encoded = encode(votes, gold, tolerance, memory)
    memory.needs_votes(len(encoded.task))
    fit = fit_ratings(encoded, memory)
    # The floor lets gold pass through the same formulas, and counts a vote exactly one tolerance from it as within.
    spread = np.maximum(fit.spread, 1e-12 * encoded.tolerance)
    weights = {"task": encoded.tasks.take(encoded.task), "worker": encoded.workers.take(encoded.worker)}
    return RatingResult(
        tasks=_tasks(encoded, fit, spread, memory),
        workers=_workers(encoded, fit, spread),
        weights=pd.DataFrame(weights | {"weight": fit.weight}),
        tolerance=encoded.tolerance,
        converged=fit.converged,
    )


def _tasks(votes: RatingVotes, fit: RatingFit, spread: np.ndarray, memory: Memory) -> pd.DataFrame:
    is_gold = ~np.isnan(votes.gold)
    reach = np.where(is_gold, 0, spread * stdtrit(fit.degrees, INTERVAL[1]))
    # One more vote comes from a worker drawn as the votes so far were. A few of them, by rank of noise, stand for all.
    miss = np.hypot(fit.noise, fit.offset)[votes.worker] if len(votes.worker) else np.array([fit.crowd_noise])
    panel = memory.keep("panel", np.quantile(miss, [0.1, 0.3, 0.5, 0.7, 0.9]))[:, None] * np.sqrt(1 + SHARED_ERROR)
    columns = {
        "answer": fit.answer,
        "low": fit.answer - reach,
        "high": fit.answer + reach,
        "confidence": np.where(is_gold, 1, _within(0, spread, fit.degrees, votes.tolerance)),
        "difficulty": 2 * stdtr(fit.degrees, -votes.tolerance / (panel * fit.level)).mean(axis=0),
        "hard": pd.array(gammainc(fit.degrees / 2, fit.degrees / 2 * (fit.level / HARD_LEVEL) ** 2) > 0.5, "boolean"),
        "votes": np.bincount(votes.task, minlength=len(votes.tasks)),
    }
    return pd.DataFrame(columns, index=votes.tasks)


def _workers(votes: RatingVotes, fit: RatingFit, spread: np.ndarray) -> pd.DataFrame:
    task = votes.task
    right = _within(votes.answer - fit.answer[task], spread[task], fit.degrees[task], votes.tolerance)
    count = np.bincount(votes.worker, minlength=len(votes.workers))
    crowd = (right.sum() + 2) / (len(right) + 3)
    accuracy = (votes.by_worker(right) + PRIOR_VOTES * crowd) / (count + PRIOR_VOTES)
    informative = np.maximum(count - lost_votes(votes.worker, right, accuracy), 0)
    low, high = beta_interval(accuracy, informative + PRIOR_VOTES)
    columns = {
        "votes": count,
        "accuracy": accuracy,
        "accuracy_low": low,
        "accuracy_high": high,
        "offset": fit.offset,
        "noise": fit.noise,
    }
    return pd.DataFrame(columns, index=votes.workers).sort_values("accuracy", ascending=False, kind="stable")


def _within(distance: np.ndarray | float, spread: np.ndarray, degrees: np.ndarray, tolerance: float) -> np.ndarray:
    """The chance that a point at `distance` from the answer is within the tolerance of the truth."""
    reach = tolerance * (1 + 1e-9)
    return stdtr(degrees, (distance + reach) / spread) - stdtr(degrees, (distance - reach) / spread)
