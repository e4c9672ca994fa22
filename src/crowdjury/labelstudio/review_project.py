"""The review project: a second project with the same labeling config, and copies of tasks that have no votes."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio, webhook_url
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.registration import delete, webhook_settings
from crowdjury.model.questions import Question
from crowdjury.model.review import SENT
from crowdjury.model.statuses import SETTLED
from crowdjury.model.tasks import Id, Task
from crowdjury.settings import Settings

# On its webhook. It names the original project, so the server knows whose job to queue and needs to store nothing.
REVIEW_HEADER = "X-Crowdjury-Review-Of"
LONGEST_TITLE = 50
# Copies are served once each, in the order of import, and somebody else's skip leaves one open.
STREAM: dict[str, Any] = {
    "sampling": "Sequential sampling",
    "skip_queue": "REQUEUE_FOR_OTHERS",
    "show_skip_button": True,
}
_GUIDELINE = ("expert_instruction", "show_instruction")
# The attributes of a control that change no answer: how it looks, and how it is operated.
# fmt: off
_LOOK = frozenset([
    "showinline", "layout", "style", "classname", "idattr", "size", "icon", "hotkey", "placeholder", "requiredmessage",
    "slider", "opacity", "fillcolor", "fillopacity", "strokecolor", "strokewidth", "showfullpath", "pathseparator",
    "minwidth", "maxwidth", "dropdownwidth", "selectionstyle", "leftclass", "rightclass", "collapsible", "smart",
])
# fmt: on
# The model version of the verdict on a copy. Under our usual one, an answer that left it unchanged would not count.
TO_CORRECT = "consensus to correct"
# Label Studio keeps these words, and later releases must recognise them.
_MARK = "crowdjury's blind review of project {}."
_MARKED = re.compile(r"crowdjury's blind review of project (\d+)\.")


class Copy(NamedTuple):
    task: Task  # in the review project
    original: int
    draw: str  # the code for how it was drawn

    @property
    def chosen(self) -> bool:
        """A lead sent it, and it was not drawn."""
        return _is_chosen(self.original, self.draw)


def chosen_code(task: Id, taken: Container[str] = ()) -> str:
    """A task that is sent again needs a new code, as the old one has its answer: a skip."""
    codes = (f"{SENT}{task}" if number == 1 else f"{SENT}{task}-{number}" for number in count(1))
    return next(code for code in codes if code not in taken)


def _is_chosen(task: Id, draw: object) -> bool:
    return bool(re.fullmatch(rf"{SENT}{task}(-\d+)?", str(draw)))


class ReviewProject(NamedTuple):
    details: dict[str, Any]  # as the API gives the project
    copies: list[Copy]  # in the order of import
    strays: int = 0  # unanswered tasks that are no copies of ours. They take places in the queue, and count for nothing

    @property
    def id(self) -> int:
        return self.details["id"]

    @property
    def creator(self) -> int | None:
        return (self.details.get("created_by") or {}).get("id")

    def wrong_settings(self) -> dict[str, Any]:
        """The settings to change, with their right values. No other model may fill a copy in."""
        wanted = _stream(self.details)
        if wanted["show_collab_predictions"] and self.details["model_version"] not in (None, "", TO_CORRECT):
            wanted["model_version"] = ""  # the next import sets it; Label Studio refuses a version that it has not seen
        return {key: value for key, value in wanted.items() if self.details[key] != value}

    def asks_the_same(self, original: Mapping[str, Any]) -> bool:
        """Whether it has each of the original's questions. It may look different, or ask more."""
        own, theirs = (parse_config(each["label_config"]).questions for each in (self.details, original))
        return all(any(_asks(mine, question) for mine in own) for question in theirs)


def _asks(own: Question, question: Question) -> bool:
    """Whether the two take the same answers, and `own` shows at least as much of the task."""

    def essence(each: Question) -> Question:
        attributes = {name: value for name, value in each.attributes.items() if name not in _LOOK}
        # Any two objects pass for sides, so showing one more may seem to make a comparison.
        left, right = (each.left, each.right) if question.left else (None, None)
        return replace(each, attributes=attributes, context=(), left=left, right=right)

    def fields(each: Question) -> set[str]:
        return {field for shown in (*each.context, each.left, each.right) if shown for field in shown.fields}

    return fields(question) <= fields(own) and essence(own) == essence(question)


def _stream(details: Mapping[str, Any]) -> dict[str, Any]:
    return STREAM | {"show_collab_predictions": _prefills_review(details)}


def _prefills_review(details: Mapping[str, Any]) -> bool:
    return any(kinds.of(question).codec.prefill_review for question in parse_config(details["label_config"]).questions)


def reviewed_project(details: Mapping[str, Any]) -> int | None:
    """The project that this one is the review of, if it is one."""
    return int(found[1]) if (found := _MARKED.search(details.get("description") or "")) else None


def check_not_review(details: Mapping[str, Any]) -> None:
    if original := reviewed_project(details):
        raise UserError(f"Project {details['id']} is the review of project {original}. Give this command {original}.")


def read_review(client: LabelStudio, project: int, review: int | None) -> ReviewProject | None:
    """None if there is none, or it has been deleted."""
    details = client.find(f"/api/projects/{review}/") if review else None
    if not details or reviewed_project(details) not in (None, project):
        return None
    copies, strays = [], 0
    for task in (task for page in client.pages(details["id"], meta_as_data=True) for task in page.tasks):
        original, draw = task.data.get("task"), task.data.get("draw")
        if isinstance(original, int) and (_is_chosen(original, draw) or _is_code(draw)):
            copies.append(Copy(task, original, str(draw)))
        else:
            strays += not task.annotations
    return ReviewProject(details, copies, strays)


