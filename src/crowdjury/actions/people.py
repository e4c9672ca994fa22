"""Set an annotator aside, restore them, or name them an expert. Each is a change to the policy's lists of people."""

from datetime import date
from typing import Any

from crowdjury.actions.action import Given, Preview
from crowdjury.actions.policy import preview_change
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.client import Person

LISTS = ("experts", "exclude_annotators")


def preview_set_aside(project: Project, given: Given) -> Preview:
    person = _find(project, given)
    if not (since := given.get("since", "").strip()):
        return _move(project, person, f"Set aside {person.name}", "exclude_annotators")
    try:
        day = date.fromisoformat(since).isoformat()
    except ValueError:
        raise UserError("Give the day as year-month-day, such as 2026-03-01.") from None
    return _move(project, person, f"Set aside {person.name} from {day}", since=day)


def preview_restore(project: Project, given: Given) -> Preview:
    person = _find(project, given)
    return _move(project, person, f"Restore {person.name}")


def preview_expert(project: Project, given: Given) -> Preview:
    person = _find(project, given)
    note = "Each of their answers settles its task, those already given too."
    return _move(project, person, f"Name {person.name} as an expert", "experts", notes=(note,))


def _people(project: Project) -> list[Person]:
    from crowdjury.live.judgement.team import keep_names

    return keep_names(project.client.people(), project.record, project.policy(warn=False))


def _find(project: Project, given: Given) -> Person:
    from crowdjury.live.judgement.recording import matches

    entry, people = given.get("worker", ""), _people(project)
    fitting = matches(people, [entry])[entry].workers
    if len(fitting) != 1:
        who = "several people" if fitting else "nobody"
        raise UserError(f"{entry[:80]!r} fits {who} in Label Studio. Give an annotator's email or id.")
    return next(person for person in people if person.id in fitting)


def _move(
    project: Project, person: Person, title: str, to: str = "", since: str = "", notes: tuple[str, ...] = ()
) -> Preview:
    """Take the person off every list, and then put them on one."""
    from crowdjury.live.judgement.recording import listed

    policy, inherited, people = project.policy(), project.policy({}, warn=False), _people(project)

    def is_theirs(entry: str) -> bool:
        return person.id in listed(people, [entry])

    # An email is easier to read than an id, but everybody who has left shares one.
    ours = person.email if "@" in person.email else str(person.id)
    changes: dict[str, Any] = {}
    for key in LISTS:
        entries = getattr(policy, key)
        if any(is_theirs(entry) for entry in entries) != (key == to):
            wanted = [*entries, ours] if key == to else [entry for entry in entries if not is_theirs(entry)]
            changes[key] = None if tuple(wanted) == getattr(inherited, key) else wanted

    # This table is merged with the config file's, whose entries can be replaced but not removed.
    own = project.record.policy.get("exclude_since") or {}
    days = {entry: day for entry, day in own.items() if not is_theirs(entry)}
    in_file = [entry for entry in inherited.exclude_since if is_theirs(entry)]
    if in_file and not since and to != "exclude_annotators":
        raise UserError(f"The config file lists {person.name} under exclude_since. Take them out there.")
    if since:
        days |= dict.fromkeys(in_file or [ours], since)
    if days != own:
        changes["exclude_since"] = days or None
    return preview_change(project, title, changes, *notes, demoted=None if to or since else person.id)
