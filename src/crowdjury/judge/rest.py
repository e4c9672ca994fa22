"""What stands in for the rest of a project while a few of its tasks are judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdjury.engines.review.calibration import SUREST
from crowdjury.model.judgement import Judgement
from crowdjury.model.parameters import Parameters
from crowdjury.model.standing import QuestionFacts

MOST_VERDICTS = 30  # of a question, that keep a correction of their own
ANY = ""  # stands for the other verdicts

# By question and verdict: two log-odds, and what the review added to each. In between, it adds along a straight line.
Corrections = dict[str, dict[str, tuple[list[float], list[float]]]]


@dataclass(frozen=True)
class Rest:
    """What the last full fit learnt, and what the other tasks take of the budget."""

    parameters: Mapping[str, Parameters] = field(default_factory=dict)  # by question
    caution: float = 1.0  # the audit's
    corrections: Corrections = field(default_factory=dict)
    target_met: bool = False
    tasks: int = 0
    spent: int = 0  # with the votes that their open slots will take
    facts: Mapping[str, QuestionFacts] = field(default_factory=dict)  # by question


def find_corrections(judgement: Judgement) -> Corrections:
    """How the review moved the confidence of the verdicts that it did not draw."""
    if not judgement.review.answered:
        return {}
    tasks = judgement.tasks
    drawn = tasks["task"].isin([draw.task for draw in judgement.review.draws])
    rows = tasks[~drawn & ~tasks["gold"] & tasks["blind_confidence"].notna()].sort_values("blind_confidence")
    corrections: Corrections = {}
    for question, own in rows.groupby("question"):
        commonest = own["verdict"].value_counts().index[:MOST_VERDICTS]
        groups = {ANY: own} | {verdict: own[own["verdict"] == verdict] for verdict in commonest}
        corrections[str(question)] = {verdict: _line(group.iloc[[0, -1]]) for verdict, group in groups.items()}
    return corrections


def corrected(tasks: pd.DataFrame, corrections: Corrections) -> pd.Series:
    """The `confidence` of a table of tasks, as the review would have left it."""
    confidence = tasks["confidence"].copy()
    for (question, verdict), own in tasks[~tasks["gold"]].groupby(["question", "verdict"]):
        if lines := corrections.get(str(question)):
            before = _log_odds(own["confidence"])
            confidence[own.index] = expit(before + np.interp(before, *lines.get(str(verdict), lines[ANY])))
    return confidence


def _line(ends: pd.DataFrame) -> tuple[list[float], list[float]]:
    before = _log_odds(ends["blind_confidence"])
    return before.tolist(), (logit(ends["confidence"].to_numpy(float)) - before).tolist()


def _log_odds(confidence: pd.Series) -> np.ndarray:
    return logit(confidence.to_numpy(float).clip(1 - SUREST, SUREST))
