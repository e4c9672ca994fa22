"""crowdjury audit"""

from typing import TYPE_CHECKING, Annotated

import typer

from crowdjury.actions import audit as action
from crowdjury.cli.project import ProjectId, open_project

if TYPE_CHECKING:
    from crowdjury.model.judgement import Audit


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
    done = action.audit(open_project(project_id), size)
    if not done.judgement.policy.experts:
        print("List the expert under `experts` in the policy, or their answers count as plain votes.")
    _report(done.judgement.audit)
    if not done.waiting:
        print("No settled task is left to draw." if size else "To audit more tasks, pass --size.")
        return
    if done.drawn:
        print(f"Drew {done.drawn} settled tasks. Within seconds, they appear in the Audit tab, with verdicts withheld.")
    print(f"{done.waiting} tasks wait for the expert: {done.link}")
    print("Run this command again for the result.")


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
