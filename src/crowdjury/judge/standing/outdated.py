"""Dropping the votes for a removed class would hand their task to whoever disagreed. So its other votes go too."""

from collections import Counter
from functools import cache
from math import inf

import pandas as pd

from crowdjury import kinds
from crowdjury.judge.people import seconds
from crowdjury.judge.standing.imports import is_untouched_import
from crowdjury.model.ballots import ASKED_AGAIN, BESIDE_REMOVED, MISFIT, REMOVED
from crowdjury.model.history import History
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.model.standing import QuestionFacts
from crowdjury.model.tasks import Id

# A vote may come after the removed class's last use, and yet before its removal. So one later vote gives no verdict.
FRESH_VOTES = 2


def find_removed(answers: pd.DataFrame, question: Question, history: History, policy: QuestionPolicy) -> QuestionFacts:
    """A class that the config lacks was once in it if we saw it there, or an expert or two answers chose it."""
    replaced = answers[answers["reason"] == ASKED_AGAIN]
    if len(replaced := replaced[(replaced["question"] == question.name) & (replaced["answer"] != "")]):
        # They may be all that shows that the form's new options take the place of an old one.
        answers = pd.concat([answers, kinds.of(question).codec.interpret(question, policy, replaced.assign(reason=""))])
    own, unknown = _with_unknown_classes(answers, question)
    uses = Counter(name for names in unknown for name in names)
    vouched = {*history.get(question.name, ()), *(name for names in unknown[own["expert"]] for name in names)}
    removed = {name for name, count in uses.items() if count > 1 or name in vouched}
    last = seconds(own.loc[[not removed.isdisjoint(names) for names in unknown], "created"]).max()
    return QuestionFacts(removed=sorted(removed), removed_after=inf if pd.isna(last) else float(last))


def set_aside(answers: pd.DataFrame, question: Question, facts: QuestionFacts) -> None:
    """Give a reason to the answers with a removed class, and to those that were given beside them."""
    if not facts.removed:
        return
    own, unknown = _with_unknown_classes(answers, question)
    gone = own.loc[[not names.isdisjoint(facts.removed) for names in unknown]]
    answers.loc[gone.index, "reason"] = REMOVED
    rest = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
    rest = rest[rest["task"].isin(gone["task"])]
    # An expert's answer to another class still holds, unless an expert has since chosen the removed one.
    overruled = rest["annotation"] < rest["task"].map(gone[gone["expert"]].groupby("task")["annotation"].max())
    fresh = (seconds(rest["stamp"]) > facts.removed_after) & ~is_untouched_import(rest)
    stands = fresh | (rest["expert"] & ~overruled)
    by_task = stands.groupby(rest["task"], sort=False)
    enough = (by_task.transform("sum") >= FRESH_VOTES) | rest["task"].isin(rest.loc[stands & rest["expert"], "task"])
    answers.loc[rest.index[~(stands & enough)], "reason"] = BESIDE_REMOVED


def awaiting_votes(answers: pd.DataFrame, question: Question) -> list[Id]:
    """The tasks that get no verdict until they are asked again."""
    if not (gone := answers["reason"] == REMOVED).any():
        return []
    tasks = answers.loc[gone & (answers["question"] == question.name), "task"].unique()
    counted = set(answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "task"])
    return [task for task in tasks if task not in counted]


def _with_unknown_classes(answers: pd.DataFrame, question: Question) -> tuple[pd.DataFrame, pd.Series]:
    """The answers that the config does not allow, and each one's classes that it lacks, or else the whole answer."""
    misfits = answers[answers["reason"] == MISFIT]
    own = misfits[(misfits["question"] == question.name) & (misfits["answer"] != "")]
    unknown = cache(
        lambda answer: set(kinds.of(question).codec.chosen(answer)).difference(question.options) or {answer}
    )
    return own, pd.Series(map(unknown, own["answer"]), own.index, object)
