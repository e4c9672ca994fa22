"""Run the pipeline's stages on a caller's tables, as far as the result needs them.

A table has no imports, pre-fills or old configs, so there is no standing to decide: it is evidence as it is. Nor does
anybody ask for statuses. That leaves `fit`; and with a review, or to draw one, `predict` and `calibrate`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.labels.votes import NO_GOLD
from crowdjury.engines.leaks import UNCLEAR
from crowdjury.errors import UserError
from crowdjury.judge.calibration import Calibrated
from crowdjury.judge.fitting import Predicted, fit
from crowdjury.judge.pipeline import predict_and_calibrate
from crowdjury.judge.review import plan_reviews
from crowdjury.judge.standing import Evidence
from crowdjury.model.ballots import GOLD_WORKER, NO_PERSON, REVIEW_WORKER, Ballots
from crowdjury.model.fields import Data
from crowdjury.model.policy import make_policy
from crowdjury.model.questions import Form, Question
from crowdjury.model.review import Error


def numbered_answers(
    votes: tuple[np.ndarray, np.ndarray, np.ndarray],
    time: pd.Series | pd.Index | None,
    gold: np.ndarray,
    draws: pd.DataFrame | None,
    values: Sequence[str],
) -> pd.DataFrame:
    """The votes, then gold, then the review's answers, as `as_evidence` takes them.

    Args:
        votes: Each one's task, worker and answer, as numbers. An answer is a position in `values`.
        time: Of each vote.
        gold: Each task's answer, or NO_GOLD.
        draws: From `read_sheet`, with `task` and `answer` in the same numbers.
        values: The possible answers.
    """
    known, n_workers = np.flatnonzero(gold != NO_GOLD), votes[1].max(initial=-1) + 1
    parts = [votes, (known, np.full(len(known), n_workers), gold[known])]
    if draws is not None:
        given = draws[draws["answer"] != NO_GOLD].drop_duplicates("task", keep="last")
        parts.append((given["task"].to_numpy(), np.full(len(given), n_workers + 1), given["answer"].to_numpy()))
    task, worker, answer = map(np.concatenate, zip(*parts, strict=True))
    experts = [GOLD_WORKER, REVIEW_WORKER] if len(task) > len(votes[0]) else []  # integers alone are quicker
    answers = pd.DataFrame(
        {
            "task": task,
            "worker": pd.Categorical.from_codes(worker, [*range(n_workers), *experts]),
            "value": pd.Categorical.from_codes(answer, list(values)),
        },
        copy=False,
    )
    if time is not None:  # gold's is never read, but a gap there would turn integers into floats
        answers["time"] = time.array.take(np.minimum(answers.index, len(time) - 1), allow_fill=True)
    return answers


def as_evidence(
    question: Question,
    policy: Mapping[str, Any],
    data: Data,
    answers: pd.DataFrame,
    models: pd.DataFrame | None = None,
    draws: pd.DataFrame | None = None,
) -> Evidence:
    """The evidence on one question.

    Args:
        question: What was asked.
        policy: The question's.
        data: Every task's fields.
        answers: `task`, `worker`, `value`, and any other columns that the question's engine reads. Gold is by
            GOLD_WORKER, and the review's answers, which replace it, by REVIEW_WORKER.
        models: `task`, `model`, `value`, `score` and any `time`. The engine works out a missing `fair`.
        draws: From `read_sheet`.
    """
    if draws is not None:
        reviewed = answers.loc[answers["worker"] == REVIEW_WORKER, "task"]
        answers = answers[(answers["worker"] != GOLD_WORKER) | ~answers["task"].isin(reviewed)]
    same = {"question": question.name, "reason": "", "stamp": ""}
    answers = answers.reset_index(drop=True).assign(
        # Categories, because a million copies of one text are slow to compare.
        **{name: pd.Categorical.from_codes(np.zeros(len(answers), np.int8), [text]) for name, text in same.items()},
        gold=answers["worker"].isin(NO_PERSON).to_numpy(),
        seconds=np.full(len(answers), np.nan, np.float16),  # unknown, in the least memory
    )
    if models is None:
        models = pd.DataFrame(columns=["task", "model", "value", "score"])
    models = models.assign(question=question.name, check=models.get("check", UNCLEAR))
    ballots = Ballots(Form((question,)), data, answers, review=draws)
    with value_errors():
        rules = make_policy({"questions": {question.name: policy}})
    return Evidence(ballots, rules, answers, {}, {question.name: {}}, models, models, models, keeps_model_verdicts=True)


class Run:
    """The stages' results for evidence on one question."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        with value_errors():
            self._fits = fit(evidence)
        (self.fit,) = self._fits.values()

    @cached_property
    def _judged(self) -> tuple[Predicted, Calibrated]:
        with value_errors():
            return predict_and_calibrate(self.evidence, self._fits)

    @property
    def calibrated(self) -> Calibrated:
        return self._judged[1]

    @property
    def error(self) -> Error | None:
        return None if self.evidence.ballots.review is None else self.calibrated.review.error

    def next_reviews(self, size: int, seed: int) -> pd.DataFrame:
        predicted, found = self._judged
        assert self.fit.verdicts
        # The engine lists the votes that it counted, even if it gives them no weights.
        counted = self.fit.verdicts.weights.assign(reason="", gold=False, stamp="")
        return plan_reviews(found.tasks, counted, predicted.questions, found.review.draws, size, seed=seed)


@contextmanager
def value_errors() -> Iterator[None]:
    """An engine's own error comes without the name of the question, which the caller never gave."""
    try:
        yield
    except UserError as error:
        raise ValueError(str(error.__cause__ or error)) from None
