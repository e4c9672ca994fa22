"""How good a set of verdicts is, in each kind's own measure, by the review's random draws."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines import review as maths
from crowdjury.judge.lone_votes import assumed
from crowdjury.kinds.measure import ERROR, Measure
from crowdjury.model.questions import Question
from crowdjury.model.review import Error, Quality


def qualities(
    state: maths.Review, among: np.ndarray, chosen: pd.DataFrame, questions: Sequence[Question]
) -> tuple[Quality, ...]:
    """One figure for all the questions that are measured by their error, and one for each other question.

    `among` says which of the state's verdicts are in the set, as for `measure_error`. `chosen`
    are the set's rows of `Judgement.tasks`.
    """
    groups: dict[tuple[Measure, str], list[Question]] = {}
    for question in questions:
        measure = kinds.of(question).distance.reported_as(question)
        groups.setdefault((measure, "" if measure is ERROR else question.name), []).append(question)
    found = []
    for (measure, _), group in groups.items():
        names = [question.name for question in group]
        if len(own := chosen[chosen["question"].isin(names)]):
            found.append(_quality(state, among & state.question.isin(names), own, measure, group))
    return tuple(found)


def _quality(
    state: maths.Review, among: np.ndarray, own: pd.DataFrame, measure: Measure, questions: list[Question]
) -> Quality:
    error = maths.measure_error(state, among, len(own))
    claimed, interval = error.claimed, (error.low, error.estimate, error.high) if error.measured else None
    if measure is not ERROR:
        (question,), gold = questions, own.loc[own["gold"], "verdict"]
        by_expert = kinds.of(question).distance.losses(question, gold, gold)[1].sum()
        claimed, interval = maths.measure_loss(state, among, by_expert, is_share=measure.power == 1)
    low, estimate, high = sorted(map(measure.of_ratio, interval)) if interval else (None, None, None)
    claimed, names = measure.of_ratio(claimed), tuple(question.name for question in questions)
    quality = Quality(measure.name, names, claimed, estimate, low, high, len(own), error.sampled, error.all_checked)
    if not assumed(own).any():
        return quality
    doubt = own["doubt"].mask(own["gold"], 0.0)
    is_checked = doubt[assumed(own)].notna().mean() > 0.5
    return replace(quality, claimed=None, found_by_models=float(doubt.mean()) if is_checked else None)


def as_error(measured: maths.MeasuredError, chosen: pd.DataFrame) -> Error:
    """`chosen` are the set's rows of `Judgement.tasks`."""
    error = Error(**{field.name: np.asarray(getattr(measured, field.name)).item() for field in fields(Error)})
    return replace(error, claimed=None) if assumed(chosen).any() else error
