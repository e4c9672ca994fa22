"""The entry point, and the tables that callers get."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammainc, stdtr, stdtrit

from crowdjury.engines.intervals import INTERVAL
from crowdjury.engines.ratings.verdicts import (
    SHARED_ERROR,
    Estimates,
    Raters,
    UsualTask,
    estimate,
    fit_raters,
    fit_usual,
)
from crowdjury.engines.ratings.votes import RatingVotes, Scale, encode
from crowdjury.engines.skill import accuracy_columns
from crowdjury.engines.tables import GoldByTask

HARD_LEVEL = 1.5
"""A task is hard if its votes are probably at least this many times as noisy as the usual task's."""


@dataclass(frozen=True)
class RatingParameters:
    scale: Scale
    raters: Raters
    usual: UsualTask
    misses: np.ndarray  # how far a few workers are off, by rank. They stand for whoever casts one more vote.


@dataclass(frozen=True)
class RatingVerdicts:
    """Each task's number.

    Attributes:
        tasks: By task: `answer`, with its 90% interval from `low` to `high`; `confidence`, the chance that it is within
            the tolerance of the truth; `difficulty`, the chance that one more vote misses the truth by more than the
            tolerance; `hard`, if it is clearly noisier than the other tasks; the number of `votes`; and `loss`, the
            answer's expected squared error.
        weights: A row per vote: `task`, `worker` and `weight`, its share of the answer. It is 0 for a typing slip, for
            a worker whose answers do not follow the tasks, and on a gold task.
        tolerance: The one given, or else the default.
    """

    tasks: pd.DataFrame
    weights: pd.DataFrame
    tolerance: float


@dataclass(frozen=True)
class RatingResult(RatingVerdicts):
    """The verdicts, and what only a fit finds.

    Attributes:
        workers: By worker, most accurate first: the number of `votes`; `accuracy`, the share of them within the
            tolerance, with its 90% interval from `accuracy_low` to `accuracy_high`; `offset`, how much too high they
            answer; and `noise`, the standard deviation around that on a usual task.
        converged: False if the fit stopped at its limit of iterations.
    """

    workers: pd.DataFrame
    converged: bool


def infer_ratings(votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None) -> RatingResult:
    return fit(votes, gold, tolerance)[1]


def fit(
    votes: pd.DataFrame, gold: GoldByTask | None = None, tolerance: float | None = None
) -> tuple[RatingParameters, RatingResult]:
    """Infer each task's number, and each worker's offset and noise.

    Args:
        votes: Columns `task`, `worker` and `answer`, a number. A worker's repeated answers count once, as their median.
        gold: Known answers, by task. Such a task gets that answer with confidence 1, even if it has no votes.
        tolerance: How far from the truth an answer may be and still count as right. The default is 1 for whole numbers
            that span at most 10, and otherwise a tenth of the span of the tasks' median votes.

    Raises:
        ValueError: A column or a value is missing, an answer is not a number, or the tolerance is not above 0.
    """
    coded = encode(votes, gold, tolerance)
    raters, converged = fit_raters(coded)
    usual = fit_usual(raters, coded)
    found = estimate(raters, usual, coded)
    miss = np.hypot(found.noise, found.offset)[coded.worker] if len(coded.worker) else np.array([found.crowd_noise])
    parameters = RatingParameters(coded.scale, raters, usual, np.quantile(miss, [0.1, 0.3, 0.5, 0.7, 0.9]))
    verdicts = _verdicts(parameters, coded, found)
    return parameters, RatingResult(**vars(verdicts), workers=_workers(coded, found), converged=converged)


def predict(parameters: RatingParameters, votes: pd.DataFrame, gold: GoldByTask | None = None) -> RatingVerdicts:
    """Judge any tasks by an earlier fit."""
    coded = encode(votes, gold, scale=parameters.scale)
    return _verdicts(parameters, coded, estimate(parameters.raters, parameters.usual, coded))


def _verdicts(parameters: RatingParameters, votes: RatingVotes, found: Estimates) -> RatingVerdicts:
    is_gold, degrees = ~np.isnan(votes.gold), found.degrees
    reach = np.where(is_gold, 0, found.spread * stdtrit(degrees, INTERVAL[1]))
    misses = parameters.misses[:, None] * np.sqrt(1 + SHARED_ERROR)
    tasks = {
        "answer": found.answer,
        "low": found.answer - reach,
        "high": found.answer + reach,
        "confidence": np.where(is_gold, 1, _within(0, found.spread, degrees, votes.tolerance)),
        "loss": found.spread**2 * degrees / np.maximum(degrees - 2, 1),
        "difficulty": 2 * stdtr(degrees, -votes.tolerance / (misses * found.level)).mean(axis=0),
        "hard": pd.array(gammainc(degrees / 2, degrees / 2 * (found.level / HARD_LEVEL) ** 2) > 0.5, "boolean"),
        "votes": np.bincount(votes.task, minlength=len(votes.tasks)),
    }
    weights = {"task": votes.tasks.take(votes.task), "worker": votes.workers.take(votes.worker), "weight": found.weight}
    return RatingVerdicts(pd.DataFrame(tasks, index=votes.tasks), pd.DataFrame(weights), votes.tolerance)


def _workers(votes: RatingVotes, found: Estimates) -> pd.DataFrame:
    task = votes.task
    right = _within(votes.answer - found.answer[task], found.spread[task], found.degrees[task], votes.tolerance)
    columns = accuracy_columns(votes.worker, right, len(votes.workers)) | {"offset": found.offset, "noise": found.noise}
    return pd.DataFrame(columns, index=votes.workers).sort_values("accuracy", ascending=False, kind="stable")


def _within(distance: np.ndarray | float, spread: np.ndarray, degrees: np.ndarray, tolerance: float) -> np.ndarray:
    """The chance that a point at `distance` from the answer is within the tolerance of the truth."""
    reach = tolerance * (1 + 1e-9)
    return stdtr(degrees, (distance + reach) / spread) - stdtr(degrees, (distance - reach) / spread)
