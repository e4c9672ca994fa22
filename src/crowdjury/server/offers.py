"""The actions that each page of a project offers."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import request, url_for

from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.model.tasks import Id
from crowdjury.report.site import Offer
from crowdjury.server.guards import why_read_only
from crowdjury.server.routes import backend

if TYPE_CHECKING:
    from crowdjury.readmodel.completion import Step


def offers(project: int, state: State, studio: str) -> list[Offer]:
    view, arguments = (request.endpoint or "").removeprefix("dashboard."), request.view_args or {}
    act, record = partial(_address, "act", project), state.project.record
    if not record.connected:
        return [Offer("Connect", act(action="connect"))] if view in ("review", "details") else []
    match view:
        case "review":
            return [_review(project, state, studio, record.reviewing)]
        case "details":
            return [Offer("Edit the policy", act(action="policy"))]
        case "overview" | "ranking" if record.evaluation:
            return [Offer("Add answers, or change the question", act(action="evaluate"))]
        case "ranking" if can_suggest(project):
            return [Offer("Add suggested comparisons", act(action="suggest"))]
        case "tasks":
            address = _address("send_list", project) + f"?{request.query_string.decode('latin-1')}".rstrip("?")
            return [Offer("Send this list to the review", address, True), *_again(project)]
        case "guideline":
            return _again(project)
        case "task" if arguments["task"] in map(str, state.project.expert_tasks):
            return [
                Offer("Withdraw the expert's answer", act(action="withdraw-answers", tasks=arguments["task"]), True)
            ]
        case "task":
            return [
                Offer("Send to the review", act(action="send", tasks=arguments["task"]), True),
                Offer("Ask for one more vote", act(action="vote", tasks=arguments["task"]), True),
            ]
        case "annotators":
            title = "Add to the practice" if "practice" in record.copy_projects else "Start a practice for newcomers"
            return [Offer(title, act(action="practice"), True)]
        case "annotator":
            return _for_annotator(project, state, arguments["worker"])
    return []


def button(project: int, state: State, studio: str, step: "Step", tasks: Sequence[Id]) -> Offer | None:
    """What takes the overview's next step, which is no download."""
    from crowdjury.actions.policy import as_form
    from crowdjury.actions.tasks import MOST_TASKS
    from crowdjury.readmodel.completion import OPEN_REVIEW

    act, record = partial(_address, "act", project), state.project.record
    pages = f"{studio}/projects/{step.beside or project}"
    if step.name == "votes":  # a lead who opened the stream would hold a slot of its first task
        return Offer("Copy their link", f"{pages}/data", copies=f"{pages}/data?labeling=1")
    if page := {"config": "settings/labeling", "import": "data"}.get(step.name):
        return Offer(step.title, f"{pages}/{page}")
    if why_read_only(backend().settings) and step.title != OPEN_REVIEW:
        return None
    match step.name:
        case "review":
            return _review(project, state, studio, step.title == OPEN_REVIEW)
        case "evaluate":
            return Offer(step.title, act(action="evaluate"))
        case "again":
            return Offer(step.title, act(action="again"), True)
        case "send":
            return Offer(step.title, act(action="send", tasks=",".join(map(str, tasks[:MOST_TASKS]))), True)
        case "policy":
            return Offer(step.title, act(action="policy", **as_form(step.changes, record.policy)), bool(step.changes))
    return Offer(step.title, act(action="connect"))


def _again(project: int) -> list[Offer]:
    """Its form, filled in with the verdict, the mix-up and the day that the page is about."""
    given = {"verdict": request.args.get("one") or request.args.get("verdict"), "mixed_with": request.args.get("other")}
    given["since"] = request.args.get("since")
    given = {name: text for name, text in given.items() if text}
    return [Offer("Ask tasks again", _address("act", project, action="again", **given))]


def _review(project: int, state: State, studio: str, under_way: bool) -> Offer:
    if under_way:
        return Offer("Open the review", f"{studio}/projects/{state.project.record.review}/data?labeling=1")
    return Offer("Start the review", _address("act", project, action="review"), True)


def can_suggest(project: int) -> bool:
    """Whether the project ranks items by a kind of question that can suggest tasks."""
    # These bring pandas, which the server starts without.
    from crowdjury import kinds
    from crowdjury.live.stored.results import summary

    judged = summary(Store(backend().redis, project))
    questions = [each.question for each in judged.questions] if judged else []
    return any(question.ranked and kinds.of(question).suggest for question in questions)


def _for_annotator(project: int, state: State, worker: str) -> list[Offer]:
    # These bring pandas, which the server starts without.
    from crowdjury.live.judgement.recording import listed
    from crowdjury.live.stored.results import summary

    if not (person := next((each for each in state.project.people if str(each.id) == worker), None)):
        return []
    policy = state.judging.policy or {}
    act = partial(_address, "act", project, worker=person.email if "@" in person.email else worker)
    expert, wholly, partly = (
        person.id in listed(state.project.people, policy.get(key, ()))
        for key in ("experts", "exclude_annotators", "exclude_since")
    )
    judged = summary(Store(backend().redis, project))
    days = [each.since for each in (judged.findings if judged else ()) if each.since and person.id in each.workers]
    found = (
        []
        if wholly
        else [Offer("Set aside all their votes" if days or partly else "Set aside", act(action="set-aside"))]
    )
    if days and not wholly:
        found.insert(0, Offer(f"Set aside from {min(days)}", act(action="set-aside", since=min(days)), True))
    if expert or wholly or partly:
        return [*found, Offer("Count as votes again" if expert else "Restore", act(action="restore"), True)]
    return [*found, Offer("Name as an expert", act(action="expert"), True)]


def _address(view: str, project: int, **arguments: Any) -> str:
    return url_for(f"dashboard.{view}", project=project, **arguments)
