"""Hand a project to crowdjury, or mend or check its connection."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import structs

from crowdjury import kinds
from crowdjury.actions.action import Given, Outcome, Preview, whole_number
from crowdjury.actions.effects import describe_models, describe_policy
from crowdjury.actions.like import Takeover, take_over
from crowdjury.actions.offers import Offer, describe_forecast, offers
from crowdjury.actions.open_points import OpenPoint, open_points, with_answers
from crowdjury.actions.policy import Changes, changed_keys, check_unchanged, stored, typed
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import copies, registration, tabs
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.log import Call
from crowdjury.labelstudio.overlaps import note_overlaps
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.labelstudio.versions import check_version
from crowdjury.model.tasks import Task
from crowdjury.settings import check_address

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

_BLIND: dict[str, Any] = {"show_collab_predictions": False, "model_version": MODEL_VERSION}
POLLED = "Votes are noticed by polling: within seconds while people are voting, and within 30 s after a pause."


class ConnectPlan(NamedTuple):
    project: Project  # as it was when the plan was made
    tasks: list[Task]
    url: str  # where Label Studio may reach us
    refusal: str  # why it will not call that address, or ""
    settings: dict[str, Any]  # the project's, as they will be
    policy_changes: Changes
    lines: list[str]  # what will change, for people
    points: list[OpenPoint]  # what to ask the lead
    offers: list[Offer]
    earlier: dict[str, Any]  # the record's fields, where it starts from another project

    @property
    def title(self) -> str:
        doing = "Mend the connection of" if self.project.record.connected else "Connect"
        return f"{doing} {self.project.details['title']}"

    @property
    def undo(self) -> Call | None:
        return None if self.project.record.connected else Call("disconnect")


def plan_connect(
    project: Project, backend_url: str | None = None, changes: Changes | None = None, like: int | None = None
) -> ConnectPlan:
    """Changes nothing. `changes` are to the policy, and `like` is an earlier project to start from."""
    support, url = check_version(project.client), _backend_url(project, backend_url)
    refusal = registration.refusal(project.client, url)
    form = parse_config(project.details["label_config"])
    if not form.questions:
        reasons = "".join(f" {name}: {why}." for name, why in form.unjudged)
        raise UserError(f"Project {project.id} has no question. {kinds.NO_QUESTION}{reasons}")

    taken = Takeover({}, {}, []) if like is None else take_over(project, like)
    changes = taken.policy | dict(changes or {})
    policy = project.policy(changed_keys(project, changes))
    started = replace(project, stored=structs.replace(project.record, **taken.record)) if taken.record else project
    judgement = started.judge(tasks := project.read_tasks(), policy)
    wanted = _wanted_settings(judgement)
    offered = offers(judgement)
    lines = [
        *([] if support.tested else [support.text]),
        *_describe(project, url, refusal, _changes(project.details, wanted), judgement),
        *taken.lines,
        *describe_policy(changes, tasks, judgement),
        *describe_models(judgement),
        *(warning for warning in form.warnings if warning not in judgement.warnings),
        *_redis_fault(project),
        *(describe_forecast(judgement) if offered else ()),
    ]
    points = open_points(judgement)
    return ConnectPlan(project, tasks, url, refusal, wanted, changes, lines, points, offered, taken.record)


def connect(plan: ConnectPlan) -> str:
    """Returns a line on how votes are noticed.

    Each step changes only what differs, so a second run, or one after a run that was cut short, is safe.
    """
    with plan.project.locked() as project:
        # The record goes first: whatever happens next, `disconnect` knows what to put back.
        project = replace(project, stored=project.save(**_beginning(plan, project)))
        client, review = project.client, project.read_review()  # copies outlive `disconnect`
        record = project.note(project.look(plan.tasks, project.policy(warn=False), review))

        url, refusal = _register(plan, project)
        for beside in record.copy_projects.values():
            if url:
                copies.save_webhook(client, project.settings, project.id, beside, url)
            else:
                copies.remove_webhook(client, beside)
        named = (own for own in project.policy(warn=False).questions.values() if own.per_task)
        models = [field for own in named for field in (own.left_item, own.right_item) if field]
        made = tabs.add_tabs(client, project.id, tabs.STANDARD, record.tabs, hidden=models)
        # Read again: adding or deleting a backend can change the project's model version.
        changes = _changes(client.project(project.id), plan.settings)
        if not refusal:  # hiding predictions clears the model version, so the two are always sent together
            changes |= _BLIND if changes else {}
        else:  # with no backend of that name, the worker sets it once a prediction has it
            changes.pop("model_version", None)
        if changes:
            client.call("PATCH", f"/api/projects/{project.id}/", changes)

        # `connected` is set last, as it lets the worker write. Once any task's overlap has been raised, Label Studio
        # applies a new maximum_annotations to that task alone, and each of the others would cost a request.
        project.save(connected=True, backend_url=url, tabs=sorted((tab, title) for title, tab in made.items()))
    return f"{POLLED} {refusal}" if refusal else f"Votes are noticed at once: Label Studio calls {url}."


def _beginning(plan: ConnectPlan, project: Project) -> dict[str, Any]:
    record, own = project.record, {key: project.details[key] for key in plan.settings}
    if any(own["model_version"] == backend["title"] for backend in project.backends):
        own["model_version"] = ""  # it names our backend, and goes with it
    fields = {
        "policy": changed_keys(project, plan.policy_changes),
        "replaced": own | record.replaced,
        "leaving": False,
        **plan.earlier,
    }
    if not record.replaced:
        fields["overlaps"] = note_overlaps(_untouched_tasks(plan, project), project.details)
        fields["connected_at"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return fields


def _register(plan: ConnectPlan, project: Project) -> tuple[str, str]:
    """Add or mend our backend and webhook. Returns where they are, if anywhere, and why they could not be added."""
    client, settings, refusal = project.client, project.settings, plan.refusal
    if not refusal:
        try:
            registration.save_backend(client, settings, project.id, project.backend, plan.url, project.record)
            registration.save_webhook(client, settings, project.id, plan.url)
        except UserError as error:
            refusal = str(error)
        else:
            if project.record.backend_url not in ("", plan.url):
                registration.remove_webhooks(client, project.id, project.record.backend_url)
            return plan.url, ""
    # A backend that is merely out of reach stays, for our server may be back in a minute.
    backends = registration.our_backends(client, project.id)
    if backends and all(registration.refusal(client, backend["url"]) for backend in backends):
        registration.remove_backends(client, project.id, backends)
        backends = []
    if not backends and project.record.backend_url:
        registration.remove_webhooks(client, project.id, project.record.backend_url)
    return backends[0]["url"] if backends else "", refusal


def _untouched_tasks(plan: ConnectPlan, project: Project) -> list[Task]:
    """A large project takes minutes to read, so the plan's tasks serve unless their overlaps may have moved."""
    keys = ("task_number", "maximum_annotations", "overlap_cohort_percentage")
    same = all(plan.project.details[key] == project.details[key] for key in keys)
    return plan.tasks if same and not plan.project.record.replaced else project.read_tasks()


