"""Connect a project, check its connection, and disconnect it."""

from collections.abc import Mapping
from typing import Any

from crowdjury.actions.connect import connect, plan_connect
from crowdjury.actions.desk.action import Given, Outcome, Preview, whole_number
from crowdjury.actions.desk.policy import check_unchanged, stored, typed
from crowdjury.actions.disconnect import disconnect, plan_disconnect
from crowdjury.actions.open_points import with_answers
from crowdjury.actions.policy import Changes
from crowdjury.actions.project import Project
from crowdjury.labelstudio.log import Call
from crowdjury.live.jobs.checks import project_checks
from crowdjury.live.stored.store import Store


def preview_connect(project: Project, given: Given) -> Preview:
    changes: dict[str, Any] = {}
    if (team := whole_number(given, "team", 1, 100_000)) is not None:
        policy = project.policy(warn=False)
        changes = {key: team for key in ("min_votes", "max_votes") if getattr(policy, key) > team}
    if (budget := whole_number(given, "budget", 0, 10**10)) is not None:
        changes["budget"] = budget
    if experts := given.get("experts", "").strip():
        changes["experts"] = experts
    return _preview(project, given.get("backend_url", "").strip(), typed(project, changes))


def preview_reconnect(project: Project, given: Given) -> Preview:
    return _preview(project, given["url"], given["policy"])


def _preview(project: Project, url: str, changes: Changes) -> Preview:
    plan = plan_connect(project, url, changes)
    title = "Mend the connection of" if project.record.connected else "Connect"
    later = {"url": plan.url, "changes": changes, "before": stored(project, changes), "points": plan.points}
    return Preview(f"{title} {project.details['title']}", plan.lines, later)


def do_connect(project: Project, plan: Mapping[str, Any]) -> Outcome:
    check_unchanged(stored(project, plan["changes"]), plan["before"])
    changes = with_answers(plan["changes"], project.record.policy, plan.get("points", []))
    noticing = connect(plan_connect(project, plan["url"], changes))
    said = "The project is connected. Ask annotators to work through Label All Tasks, which is blind."
    return Outcome([said, noticing], None if project.record.connected else Call("disconnect"))


def preview_check(project: Project, given: Given) -> Preview:
    findings = project_checks(project.settings, project.client, Store(project.redis, project.id), project.id)
    words = {"ok": "Works", "note": "Note", "FAIL": "Broken"}
    lines = [f"{words[each.level]}: {each.link.partition(', ')[2] or each.link}: {each.text}" for each in findings]
    return Preview("Check the connection", lines)


def preview_disconnect(project: Project, given: Given) -> Preview:
    title = f"Disconnect {project.details['title']}"
    if not (lines := plan_disconnect(project)):
        return Preview(title, ["The project is not connected. There is nothing to do."])
    return Preview(title, lines, {})


def do_disconnect(project: Project, plan: object) -> Outcome:
    undo = Call("reconnect", {"url": project.record.backend_url, "policy": {}}) if project.record.connected else None
    return Outcome(["The project is disconnected.", *disconnect(project)], undo)
