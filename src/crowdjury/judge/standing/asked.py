"""Silence says "none" only of a question, or an option, that the form had at the time."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from math import inf

import numpy as np
import pandas as pd
from msgspec.structs import replace

from crowdjury import kinds
from crowdjury.judge.people import seconds
from crowdjury.judge.standing.imports import is_untouched_import
from crowdjury.model.ballots import EMPTY, NO_PERSON, NOT_ASKED, UNKNOWN_CONTROL
from crowdjury.model.history import WHOLE, History
from crowdjury.model.questions import Question
from crowdjury.model.standing import QuestionFacts
from crowdjury.model.tasks import Id

# Without a record, something came late if so long a silence before its first use has under this chance. Options are
# many, and tasks are often sorted by topic, so they take stronger evidence, which they share.
QUESTION_BY_CHANCE, OPTIONS_BY_CHANCE = 0.02, 0.01


def find_first_asked(
    answers: pd.DataFrame, question: Question, history: History, facts: QuestionFacts
) -> QuestionFacts:
    kind = kinds.of(question)
    if not _can_say_none(question):
        return facts
    own = answers[(answers["question"] == question.name) & (answers["answer"] != "")]
    time, said = seconds(own["stamp"]).to_numpy(), (own["answer"] != kind.codec.read(question, [])).to_numpy(bool)
    codes, texts = pd.factorize(own["answer"])
    ticked = [set(kind.codec.chosen(text)) for text in texts]
    # Options that take a removed one's place do not bear on the tasks that did not have it.
    denies = kind.codec.lists_options(question) and not facts.removed and not question.task_choices
    options = (question.options or sorted(set().union(*ticked))) if denies else ()
    seen = {name: _time(text) for name, text in history.get(question.name, {}).items()}
    watched_from = min((_time(text) for times in history.values() for text in times.values()), default=inf)
    tasks, asked_from, by_dates = pd.factorize(own["task"])[0], dict[str, float](), False

    for name in (WHOLE, *options):
        used = np.array([name in each for each in ticked], bool)[codes] if name else said
        start = float(np.nanmin(time[used], initial=seen.get(name, inf)))
        early = ((time < start) | (start == inf and not used.any())) & ~(time < asked_from.get(WHOLE, -inf))
        if not early.any() or asked_from.get(WHOLE) == inf:
            continue
        chance = _chance_of_silence(tasks, early, time >= start, used)
        if name == WHOLE:  # an option may well go unused, but hardly a whole question
            late = (chance < QUESTION_BY_CHANCE or not used.any()) and _has_other_answers(answers, own[early], question)
        else:
            late = chance < OPTIONS_BY_CHANCE / len(options)
        if (recorded := watched_from < seen.get(name, -inf)) or late:  # we saw the form without it, or the dates tell
            asked_from[name], by_dates = start, by_dates or not recorded
    imported = own["imported"].to_numpy(bool)
    imports_answer = bool(said[imported].any()) or not _has_other_answers(answers, own[imported], question)
    return replace(facts, asked_from=asked_from, by_dates=by_dates, imports_answer=imports_answer)


def set_aside(answers: pd.DataFrame, question: Question, facts: QuestionFacts) -> dict[Id, str]:
    """Give a reason to the answers that were not asked. Returns what each task has no answer on, in words.

    An answer from before an option came stands for the other options, until its task gets an answer to all of them.
    """
    if facts.imports_answer and not facts.asked_from:
        return {}
    own = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
    # A mark moves an annotation's stamp, though nobody looked at the form again.
    time = seconds(own["stamp"].mask(own["flagged"], own["created"]))
    if facts.asked_from.get(WHOLE) == inf:  # nothing shows that it was ever asked, so no date is needed
        time = time.mask(time.isna() & ~own["worker"].isin(NO_PERSON), 0)
    before = (time < facts.asked_from.get(WHOLE, -inf)) | (is_untouched_import(own) & (not facts.imports_answer))
    silent = before & (own["answer"] == kinds.of(question).codec.read(question, []))
    answered = own.loc[~silent, "task"]
    unasked = dict.fromkeys(own.loc[silent & ~own["task"].isin(answered), "task"], "this question")

    late = {name: start for name, start in facts.asked_from.items() if name != WHOLE}
    partial = ~silent & (time < max(late.values(), default=-inf))
    replaced = partial & own["task"].isin(own.loc[~silent & ~partial, "task"])
    oldest = time[partial & ~replaced].groupby(own["task"], sort=False).min()
    answers.loc[own.index[silent | replaced], "reason"] = NOT_ASKED
    return unasked | {task: _missing(late, at) for task, at in oldest.items()}


def set_aside_blank_forms(answers: pd.DataFrame, questions: Sequence[Question]) -> None:
    """Who left a whole form blank, though one of its questions needs an answer, has not said that none applies."""
    needed = {each.name for each in questions if not each.conditional and not kinds.of(each).codec.read(each, [])}
    if names := [each.name for each in questions if _can_say_none(each) and needed - {each.name}]:
        filled = answers.loc[~answers["answer"].isin(["", "[]"]), "annotation"]
        blank = answers["question"].isin(names) & ~answers["annotation"].isin(filled)
        answers.loc[blank & (answers["reason"] == "") & ~answers["gold"], "reason"] = EMPTY


def _can_say_none(question: Question) -> bool:
    """Whether leaving an option, or the whole control, alone is an answer."""
    codec = kinds.of(question).codec
    return codec.lists_options(question) or bool(codec.read(question, []))


def _missing(late: Mapping[str, float], time: float) -> str:
    return ", ".join(repr(name) for name, start in late.items() if time < start)


def _time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp() if text else -inf


def _chance_of_silence(tasks: np.ndarray, early: np.ndarray, late: np.ndarray, used: np.ndarray) -> float:
    """That every use falls on a late task, were uses spread evenly. People agree, so it is tasks that are counted."""
    before, after, uses = (len(np.unique(tasks[rows])) for rows in (early, late, used & late))
    return float(np.prod((after - np.arange(uses)) / (before + after - np.arange(uses))))


def _has_other_answers(answers: pd.DataFrame, silent: pd.DataFrame, question: Question) -> bool:
    """Whether these annotations show a form with another control. A form's only control was always there."""
    rest = answers[answers["annotation"].isin(silent["annotation"])]
    elsewhere = (rest["question"] != question.name) & ~rest["answer"].isin(["", "[]"])
    return bool((elsewhere | (rest["reason"] == UNKNOWN_CONTROL) | (rest["others"] != "")).any())
