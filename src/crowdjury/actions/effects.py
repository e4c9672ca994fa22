"""Say what a change will do to a project's tasks, verdicts and budget."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from crowdjury.actions.policy_words import describe_key
from crowdjury.model.policy import plain_keys
from crowdjury.model.tasks import Task

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement


def describe_policy(changes: Mapping[str, Any], tasks: list[Task], judgement: "Judgement") -> Iterator[str]:
    """What the policy of `judgement` will do to the project."""
    from crowdjury.judge.forecast import votes_to_come
    from crowdjury.live.syncing.plan import slots_wanted

    policy, values = judgement.policy, judgement.policy.model_dump(mode="json")
    yield from (describe_key(key, values[key]) for key in plain_keys(changes) if key in values)
    if policy.reopen:
        wanted = slots_wanted(judgement)
        reopen = sum(task.is_labeled and wanted[task.id] > 0 for task in tasks)
        close = sum(not task.is_labeled and not wanted[task.id] for task in tasks)
        votes = votes_to_come(judgement)
        until = f"until we are {policy.settles_at:.0%} sure"
        if policy.confidence is None:
            until += f" or another is not worth its price ({policy.spending} spending)"
        yield f"Tasks get {policy.min_votes} to {policy.max_votes} votes, {until}."
        if reopen or close:
            yield f"{_tasks(reopen, 'finished', 'reopen')}, and {_tasks(close, 'open', 'close')} early."
        yield f"Finishing the project takes {f'about {votes:,}' if votes else 'no'} more votes."
        if policy.budget is not None:
            yield from _describe_budget(judgement, policy.budget, votes)
    else:
        yield "No finished task reopens: reopen is false, so tasks that need votes are only flagged."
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
    elif short and not covers(policy, size):
        yield (
            f"Warning: that is under {policy.people_wanted} votes a task. Every task gets one, the rest go where they "
            f"help most, and a task may settle on {affordable(policy, size).min_votes}."
        )


def _tasks(count: int, state: str, verb: str) -> str:
    return f"1 {state} task {verb}s" if count == 1 else f"{count:,} {state} tasks {verb}"


def describe_models(judgement: "Judgement") -> Iterator[str]:
    from crowdjury.judge.models.evidence import MEASURED_SHARE
    from crowdjury.judge.models.words import model_lines

    models, policy = judgement.models, judgement.policy
    yield from model_lines(judgement)
    used = dict.fromkeys(score.model for score in models if score.used)
    if unused := dict.fromkeys(score.model for score in models if score.model not in used):
        yield f"Scores, but does not use: {', '.join(unused)}."
    if used and judgement.mostly_checked:
        yield (
            f"Checks the imported labels against: {', '.join(used)}. Only the suspects among them open for votes, and "
            "the other tasks close with their label. To use no model, write [] under `models` in the policy."
        )
    elif used:
        yield (
            f"Uses as evidence, as far as blind votes bear them out: {', '.join(used)}. "
            f"A task can then settle on one vote that they confirm, but a random {MEASURED_SHARE:.0%} of tasks cannot. "
            "To use none, write [] under `models` in the policy."
        )
    if used and policy.settle_on_models:
        yield "settle_on_models is true, so a task can also settle with no vote. It is marked as model-labelled."
