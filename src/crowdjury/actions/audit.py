"""Send a random sample of settled tasks to an expert."""

import random
from typing import TYPE_CHECKING, NamedTuple

from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import tabs

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

FIRST_SIZE = 30


class Audited(NamedTuple):
    judgement: "Judgement"  # from before this draw
    drawn: int = 0
    waiting: int = 0  # for the expert, with those just drawn
    link: str = ""  # to the tab that lists them


def audit(project: Project, size: int | None = None) -> Audited:
    """Draw until `size` tasks are waiting. Without a size, only a project's first audit draws any."""
    with project.turn() as project:
        record = project.connected_record("An audit")
        tasks = project.read_tasks()
        judgement = project.judge(tasks)
        wanted = (size or (0 if record.audit else FIRST_SIZE)) - len(judgement.audit.waiting)
        claims = _draw(judgement, max(wanted, 0), drawn={claim[0] for claim in record.audit})
        if not claims and not record.audit:
            raise UserError("No task has been settled by votes yet, so there is nothing to audit.")
        drawn = {claim[0] for claim in claims}
        if not (waiting := len(judgement.audit.waiting) + len(drawn)):
            return Audited(judgement)

        ours = tabs.add_tabs(project.client, project.id, [tabs.AUDIT_TAB], record.tabs)
        # Label Studio's own stamps tell an answer to the audit from an earlier vote, whatever our clock says.
        after = {int(task.id): task.annotations[-1].stamp for task in tasks if task.id in drawn and task.annotations}
        made = sorted((tab, title) for title, tab in ours.items())
        project.save(audit=[*record.audit, *claims], audit_after=record.audit_after | after, tabs=made)
    return Audited(judgement, len(drawn), waiting, f"{project.link}?tab={ours[tabs.AUDIT_TAB]}")


def _draw(judgement: "Judgement", size: int, drawn: set[int]) -> list[tuple[int, str, str, float, float]]:
    tasks, statuses = judgement.tasks, judgement.statuses
    settled = set(statuses.index[statuses["status"] == "settled"])
    candidates = sorted(settled - drawn - set(tasks.loc[tasks["gold"], "task"]))
    sample = random.sample(candidates, min(size, len(candidates)))
    rows = tasks[tasks["task"].isin(sample) & (tasks["votes"] > 0) & (tasks["status"] == "settled")]
    return [
        (int(row.task), row.question, row.verdict, round(row.confidence, 6), round(row.untempered, 6))
        for row in rows.itertuples()
    ]
