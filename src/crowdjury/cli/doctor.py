"""crowdjury doctor"""

from itertools import chain
from typing import Annotated

import typer

from crowdjury.settings import load_settings


def doctor(
    project_id: Annotated[
        int | None, typer.Argument(min=1, help="Without one, every project of ours is checked.")
    ] = None,
    send: Annotated[bool, typer.Option("--send", help="Also send a test message to CROWDJURY_NOTIFY_URL.")] = False,
) -> None:
    """Check each link in both directions, and name the broken one and its fix."""
    from crowdjury.live.jobs.checks import run_checks
    from crowdjury.live.messages.checks import check_messages

    settings, failed = load_settings(), False
    for finding in chain(run_checks(settings, project_id), check_messages(settings, send)):
        print(f"{finding.level:<5} {finding.link}: {finding.text}", flush=True)
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))
