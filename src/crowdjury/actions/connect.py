"""Hand a project to crowdjury, or mend its connection."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from crowdjury import kinds
from crowdjury.actions.models import describe_models
from crowdjury.actions.policy import Changes, changed_params, describe_policy
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import registration, review_project, tabs
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.overlaps import note_overlaps
from crowdjury.labelstudio.params import Params
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.labelstudio.versions import check_version
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Task
from crowdjury.settings import check_address

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

_BLIND: dict[str, Any] = {"show_collab_predictions": False, "model_version": MODEL_VERSION}


class ConnectPlan(NamedTuple):
    project: Project  # as it was when the plan was made
    tasks: list[Task]
    url: str  # where Label Studio reaches us
    settings: dict[str, Any]  # the project's, as they will be
    questions: list[str]
    policy_changes: Changes
    lines: list[str]  # what will change, for people


def plan_connect(project: Project, backend_url: str | None = None, changes: Changes | None = None) -> ConnectPlan:
    """Changes nothing. `changes` are to the policy, as in `change_policy`."""
    changes = changes or {}
    support = check_version(project.client)
    policy, url = project.policy(changed_params(project, changes).policy), _backend_url(project, backend_url)
    registration.check_webhook_host(url)
    form = parse_config(project.details["label_config"])
    if not form.questions:
        reasons = "".join(f" {name}: {why}." for name, why in form.unjudged)
        raise UserError(f"Project {project.id} has no question. {kinds.NO_QUESTION}{reasons}")

    tasks, wanted = project.read_tasks(), _wanted_settings(policy)
    questions = [question.name for question in form.questions]
    judgement = project.judge(tasks, policy, replace(project.params.record, questions=questions, models=True))
    lines = [
        *([] if support.tested else [support.text]),
        *_describe(project, url, _changes(project.details, wanted), judgement),
        *describe_policy(changes, tasks, judgement),
        *describe_models(judgement),
        *(warning for warning in form.warnings if warning not in judgement.warnings),
        *_redis_fault(project),
    ]
    return ConnectPlan(project, tasks, url, wanted, questions, changes, lines)


def connect(plan: ConnectPlan) -> None:
    """Each step changes only what differs, so a second run, or one after a run that was cut short, is safe."""
    with plan.project.turn() as project:
        client, settings, url = project.client, project.settings, plan.url
        policy, record = changed_params(project, plan.policy_changes)

        # The record goes first: whatever happens next, `disconnect` knows what to put back.
        if not record.replaced:
            record = replace(record, overlaps=note_overlaps(_untouched_tasks(plan, project), project.details))
        own = {key: project.details[key] for key in plan.settings}
        if any(own["model_version"] == backend["title"] for backend in project.backends):
            own["model_version"] = ""  # it names our backend, and goes with it
        record = replace(record, leaving=False, replaced=own | record.replaced, questions=plan.questions, models=True)
        saved = record
        backend = registration.save_backend(client, settings, project.id, project.backend, url, Params(policy, record))
        registration.save_webhook(client, settings, project.id, url)
        if review := project.read_review():  # it outlives a `disconnect`
            review_project.save_webhook(client, settings, project.id, review.id, url)
            record = replace(record, review=review.id)
        made = tabs.add_tabs(client, project.id, tabs.STANDARD, record.tabs)
        # Read again: adding or deleting a backend can change the project's model version.
        if changes := _changes(client.project(project.id), plan.settings):
            # Hiding predictions clears the model version, so the two are always sent together.
            client.call("PATCH", f"/api/projects/{project.id}/", changes | _BLIND)

        # `connected` is set last, as it lets the worker write. Once any task's overlap has been raised, Label Studio
        # applies a new maximum_annotations to that task alone, and each of the others would cost a request.
        done = replace(record, connected=True, tabs=sorted((tab, title) for title, tab in made.items()))
        if done != saved:
            registration.save_backend(client, settings, project.id, backend, url, Params(policy, done))


def _untouched_tasks(plan: ConnectPlan, project: Project) -> list[Task]:
    """A large project takes minutes to read, so the plan's tasks serve unless their overlaps may have moved."""
    keys = ("task_number", "maximum_annotations", "overlap_cohort_percentage")
    same = all(plan.project.details[key] == project.details[key] for key in keys)
    return plan.tasks if same and not plan.project.params.record.replaced else project.read_tasks()


def _backend_url(project: Project, given: str | None) -> str:
    answering_first = sorted(project.backends, key=lambda backend: backend["state"] != "CO")
    known = answering_first[0]["url"] if answering_first else ""
    try:
        return check_address(given or project.settings.backend_url or known or project.settings.own_url)
    except ValueError as error:
        raise UserError(f"The backend URL {error}.") from None


def _redis_fault(project: Project) -> Iterator[str]:
    from crowdjury.live.redis_faults import check_redis

    try:
        check_redis(project.settings, project.redis)
    except UserError as error:
        yield f"{error} Connecting works without it, but does not wait for other commands on this project."


def _changes(details: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in wanted.items() if details[key] != value}


def _wanted_settings(policy: Policy) -> dict[str, Any]:
    wanted = dict(_BLIND)
    if policy.reopen:
        wanted |= {
            "maximum_annotations": policy.min_votes,
            "overlap_cohort_percentage": 100,
            "skip_queue": "REQUEUE_FOR_OTHERS",  # the others hold the slot, or close the task a vote short
        }
    return wanted


def _describe(project: Project, url: str, changes: dict[str, Any], judgement: "Judgement") -> Iterator[str]:
    details = project.details
    yield f"It judges these controls: {', '.join(question.name for question in judgement.questions)}."
    for name, why in judgement.unjudged:
        yield f"It cannot judge {name}: {why}."
    yield f"{'Keeps' if project.backend else 'Adds'} the ML backend at {url}, with its webhook."
    if len(project.backends) > 1:
        yield f"Merges our {len(project.backends)} backends into one."
    if len(hooks := project.client.webhooks(project.id, url)) > 1:
        yield f"Keeps one of our {len(hooks)} webhooks."
    survey = tabs.survey_tabs(project.client, project.id, project.params.record.tabs)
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
    for key in ("maximum_annotations", "overlap_cohort_percentage", "skip_queue"):
        if key in changes:
            yield f"Changes {key} from {details[key]} to {changes[key]}."
