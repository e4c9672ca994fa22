"""The checks of `crowdjury doctor`. Each returns what it found, or raises a UserError that names the fix."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import rq
from redis import Redis, RedisError

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.labelstudio import review_project
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.params import Record, read_backends
from crowdjury.labelstudio.registration import BLOCKED, names_status, our_backends, unreachable, webhook_settings
from crowdjury.labelstudio.tabs import survey_tabs
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.labelstudio.versions import check_version
from crowdjury.live.queue import open_queue
from crowdjury.live.redis_faults import check_redis, explain
from crowdjury.live.shared_config import command_policy
from crowdjury.live.state import State
from crowdjury.live.store import Store, connect_redis, known_projects
from crowdjury.settings import WEBHOOK_HEADER, Settings

_START_A_WORKER = "Start `crowdjury up`, or `crowdjury worker` with the same REDIS_URL."


class Finding(NamedTuple):
    level: str  # ok, note or FAIL
    link: str
    text: str


class _NoteError(UserError):
    """Worth knowing, but nothing is broken."""


def run_checks(settings: Settings, project: int | None) -> Iterator[Finding]:
    """A check is left out when one that it rests on has failed."""
    try:
        yield from _all_checks(settings, project)
    except RedisError as error:
        yield Finding("FAIL", "Redis", explain(error, settings))


def _all_checks(settings: Settings, project: int | None) -> Iterator[Finding]:
    redis = connect_redis(settings, timeout=5)
    has_redis = yield from _check("Redis", check_redis, settings, redis)
    if has_redis:
        yield from _check("worker", _worker, settings, redis)
    if not (yield from _check("token", _token, settings)):
        return
    client = LabelStudio(settings)
    if not (yield from _check("version", _version, client)):
        return
    projects = (
        [project] if project else [p for p in client.project_ids() if settings.allows(p) and our_backends(client, p)]
    )
    if not projects:
        yield Finding("note", "projects", "No project has a crowdjury backend yet. Run `crowdjury connect PROJECT_ID`.")
    for number in projects:
        yield from project_checks(settings, client, Store(redis, number) if has_redis else None, number)


def first_checks(settings: Settings) -> Iterator[Finding]:
    """What must hold before any project can be connected. For a worker, which is proof of Redis and of itself."""
    if (yield from _check("token", _token, settings)):
        client = LabelStudio(settings)
        if (yield from _check("version", _version, client)) and not known_projects(connect_redis(settings)):
            yield from _check("address", _may_call_us, settings, client)


def _check(link: str, check: Callable[..., str], *args: Any) -> Generator[Finding, None, bool]:
    try:
        finding = Finding("ok", link, check(*args))
    except UserError as error:
        finding = Finding("note" if isinstance(error, _NoteError) else "FAIL", link, str(error))
    yield finding
    return finding.level != "FAIL"


def project_checks(settings: Settings, client: LabelStudio, store: Store | None, number: int) -> Iterator[Finding]:
    name = f"project {number}"
    try:
        if not settings.allows(number):
            raise UserError("It is not in CROWDJURY_ALLOWED_PROJECTS. Add it there.")
        project, backends = client.project(number), our_backends(client, number)
        review_project.check_not_review(project)
    except UserError as error:
        yield Finding("FAIL", name, str(error))
        return
    yield from _check(f"{name}, labeling config", _config, project)
    yield from _check(f"{name}, Label Studio reaches us", _reaches_us, settings, client, number, backends)
    if not backends:
        return
    yield from _check(f"{name}, webhook", _webhook, settings, client, number, backends[0])
    if (yield from _check(f"{name}, policy", _policy, settings, number, backends)):
        record = read_backends(backends).record
        yield from _check(f"{name}, blind voting", _blind, project, record)
        if record.connected:
            yield from _check(f"{name}, tabs", _tabs, client, number, record)
        if record.review:
            yield from _check(f"{name}, review", _review, settings, client, project, record, backends[0]["url"])
    if store:
        yield from _check(f"{name}, last job", _last_job, store)


def _worker(settings: Settings, redis: Redis) -> str:
    """A dead worker stays registered for minutes, so the proof is a job that comes back."""
    queue = open_queue(redis)
    if not rq.Worker.count(queue=queue):
        raise UserError(f"None is running. {_START_A_WORKER} If you just did, give it a few seconds.")
    patience = 2 * settings.slice_seconds + 5
    job = queue.enqueue("crowdjury.live.job.probe", at_front=True, ttl=int(patience) + 1, result_ttl=60, failure_ttl=60)
    deadline = time.monotonic() + patience
    while (result := job.latest_result()) is None:
        if time.monotonic() > deadline:
            raise UserError(f"None took a job within {patience:g} s: it is dead, or busy. {_START_A_WORKER}")
        time.sleep(0.1)
    if result.type != result.Type.SUCCESSFUL:
        raise UserError(f"It cannot run our jobs. {_START_A_WORKER}")
    if result.return_value:
        raise UserError(f"It runs, but with settings of its own that fail. {result.return_value}")
    return "takes jobs and reaches Label Studio"


def _token(settings: Settings) -> str:
    LabelStudio(settings).own_id()
    return f"accepted by {settings.label_studio_url}"


def _version(client: LabelStudio) -> str:
    support = check_version(client)
    if not support.tested:
        raise _NoteError(support.text)
    return support.text


def _config(project: dict[str, Any]) -> str:
    form = parse_config(project["label_config"])
    unjudged = "".join(f" Cannot judge {name}: {why}." for name, why in form.unjudged)
    if not form.questions:
        raise UserError(f"It has no question. {kinds.NO_QUESTION}{unjudged}")
    judged = f"judges {', '.join(question.name for question in form.questions)}.{unjudged}"
    if form.warnings:
        raise _NoteError(" ".join([judged, *form.warnings]))
    return judged


def _reaches_us(settings: Settings, client: LabelStudio, project: int, backends: list[dict[str, Any]]) -> str:
    """Label Studio has just called the backend, in order to list it."""
    if not backends:
        _check_not_blocked(client, settings.backend_url or settings.own_url)
        raise UserError(f"The project has no crowdjury backend. Run `crowdjury connect {project}`.")
    if len(backends) > 1:
        raise UserError(
            f"The project has {len(backends)} crowdjury backends, so Label Studio makes every call that often. "
            f"`crowdjury connect {project}` mends it."
        )
    backend = backends[0]
    address = urlsplit(backend["url"])
    url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    if backend["state"] == "CO":
        return f"at {url}"
    _check_not_blocked(client, url)
    if names_status(backend["error_message"] or "", 401) and backend["state"] == "ER":
        raise UserError(
            f"It has the wrong credentials. Run `crowdjury connect {project}` "
            "with the server's BASIC_AUTH_USER and BASIC_AUTH_PASS."
        )
    raise UserError(unreachable(url))


def _may_call_us(settings: Settings, client: LabelStudio) -> str:
    _check_not_blocked(client, url := settings.backend_url or settings.own_url)
    return f"Label Studio is allowed to call {url}"


def _check_not_blocked(client: LabelStudio, url: str) -> None:
    """Both requests lack a required field, so they store nothing. A blocked address is refused first, with 403."""
    for path, body in (("/api/ml/", {"url": url}), ("/api/webhooks/", {"url": url, "actions": ["none"]})):
        try:
            client.call("POST", path, body)
        except LabelStudioError as error:
            if error.blocked_address:
                raise UserError(BLOCKED) from None


def _webhook(settings: Settings, client: LabelStudio, project: int, backend: dict[str, Any]) -> str:
    fix = f"Votes are only noticed every {settings.interval:g} s. `crowdjury connect {project}` mends it."
    if urlsplit(backend["url"]).password:
        raise UserError(
            "Its address holds a password, which annotators can read. "
            f"Run `crowdjury connect {project} --backend-url` with a plain one."
        )
    _check_not_blocked(client, backend["url"])
    hooks = client.webhooks(project, backend["url"])
    if not hooks:
        raise UserError(f"There is none. {fix}")
    if len(hooks) > 1:
        raise UserError(
            f"There are {len(hooks)}, so each vote is sent that often. `crowdjury connect {project}` mends it."
        )
    wrong = [key for key, value in webhook_settings(settings).items() if key != "headers" and hooks[0][key] != value]
    if wrong:
        raise UserError(f"It has {wrong[0]} switched off. {fix}")
    if settings.hook_secret and hooks[0]["headers"].get(WEBHOOK_HEADER) != settings.hook_secret:
        raise UserError(f"It lacks our secret in its {WEBHOOK_HEADER} header. {fix}")
    return "sends every event"


def _policy(settings: Settings, project: int, backends: list[dict[str, Any]]) -> str:
    overrides = read_backends(backends).policy
    policy, warning = command_policy(connect_redis(settings, timeout=2), project, overrides)
    if warning:
        raise _NoteError(warning)
    return f"{policy.min_votes} to {policy.max_votes} votes, confidence {policy.confidence:g}"


def _blind(project: dict[str, Any], record: Record) -> str:
    if not project["show_collab_predictions"]:
        return "the label stream hides predictions"
    fix = f"`crowdjury connect {project['id']}` hides them."
    if record.connected:
        raise UserError(f"Annotators can see predictions, so open tasks get no verdict. {fix}")
    title = (
        "" if project["model_version"] == MODEL_VERSION else f" For the score column, name the backend {MODEL_VERSION}."
    )
    raise _NoteError(f"We only watch, and judge finished tasks. Annotators can see predictions. {fix}{title}")


def _tabs(client: LabelStudio, project: int, record: Record) -> str:
    survey = survey_tabs(client, project, record.tabs)
    faults = {
        "These exist more than once": survey.doubled,
        "These have lost their filter, and list the wrong tasks": survey.unfiltered,
        "These are missing": survey.missing,
    }
    if found := "".join(f"{fault}: {', '.join(titles)}. " for fault, titles in faults.items() if titles):
        # A missing tab may have been closed on purpose, and misleads nobody.
        level = UserError if survey.doubled or survey.unfiltered else _NoteError
        raise level(f"{found}`crowdjury connect {project}` mends it.")
    return "each is there once, with its filter"


def _review(settings: Settings, client: LabelStudio, project: dict[str, Any], record: Record, url: str) -> str:
    command = f"`crowdjury review {project['id']}`"
    if not (review := review_project.read_review(client, project["id"], record.review)):
        raise _NoteError(f"Project {record.review} has been deleted, and its answers with it. {command} starts anew.")
    faults = {
        "Its webhook is missing or wrong, so the queue is refilled late.": not review_project.has_webhook(
            client, settings, project["id"], review.id, url
        ),
        "Its labeling config asks other questions than the project's.": not review.asks_the_same(project),
    }
    faults |= {f"Its {key} has been changed.": True for key in review.wrong_settings()}
    if found := [fault for fault, is_so in faults.items() if is_so]:
        raise UserError(f"{' '.join(found)} {command} mends it.")
    return f"project {review.id}, with {len(review.copies):,} tasks"


def _last_job(store: Store) -> str:
    health = (store.state() or State()).health
    if health.error or health.policy_error:
        raise UserError(health.error or health.policy_error)
    if not health.synced_at:
        raise _NoteError(f"Not yet in step with Label Studio{f': {health.progress}' if health.progress else ''}.")
    if health.warnings:
        raise _NoteError(" ".join(health.warnings))
    return f"in step {time.time() - health.synced_at:.0f} s ago"
