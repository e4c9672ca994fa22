"""The checks of `crowdjury doctor`. Each returns what it found, or raises a UserError that names the fix."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from redis import Redis, RedisError

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.labelstudio import copies
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.params import current_record
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.record_store import RecordStore
from crowdjury.labelstudio.registration import names_status, our_backends, refusal, unreachable, webhook_settings
from crowdjury.labelstudio.tabs import survey_tabs
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.labelstudio.versions import check_version
from crowdjury.live.jobs.polling import describe_pace, last_seen, webhook_told
from crowdjury.live.jobs.queue import live_workers, open_queue
from crowdjury.live.stored.redis_faults import check_redis, explain
from crowdjury.live.stored.shared_config import command_policy
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store, connect_redis, known_projects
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
    projects = [project] if project else _our_projects(settings, client)
    if not projects:
        yield Finding("note", "projects", "None is connected yet. Run `crowdjury connect PROJECT_ID`.")
    for number in projects:
        yield from project_checks(settings, client, Store(redis, number) if has_redis else None, number)


def _our_projects(settings: Settings, client: LabelStudio) -> list[int]:
    """Those that are connected, or have a backend of ours. One whose record cannot be read is checked too."""

    def is_ours(details: dict[str, Any]) -> bool:
        try:
            record = RecordStore(settings, client, details).read()
        except UserError:
            return True
        return bool((record and record.connected) or our_backends(client, details["id"]))

    return sorted(each["id"] for each in client.projects("created_at") if settings.allows(each["id"]) and is_ours(each))


def first_checks(settings: Settings) -> Iterator[Finding]:
    """What must hold before any project can be connected. For a worker, which is proof of Redis and of itself."""
    if (yield from _check("token", _token, settings)):
        client = LabelStudio(settings)
        if (yield from _check("version", _version, client)) and not known_projects(connect_redis(settings)):
            yield from _check("votes", _may_call_us, settings, client)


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
        copies.check_not_copies(project)
    except UserError as error:
        yield Finding("FAIL", name, str(error))
        return
    yield from _check(f"{name}, labeling config", _config, project)
    try:
        record = current_record(RecordStore(settings, client, project), backends)
    except UserError as error:
        yield Finding("FAIL", f"{name}, record", str(error))
        return
    if not (record.connected or backends):
        yield Finding("FAIL", name, f"It is not connected. Run `crowdjury connect {number}`.")
        return
    if backends:
        yield from _check(f"{name}, Label Studio reaches us", _reaches_us, client, number, backends)
    url = backends[0]["url"] if backends else record.backend_url
    reached = not backends or backends[0]["state"] != "DI"  # disconnected
    yield from _check(f"{name}, votes", _noticing, settings, client, store, number, url if reached else "")
    yield from _check(f"{name}, policy", _policy, settings, number, record)
    yield from _check(f"{name}, blind voting", _blind, project, record)
    if record.connected:
        yield from _check(f"{name}, tabs", _tabs, client, number, record)
    if record.review or record.draws:
        yield from _check(f"{name}, review", _review, settings, client, project, record, url)
    if store:
        yield from _check(f"{name}, last job", _last_job, store)


def _worker(settings: Settings, redis: Redis) -> str:
    """A worker may have other settings than this command, so it is sent a job that tries them."""
    if not live_workers(redis):
        raise UserError(f"None is running. {_START_A_WORKER} If you just did, give it a few seconds.")
    patience = 2 * settings.slice_seconds + 5
    job = open_queue(redis).enqueue(
        "crowdjury.live.jobs.job.probe", at_front=True, ttl=int(patience) + 1, result_ttl=60, failure_ttl=60
    )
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


def _reaches_us(client: LabelStudio, project: int, backends: list[dict[str, Any]]) -> str:
    """Label Studio has just called the backend, in order to list it. If it cannot, polling stands in."""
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
    if refused := refusal(client, url):
        raise _NoteError(f"{refused} `crowdjury connect {project}` removes the backend, which is not needed.")
    if names_status(backend["error_message"] or "", 401) and backend["state"] == "ER":
        raise _NoteError(
            f"It has the wrong password. Run `crowdjury connect {project}` with the server's CROWDJURY_STATE_DIR, "
            "or its BASIC_AUTH_USER and BASIC_AUTH_PASS if it has them."
        )
    raise _NoteError(unreachable(url))


def _may_call_us(settings: Settings, client: LabelStudio) -> str:
    if refused := refusal(client, url := settings.backend_url or settings.own_url):
        return f"will be {describe_pace(settings)}. {refused}"
    return f"will be noticed at once if Label Studio can reach {url}, and otherwise by polling"


def _noticing(settings: Settings, client: LabelStudio, store: Store | None, project: int, url: str) -> str:
    """Which way votes are noticed. `url` is where our backend was registered, if anywhere."""
    polled = describe_pace(settings)
    if not url:
        return polled
    if urlsplit(url).password:
        raise UserError(
            "The webhook's address holds a password, which annotators can read. "
            f"Run `crowdjury connect {project} --backend-url` with a plain one."
        )
    if refused := refusal(client, url):
        return f"{polled}. {refused}"
    hooks, fix = client.webhooks(project, url), f"`crowdjury connect {project}` mends it."
    if len(hooks) > 1:
        raise UserError(f"There are {len(hooks)} webhooks, so each vote is sent that often. {fix}")
    if fault := _webhook_fault(settings, hooks):
        raise _NoteError(f"{polled}. Our webhook, which is quicker, {fault}. {fix}")
    if store and (seen := last_seen(store)).changed_after and not webhook_told(store, seen):
        raise _NoteError(f"{polled}. Our webhook is registered, but did not tell of the project's last change.")
    return "noticed at once, by the webhook"


def _webhook_fault(settings: Settings, hooks: list[dict[str, Any]]) -> str:
    if not hooks:
        return "is missing"
    wrong = [key for key, value in webhook_settings(settings).items() if key != "headers" and hooks[0][key] != value]
    if wrong:
        return f"has {wrong[0]} switched off"
    if hooks[0]["headers"].get(WEBHOOK_HEADER) != settings.hook_secret:
        return f"lacks our secret in its {WEBHOOK_HEADER} header"
    return ""


def _policy(settings: Settings, project: int, record: Record) -> str:
    policy, warning = command_policy(connect_redis(settings, timeout=2), project, record.policy, record.config)
    if warning:
        raise _NoteError(warning)
    until = f"{policy.spending} spending" if policy.confidence is None else f"confidence {policy.confidence:g}"
    return f"{policy.min_votes} to {policy.max_votes} votes, {until}"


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
    if not (review := copies.read_copies(client, copies.REVIEW, project["id"], record.review)):
        raise _NoteError(f"Its project has been deleted, and its answers are kept. {command} carries on in a new one.")
    faults = [f"Its {key} has been changed." for key in review.wrong_settings()]
    if not review.asks_the_same(project):
        faults.append("Its labeling config asks other questions than the project's.")
    if faults:
        raise UserError(f"{' '.join(faults)} {command} mends it.")
    if url and not copies.has_webhook(client, settings, project["id"], review.id, url) and not refusal(client, url):
        raise _NoteError(f"Its webhook is missing or wrong, so its answers are noticed by polling. {command} mends it.")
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
