"""Change a project's policy. The changes are kept in its record, and outrank the config file."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from crowdjury.actions.project import Project
from crowdjury.model.policy import plain_keys
from crowdjury.model.tasks import Task

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

Changes = Mapping[str, Any]  # by policy key. None takes a key out, so that the config file's value holds again


class PolicyPlan(NamedTuple):
    project: Project
    changes: Changes
    lines: list[str]  # what will change, for people


def plan_policy(project: Project, changes: Changes) -> PolicyPlan:
    """Changes nothing. Judges the project under the new policy, and so refuses one that does not fit it."""
    project.connected_record("Changing the policy")
    policy, tasks = project.policy(changed_keys(project, changes)), project.read_tasks()
    return PolicyPlan(project, changes, list(describe_policy(changes, tasks, project.judge(tasks, policy))))


def change_policy(plan: PolicyPlan) -> None:
    with plan.project.turn() as project:
        project.connected_record("Changing the policy")
        project.save(policy=changed_keys(project, plan.changes))


def changed_keys(project: Project, changes: Changes) -> dict[str, Any]:
    """The project's own policy keys, with the changes."""
    changes = plain_keys(changes)
    merged = project.record.policy | changes
    overrides = {key: value for key, value in merged.items() if value is not None or key not in changes}
    project.policy(overrides, warn=False)  # raises if the keys cannot hold together
    return overrides


def describe_policy(changes: Changes, tasks: list[Task], judgement: "Judgement") -> Iterator[str]:
    """What the policy of `judgement` will do to the project."""
    from crowdjury.live.syncing.plan import slots_wanted
    from crowdjury.triage.budget import expected_votes

    policy, values = judgement.policy, judgement.policy.model_dump(mode="json")
    yield from (
        f"Sets {key} to {json.dumps(values[key], ensure_ascii=False)}." for key in plain_keys(changes) if key in values
    )
    if policy.reopen:
        wanted = slots_wanted(judgement)
        reopen = sum(task.is_labeled and wanted[task.id] > 0 for task in tasks)
        close = sum(not task.is_labeled and not wanted[task.id] for task in tasks)
        votes = expected_votes(judgement.statuses, policy)
        yield f"Tasks get {policy.min_votes} to {policy.max_votes} votes, until we are {policy.settles_at:.0%} sure."
        yield f"{_tasks(reopen, 'finished', 'reopen')}, and {_tasks(close, 'open', 'close')} early."
        yield f"Finishing the project takes {f'about {votes:,}' if votes else 'no'} more votes."
        if policy.budget is not None:
            yield from _describe_budget(judgement, policy.budget, votes)
    else:
        yield "0 finished tasks reopen: reopen is false, so doubtful tasks are only flagged."
    if judgement.set_aside:
        yield (
            "Not counted as votes: " + ", ".join(f"{count:,} {why}" for why, count in judgement.set_aside.items()) + "."
        )
    yield from judgement.warnings


def describe_verdicts(old: "Judgement", new: "Judgement") -> Iterator[str]:
    both = old.tasks.merge(new.tasks, on=["task", "question"])
    changed = both["verdict_x"].astype(object).fillna("") != both["verdict_y"].astype(object).fillna("")
    if tasks := both.loc[changed, "task"].nunique():
        yield f"The verdict changes on {tasks:,} task{'s' * (tasks != 1)}."


def _describe_budget(judgement: "Judgement", budget: int, needed: int) -> Iterator[str]:
    from crowdjury.triage.budget import affordable, covers

    policy, size, left = judgement.policy, len(judgement.statuses), max(budget - judgement.spent, 0)
    short = f", which is about {needed - left:,} short" if needed > left else ""
    yield f"The budget allows {left:,} more{short}."
    if (unseen := int((judgement.statuses["confidence"].isna() & (judgement.statuses["wanted"] == 0)).sum())) and short:
        yield f"Warning: {unseen:,} of {size:,} tasks will get no vote at all. Raise the budget, or import fewer."
    elif not covers(policy, size):
        yield (
            f"Warning: that is under {policy.min_votes} votes a task. Every task gets one, the rest go where they help "
            f"most, and a task may settle on {affordable(policy, size).min_votes}."
        )


def _tasks(count: int, state: str, verb: str) -> str:
    return f"1 {state} task {verb}s" if count == 1 else f"{count:,} {state} tasks {verb}"
