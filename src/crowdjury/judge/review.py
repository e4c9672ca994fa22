"""An expert's blind review: add its answers, choose the next tasks, and measure the error of a set of verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines import review as maths
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.people import seconds
from crowdjury.judge.quality import as_error, qualities
from crowdjury.model.ballots import REVIEW_WORKER, Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.review import Draw, Error, Outlook, Quality, Review
from crowdjury.model.statuses import SETTLED
from crowdjury.model.tasks import Id, Task

OUTLOOK_POINTS = 40
MOST_CLASSES = 30  # whose error is measured apart
# With no `reviews` and no `target_error`, a review asks for this share of the tasks, within these limits.
USUAL_SHARE, FEWEST_ANSWERS, MOST_ANSWERS = 0.2, 20, 100
MOST_SLOW_ANSWERS = 30  # where an answer takes about a minute, as with regions


def add_review(ballots: Ballots, draws: pd.DataFrame, answers: pd.DataFrame) -> Ballots:
    """`draws` has task, draw and done. `answers` are the expert's, in the form of `Ballots.answers`."""
    answers = answers[answers["task"].isin(ballots.data) & (answers["reason"] == "")]
    last = ballots.answers["annotation"].to_numpy().max(initial=0)
    added = answers.assign(worker=REVIEW_WORKER, annotation=answers["annotation"] + last, editor=None)
    added = added.assign(flagged=False, imported=False)
    added = added.sort_values("annotation").drop_duplicates(["task", "question"], keep="last")
    every = pd.concat([ballots.answers, added.astype(ballots.answers.dtypes)], ignore_index=True)
    return replace(ballots, answers=every, review=draws[["task", "draw", "done"]])


def add_copied_review(ballots: Ballots, draws: Sequence[tuple[Id, str, bool]], answered: Sequence[Task]) -> Ballots:
    """`add_review`, where the expert answered copies: `answered` has a task for each answer, the oldest first."""
    if not draws:
        return ballots
    table = pd.DataFrame(draws, columns=["task", "draw", "done"], dtype=object).astype({"done": bool})
    return add_review(ballots, table, collect_ballots(answered, ballots.form).answers)


def next_reviews(
    judgement: Judgement, size: int, seed: int = 0, queued: bool = True, random_only: bool = False
) -> pd.DataFrame:
    """The next tasks to ask the expert, in order: task and draw. With `queued`, those not yet done still wait."""
    tasks, answers, review = judgement.tasks, judgement.answers, judgement.review
    how = {"seed": seed, "queued": queued, "random_only": random_only, "target": judgement.policy.target_error}
    # A queue is a small part of a longer review, while a sheet may be all of it.
    how["to_come"] = review.answers_left if queued else 0
    return plan_reviews(tasks, answers, judgement.questions, review.draws, size, **how)


def plan_reviews(
    tasks: pd.DataFrame,
    answers: pd.DataFrame,
    questions: Sequence[Question],
    draws: Sequence[Draw],
    size: int,
    **how: Any,
) -> pd.DataFrame:
    """`next_reviews`, from the calibrated tasks. `how` is for `plan_review`."""
    voters = answers.loc[(answers["reason"] == "") & ~answers["gold"], ["task", "worker"]].drop_duplicates()
    state, _ = assess(tasks.assign(arrived=arrivals(tasks, answers)), questions, draws)
    return maths.plan_review(state, size, voters=voters, **how)


def without_answers(tasks: pd.DataFrame, questions: Sequence[Question], draws: Sequence[Draw]) -> pd.DataFrame:
    """The table of tasks as it would be if the expert had answered none of them, yet we had learnt the same."""
    state, rows = assess(tasks, questions, draws)
    hidden = rows[state.checked & state.reached]
    tasks = tasks.copy()
    tasks.loc[hidden, "verdict"] = tasks.loc[hidden, "blind_verdict"]
    tasks.loc[hidden, "untempered"] = tasks.loc[hidden, "blind_confidence"]
    tasks.loc[hidden, "confidence"] = state.confidence[state.checked & state.reached]
    tasks.loc[hidden, "gold"] = False
    return tasks


def summarise_review(
    tasks: pd.DataFrame, answers: pd.DataFrame, questions: Sequence[Question], draws: Sequence[Draw], policy: Policy
) -> Review:
    state, rows = assess(tasks, questions, draws)
    done = {draw.task for draw in draws if draw.done}
    waiting = tuple(
        dict.fromkeys(each.task for each in draws if each.task not in done or (each.sent and not each.done))
    )
    if rows.empty:
        return Review(tuple(draws), waiting=waiting)
    given = answers[(answers["worker"] == REVIEW_WORKER) & answers["gold"]]
    answered = set(given["task"])
    error = as_error(maths.measure_error(state, rows=int(tasks["verdict"].notna().sum())), tasks)
    target = policy.target_error
    forecast = maths.forecast(state, target)
    steps = np.unique(np.geomspace(1, len(forecast.error), OUTLOOK_POINTS).round().astype(int)) - 1
    complete = tasks["verdict"].notna().groupby(tasks["task"], sort=False).any().all()
    met = bool(target is not None and complete and (error.measured or error.all_checked) and error.high <= target)
    needed = None if target is None else forecast.reviews_for(target)
    if error.claimed is None and not error.measured:  # a forecast would start from an error that we do not know
        steps, needed = steps[:0], needed and min(needed, _usual_answers(len(state.tasks), questions))
    return Review(
        draws=tuple(draws),
        answered=len(answered),
        skipped=len(done - answered),
        corrected=tasks.loc[tasks["wrong"] > 0, "task"].nunique(),
        waiting=waiting,
        error=error,
        quality=qualities(state, np.ones(len(rows), bool), tasks[tasks["verdict"].notna()], questions),
        by_class=_by_class(state, tasks, rows, questions) if error.measured else (),
        outlook=tuple(Outlook(int(n), float(forecast.error[n]), float(forecast.high[n])) for n in steps),
        target_met=met,
        reviews_needed=needed,
        answers_left=_answers_left(state, questions, policy, needed, sum(draw.sent for draw in draws)),
        seconds=float(given["seconds"].median()) if given["seconds"].notna().any() else None,
    )


