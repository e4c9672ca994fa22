"""Whether a project is finished, how good its verdicts are, and the one next step.

The overview, the report, `crowdjury status` and the API all say this, so they cannot disagree. A project is finished
once no task waits for a vote or an expert, and a review has measured the quality or met the `target_error`.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from crowdjury.model.statuses import COLLECTING, NEEDS_EXPERT, NEEDS_VOTES
from crowdjury.readmodel.summary import Summary

if TYPE_CHECKING:
    from crowdjury.labelstudio.record import Record

StepName = Literal["config", "import", "connect", "policy", "votes", "send", "review", "download"]


class Step(Struct, frozen=True):
    name: StepName
    title: str  # a few words, for a button
    why: str
    command: str = ""  # does the same, where a command can
    changes: dict[str, Any] = {}  # to the policy, if `name` is "policy". None takes a key out


class Quality(Struct, frozen=True):
    """Of one question's verdicts, or of all of them if `question` is None."""

    question: str | None
    measure: str
    value: float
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
    quality: list[Quality]  # empty until there is a verdict
    next_step: Step


def completion(summary: Summary, record: "Record | None" = None, project: int | None = None) -> Completion:
    """A live project has a `record` and a number. Votes from a file have neither."""
    step = next(_steps(summary, record, "PROJECT_ID" if project is None else str(project)))
    waiting = _short_of_votes(summary) + _for_expert(summary)
    finished = step.name == "download"
    return Completion(finished, _progress(summary, waiting, finished), summary.tasks, waiting, _quality(summary), step)


