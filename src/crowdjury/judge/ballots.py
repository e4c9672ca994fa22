"""Turn Label Studio's annotations and predictions into rows of answers."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.chances import ROUNDING, Chances
from crowdjury.model import ballots as reasons
from crowdjury.model.ballots import ANSWER_TYPES, Ballots, model_table
from crowdjury.model.others import write_others
from crowdjury.model.questions import Form, Question
from crowdjury.model.tasks import TOO_LARGE, TOO_LARGE_VALUE, Item, Task


def collect_ballots(tasks: Iterable[Task], form: Form) -> Ballots:
    # A million votes hold only a few different results, so each is read once.
    answers_in = cache(lambda items: list(_answers(items, form)))
    others_in = cache(lambda items: _others(items, form))
    cells: list[Any] = []  # row after row: a tuple for each would double the memory
    predicted: list[tuple[Any, ...]] = []
    answering: set[tuple[str, str]] = set()  # a model, and a control that it has something to say to
    questions, prefill_of = {question.name: question for question in form.questions}, cache(_prefill)
    class_lists: dict[tuple[str, ...], tuple[str, ...]] = {}
    data, drafts, number = {}, 0, 0
    for task in tasks:
        data[task.id] = task.data
        drafts += task.drafts
        for prediction in task.models:
            chances = _chances(prediction.probabilities, class_lists) if prediction.probabilities else {}
            known = prediction.score, prediction.stamp
            predicted += [
                (task.id, prediction.model, question, answer or None, *known, chances.get(question))
                for question, answer, reason in answers_in(prediction.items)
                if question and reason in ("", reasons.MISFIT, TOO_LARGE)
            ]
            answering.update((prediction.model, item.control) for item in prediction.items)
        for annotation in task.annotations:
            number += 1
            answers = () if annotation.skipped else answers_in(annotation.items)
            unanswered = (
                reasons.SKIPPED if annotation.skipped else reasons.UNJUDGED if annotation.items else reasons.EMPTY
            )
            whole = reasons.ASKED_AGAIN if annotation.replaced else ""
            whole = whole or (reasons.REJECTED if annotation.rejected and answers else "")
            for question, answer, reason in answers or [("", "", unanswered)]:
                prefilled, untouched = annotation.prefilled, ""
                if prefilled and answer:
                    parent = next((each.items for each in task.models if each.id == annotation.parent_prediction), None)
                    prefilled, untouched = prefill_of(questions[question], answer, annotation.items, parent)
                cells += (
                    task.id,
                    annotation.worker,
                    number,
                    question,
                    answer,
                    whole or reason,
                    annotation.flagged,
                    annotation.seconds,
                    annotation.stamp,
                    annotation.created or annotation.stamp,
                    annotation.editor,
                    False,
                    prefilled,
                    untouched,
                    annotation.imported,
                    annotation.expert,
                    others_in(annotation.items) if form.unjudged else "",
                )
    columns = {
        name: pd.Series(np.array(cells[at :: len(ANSWER_TYPES)], kind), dtype=kind, copy=False)
        for at, (name, kind) in enumerate(ANSWER_TYPES.items())
    }
    table = pd.DataFrame(columns, copy=False)
    # A model that never marks anything in a control was not built for it, and has not said "none".
    models = model_table(row for row in predicted if row[1:3] in answering)
    return Ballots(form, data, table, drafts=drafts, models=models)


def read_answer(question: Question, items: Iterable[Item]) -> str | None:
    """The answer that one control's items give: "" if they choose nothing, and None if they do not fit."""
    fitting = (each.value if each.type == question.type or each.control in question.parts else "null" for each in items)
    values = list(map(msgspec.json.decode, fitting))
    return kinds.of(question).codec.read(question, values) if all(isinstance(each, dict) for each in values) else None


def _chances(probabilities: str, class_lists: dict[tuple[str, ...], tuple[str, ...]]) -> dict[str, Chances]:
    """By control. What holds no probabilities is left out, and its prediction counts by its answer and score."""
    try:
        given = msgspec.json.decode(probabilities, type=dict[str, dict[str, float]])
    except msgspec.ValidationError:
        return {}
    return {
        control: Chances(class_lists.setdefault(tuple(own), tuple(own)), np.array([*own.values()], np.float32))
        for control, own in given.items()
        if min(own.values()) >= 0 and 0 < sum(own.values()) <= 1 + ROUNDING
    }


def _prefill(
    question: Question, answer: str, items: tuple[Item, ...], parent: tuple[Item, ...] | None
) -> tuple[bool, str]:
    """`prefilled` and `untouched`, for an answer in a form that opened with a prediction, which may be unknown."""
    kind, origins = kinds.of(question), {item.origin for item in items if item.control == question.name}
    offered = [item for item in parent or () if item.control == question.name]
    if parent is not None and not offered and not any(each.startswith("prediction") for each in origins):
        return False, ""
    if (given := offered and read_answer(question, offered)) and (
        given == answer or kind.distance(question, *np.array([[given], [answer]], object))[0] == 0
    ):
        return True, given
    # Whoever only deletes regions has left the rest to the model, its misses too.
    return True, answer if origins == {"prediction"} and (not given or kind.codec.prefill_review) else ""


def _others(items: tuple[Item, ...], form: Form) -> str:
    given = {
        name: [msgspec.json.decode(item.value) for item in items if item.control == name] for name, _ in form.unjudged
    }
    return write_others(given)


def _answers(items: tuple[Item, ...], form: Form) -> Iterator[tuple[str, str, str]]:
    """The question, the answer, and why it is no vote, for each control that one result answers."""
    questions, unjudged = {question.name: question for question in form.questions}, dict(form.unjudged)
    parts = {name for question in form.questions for name in question.parts}
    for control in dict.fromkeys([*(item.control for item in items), *questions]):
        own = [item for item in items if item.control == control]
        if control not in questions:
            if control not in unjudged and control not in parts:
                yield control, "", reasons.UNKNOWN_CONTROL if control else reasons.MISFIT
            continue
        # A region that was given no label has only its drawing tool's item.
        given = own + [item for item in items if item.control in questions[control].parts]
        if (answer := read_answer(questions[control], given)) is None:
            too_large = any(item.value == TOO_LARGE_VALUE for item in given)
            yield control, "", TOO_LARGE if too_large else reasons.MISFIT
        elif answer:
            question, suggested = questions[control], {item.suggested for item in own} - {None}
            unchanged = any(kinds.of(question).codec.same(question, str(each), answer) for each in suggested)
            accepted = own and (unchanged or all(item.accepted for item in own))
            yield control, answer, reasons.ACCEPTED if accepted else ""
        elif own:
            yield control, "", reasons.EMPTY