def _answers_left(
    state: maths.Review, questions: Sequence[Question], policy: Policy, needed: int | None, sent: int
) -> int:
    """Without a target it falls by one with each answer or skip, whatever they show."""
    left = int(np.count_nonzero(state.by_task(~state.checked & ~state.reached)))
    reached = state.draws[state.draws["reached"]]
    if policy.reviews is not None:
        left = min(left, max(policy.reviews - sent - len(reached), 0))
    if policy.target_error is not None:
        return min(left, needed or 0)
    if policy.reviews is not None:
        return left
    # An answer counts for the share of today's tasks that its draw could reach, so a project that grows asks again.
    given = np.searchsorted(np.sort(state.arrived), reached["newest"], side="right").sum() / len(state.tasks)
    return int(np.clip(round(_usual_answers(len(state.tasks), questions) - given), 0, left))


def _usual_answers(tasks: int, questions: Sequence[Question]) -> int:
    slow = any(kinds.of(question).codec.prefill_review for question in questions)
    return min(max(round(USUAL_SHARE * tasks), FEWEST_ANSWERS), MOST_SLOW_ANSWERS if slow else MOST_ANSWERS)


def measure(judgement: Judgement, choose: Callable[[Judgement], pd.Index]) -> tuple[Error, tuple[Quality, ...]]:
    """The error and quality of the rows of `judgement.tasks` that `choose` gives, such as a training file's."""
    tasks, chosen = judgement.tasks, choose(judgement)
    state, rows = assess(tasks, judgement.questions, judgement.review.draws)
    among, reviewed = rows.isin(chosen), state.checked & state.reached
    if reviewed.any():  # an answer settles its task, so ask which of them the set would have held anyway
        blind = without_answers(tasks, judgement.questions, judgement.review.draws)
        blind = blind.assign(status=blind["blind_status"], in_doubt=blind["blind_in_doubt"])
        # Other columns have a figure for each piece of such a verdict, such as each region. They fit only the expert's.
        in_pieces = [each.name for each in judgement.questions if kinds.of(each).codec.json_answers]
        blind["verdict"] = blind["verdict"].mask(tasks["question"].isin(in_pieces), tasks["verdict"])
        by_task = blind.assign(settled=blind["status"] == SETTLED).groupby("task", sort=False)
        statuses = judgement.statuses.assign(
            status=by_task["settled"].all().map({True: SETTLED, False: ""}), confidence=by_task["confidence"].min()
        )
        among = np.where(reviewed, rows.isin(choose(replace(judgement, tasks=blind, statuses=statuses))), among)
    if chosen.empty:
        return Error(), ()
    error = as_error(maths.measure_error(state, among, len(chosen)), tasks.loc[chosen])
    return error, qualities(state, among, tasks.loc[chosen], judgement.questions)


def assess(tasks: pd.DataFrame, questions: Sequence[Question], draws: Sequence[Draw]) -> tuple[maths.Review, pd.Index]:
    """The review's state, which has an entry for each of these rows of `tasks`: those with a blind verdict."""
    own = tasks[tasks["blind_confidence"].notna()]
    verdicts = own[
        ["task", "question", "wrong", "unstable", "refit_confidence", "arrived", "real_loss", "real_size"]
    ].assign(
        confidence=own["blind_confidence"].clip(0, 1),
        label=classes(own, "blind_verdict", questions),
        loss=own["blind_loss"],
        size=own["blind_size"].fillna(1.0),
    )
    return maths.assess(verdicts, drawn(draws)), own.index


def draws_of(ballots: Ballots) -> tuple[Draw, ...]:
    rows = [] if ballots.review is None else ballots.review[list(Draw._fields)].to_numpy(object).tolist()
    return tuple(Draw(task, str(code), done) for task, code, done in rows)


def drawn(draws: Sequence[Draw]) -> pd.DataFrame:
    """As the maths takes them: without the tasks that were sent."""
    return pd.DataFrame([draw for draw in draws if not draw.sent], columns=list(Draw._fields), dtype=object)


def classes(tasks: pd.DataFrame, column: str, questions: Sequence[Question]) -> pd.Series:
    """The verdicts that are one of a few values, which must match exactly. The rest are blank."""
    return tasks[column].where(tasks["question"].isin([each.name for each in questions if not each.tolerance]), "")


def arrivals(tasks: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """When each row's task got its first answer, in seconds; 0 where a file does not say."""
    first = answers[answers["worker"] != REVIEW_WORKER].drop_duplicates("task").set_index("task")["stamp"]
    return tasks["task"].map(seconds(first)).astype(float).fillna(0)


def _by_class(
    state: maths.Review, tasks: pd.DataFrame, rows: pd.Index, questions: Sequence[Question]
) -> tuple[tuple[str, str, Error], ...]:
    found = []
    for question in questions:
        own = tasks["question"] == question.name
        sizes = tasks.loc[own & tasks["verdict"].isin(question.classes), "verdict"].value_counts()
        for name, size in sizes.head(MOST_CLASSES).items():
            among = own & (tasks["blind_verdict"] == name)
            error = as_error(maths.measure_error(state, among[rows], size), tasks[among])
            found += [(question.name, name, error)] if error.measured else []
    return tuple(found)
