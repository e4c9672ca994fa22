"""Ask the same people again: choose tasks by verdict, mix-up or date, and have their copies answered afresh."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from crowdjury.actions.action import Given, Outcome, Preview, counted
from crowdjury.actions.copies import open_copies
from crowdjury.actions.project import Project
from crowdjury.actions.tasks import chosen_tasks, named, without
from crowdjury.errors import UserError
from crowdjury.labelstudio import copies
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import AGAIN
from crowdjury.labelstudio.log import Call
from crowdjury.model.tasks import Id

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement
    from crowdjury.model.questions import Question

TITLE = "Ask again"
MOST_TASKS = 2000  # in one round


def preview_again(project: Project, given: Given) -> Preview:
    from crowdjury.judge.forecast import votes_to_come
    from crowdjury.live.judgement.again import with_round
    from crowdjury.live.judgement.judging import controls_overlap

    project.connected_record("Asking again")
    tasks, policy = project.read_tasks(), project.policy()
    seen = project.look(tasks, policy, project.read_review())
    record = project.note(seen)
    if not controls_overlap(parse_config(project.details["label_config"]), policy, record):
        raise UserError("crowdjury does not open this project's tasks. Set `reopen` to true in the policy.")
    before, there = project.judge_by(record, seen), record.copy_projects.get(AGAIN.name)
    picked = pick_tasks(before, given, set(chosen_tasks(given, tasks)) if given.get("tasks", "").strip() else None)
    chosen, lines = without(picked, {"no answer to replace": set(picked) - set(_standing(before)["task"])})
    if len(chosen) > MOST_TASKS:
        lines.append(f"Takes the first {MOST_TASKS:,} of {len(chosen):,} tasks. Ask for the rest afterwards.")
        chosen = chosen[:MOST_TASKS]
    if not chosen:
        return _nothing_new(project, before, there, lines, any(text.strip() for text in given.values()))

    # A short budget would hide what the tasks want.
    unlimited = seen._replace(policy=policy.model_copy(update={"budget": None}))
    after = project.judge_by(with_round(record, chosen, tasks), unlimited)
    fewest, votes = after.spent + int(after.statuses["wanted"].sum()), votes_to_come(after)
    if policy.budget is not None and policy.budget < fewest:
        raise UserError(
            f"The budget has {counted(max(policy.budget - after.spent, 0), 'vote')} left, so some tasks would lose "
            f"their verdict and get no new one. Raise it to {fewest:,} at the least: finishing takes about "
            f"{max(after.spent + votes, fewest):,} in all."
        )
    old = _standing(before)[lambda rows: rows["task"].isin(chosen)]
    by_expert = old.loc[old["gold"], "task"].nunique()
    lines += [
        f"Copies {counted(len(chosen), 'task')}, with no answers, to "
        + (f"project {there}." if there else "a second project in Label Studio, with today's config and instructions."),
        f"Their {counted(old['annotation'].nunique(), 'answer')} so far stop counting, and none is deleted. "
        "A task has no verdict, and stays out of the training file, until it has a new answer.",
        *[f"That includes the expert's on {counted(by_expert, 'task')}. The review asks for its own again."]
        * bool(by_expert),
        f"Finishing the project then takes about {counted(votes, 'more vote')}"
        + ("." if policy.budget is None else f", and the budget has {policy.budget - after.spent:,} left."),
    ]
    return Preview(f"Ask {named(chosen)} again", lines, {"tasks": chosen})


def _nothing_new(
    project: Project, judgement: "Judgement", there: int | None, lines: list[str], filtered: bool
) -> Preview:
    statuses = judgement.statuses
    waiting = int((statuses["again"] & (statuses["wanted"] > 0)).sum())
    if filtered:
        return Preview(TITLE, [*lines, "No task fits, so there is nothing to ask."])
    if not waiting:
        raise UserError("No task was answered with a class that is gone. Choose tasks by verdict, mix-up or date.")
    if there:
        return Preview(TITLE, [f"Waiting for new answers: {counted(waiting, 'task')}.", _link(project, there)])
    said = f"Makes a new project for the {counted(waiting, 'task')} that waited in the deleted one."
    return Preview("Go on asking again", [said], {"tasks": []})


def do_again(project: Project, plan: Mapping[str, Any]) -> Outcome:
    from crowdjury.live.judgement.again import with_round

    project.connected_record("Asking again")
    tasks, review, chosen = project.read_tasks(), project.read_review(), plan["tasks"]
    project.note(project.look(tasks, project.policy(warn=False), review))
    beside = open_copies(project, AGAIN, {})
    if review:  # the expert, too, answers by today's instructions
        copies.mend_settings(project.client, project.details, review)
    if not chosen:
        return Outcome([_link(project, beside.id)])
    record = project.change(lambda kept: replace(with_round(kept, chosen, tasks), changed=None))
    lines = [f"The worker is copying {counted(len(chosen), 'task')} to project {beside.id}.", _link(project, beside.id)]
    return Outcome(lines, Call("unask", {"round": len(record.rounds) - 1}))


def preview_unask(project: Project, given: Given) -> Preview:
    from crowdjury.live.judgement.again import without_unanswered

    project.connected_record("Undoing")
    record, number = project.note(project.look([], project.policy(), project.read_review())), given["round"]
    asked, left = (each.rounds[number].tasks for each in (record, without_unanswered(record, number)))
    if asked == left:
        return Preview("Undo", ["Every one of these tasks has a new answer. There is nothing to undo."])
    lines = [f"The old answers to {counted(len(asked) - len(left), 'task')} count once more, and their copies close."]
    lines += [f"The new answers to {counted(len(left), 'task')} stay in place of the old ones."] * bool(left)
    return Preview(f"Stop asking {counted(len(asked) - len(left), 'task')} again", lines, dict(given))


def do_unask(project: Project, plan: Mapping[str, Any]) -> Outcome:
    from crowdjury.live.judgement.again import without_unanswered

    project.note(project.look([], project.policy(warn=False), project.read_review()))
    project.change(lambda kept: without_unanswered(kept, plan["round"]))
    return Outcome(["The tasks that had no new answer are no longer asked again."])


def _link(project: Project, beside: int) -> str:
    return f"Send your annotators this link: {copies.stream_link(project.settings, beside)}"


def pick_tasks(judgement: "Judgement", given: Given, among: set[int] | None = None) -> list[int]:
    """The tasks that pass every filter. With none, those that have lost their verdict to a class that is gone."""
    from crowdjury.judge.people import seconds

    verdict, other, name = (given.get(key, "").strip() for key in ("verdict", "mixed_with", "question"))
    questions = [each for each in judgement.questions if name in ("", each.name)]
    if not questions:
        raise UserError(
            f"There is no question {name[:60]!r}. Choose from {', '.join(q.name for q in judgement.questions)}."
        )
    if other and not verdict:
        raise UserError("A mix-up is of two classes. Name the other one as the verdict.")
    filters: list[Any] = [] if among is None else [among]
    if verdict:
        filters.append(_with_classes(judgement, questions, verdict, other))
    before, since = _time(given, "before"), _time(given, "since")
    if before is not None or since is not None:
        answers = _standing(judgement)
        filters.append({*answers.loc[seconds(answers["stamp"]).between(since or 0, before or 1e12, "left"), "task"]})
    if not filters:
        rows = judgement.tasks
        filters.append({*rows.loc[rows["outdated"] & rows["question"].isin([q.name for q in questions]), "task"]})
    return sorted(set.intersection(*filters))


def _with_classes(judgement: "Judgement", questions: list["Question"], one: str, other: str) -> set[Id]:
    """Tasks whose verdict has the class `one`, or where a vote and the verdict mix it up with the `other`."""
    from crowdjury.model.ballots import REMOVED

    found: set[Id] = set()
    known, wanted = set[str](), {one, other} - {""}
    for question in questions:
        classes_in, rows = _classes_in(question), judgement.tasks[judgement.tasks["question"] == question.name]
        verdicts = dict(zip(rows["task"], map(classes_in, rows["label"], rows["verdict"]), strict=True))
        answers = judgement.answers[judgement.answers["question"] == question.name]
        answers = answers[answers["reason"].isin(["", REMOVED])]
        known.update(question.options, question.classes)
        for task, answer, value, reason in answers[["task", "answer", "value", "reason"]].itertuples(index=False):
            said = classes_in(answer, value)
            known |= said
            own = verdicts[task] or (said if reason == REMOVED else set())  # a class that is gone leaves no verdict
            if wanted <= own | said and (wanted & (own ^ said) if other else one in own):
                found.add(task)
    if unknown := wanted - known:
        choices = ", ".join(sorted(each[:40] for each in known)[:20])
        raise UserError(f"No question has the class {min(unknown)[:60]!r}. Choose from {choices}.")
    return found


def _classes_in(question: "Question") -> Callable[[object, object], set[str]]:
    """From an answer and its value: its class after `label_map`, or else its choices or labels."""
    from crowdjury import kinds

    kind = kinds.of(question)
    if kind.view.classes(question):
        return lambda answer, value: {each for each in (value, answer) if isinstance(each, str)}
    return lambda answer, _: {*kind.codec.chosen(answer)} if isinstance(answer, str) else set()


def _standing(judgement: "Judgement") -> Any:
    """The answers that asking again would replace."""
    from crowdjury.model.ballots import ASKED_AGAIN, SKIPPED

    return judgement.answers[~judgement.answers["reason"].isin([ASKED_AGAIN, SKIPPED])]


def _time(given: Given, name: str) -> float | None:
    if not (text := given.get(name, "").strip()):
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        raise UserError(f"Write `{name}` as a day or a time in UTC, such as 2026-03-01 or 2026-03-01 14:30.") from None
