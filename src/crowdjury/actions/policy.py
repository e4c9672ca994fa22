"""Change a project's own policy keys, without overwriting what somebody else has changed meanwhile."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace as replace_in
from typing import Any, get_origin

from msgspec.structs import replace

from crowdjury.actions.action import Field, Given, Outcome, Preview
from crowdjury.actions.effects import describe_policy, describe_verdicts
from crowdjury.actions.policy_words import MEANINGS, in_words
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.log import Call
from crowdjury.labelstudio.record import Record
from crowdjury.model.policy import Policy, make_policy, plain_keys

Changes = Mapping[str, Any]  # by policy key. None takes a key out, so that the config file's value holds again
HERE = "Set for this project"
_TABLES = {key for key, field in Policy.model_fields.items() if get_origin(field.annotation) is dict}


def fields(tables: Mapping[str, Any], project: int, overrides: Mapping[str, Any]) -> list[Field]:
    """A field for each key of the policy. It holds the project's own value, and is empty where there is none."""
    own = plain_keys(overrides)
    layers = {
        f"From [projects.{project}] in the config file": plain_keys(tables.get("projects", {}).get(str(project), {})),
        "From [defaults] in the config file": plain_keys(tables.get("defaults", {})),
        "crowdjury's default": make_policy({}).model_dump(mode="json"),
    }
    found = []
    for key, field in Policy.model_fields.items():
        source, layer = next((source, layer) for source, layer in layers.items() if key in layer)
        about = ": ".join(filter(None, (MEANINGS.get(key), field.description)))
        if key in _TABLES:
            about = about.partition(", such as")[0] + ", as JSON"
        about = f"{about[:1].upper()}{about[1:]}."
        otherwise = "not set" if layer[key] is None else "none" if layer[key] in ([], {}) else _text(layer[key])
        replaced = "" if layer[key] in (None, [], {}) else f", in place of {otherwise}"
        where = HERE + replaced if key in own else source
        found.append(Field(key, key, "text", about, value=_text(own.get(key)), otherwise=otherwise, source=where))
    # A mistyped key in Label Studio's own form breaks the policy, and emptying it here mends that.
    unknown = "This is no key of the policy. Empty it."
    return found + [
        Field(key, key, "text", unknown, value=_text(own[key]), source=HERE)
        for key in own
        if key not in Policy.model_fields
    ]


def as_form(changes: Changes, own: Mapping[str, Any]) -> dict[str, str]:
    """What the form would send to make these changes to the project's `own` keys."""
    seen = {f"was.{key}": _text(own.get(key)) for key in changes}
    return {key: _text(value) for key, value in changes.items()} | seen


def preview_form(project: Project, given: Given) -> Preview:
    """Only the fields that were edited count, so two leads can edit different keys at once."""
    seen = {name.removeprefix("was."): text for name, text in given.items() if name.startswith("was.")}
    edited = {key: text for key, was in seen.items() if (text := given.get(key, was).strip()) != was.strip()}
    check_unchanged({key: _text(value) for key, value in stored(project, edited).items()}, seen)
    changes = typed(project, {key: _value(key, text) for key, text in edited.items()})
    said = ", ".join(f"{key} to {_said(key, value, 'its default')}" for key, value in changes.items())
    return preview_change(project, f"Set {said}" if changes else "Edit the policy", changes)


def preview_revert(project: Project, given: Given) -> Preview:
    check_unchanged(stored(project, given["changes"]), given["before"])
    return preview_change(project, f"Undo: {given['title']}", given["changes"])


def preview_change(project: Project, title: str, changes: Changes, *notes: str, demoted: int | None = None) -> Preview:
    """The answers that `demoted` gave as an expert in the project itself become votes."""
    project.connected_record("Changing the policy")
    before = stored(project, changes)
    if not (changes := {key: value for key, value in changes.items() if value != before[key]}):
        return Preview(title, ["The policy is already so. There is nothing to change."])
    tasks = project.read_tasks()
    later = replace_in(project, stored=_demote(project.record, demoted))
    judgement = later.judge(tasks, project.policy(changed_keys(project, changes)))
    lines = [*notes, *describe_policy(changes, tasks, judgement)]
    with suppress(UserError):  # the policy in force may be the broken one that this change mends
        lines[len(notes) + len(changes) : len(notes) + len(changes)] = describe_verdicts(
            project.judge(tasks), judgement
        )
    return Preview(
        title, lines, {"title": title, "changes": changes, "before": stored(project, changes), "demoted": demoted}
    )


def do_change(project: Project, plan: Mapping[str, Any]) -> Outcome:
    project.connected_record("Changing the policy")
    check_unchanged(stored(project, plan["changes"]), plan["before"])
    keys = changed_keys(project, plan["changes"])
    project.change(lambda record: replace(_demote(record, plan.get("demoted")), policy=keys))
    undo = {"title": plan["title"].removeprefix("Undo: "), "changes": plan["before"], "before": plan["changes"]}
    said = "The policy is saved, and the worker is applying it to the tasks."
    return Outcome([said], None if plan["title"].startswith("Undo: ") else Call("revert", undo))


def _demote(record: Record, person: int | None) -> Record:
    theirs = {each.key for each in record.answers if each.annotation.worker == person and not each.draw}
    answers = [replace(each, only_while_listed=True) if each.key in theirs else each for each in record.answers]
    return replace(record, answers=answers)


def changed_keys(project: Project, changes: Changes) -> dict[str, Any]:
    """The project's own policy keys, with the changes."""
    changes = plain_keys(changes)
    merged = project.record.policy | changes
    overrides = {key: value for key, value in merged.items() if value is not None or key not in changes}
    project.policy(overrides, warn=False)  # raises if the keys cannot hold together
    return overrides


def typed(project: Project, changes: Changes) -> dict[str, Any]:
    """With "5" as 5 and "a, b" as a list. Raises if the policy cannot hold."""
    values = project.policy(changed_keys(project, changes), warn=False).model_dump(mode="json")
    return {key: value if value is None or key in _TABLES else values[key] for key, value in changes.items()}


def stored(project: Project, keys: Mapping[str, Any]) -> dict[str, Any]:
    own = project.record.policy
    return {key: own.get(key) for key in keys}


def check_unchanged(now: Mapping[str, Any], seen: Mapping[str, Any]) -> None:
    for key, value in now.items():
        if value != seen[key]:
            raise UserError(
                f"{key} has been changed meanwhile, and is now {_said(key, value, 'not set')}. "
                "Your change was not made, so as not to overwrite that. Look at the policy, and start again."
            )


def _said(key: str, value: Any, unset: str) -> str:
    return unset if value in (None, "") else in_words(key, value)


def _text(value: Any) -> str:
    if isinstance(value, list) and value:
        return ", ".join(map(str, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _value(key: str, text: str) -> Any:
    if not text or key not in _TABLES:
        return text or None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise UserError(f'{key} must be a table written as JSON, in the form {{"name": "value"}}.') from None
