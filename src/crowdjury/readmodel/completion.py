"""Whether a project is finished, how good its verdicts are, and the one next step.

The overview, the report, `crowdjury status` and the API all say this, so they cannot disagree. A project is finished
once no task waits for a vote or an expert, and the review has had its answers or met the `target_error`.
An evaluation is finished once its question is answered and its queue has run out.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from crowdjury.model.evaluation import Progress
from crowdjury.model.statuses import COLLECTING, NEEDS_EXPERT, NEEDS_VOTES
from crowdjury.readmodel.summary import Summary

if TYPE_CHECKING:
    from crowdjury.labelstudio.record import Record

OPEN_REVIEW = "Open the review"
StepName = Literal["config", "import", "connect", "policy", "votes", "again", "evaluate", "send", "review", "download"]


class Step(Struct, frozen=True):
    name: StepName
    title: str  # a few words, for a button
    why: str
    command: str = ""  # does the same, where a command can
    changes: dict[str, Any] = {}  # to the policy, if `name` is "policy". None takes a key out
    instead: "Step | None" = None  # a way to finish for a lead who cannot take this step
    beside: int | None = None  # the project of copies that the votes are given in, if not in the project itself


class FileQuality(Struct, frozen=True):
    """A review's `Quality`, for scripts."""

    questions: tuple[str, ...]
    measure: str  # error, F1 or RMSE
    value: float | None  # None while nothing is known of it
    low: float | None  # of a 90% interval, once it is measured
    high: float | None
    measured: bool  # or else it is only the model's claim
    random_answers: int  # that it rests on
    text: str


class Completion(Struct, frozen=True):
    finished: bool
    text: str  # how far it has come, in a sentence
    tasks: int
    open: int  # tasks that wait for a vote or for an expert
    quality: list[FileQuality]  # empty until there is a verdict
    next_step: Step


def completion(summary: Summary, record: "Record | None" = None, project: int | None = None) -> Completion:
    """A live project has a `record` and a number. Votes from a file have neither."""
    step = next(_steps(summary, record, "PROJECT_ID" if project is None else str(project)))
    evaluation = summary.evaluation
    waiting = evaluation.waiting if evaluation else _short_of_votes(summary) + _for_expert(summary)
    finished = step.name == "download"
    text = evaluation.text if evaluation else _progress(summary, waiting, finished)
    return Completion(finished, text, summary.tasks, waiting, list(_quality(summary)), step)


