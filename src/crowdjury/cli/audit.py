"""crowdjury audit"""

import random
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from crowdjury.cli.project import LiveProject, ProjectId
from crowdjury.errors import UserError
from crowdjury.labelstudio import tabs

if TYPE_CHECKING:
    from crowdjury.model.judgement import Audit, Judgement

FIRST_SIZE = 30


def audit(
    project_id: ProjectId,
    size: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, help="How many tasks should be waiting for the expert.", show_default="30 at first"
        ),
    ] = None,
) -> None:
    """Send a random sample of settled tasks to an expert, and report our error on those answered."""
    with LiveProject.open(project_id).turn() as project:
        record = project.params.record
        if not record.connected:
            raise UserError(f"An audit needs a connected project. Run `crowdjury connect {project_id}` first.")
        tasks = project.read_tasks()
        judgement = project.judge(tasks)
        if not judgement.policy.experts:
            print("List the expert under `experts` in the policy, or their answers count as plain votes.")
        _report(judgement.audit)

        wanted = (size or (0 if record.audit else FIRST_SIZE)) - len(judgement.audit.waiting)
        claims = _draw(judgement, max(wanted, 0), drawn={claim[0] for claim in record.audit})
        if not claims and not record.audit:
            raise UserError("No task has been settled by votes yet, so there is nothing to audit.")
        drawn = {claim[0] for claim in claims}
        if not (waiting := len(judgement.audit.waiting) + len(drawn)):
            print("No settled task is left to draw." if wanted else "To audit more tasks, pass --size.")
            return

        ours = tabs.add_tabs(project.client, project_id, [tabs.AUDIT_TAB], record.tabs)
        # Label Studio's own stamps tell an answer to the audit from an earlier vote, whatever our clock says.
        after = {int(task.id): task.annotations[-1].stamp for task in tasks if task.id in drawn and task.annotations}
        extended = replace(
            record,
            audit=[*record.audit, *claims],
            audit_after=record.audit_after | after,
            tabs=sorted((tab, title) for title, tab in ours.items()),
        )
        if extended != record:
            project.save_record(extended)
    if drawn:
        print(f"Drew {len(drawn)} settled tasks. Within seconds, they appear in the Audit tab, with verdicts withheld.")
    link = f"{project.settings.label_studio_link}/projects/{project_id}/data?tab={ours[tabs.AUDIT_TAB]}"
    print(f"{waiting} tasks wait for the expert: {link}")
    print("Run this command again for the result.")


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


def _report(audit: "Audit") -> None:
    if not audit.answered:
        return
    print(
        f"Measured error: {audit.wrong / audit.answered:.1%} ({audit.wrong} of {audit.answered} verdicts; "
        f"90% interval {audit.error_low:.1%} to {audit.error_high:.1%})."
    )
    gap = 100 * (audit.wrong / audit.answered - audit.claimed_error)
    print(f"Our confidence claimed an error of {audit.claimed_error:.1%}: a gap of {gap:+.1f} points.")
    if audit.caution > 1:
        print(f"Confidence is now more careful: every log-odds is divided by {audit.caution:.2f}.")
