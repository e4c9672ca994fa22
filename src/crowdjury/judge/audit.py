"""Measure our error against an expert's answers to a random sample, and temper confidence by it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, expit, log_expit, logit

from crowdjury import kinds
from crowdjury.model.judgement import Audit
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

# The prior's sd on log(caution): a handful of answers move it little, a hundred decide it.
CAUTION_PRIOR = 0.5


class Claim(NamedTuple):
    """A verdict as it stood when its task was drawn."""

    task: Id
    question: str
    verdict: str
    confidence: float  # what we told the user
    untempered: float  # what the engine said, before any earlier audit tempered it
    after: str = ""  # the stamp of the task's newest annotation; "" where the draw did not record it


def measure(claims: Iterable[Claim], gold: pd.DataFrame, tasks: Iterable[Id], questions: Iterable[Question]) -> Audit:
    """`gold` has the experts' answers: task, question, value, stamp. Only those given after the draw count.

    An earlier one was among the votes that made the verdict, so it cannot check it.
    """
    present = set(tasks)
    claims = [claim for claim in claims if claim.task in present]
    after = {claim.task: claim.after for claim in claims}
    truth = {
        (row.task, row.question): row.value
        for row in gold[gold["task"].isin(after)].itertuples()
        if not after[row.task] or datetime.fromisoformat(row.stamp) > datetime.fromisoformat(after[row.task])
    }
    done = [claim for claim in claims if (claim.task, claim.question) in truth]
    seen = {claim.task for claim in done}
    waiting = tuple(dict.fromkeys(claim.task for claim in claims if claim.task not in seen))
    if not done:
        return Audit(drawn=len(claims), waiting=waiting)
    asked = {question.name: question for question in questions}
    checks = [(asked[claim.question], [truth[claim.task, claim.question]], [claim.verdict]) for claim in done]
    right = np.concatenate([kinds.of(check[0]).agree(*check) for check in checks])
    wrong = int((~right).sum())
    low, high = betaincinv(wrong + 0.5, len(done) - wrong + 0.5, [0.05, 0.95])
    return Audit(
        drawn=len(claims),
        answered=len(done),
        wrong=wrong,
        error_low=float(low) if wrong else 0.0,
        error_high=float(high) if right.any() else 1.0,
        claimed_error=1 - float(np.mean([claim.confidence for claim in done])),
        caution=_caution(np.array([claim.untempered for claim in done]), right),
        waiting=waiting,
    )


def temper(confidence: ArrayLike, caution: float) -> NDArray[np.float64]:
    """Pull confidences towards one half. Those at or under it stay."""
    confidence = np.asarray(confidence, float)
    return confidence if caution == 1 else np.minimum(confidence, expit(_log_odds(confidence) / caution))


def _log_odds(confidence: NDArray[np.float64]) -> NDArray[np.float64]:
    return logit(np.clip(confidence, 0.5, 1 - 1e-6))


def _caution(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The most probable temperature of 1 or more."""
    grid = np.linspace(0, 3, 301)
    signed = np.where(right, 1, -1) * _log_odds(confidence)
    fit = log_expit(signed / np.exp(grid)[:, None]).sum(axis=1) - grid**2 / (2 * CAUTION_PRIOR**2)
    return float(np.exp(grid[fit.argmax()]))
