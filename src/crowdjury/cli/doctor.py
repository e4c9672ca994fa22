"""crowdjury doctor"""

from typing import Annotated

import typer

from crowdjury.settings import load_settings


def doctor(
    project_id: Annotated[
        int | None, typer.Argument(min=1, help="Without one, every project of ours is checked.")
    ] = None,
) -> None:
    """Check each link in both directions, and name the broken one and its fix."""
    from crowdjury.live.jobs.checks import run_checks

    failed = False
    for finding in run_checks(load_settings(), project_id):
        print(f"{finding.level:<5} {finding.link}: {finding.text}", flush=True)
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))