def _steps(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    """What is left to do, in order. Only the first is right, as each takes the earlier ones to be done."""
    if not summary.questions:
        yield Step("config", "Add a question", "The labeling config has no control that crowdjury can judge.")
    if not (summary.tasks or summary.evaluation):
        yield Step("import", "Import tasks", "Import tasks in Label Studio. Verdicts appear as votes come in.")
    if summary.evaluation:
        steps = list(_for_votes(summary, record, project)) if summary.again else []
        steps += _for_evaluation(summary, summary.evaluation, project)
    else:
        parts = (_for_outdated, _for_votes, _for_review, _for_sent)
        steps = [step for part in parts for step in part(summary, record, project)]
    for step in steps:
        if record and not record.connected:
            why = "crowdjury only watches this project. Once connected, it asks for the answers that are missing."
            yield Step("connect", "Connect", why, f"crowdjury connect {project}")
        yield step
    command = f"crowdjury export {project}" if record else ""
    yield Step("download", "Download the file", "No more votes or answers are needed.", command)


def _for_evaluation(summary: Summary, progress: Progress, project: str) -> Iterator[Step]:
    if progress.answered:
        if progress.waiting:
            why = (
                f"No task is added any more. The queue's last {_counted(progress.waiting, 'task waits', 'tasks wait')}"
            )
            yield Step("votes", "Ask your annotators", f"{why} in Label All Tasks.")
        return
    if progress.exhausted:
        why = "Add answers to more prompts, or name a margin within which two models count as equal."
        why += f" A margin of {progress.margin_needed:g} would end it now." if progress.margin_needed else ""
        yield Step("evaluate", "Add prompts or a margin", why, f"crowdjury evaluate FILE --project {project}")
    votes = max(progress.votes_needed, progress.waiting, 1)
    needs = f"The closest pair takes about {_counted(votes, 'more vote')}, if its lead holds." * bool(progress.headline)
    yield from _for_budget(summary, votes, needs, project)
    how = "Annotators vote in Label All Tasks. When it runs out, they should try once more."
    yield Step("votes", "Ask your annotators", f"{needs} {how}".strip())


def _for_budget(summary: Summary, votes: int, needs: str, project: str, instead: Step | None = None) -> Iterator[Step]:
    """`needs` says what these further votes are for. Votes from a file have no `project`."""
    if (budget := summary.policy["budget"]) is not None and summary.spent >= budget:
        why, more = f"The budget of {budget:,} is spent. {needs}".strip(), summary.spent + votes
        command = f"crowdjury connect {project} --budget {more}" if project else ""
        yield Step("policy", f"Raise the budget by {more - budget:,}", why, command, {"budget": more}, instead)


def _for_outdated(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    if record and summary.outdated and summary.policy["reopen"]:
        why = (
            f"{_counted(summary.outdated, 'task was', 'tasks were')} answered with a class that is gone. Label Studio "
            "serves nobody a task twice, so the same people answer copies."
        )
        yield Step("again", f"Ask {_counted(summary.outdated, 'task')} again", why, f"crowdjury again {project}")


def _for_votes(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    if not (tasks := _short_of_votes(summary)):
        return
    policy, votes = summary.policy, max(summary.to_come, 1)
    needs = f"{_counted(tasks, 'task takes', 'tasks take')} about {_counted(votes, 'more vote')}."
    fewest, team = summary.by_votes[0][0], max(about.voters for about in summary.questions)
    # Only the lead can know that an annotator has left for good, or that there is no more money.
    enough = {"min_votes": min(fewest, policy["min_votes"]), "max_votes": fewest}
    stop = Step("policy", "Finish with the votes that are in", "Are no more votes coming?", changes=enough)
    instead = stop if fewest else None
    yield from _for_budget(summary, votes, needs, project if record else "", instead)
    if not record:
        yield Step("votes", "Collect more votes", needs)
        return
    if fewest and not policy["reopen"]:
        why = f"{needs} While `reopen` is false, Label Studio may never ask for them."
        yield Step("policy", "Let crowdjury reopen tasks", why, changes={"reopen": True}, instead=instead)
    if 0 < team <= fewest < policy["min_votes"]:  # Label Studio serves nobody a task twice
        yield Step(
            "policy",
            f"Finish with {_counted(team, 'vote')} a task",
            f"{_counted(team, 'person has', 'people have')} voted on every task, and each wants "
            f"{policy['min_votes']} votes. Bring in another annotator, or finish without.",
            f"crowdjury connect {project} --min-votes {team} --max-votes {team}",
            {"min_votes": team, "max_votes": team},
        )
    if summary.again:
        again = _counted(summary.again, "task is", "tasks are")
        if beside := record.copy_projects.get("again"):
            where = f"Annotators give them in project {beside}, where {again} asked again"
            why = f"{needs} {where}{', and in the project itself' * (tasks > summary.again)}."
            yield Step("votes", "Ask your annotators", why, instead=instead, beside=beside)
        why = f"{again} asked again, but the project of their copies has been deleted. Its answers are kept."
        yield Step("again", "Go on asking again", why, f"crowdjury again {project}")
    why = f"{needs} Annotators give them in Label All Tasks."
    yield Step("votes", "Ask your annotators", why, instead=instead)


def _for_review(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    review, target, most = summary.review, summary.policy["target_error"], summary.policy["reviews"]
    tasks = _for_expert(summary)
    done, left = len(review.draws) - len(review.waiting), math.inf if most is None else most - len(review.draws)
    unsent = max(tasks - summary.expert_asked, 0)
    answers = review.answers_left if most is None else min(review.answers_left, max(most - done, 0))
    # A review's project that was only made for sent tasks has nothing to open once those are answered.
    under_way = bool(record and record.review and (record.reviewing or review.waiting))

    def allow(why: str, more: int) -> Step:
        more = max(more, most + 1)
        why = f"{why} The policy's `reviews` allows {most:,} in all."
        return Step("policy", f"Allow {_counted(more - most, 'more answer')}", why, changes={"reviews": more})

    def ask(why: str, size: int) -> Step:
        command = f"crowdjury review {project}" if record else f"crowdjury infer FILE --draw-review {size}"
        return Step("review", OPEN_REVIEW if under_way else "Start the review", why, command)

    if tasks:
        why = f"{_counted(tasks, 'task has', 'tasks have')} no usable verdict, and more votes cannot give one."
        if not record:
            yield Step("send", "Ask an expert", why, "crowdjury infer FILE --gold ANSWERS")
        elif unsent and unsent > left:
            yield allow(why, len(review.draws) + unsent)
        elif unsent:
            yield Step("send", f"Send {_counted(unsent, 'task')} to the review", why)
        else:
            yield ask(f"{why} An expert's answer settles a task.", tasks)
    if target is None:
        if answers:
            yield ask(
                f"You, or an expert, answer {_counted(answers, 'more task' if done else 'task')} without seeing the "
                "votes. That measures the quality, and corrects the verdicts that it finds wrong.",
                answers,
            )
    elif review.target_met:
        return
    elif needed := review.reviews_needed:
        why = f"The target of {100 * target:g}% error takes about {_counted(needed, 'more answer')} by an expert."
        if review.unknown:
            why = f"{_counted(needed, 'answer')} by an expert will show how far off the target of {100 * target:g}% is."
        yield allow(why, done + needed) if most is not None and not answers else ask(why, needed)
    else:
        why = f"No review can show the target of {100 * target:g}% error, as too many tasks were skipped."
        if record and "target_error" in record.policy:
            yield Step("policy", "Finish without the target", why, changes={"target_error": None})
        yield Step("policy", "Loosen the target", f"{why} Raise `target_error`, or take it out of the config file.")


def _for_sent(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    """A lead who sends a task doubts its verdict, so the file waits for the answer."""
    sent = {draw.task for draw in summary.review.draws if draw.sent and not draw.done} & set(summary.review.waiting)
    if record and sent:
        why = f"{_counted(len(sent), 'task was', 'tasks were')} sent to the review. An answer or a skip ends the wait."
        yield Step("review", OPEN_REVIEW if record.review else "Start the review", why, f"crowdjury review {project}")


def _progress(summary: Summary, waiting: int, finished: bool) -> str:
    if not (summary.questions and summary.tasks):
        return "There are no tasks yet." if summary.questions else "There is no question to judge."
    if waiting:
        return f"{summary.tasks - waiting:,} of {_counted(summary.tasks, 'task is', 'tasks are')} done."
    said = "The one task has a verdict." if summary.tasks == 1 else f"All {summary.tasks:,} tasks have a verdict."
    if none := summary.statuses[NEEDS_EXPERT]:
        said = f"{summary.tasks - none:,} of {summary.tasks:,} tasks have a verdict. The expert skipped the rest."
    if (target := summary.policy["target_error"]) is not None:
        met = finished or summary.review.target_met
        return f"{said} The target of {100 * target:g}% error is {'met' if met else 'not met'}."
    return said if finished else f"{said} The review is {'under way' if summary.review.draws else 'still to do'}."


def _quality(summary: Summary) -> Iterator[FileQuality]:
    for each in summary.review.quality:
        value = each.claimed if each.estimate is None else each.estimate
        yield FileQuality(
            each.questions, each.measure, value, each.low, each.high, each.measured, each.sampled, str(each)
        )


def _short_of_votes(summary: Summary) -> int:
    return summary.statuses[COLLECTING] + summary.statuses[NEEDS_VOTES]


def _for_expert(summary: Summary) -> int:
    """A task of which even the expert cannot tell does not keep a project from finishing."""
    return max(summary.statuses[NEEDS_EXPERT] - summary.expert_skipped, 0)


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
