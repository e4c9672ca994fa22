"""The stage that corrects confidence by an expert's review, and measures the error.

A reviewed task's verdict is the expert's, so it says nothing about our error. What does is its *blind* verdict: the
one from a fit that did not see the expert's answer. `Judgement.tasks` has that in the columns named `blind_`.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines import review as maths
from crowdjury.errors import UserError
from crowdjury.judge.fitting import Predicted
from crowdjury.judge.review import arrivals, assess, classes, drawn, draws_of, summarise_review
from crowdjury.judge.standing import Evidence
from crowdjury.model.ballots import Ballots
from crowdjury.model.parameters import FittedState
from crowdjury.model.questions import Question
from crowdjury.model.review import Review

Blind = Sequence[
    tuple[list[Hashable], pd.DataFrame]
]  # some reviewed tasks, and `Predicted.tasks` without their answers


@dataclass(frozen=True)
class Calibrated:
    tasks: pd.DataFrame
    probabilities: Mapping[str, pd.DataFrame]
    calibrator: dict[str, float]  # as engines/review/calibration.py describes; empty until the expert has answered
    review: Review


def folds_to_hide(ballots: Ballots) -> list[list[Hashable]]:
    """The reviewed tasks, in the groups whose answers are hidden together."""
    try:
        return [] if ballots.review is None else maths.folds(drawn(draws_of(ballots)))
    except ValueError as error:
        raise UserError(f"The review cannot be read: {error}.") from None


def calibrate(evidence: Evidence, predicted: Predicted, blind: Blind, last: FittedState | None) -> Calibrated:
    questions, draws = predicted.questions, draws_of(evidence.ballots)
    tasks = predicted.tasks.assign(
        blind_verdict=predicted.tasks["verdict"],
        blind_confidence=predicted.tasks["confidence"],
        blind_loss=predicted.tasks["loss"],
        blind_size=predicted.tasks["size"],
        refit_confidence=np.nan,
        real_loss=np.nan,
        real_size=np.nan,
        wrong=np.where(predicted.tasks["gold"], 0.0, np.nan),
        unstable=0.0,
        arrived=0.0,
    )
    calibrator = last.calibrator if last else {}
    if draws:
        tasks = _with_blind_verdicts(tasks, blind, questions).assign(arrived=arrivals(tasks, predicted.answers))
        calibrator = assess(tasks, questions, draws)[0].calibrator
    if calibrator:
        own = tasks[tasks["blind_confidence"].notna() & tasks["wrong"].isna()]
        own = own.assign(confidence=own["blind_confidence"], label=classes(own, "blind_verdict", questions))
        tasks.loc[own.index, "confidence"] = maths.apply_calibrator(calibrator, own)
    tasks["confidence"] = shared_confidence(tasks)
    tasks = with_losses(tasks)
    if last:
        review = Review(target_met=last.target_met)
    else:
        review = summarise_review(tasks, predicted.answers, questions, draws, evidence.policy)
    moved = ~tasks["gold"] & (tasks["confidence"] - tasks["untempered"]).abs().gt(0)
    confidence = tasks["confidence"].set_axis(tasks["task"])
    probabilities = {
        name: with_confidence(table, confidence[(moved & (tasks["question"] == name)).to_numpy(bool)])
        for name, table in predicted.probabilities.items()
    }
    return Calibrated(tasks, probabilities, calibrator, review)


def with_losses(tasks: pd.DataFrame) -> pd.DataFrame:
    """Where an engine gives no `loss`, the measure is the error: the chance of being wrong."""
    known = tasks["confidence"].notna()
    loss = tasks["loss"].fillna(1 - tasks["confidence"]).mask(tasks["gold"], 0.0)
    return tasks.assign(loss=loss.where(known), size=tasks["size"].fillna(1.0).where(known))


def shared_confidence(tasks: pd.DataFrame) -> pd.Series:
    """A review corrects "left" and "right" apart. Tasks with one verdict get the lowest, unless an expert gave it."""
    units = tasks.groupby(["question", "unit"], sort=False)
    shared = units["confidence"].transform("min").mask(units["gold"].transform("any"), 1.0)
    return shared.where(tasks["confidence"].notna())


def with_confidence(probabilities: pd.DataFrame, confidence: pd.Series) -> pd.DataFrame:
    """Give each of these tasks' likeliest class its confidence, and share the rest among the others as before."""
    if confidence.empty or probabilities.empty or probabilities.shape[1] < 2:
        return probabilities
    values, top = probabilities.to_numpy(float), confidence.reindex(probabilities.index).to_numpy(float)[:, None]
    is_top = np.arange(values.shape[1]) == values.round(12).argmax(axis=1)[:, None]
    rest = np.where(is_top, 0, values + 1e-12)
    changed = np.where(is_top, top, (1 - top) * rest / rest.sum(axis=1, keepdims=True))
    return pd.DataFrame(np.where(np.isnan(top), values, changed), probabilities.index, probabilities.columns)


def _with_blind_verdicts(tasks: pd.DataFrame, blind: Blind, questions: Sequence[Question]) -> pd.DataFrame:
    def compared(table: pd.DataFrame) -> pd.DataFrame:
        """A fit's verdicts, each beside the expert's where there is one."""
        real = pd.DataFrame(np.nan, table.index, ["wrong", "real_loss", "real_size"])
        for question in questions:
            rows = (tasks["question"] == question.name) & tasks["gold"] & table["verdict"].notna()
            kind, pairs = kinds.of(question), (question, table["verdict"][rows], tasks["verdict"][rows])
            real.loc[rows] = np.column_stack([1.0 - kind.agree(*pairs), *kind.distance.losses(*pairs)])
        own = table[["task", "verdict", "confidence", "loss", "size"]].join(real)
        return own.assign(label=classes(table, "verdict", questions)).dropna(subset="verdict")

    found = maths.held_out(compared(tasks), [(hidden, compared(table)) for hidden, table in blind]).reindex(tasks.index)
    return tasks.assign(
        blind_verdict=found["verdict"].astype(object),
        blind_confidence=found["confidence"],
        blind_loss=found["loss"],
        blind_size=found["size"],
        **found.reindex(columns=["wrong", "real_loss", "real_size", "unstable", "refit_confidence"]),
    )
