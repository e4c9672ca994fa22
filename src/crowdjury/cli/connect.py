"""crowdjury connect"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer
from msgspec.structs import replace

from crowdjury.cli.project import LiveProject, ProjectId, Yes, confirm
from crowdjury.errors import UserError
from crowdjury.labelstudio import registration, tabs
from crowdjury.labelstudio.questions import parse_config
from crowdjury.labelstudio.tasks import MODEL_VERSION, Task
from crowdjury.settings import Policy, check_address

if TYPE_CHECKING:
    from crowdjury.judge.judgement import Judgement


def connect(
    project_id: ProjectId,
    backend_url: Annotated[str | None, typer.Option(help="Where Label Studio reaches crowdjury.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and stop.")] = False,
    yes: Yes = False,
) -> None:
    """Hand a project to crowdjury: blind voting, tabs, and as many votes as each task needs."""
    project = LiveProject.open(project_id)
    client, settings, policy = project.client, project.settings, project.policy()
    url = _backend_url(project, backend_url)
    registration.check_webhook_host(url)
    form = parse_config(project.details["label_config"])
    if not form.questions:
        reasons = "".join(f" {name}: {why}." for name, why in form.unjudged)
        raise UserError(f"Project {project_id} has no single-choice Choices or Pairwise control to judge.{reasons}")

    tasks = project.read_tasks()
    changes = {key: value for key, value in _wanted_settings(policy).items() if project.details[key] != value}
    print(f"Project {project_id}, {project.details['title']!r}: {len(tasks):,} tasks.")
    for line in _describe(project, url, changes, tasks, project.judge(tasks, policy)):
        print(f"  - {line}")
    if dry_run:
        print("This was a dry run: nothing was changed.")
        return
    confirm(yes)

    # The record goes first: whatever happens next, `disconnect` knows what to put back.
    params = project.params
    # Hiding predictions clears the model version, so the two are always saved, and sent, together.
    touched = {*changes, "show_collab_predictions", "model_version"}
    replaced = {key: project.details[key] for key in sorted(touched)} | params.record.replaced
    record = replace(params.record, leaving=False, replaced=replaced, questions=[q.name for q in form.questions])
    backend = registration.save_backend(
        client, settings, project_id, project.backend, url, params._replace(record=record)
    )
    if project.backend and project.backend["url"] != url:
        registration.remove_webhooks(client, project_id, project.backend["url"])
    registration.save_webhook(client, settings, project_id, url)
    tabs.add_tabs(client, project_id, [tabs.FIRST, *tabs.TOKENS])
    if changes:
        blind = {"show_collab_predictions": False, "model_version": MODEL_VERSION}
        client.call("PATCH", f"/api/projects/{project_id}/", changes | blind)
    # The worker is let in last. Had it raised one task's overlap, Label Studio would apply the new
    # maximum_annotations to that task alone, and each of the others would cost a request.
    if not record.connected:
        connected = params._replace(record=replace(record, connected=True))
        registration.save_backend(client, settings, project_id, backend, url, connected)
    print(f"Connected. Label Studio: {settings.label_studio_link}/projects/{project_id}/data")
    print(f"Dashboard: {settings.public_url or _browsable(project, url)}/projects/{project_id}/")


def _backend_url(project: LiveProject, given: str | None) -> str:
    known = project.backend["url"] if project.backend else ""
    try:
        return check_address(given or project.settings.backend_url or known or project.settings.own_url)
    except ValueError as error:
        raise UserError(f"--backend-url {error}.") from None


def _browsable(project: LiveProject, url: str) -> str:
    """A container's name means nothing to a browser, but a loopback address does."""
    return url if url.startswith(("http://127.", "http://localhost")) else project.settings.own_url


def _wanted_settings(policy: Policy) -> dict[str, Any]:
    wanted: dict[str, Any] = {"show_collab_predictions": False, "model_version": MODEL_VERSION}
    if policy.reopen:
        wanted |= {
            "maximum_annotations": policy.min_votes,
            "overlap_cohort_percentage": 100,
            "skip_queue": "REQUEUE_FOR_OTHERS",  # the others hold the slot, or close the task a vote short
        }
    return wanted


def _describe(
    project: LiveProject, url: str, changes: dict[str, Any], tasks: list[Task], judgement: "Judgement"
) -> Iterator[str]:
    from crowdjury.live.plan import slots_wanted
    from crowdjury.triage.status import expected_votes

    details, policy = project.details, judgement.policy
    yield f"It judges these controls: {', '.join(reading.question.name for reading in judgement.readings)}."
    for name, why in judgement.unjudged:
        yield f"It cannot judge {name}: {why}."
    yield f"{'Keeps' if project.backend else 'Adds'} the ML backend at {url}, with its webhook."
    present = tabs.our_tabs(project.client, project.id)
    if missing := [title for title in (tabs.FIRST, *tabs.TOKENS) if title not in present]:
        yield f"Adds these tabs: {', '.join(missing)}."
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
    if policy.reopen:
        wanted = slots_wanted(judgement)
        reopen = sum(task.is_labeled and wanted[task.id] > 0 for task in tasks)
        close = sum(not task.is_labeled and not wanted[task.id] for task in tasks)
        votes = expected_votes(judgement.statuses, policy)
        yield f"Tasks get {policy.min_votes} to {policy.max_votes} votes, until we are {policy.confidence:.0%} sure."
        yield f"{_tasks(reopen, 'finished', 'reopen')}, and {_tasks(close, 'open', 'close')} early."
        yield f"Finishing the project takes about {votes:,} more votes."
        if policy.budget is not None:
            yield (
                f"The budget allows {max(policy.budget - judgement.spent, 0):,} more. It holds once the worker has "
                "closed the tasks that it does not cover: wait until the dashboard says it is in step."
            )
    else:
        yield "0 finished tasks reopen: reopen is false, so doubtful tasks are only flagged."
    if judgement.set_aside:
        yield (
            "Not counted as votes: " + ", ".join(f"{count:,} {why}" for why, count in judgement.set_aside.items()) + "."
        )
    yield from judgement.warnings


def _tasks(count: int, state: str, verb: str) -> str:
    return f"1 {state} task {verb}s" if count == 1 else f"{count:,} {state} tasks {verb}"
