"""What the dashboard's first page needs from Label Studio: its projects, its people, and whether the link works."""

from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import copied_from
from crowdjury.live.jobs.checks import Finding, first_checks
from crowdjury.live.jobs.queue import open_queue
from crowdjury.live.stored.store import connect_redis
from crowdjury.model.earlier import scale_of
from crowdjury.settings import Settings

_KEY, _FRESH = "crowdjury:survey", "crowdjury:survey_is_fresh"
FRESH_SECONDS = 15


class Candidate(Struct, frozen=True):
    id: int
    title: str
    tasks: int
    judged: list[tuple[str, str]]  # each control that we could judge, and its kind
    unjudged: list[tuple[str, str]]  # each other control, and why not
    form: str = ""  # the same for projects that ask the same questions


class Survey(Struct, frozen=True):
    findings: list[Finding]
    projects: list[Candidate] = []
    emails: list[str] = []


def last_survey(redis: Any) -> Survey | None:
    try:
        return msgspec.json.decode(redis.get(_KEY) or b"", type=Survey)
    except msgspec.DecodeError:
        return None


def ask_for_survey(redis: Any) -> None:
    """Have a worker make a new one, unless one was asked for just now."""
    if redis.set(_FRESH, 1, nx=True, ex=FRESH_SECONDS):
        open_queue(redis).enqueue(
            "crowdjury.live.jobs.survey.save_survey", ttl=FRESH_SECONDS, result_ttl=0, failure_ttl=60
        )


def save_survey() -> None:
    """RQ runs this."""
    from crowdjury.live.jobs.job import worker_settings

    settings = worker_settings()
    connect_redis(settings).set(_KEY, msgspec.json.encode(make_survey(settings)), ex=86400)


def make_survey(settings: Settings) -> Survey:
    """It lists no project's backends, which would make Label Studio call each of them."""
    findings = list(first_checks(settings))
    if any(finding.level == "FAIL" and finding.link == "token" for finding in findings):
        return Survey(findings)
    try:
        client = LabelStudio(settings)
        listed = client.projects("title", "label_config", "task_number")
        projects = [_candidate(each) for each in listed if settings.allows(each["id"]) and not copied_from(each)]
        return Survey(findings, projects, sorted(person.email for person in client.people() if "@" in person.email))
    except UserError as error:
        return Survey([*findings, Finding("FAIL", "projects", str(error))])


def _candidate(details: dict[str, Any]) -> Candidate:
    try:
        form = parse_config(details["label_config"])
        judged, unjudged = [(question.name, question.kind) for question in form.questions], list(form.unjudged)
        asked = sorted(repr((each.name, each.kind, sorted(each.options), scale_of(each))) for each in form.questions)
    except UserError as error:
        judged, asked, unjudged = [], [], [("its labeling config", str(error).rstrip("."))]
    title = details["title"] or f"Project {details['id']}"
    digest = sha256(repr(asked).encode()).hexdigest()[:16] if asked else ""
    return Candidate(details["id"], title, details.get("task_number") or 0, judged, unjudged, digest)