def _backend_url(project: Project, given: str | None) -> str:
    answering_first = sorted(project.backends, key=lambda backend: backend["state"] != "CO")
    known = answering_first[0]["url"] if answering_first else project.record.backend_url
    try:
        return check_address(given or project.settings.backend_url or known or project.settings.own_url)
    except ValueError as error:
        raise UserError(f"The backend URL {error}.") from None


def _redis_fault(project: Project) -> Iterator[str]:
    from crowdjury.live.stored.redis_faults import check_redis

    try:
        check_redis(project.settings, project.redis)
    except UserError as error:
        yield f"{error} Connecting works without it, but a worker may take minutes to find the project."


def _changes(details: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in wanted.items() if details[key] != value}


def _wanted_settings(judgement: "Judgement") -> dict[str, Any]:
    policy, wanted = judgement.policy, dict(_BLIND)
    if policy.reopen:
        wanted |= {
            # More than one would reopen every label that a model has checked, for the worker to close one by one.
            "maximum_annotations": 1 if judgement.mostly_checked else policy.min_votes,
            "overlap_cohort_percentage": 100,
            "skip_queue": "REQUEUE_FOR_OTHERS",  # the others hold the slot, or close the task a vote short
        }
    return wanted


def _describe(
    project: Project, url: str, refusal: str, changes: dict[str, Any], judgement: "Judgement"
) -> Iterator[str]:
    details = project.details
    yield f"It judges these controls: {', '.join(question.name for question in judgement.questions)}."
    for name, why in judgement.unjudged:
        yield f"It cannot judge {name}: {why}."
    if refusal:
        yield f"Needs no ML backend and no webhook. {refusal} {POLLED}"
    else:
        yield (
            f"{'Keeps' if project.backend else 'Adds'} the ML backend at {url}, with its webhook. "
            "If Label Studio cannot reach that, votes are noticed by polling."
        )
    if len(project.backends) > 1 and not refusal:
        yield f"Merges our {len(project.backends)} backends into one."
    if len(hooks := project.client.webhooks(project.id, url)) > 1:
        yield f"Keeps one of our {len(hooks)} webhooks."
    survey = tabs.survey_tabs(project.client, project.id, project.record.tabs)
    for what, titles in (
        ("Adds these tabs", survey.missing),
        ("Removes the copies of these tabs", survey.doubled),
        ("Puts back the filter of these tabs", survey.unfiltered),
    ):
        if titles:
            yield f"{what}: {', '.join(titles)}."
    if not changes:
        yield "The project's settings stay as they are."
    if "show_collab_predictions" in changes:
        yield "Hides predictions from annotators."
        if details["model_version"] not in (None, "", MODEL_VERSION, (project.backend or {}).get("title")):
            yield f"Pre-filling by the model {details['model_version']!r} stops. Its predictions are kept."
    yield "Only the label stream (Label All Tasks) is blind. Whoever opens a row or another tab can see verdicts."
    if "maximum_annotations" in changes:
        before, after = details["maximum_annotations"], changes["maximum_annotations"]
        yield f"Changes the annotations that a task starts with from {before} to {after}."
    if "overlap_cohort_percentage" in changes:
        yield f"Applies that number to every task, in place of {details['overlap_cohort_percentage']}% of them."
    if "skip_queue" in changes:
        yield "Passes a skipped task on to the other annotators."


