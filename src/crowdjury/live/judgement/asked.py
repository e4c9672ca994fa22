"""Hold tasks open for the one more vote that a lead has asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from crowdjury.model.judgement import Judgement
from crowdjury.model.statuses import NEEDS_VOTES
from crowdjury.model.tasks import Task


def still_asked(asked: Mapping[int, int], tasks: Sequence[Task]) -> dict[int, int]:
    """`asked` has the number of annotations that each task is to reach."""
    wanted = (task for task in tasks if task.id in asked)
    return {int(task.id): asked[int(task.id)] for task in wanted if len(task.submitted) < asked[int(task.id)]}


def spare_votes(judgement: Judgement) -> int | None:
    """What is left of the budget once every open task has its votes. None without a budget."""
    budget = judgement.policy.budget
    return None if budget is None else max(budget - judgement.spent - int(judgement.statuses["wanted"].sum()), 0)


def hold_open(judgement: Judgement, tasks: Sequence[Task], asked: Mapping[int, int]) -> Judgement:
    """The budget still holds, and an expert's answer still settles a task."""
    if not asked or not judgement.policy.reopen:
        return judgement
    statuses, rows = judgement.statuses.copy(), judgement.tasks.copy()
    closed = set(statuses.index[statuses["wanted"] == 0]) - set(rows.loc[rows["gold"], "task"])
    held = [task for task in still_asked(asked, tasks) if task in closed][: spare_votes(judgement)]
    statuses.loc[held, ["status", "wanted", "exhausted"]] = [NEEDS_VOTES, 1, False]
    rows.loc[rows["task"].isin(held), "status"] = NEEDS_VOTES
    return replace(judgement, statuses=statuses, tasks=rows)