def _is_code(draw: object) -> bool:
    from crowdjury.engines.review.draws import decode

    try:
        decode(draw)
    except ValueError:
        return False
    return True


def search_review(client: LabelStudio, project: int) -> int | None:
    """For when the record names none: `review` was cut short, or an older `disconnect` removed the record."""
    return min((each["id"] for each in client.projects() if reviewed_project(each) == project), default=None)


def release_reviews(client: LabelStudio, project: int) -> None:
    """Make them ordinary projects, so that no search finds their answers again."""
    for each in [each for each in client.projects() if reviewed_project(each) == project]:
        client.call("PATCH", f"/api/projects/{each['id']}/", {"description": f"Once the review of project {project}."})


def create_review(client: LabelStudio, original: Mapping[str, Any]) -> ReviewProject:
    shared = {key: original[key] for key in ("label_config", "enable_empty_annotation", *_GUIDELINE)}
    own = {
        "title": f"Review: {original['title'] or original['id']}"[:LONGEST_TITLE],
        "description": f"{_MARK.format(original['id'])} Only an expert's answers count. Skip what you cannot tell.",
    }
    return ReviewProject(client.call("POST", "/api/projects/", shared | own | _stream(original)), [])


def mend_settings(client: LabelStudio, original: Mapping[str, Any], review: ReviewProject) -> None:
    changes = review.wrong_settings()
    changes |= {key: original[key] for key in _GUIDELINE if original[key] and original[key] != review.details[key]}
    if not reviewed_project(review.details):
        changes["description"] = f"{_MARK.format(original['id'])} {review.details['description'] or ''}".strip()
    if changes:
        client.call("PATCH", f"/api/projects/{review.id}/", changes)


def add_copies(client: LabelStudio, project: int, review: ReviewProject, draws: Iterable[tuple[Id, str]]) -> int:
    """Copy these tasks, each with its draw's code, in one request. Returns how many.

    With `prefill_review`, a doubtful task opens on our verdict. A random draw never does: an expert who sees a
    verdict overlooks some of its faults, and the measured error would be too low.
    """
    draws = list(draws)
    data = client.shown_data(project, [task for task, _ in draws]) if draws else {}
    picks = [task for task, draw in draws if not _is_random(task, draw)] if _prefills_review(review.details) else []
    results = client.our_results(project, picks)
    copies = [
        {"data": data[task], "meta": {"task": task, "draw": draw}} | _to_correct(review, results.get(task))
        for task, draw in draws
        if task in data
    ]
    added = client.import_tasks(review.id, copies) if copies else []
    _restore_prefills(client, review, dict(zip(added, copies, strict=False)))
    return len(added)


def _restore_prefills(client: LabelStudio, review: ReviewProject, copies: Mapping[int, dict[str, Any]]) -> None:
    """On SQLite, Label Studio retries an import that meets another write. It then drops all of its predictions."""
    filled = {number: copy["predictions"][0] for number, copy in copies.items() if "predictions" in copy}
    if not filled or client.call("GET", "/api/predictions/", task=min(filled)):
        return
    for number, prediction in filled.items():
        client.call("POST", "/api/predictions/", prediction | {"task": number})
    client.call("PATCH", f"/api/projects/{review.id}/", {"model_version": TO_CORRECT})


def _is_random(task: Id, draw: str) -> bool:
    from crowdjury.engines.review.draws import decode

    return not _is_chosen(task, draw) and decode(draw).chance > 0


def _to_correct(review: ReviewProject, result: Any) -> dict[str, Any]:
    """A copy's prediction, from ours on the original: none if that is settled or withheld, or does not fit."""
    ours, asked = metas(result), {question.name for question in parse_config(review.details["label_config"]).questions}
    doubtful = any(meta.get("status") != SETTLED for meta in ours.values())
    if not doubtful or ours.keys() - asked or not all("verdict" in meta for meta in ours.values()):
        return {}
    items = [{key: value for key, value in item.items() if key not in ("is", "meta")} for item in result]
    return {"predictions": [{"model_version": TO_CORRECT, "result": items}]}


def save_webhook(client: LabelStudio, settings: Settings, project: int, review: int, url: str) -> None:
    if not has_webhook(client, settings, project, review, url):
        remove_webhook(client, review)
        client.call("POST", "/api/webhooks/", _webhook(settings, project, review, url))


def has_webhook(client: LabelStudio, settings: Settings, project: int, review: int, url: str) -> bool:
    wanted = _webhook(settings, project, review, url)
    return [{key: hook[key] for key in wanted} for hook in _webhooks(client, review)] == [wanted]


def remove_webhook(client: LabelStudio, review: int) -> None:
    for hook in _webhooks(client, review):
        delete(client, f"/api/webhooks/{hook['id']}/")


def _webhook(settings: Settings, project: int, review: int, url: str) -> dict[str, Any]:
    usual = webhook_settings(settings)
    headers = usual["headers"] | {REVIEW_HEADER: str(project)}
    return usual | {"project": review, "url": webhook_url(url), "headers": headers, "send_payload": False}


def _webhooks(client: LabelStudio, review: int) -> list[dict[str, Any]]:
    hooks = client.call("GET", "/api/webhooks/", project=review)
    return [hook for hook in hooks if hook["project"] == review and REVIEW_HEADER in (hook["headers"] or {})]


def stream_link(settings: Settings, review: int) -> str:
    return f"{settings.label_studio_link}/projects/{review}/data?labeling=1"
