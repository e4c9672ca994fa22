"""Verdicts and draws, read once into the arrays that planning, measuring and forecasting share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdjury.engines.review.calibration import Calibrator, apply_calibrator, calibrate, groupings
from crowdjury.engines.review.draws import read_draws

LOSS_COLUMNS = ("loss", "size", "real_loss", "real_size")


@dataclass(frozen=True)
class Review:
    """A review as it stands. Arrays have an entry for each verdict, in the order given, unless they say otherwise."""

    confidence: np.ndarray
    """Calibrated. For a reviewed verdict, it is what it would be without the expert's answer."""
    baseline: np.ndarray
    """The same by the fits that `held_out` compared with the expert. The measured error starts from this."""
    claimed: np.ndarray
    """The confidence that was given."""
    wrong: np.ndarray
    """NaN unless the expert has answered."""
    unstable: np.ndarray
    """From `held_out`."""
    label: np.ndarray | None
    """A number for each class of each question."""
    question: pd.Index
    task: np.ndarray
    """A position in `tasks`."""
    tasks: pd.Index
    arrived: np.ndarray
    """By task."""
    step: np.ndarray
    """By task: the step at which the expert first reached it, or infinity."""
    draws: pd.DataFrame
    """From `read_draws`, with each task's `position` in `tasks`, or -1 if it is gone."""
    calibrator: Calibrator
    losses: pd.DataFrame
    """LOSS_COLUMNS. They are NaN for a verdict that is only right or wrong."""

    @property
    def has_losses(self) -> bool:
        return bool(self.losses["loss"].notna().any())

    @property
    def checked(self) -> np.ndarray:
        return ~np.isnan(self.wrong)

    @property
    def reached(self) -> np.ndarray:
        return np.isfinite(self.step)[self.task]

    def by_task(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.task, values, len(self.tasks))


def assess(verdicts: pd.DataFrame, draws: pd.DataFrame | None = None) -> Review:
    """Read a review, and calibrate confidence by its answers.

    Args:
        verdicts: A row for each verdict, with `task` and `confidence`. A drawn task's rows must come from a fit that
            did not see the expert's answers to it (`held_out`). Optional columns:
            `wrong`, from 0 to 1 where the expert has answered, and missing elsewhere;
            `question`, if there are several; `label`, the verdict's class;
            `arrived`, a number that is larger for tasks that got their first verdict later;
            for a verdict that can be partly right, its expected `loss` and `size`, as `measure_loss` takes them, and
            `real_loss` and `real_size` where the expert has answered.
        draws: All that `plan_review` gave, with `done`: whether the expert has answered or skipped that row.

    Raises:
        ValueError: A column is missing, a value is out of range, or a draw's code was changed.
    """
    if missing := [name for name in ("task", "confidence") if name not in verdicts]:
        raise ValueError(f"the verdicts have no `{missing[0]}` column")
    claimed, wrong = _numbers(verdicts, "confidence"), _numbers(verdicts, "wrong")
    task, tasks = pd.factorize(verdicts["task"])
    if (task < 0).any() or not ((claimed >= 0) & (claimed <= 1)).all() or ((wrong < 0) | (wrong > 1)).any():
        raise ValueError("each verdict needs a task, and its `confidence` and `wrong` must be from 0 to 1")
    arrived = np.full(len(tasks), np.inf)
    np.minimum.at(arrived, task, np.nan_to_num(_numbers(verdicts, "arrived")))

    table = read_draws(draws)
    table["position"] = tasks.get_indexer(table["task"])
    reached = table[table["reached"] & (table["position"] >= 0)]
    step = np.full(len(tasks), np.inf)
    np.minimum.at(step, reached["position"].to_numpy(), reached["step"].to_numpy())

    # An expert who chose a task may have seen that its verdict was wrong, so only drawn tasks calibrate.
    right = np.where(np.isfinite(step)[task], 1 - wrong, np.nan)
    calibrator, confidence = calibrate(verdicts.assign(confidence=claimed), right)
    refit = _numbers(verdicts, "refit_confidence")
    baseline = np.where(np.isnan(refit), confidence, apply_calibrator(calibrator, verdicts.assign(confidence=refit)))
    label = [*groupings(verdicts)][-1][0] if "label" in verdicts else None
    unstable = np.nan_to_num(_numbers(verdicts, "unstable"))
    losses = pd.DataFrame({name: _numbers(verdicts, name) for name in LOSS_COLUMNS})
    question = pd.Index(verdicts["question"] if "question" in verdicts else np.zeros(len(task), int))
    return Review(
        confidence,
        baseline,
        claimed,
        wrong,
        unstable,
        label,
        question,
        task,
        tasks,
        arrived,
        step,
        table,
        calibrator,
        losses,
    )


def _numbers(verdicts: pd.DataFrame, column: str) -> np.ndarray:
    if column not in verdicts:
        return np.full(len(verdicts), np.nan)
    values = verdicts[column]
    return (values if values.dtype == float else values.astype("Float64")).to_numpy(float, copy=True, na_value=np.nan)
