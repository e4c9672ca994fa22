"""Find the project that a request names, and read its arguments."""

from collections.abc import Collection, Iterator
from datetime import date

from flask import request
from werkzeug.exceptions import BadRequest, NotFound

from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store, known_projects
from crowdjury.server.routes import backend


def find_project(project: int) -> tuple[Store, State]:
    store = Store(backend().redis, project)
    if not backend().settings.allows(project) or (state := store.state()) is None:
        raise NotFound(
            f"crowdjury does not know project {project}. If it was just connected, wait a few seconds; "
            f"otherwise run `crowdjury connect {project}`. If it was disconnected, your work is kept, and "
            f"`crowdjury export {project}` gives its files."
        )
    return store, state


def served_projects() -> Iterator[tuple[Store, State]]:
    for project in filter(backend().settings.allows, known_projects(backend().redis)):
        store = Store(backend().redis, project)
        if state := store.state():
            yield store, state


def number(name: str, default: int, lowest: int = 1, highest: int = 10**9) -> int:
    given = request.args.get(name, "").strip() or str(default)
    if not (given.isascii() and given.isdigit() and len(given) < 12 and lowest <= int(given) <= highest):
        raise BadRequest(f"`{name}` must be a whole number from {lowest:,} to {highest:,}.")
    return int(given)


def picked_day() -> date | None:
    """The day from which the reader wants the pages to start."""
    try:
        return date.fromisoformat(given) if (given := request.args.get("since", "").strip()) else None
    except ValueError:
        raise BadRequest("`since` must be a day, such as 2026-03-01.") from None


def choice(name: str, allowed: Collection[str], default: str = "") -> str:
    given = request.args.get(name, "").strip().lower()
    if given and given not in allowed:
        raise BadRequest(f"`{name}` must be one of {', '.join(allowed)}.")
    return given or default
