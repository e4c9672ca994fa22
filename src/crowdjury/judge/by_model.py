"""Sum up by model what a form asks of each side, such as a rating or ticks for faults."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.intervals import mean_interval
from crowdjury.model.fields import item_name, stem, twin_fields
from crowdjury.model.judgement import Judgement
from crowdjury.model.leaderboard import Estimate, Leaderboard, ModelMean
from crowdjury.model.questions import Question, shown_value

MOST_OPTIONS = 12  # of one question, the commonest


def with_means(board: Leaderboard, judgement: Judgement) -> Leaderboard:
    compared = next(question for question in judgement.questions if question.name == board.question)
    means = [mean for two in _asked_of_both(compared, judgement.questions) for mean in _means(judgement, compared, two)]
    return replace(board, means=tuple(means))


def _asked_of_both(compared: Question, questions: tuple[Question, ...]) -> Iterator[tuple[Question, Question]]:
    """Each question about the left answer, with the next of its type about the right one."""
    others = [question for question in questions if question.kind != compared.kind and not question.per_part]
    if compared.from_config:
        shown = (compared.left, compared.right)
        lefts, rights = ([q for q in others if side and q.target and q.target.field == side.field] for side in shown)
    else:  # an export says only which objects the controls point at
        twins = next(iter(twin_fields(question.to_name for question in others)), (None, None))
        lefts, rights = ([question for question in others if question.to_name == name] for name in twins)
    for left in lefts:
        if right := next((each for each in rights if each.type == left.type), None):
            rights.remove(right)
            yield left, right


def _means(judgement: Judgement, compared: Question, two: tuple[Question, Question]) -> Iterator[ModelMean]:
    """Each of a model's answers counts once, however many tasks showed it."""
    answers, tasks, names = judgement.answers, judgement.tasks, [question.name for question in two]
    tasks = tasks[(tasks["question"] == compared.name) & tasks["group"].notna()].set_index("task")
    said = answers[answers["question"].isin(names) & (answers["reason"] == "") & answers["task"].isin(tasks.index)]
    on_left, tasks = ((said["question"] == names[0]) != said["mirrored"]).to_numpy(), tasks.loc[said["task"]]
    texts = [
        (
            item_name([shown_value(judgement.data[task], each) for each in (*compared.context, side)])
            if side
            else str(task)
        )
        for task, side in zip(
            said["task"], [compared.left if left else compared.right for left in on_left], strict=True
        )
    ]
    keys = [
        tasks["group"].map(str).to_numpy(),
        np.where(on_left, tasks["left"], tasks["right"]),
        np.array(texts, object),
    ]
    title = stem(*names) or " and ".join(names)
    for option, values in _as_numbers(two[0], said["value"].astype(object)).items():
        ends = (values.min(), values.max()) if option is None else (0, 1)
        by_answer = values.groupby(keys, sort=False).mean()
        for (group, item), own in by_answer.groupby(level=[0, 1], sort=False):
            mean = Estimate(*map(float, mean_interval(own.to_numpy(), np.arange(len(own)), *ends)))
            yield ModelMean(title, option, group, item, len(own), mean)


def _as_numbers(question: Question, values: pd.Series) -> dict[str | None, pd.Series]:
    """A rating as it is, under None. Otherwise, for each option, whether the answer has it."""
    view, numbers = kinds.of(question).view, pd.to_numeric(values, errors="coerce")
    if len(values) and numbers.notna().all():
        return {None: numbers.astype(float)}
    chosen = values.map({value: view.parts(value) or {value} & {*view.classes(question)} for value in set(values)})
    commonest = chosen.map(sorted).explode().value_counts().index[:MOST_OPTIONS]
    return {option: pd.Series([option in each for each in chosen], values.index, float) for option in sorted(commonest)}
