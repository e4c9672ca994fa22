"""Where a message names a command that the dashboard can do, link to the action in its place."""

import re
from contextlib import suppress

from flask import request, url_for
from redis import RedisError

from crowdjury.live.stored.store import Store
from crowdjury.server.guards import why_read_only
from crowdjury.server.routes import backend

# Each command's action, and its name as an instruction and as a noun.
_ACTIONS = {
    "connect": ("connect", "connect the project", "connecting the project"),
    "review": ("review", "start the review", "starting the review"),
    "doctor": ("check", "check the connection", "checking the connection"),
}
_COMMAND = re.compile(rf"crowdjury ({'|'.join(_ACTIONS)})(?: ([0-9]{{1,15}}))?")


def command_link(command: str, is_instruction: bool) -> tuple[str, str] | None:
    """For `crowdjury connect 7`, the address of that action's form and "connect the project"."""
    found = _COMMAND.fullmatch(command)
    project = found and int(found[2] or (request.view_args or {}).get("project", 0))
    if not (found and project) or why_read_only(backend().settings):
        return None
    action, instruction, noun = _ACTIONS[found[1]]
    words = (instruction if is_instruction else noun) + (" again" if _has_had(project, action) else "")
    return url_for("dashboard.act", project=project, action=action), words


def _has_had(project: int, action: str) -> bool:
    with suppress(RedisError):  # the message may be that Redis is down
        if state := Store(backend().redis, project).state():
            record = state.project.record
            return {"connect": record.connected, "review": record.reviewing}.get(action, False)
    return False
