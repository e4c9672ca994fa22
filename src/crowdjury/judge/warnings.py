"""What the user should know about a judgement: a policy that does not fit, or votes that look misread."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from crowdjury import kinds
from crowdjury.judge.agreement import agreement
from crowdjury.judge.people import listing_warnings
from crowdjury.kinds.engine import Fit
from crowdjury.model.ballots import REPEATED, Ballots
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id
from crowdjury.sheets.sheet import listing

CHANCE_ALPHA = 0.05
NAMED_TASKS = 5
FEWEST_VOTES = 100  # on tasks that have several; with fewer, a low alpha says little


def find_warnings(
    ballots: Ballots, policy: Policy, answers: pd.DataFrame, questions: Sequence[Question], fits: Mapping[str, Fit]
) -> Iterator[str]:
    yield from (*ballots.notes, *ballots.form.warnings, *(note for fit in fits.values() for note in fit.notes))
    for name, fit in fits.items():
        if not fit.converged:
            yield f"The fit of {name!r} did not converge: treat it as rough."
    if not fits:
        yield f"There is no question to judge. {kinds.NO_QUESTION}"
    for name in policy.questions:
        if name not in fits and name not in dict(ballots.form.unjudged):
            yield f"The policy has settings for the question {name!r}, which this project lacks."
    yield from listing_warnings(ballots, policy)
    yield from _past_limits(answers, questions)
    yield from _many_repeats(answers, ballots.names)
    yield from _chance_agreement(answers, questions)


def _past_limits(answers: pd.DataFrame, questions: Sequence[Question]) -> Iterator[str]:
    refused = answers[answers["reason"].isin(kinds.limits(questions))]
    for (name, reason), tasks in refused.groupby(["question", "reason"])["task"]:
        named = listing(list(dict.fromkeys(tasks)), NAMED_TASKS)
        yield f"On {name!r}, answers {reason} cannot be judged, and are set aside. See these tasks: {named}."


def _many_repeats(answers: pd.DataFrame, names: Mapping[Id, str]) -> Iterator[str]:
    repeated = answers.loc[answers["reason"] == REPEATED, "worker"].value_counts()
    if repeated.sum() < max(2, (answers["reason"] == "").sum() / 2):
        return
    if repeated.iloc[0] > 2 / 3 * repeated.sum():
        yield (
            f"One annotator, {names.get(repeated.index[0], repeated.index[0])}, has {repeated.iloc[0]:,} "
            "repeated votes, and only the last on each task counts. An import that names no annotators puts "
            "everyone's votes under one name: import again with completed_by set on each annotation."
        )
    else:
        yield (
            f"{len(repeated):,} annotators have {repeated.sum():,} repeated votes, and only each one's last on a task "
            "counts. If these come from a table, its task column may be the wrong one (pass --column task=NAME) or "
            "hold rounded ids. If a column says which question a row answers, pass --column question=NAME. If each row "
            "is one of several ticks, put them in one cell, and pass --kind multilabel."
        )


def _chance_agreement(answers: pd.DataFrame, questions: Sequence[Question]) -> Iterator[str]:
    votes = answers[(answers["reason"] == "") & ~answers["gold"]]
    for question in questions:
        name, own = question.name, votes[votes["question"] == question.name]
        if len(own) < FEWEST_VOTES:
            continue
        units = pd.factorize(own["task"])[0]
        found = agreement(question, units, own["value"].to_numpy(object), own["mirrored"].to_numpy(bool))
        if found.votes < FEWEST_VOTES or found.alpha is None or found.alpha >= CHANCE_ALPHA:
            continue
        if found.dominant:
            yield (
                f"On {name!r}, nearly all votes are {found.dominant[0]!r}, and a vote for anything else is seldom "
                "seconded. If the rare answers matter, look at the tasks that got one."
            )
        else:
            yield (
                f"On {name!r}, the votes on a task agree about as often as chance would have it, or less. "
                "Check the instructions, and some verdicts against known answers."
            )