def _steps(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    """What is left to do, in order. Only the first is right, as each takes the earlier ones to be done."""
    if not summary.questions:
        yield Step("config", "Add a question", "The labeling config has no control that crowdjury can judge.")
    if not summary.tasks:
        yield Step("import", "Import tasks", "Verdicts appear as votes come in.")
    for step in (*_for_votes(summary, record, project), *_for_review(summary, record, project)):
        if record and not record.connected:
            why = "crowdjury only watches this project. Once connected, it asks for the answers that are missing."
            yield Step("connect", "Connect", why, f"crowdjury connect {project}")
        yield step
    command = f"crowdjury export {project}" if record else ""
    yield Step("download", "Download the file", "No more votes or answers are needed.", command)


def _for_votes(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    if not (tasks := _short_of_votes(summary)):
        return
    policy, votes = summary.policy, max(summary.to_come, 1)
    needs = f"{_counted(tasks, 'task takes', 'tasks take')} about {_counted(votes, 'more vote')}."
    if policy["budget"] is not None and summary.spent >= policy["budget"]:
        budget = summary.spent + votes
        yield Step(
            "policy",
            f"Raise the budget by {budget - policy['budget']:,}",
            f"The budget of {policy['budget']:,} is spent. {needs}",
            f"crowdjury connect {project} --budget {budget}" if record else "",
            {"budget": budget},
        )
    if not record:
        yield Step("votes", "Collect more votes", needs)
        return
    fewest, team = summary.by_votes[0][0], max(about.voters for about in summary.questions)
    if fewest and not policy["reopen"]:
        why = f"{needs} While `reopen` is false, Label Studio may never ask for them."
        yield Step("policy", "Let crowdjury reopen tasks", why, changes={"reopen": True})
    if 0 < team <= fewest < policy["min_votes"]:  # Label Studio serves nobody a task twice
        yield Step(
            "policy",
            f"Finish with {_counted(team, 'vote')} a task",
            f"{_counted(team, 'person has', 'people have')} voted on every task, and each wants "
            f"{policy['min_votes']} votes. Bring in another annotator, or finish without.",
            f"crowdjury connect {project} --min-votes {team} --max-votes {team}",
            {"min_votes": team, "max_votes": team},
        )
    yield Step("votes", "Open the label stream", f"{needs} Send your annotators to Label All Tasks, which is blind.")


def _for_review(summary: Summary, record: "Record | None", project: str) -> Iterator[Step]:
    review, target, most = summary.review, summary.policy["target_error"], summary.policy["reviews"]
    tasks, answers = _for_expert(summary), _answers_wanted(summary)
    done, left = len(review.draws) - len(review.waiting), math.inf if most is None else most - len(review.draws)
    unsent = max(tasks - summary.expert_asked, 0)
    under_way = bool(record and record.review)

    def allow(why: str, more: int) -> Step:
        why = f"{why} The policy's `reviews` allows {most:,} in all."
        return Step("policy", f"Allow {_counted(more - most, 'more answer')}", why, changes={"reviews": more})

    def ask(why: str, size: int) -> Step:
        command = f"crowdjury review {project}" if record else f"crowdjury infer FILE --draw-review {size}"
        return Step("review", "Open the review" if under_way else "Start the review", why, command)

    if tasks:
        why = f"{_counted(tasks, 'task has', 'tasks have')} no usable verdict, and more votes cannot give one."
        if not record:
            yield Step("send", "Ask an expert", f"{why} Pass an expert's answers as `--gold`.")
        elif unsent and unsent > left:
            yield allow(why, len(review.draws) + unsent)
        elif unsent:
            yield Step("send", f"Send {_counted(unsent, 'task')} to the review", why)
        else:
            yield ask(f"{why} An expert's answer settles a task.", tasks)
    if target is None:
        if answers := answers if most is None else min(answers, max(most - done, 0)):
            yield ask(
                f"An expert answers about {_counted(answers, 'more task' if done else 'task')} blind. "
                "That measures the quality, and corrects the verdicts that it finds wrong.",
                answers,
            )
    elif review.target_met:
        return
    elif answers:
        why = f"The target of {100 * target:g}% error takes about {_counted(answers, 'more answer')} by an expert."
        yield allow(why, done + answers) if most is not None and done >= most else ask(why, answers)
    else:
        why = f"No review can show the target of {100 * target:g}% error, as too many tasks were skipped."
        yield Step("policy", "Finish without the target", why, changes={"target_error": None})


def _answers_wanted(summary: Summary) -> int:
    review = summary.review
    if summary.policy["target_error"] is not None:
        return review.reviews_needed or 0
    left = review.outlook[-1].reviews if review.outlook else 0
    return 0 if review.error.all_checked else min(max(30 - review.answered, 0 if review.error.measured else 1), left)


def _progress(summary: Summary, waiting: int, finished: bool) -> str:
    if not (summary.questions and summary.tasks):
        return "There are no tasks yet." if summary.questions else "There is no question to judge."
    if waiting:
        return f"{summary.tasks - waiting:,} of {_counted(summary.tasks, 'task is', 'tasks are')} done."
    said = "The one task has a verdict." if summary.tasks == 1 else f"All {summary.tasks:,} tasks have a verdict."
    if none := summary.statuses[NEEDS_EXPERT]:
        said = f"{summary.tasks - none:,} of {summary.tasks:,} tasks have a verdict. The expert skipped the rest."
    if (target := summary.policy["target_error"]) is not None:
        return f"{said} The target of {100 * target:g}% error is {'met' if finished else 'not met'}."
    return said if finished else f"{said} Their quality is yet to be measured."


def _quality(summary: Summary) -> list[Quality]:
    error = summary.review.error
    if not error.rows:
        return []
    right, low, high = 1 - error.estimate, 1 - error.high, 1 - error.low
    if error.all_checked:
        return [Quality(None, "accuracy", 1.0, 1.0, 1.0, True, error.sampled, "An expert gave every verdict.")]
    if not error.measured:
        text = f"The model claims that {right:.1%} are right, which is not measured."
        return [Quality(None, "accuracy", right, None, None, False, error.sampled, text)]
    text = f"{right:.1%} are right (90% interval {low:.1%} to {high:.1%}), by {error.sampled:,} random answers."
    return [Quality(None, "accuracy", right, low, high, True, error.sampled, text)]


def _short_of_votes(summary: Summary) -> int:
    return summary.statuses[COLLECTING] + summary.statuses[NEEDS_VOTES]


def _for_expert(summary: Summary) -> int:
    """A task of which even the expert cannot tell does not keep a project from finishing."""
    return max(summary.statuses[NEEDS_EXPERT] - summary.expert_skipped, 0)


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