def preview_connect(project: Project, given: Given) -> Preview:
    changes: dict[str, Any] = {}
    if (team := whole_number(given, "team", 1, 100_000)) is not None:
        policy = project.policy(warn=False)
        changes = {key: team for key in ("min_votes", "max_votes") if getattr(policy, key) > team}
    if (budget := whole_number(given, "budget", 0, 10**10)) is not None:
        changes["budget"] = budget
    if experts := given.get("experts", "").strip():
        changes["experts"] = experts
    like = whole_number({"earlier project's number": given.get("like", "")}, "earlier project's number", 1, 10**10)
    return _preview(project, given.get("backend_url", "").strip(), typed(project, changes), like)


def preview_reconnect(project: Project, given: Given) -> Preview:
    return _preview(project, given["url"], given["policy"])


def _preview(project: Project, url: str, changes: Changes, like: int | None = None) -> Preview:
    plan = plan_connect(project, url, changes, like)
    changes = plan.policy_changes
    later = {"url": plan.url, "changes": changes, "before": stored(project, changes), "points": plan.points}
    return Preview(plan.title, plan.lines, later | {"offers": plan.offers, "like": like})


def do_connect(project: Project, plan: Mapping[str, Any]) -> Outcome:
    check_unchanged(stored(project, plan["changes"]), plan["before"])
    changes = with_answers(plan["changes"], project.record.policy, plan.get("points", []))
    if spending := plan.get("spending"):  # the lead chose another offer
        changes["spending"] = spending
    now = plan_connect(project, plan["url"], changes, plan.get("like"))
    noticing = connect(now)
    said = "The project is connected. Ask annotators to work through Label All Tasks, which is blind."
    return Outcome([said, noticing], now.undo)


def preview_check(project: Project, given: Given) -> Preview:
    from crowdjury.live.jobs.checks import project_checks
    from crowdjury.live.stored.store import Store

    findings = project_checks(project.settings, project.client, Store(project.redis, project.id), project.id)
    words = {"ok": "Works", "note": "Note", "FAIL": "Broken"}
    lines = [f"{words[each.level]}: {each.link.partition(', ')[2] or each.link}: {each.text}" for each in findings]
    return Preview("Check the connection", lines)
