"""`infer_labels`: a label engine, with an expert's review around it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from crowdjury.engines import labels
from crowdjury.engines.tables import GoldByTask
from crowdjury.judge.calibration import with_confidence
from crowdjury.public.review import Reviewable, read_sheet, reviewed


@dataclass(frozen=True)
class LabelResult(Reviewable, labels.LabelResult):
    """The engine's tables, which docs/python.md describes, and with a review the measured `error`."""

    _verdict = _answer = "label"


def infer_labels(
    votes: pd.DataFrame,
    engine: str = "hard-easy",
    gold: GoldByTask | None = None,
    *,
    models: pd.DataFrame | None = None,
    review: pd.DataFrame | None = None,
) -> LabelResult:
    """Infer each task's label, and how far each worker can be trusted.

    Args:
        votes: Columns `task`, `worker` and `label`. If `label` is a Categorical, its categories are the classes.
            A worker who answered a task several times has one vote: their most frequent answer, or none if two tie.
            An optional `time` (dates, ISO text or numbers) lets `hard-easy` notice that a worker's skill has changed.
        engine: `hard-easy`, `dawid-skene` or `majority`; for two classes also `er`, `te`, `pgd`, `er-split`,
            `te-split` or `pgd-split`.
        gold: Known labels, by task. Such a task gets that label with confidence 1, even if it has no votes.
        models: Models' answers: `task`, `model`, `label` and, optionally, a `score` that is higher when the model is
            surer. `hard-easy` weighs them by how well they foretell people's votes, which must have been cast without
            seeing them. A task that only models answered gets a row with 0 `votes`. An answer has weight only if its
            `time` is before that of its task's votes, or if the votes show that the model has not seen them.
        review: The sheets from `draw_review`, concatenated, with `label` filled in from the top; "?" is "cannot tell".
            Its answers are gold. They also correct the other confidences, and give the result its `error`.

    Raises:
        ValueError: A column or a value is missing, the engine is unknown or cannot take this many classes, a gold
            label is not a class, or the review does not fit the votes.
    """
    plain = labels.infer_labels(votes, engine, gold, models=models)
    known = {} if gold is None else dict(gold.items())
    if review is None:
        return LabelResult(**vars(plain), _gold=set(known))
    draws = read_sheet(review, plain.tasks.index, "label", plain.probabilities.columns)
    classes = set(plain.probabilities.columns)
    if slips := [(task, label) for task, label in draws[["task", "answer"]].dropna().values if label not in classes]:
        raise ValueError(
            f"the review answers task {slips[0][0]!r} with {slips[0][1]!r}, which is no class: mend it, "
            "or make the votes' label a Categorical that has it"
        )

    def fit(answers: Mapping[Hashable, Any]) -> LabelResult:
        return LabelResult(
            **vars(labels.infer_labels(votes, engine, known | dict(answers), models=models)), _gold=set(known)
        )

    result = reviewed(fit, draws)
    return replace(result, probabilities=with_confidence(result.probabilities, result.tasks["confidence"]))
