"""Copies of tasks, in a second project with the same labeling config: for the review, practice, or asking again.

Label Studio serves nobody a task twice, and shows a task's votes to whoever opens it. A copy has none.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio, webhook_url
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.registration import delete, webhook_settings
from crowdjury.model.questions import Question
from crowdjury.model.review import SENT
from crowdjury.model.tasks import Id, Task
from crowdjury.settings import Settings

# On its webhook. It names the original project, so the server knows whose job to queue and needs to store nothing.
ORIGINAL_HEADER = "X-Crowdjury-Review-Of"
LONGEST_TITLE = 50
# Copies are served in the order of import, and somebody else's skip leaves one open.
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

Reader = Callable[[Mapping[str, Any]], Iterable[Task]]  # of a project's tasks, each with its `meta` as its data


class Purpose(NamedTuple):
    name: str  # its key in the record
    title: str  # of its project, before the original's
    mark: str  # in that project's description. Label Studio keeps these words, and later releases must recognise them
    note: str  # for those who answer
    settings: Mapping[str, Any] = {}  # of its project, beside STREAM

    def marking(self, project: int) -> str:
        return f"crowdjury's {self.mark} of project {project}."


REVIEW = Purpose("review", "Review", "blind review", "Only an expert's answers count. Skip what you cannot tell.")
# Every newcomer is served every copy.
PRACTICE = Purpose(
    "practice", "Practice", "practice copy", "These answers change no verdict.", {"maximum_annotations": 1000}
)
AGAIN = Purpose(
    "again", "Again", "second asking", "Answer afresh, by today's instructions.", {"maximum_annotations": 1}
)
PURPOSES = {each.name: each for each in (REVIEW, PRACTICE, AGAIN)}


class Copy(NamedTuple):
    task: Task  # in the project of copies
    original: int
    code: str  # tells it from other copies of that task. In the review, it says how it was drawn

    @property
    def chosen(self) -> bool:
        """A lead sent it to the review, and it was not drawn."""
        return is_chosen(self.original, self.code)


def is_chosen(task: Id, code: object) -> bool:
    return bool(re.fullmatch(rf"{SENT}{task}(-\d+)?", str(code)))


class CopyProject(NamedTuple):
    details: dict[str, Any]  # as the API gives the project
    copies: list[Copy]  # in the order of import
    strays: int = 0  # unanswered tasks that are no copies of ours. They take places in the queue, and count for nothing
    purpose: Purpose = REVIEW

    @property
    def id(self) -> int:
        return self.details["id"]

    @property
    def creator(self) -> int | None:
        return (self.details.get("created_by") or {}).get("id")

    @property
    def prefills(self) -> bool:
        """Whether a copy may open on our verdict."""
        questions = parse_config(self.details["label_config"]).questions
        return self.purpose == REVIEW and any(kinds.of(question).codec.prefill_review for question in questions)

    @property
    def stream(self) -> dict[str, Any]:
        return {**STREAM, "show_collab_predictions": self.prefills, **self.purpose.settings}

    def wrong_settings(self) -> dict[str, Any]:
        """The settings to change, with their right values. No other model may fill a copy in."""
        wanted = self.stream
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


def copied_from(details: Mapping[str, Any]) -> tuple[Purpose, int] | None:
    """If this is a project of copies: what for, and of which project."""
    for purpose in PURPOSES.values():
        if found := re.search(rf"crowdjury's {purpose.mark} of project (\d+)\.", details.get("description") or ""):
            return purpose, int(found[1])
    return None


def check_not_copies(details: Mapping[str, Any]) -> None:
    if found := copied_from(details):
        purpose, original = found
        what = "is the review of" if purpose == REVIEW else "holds copies of tasks in"
        raise UserError(f"Project {details['id']} {what} project {original}. Give this command {original}.")


def read_copies(
    client: LabelStudio, purpose: Purpose, project: int, number: int | None, read: Reader | None = None
) -> CopyProject | None:
    """The project with this `number`. None if there is none, or it has been deleted."""
    details = client.find(f"/api/projects/{number}/") if number else None
    if not details or copied_from(details) not in (None, (purpose, project)):
        return None
    copies, strays = [], 0
    pages = client.pages(details["id"], meta_as_data=True)
    for task in read(details) if read else (task for page in pages for task in page.tasks):
        original, code = task.data.get("task"), task.data.get("draw")
        if isinstance(original, int) and (purpose != REVIEW or is_chosen(original, code) or _is_draw(code)):
            copies.append(Copy(task, original, str(code)))
        else:
            strays += not task.annotations
    return CopyProject(details, copies, strays, purpose)


def _is_draw(draw: object) -> bool:
    from crowdjury.engines.review.draws import decode

    try:
        decode(draw)
    except ValueError:
        return False
    return True


def search_project(client: LabelStudio, purpose: Purpose, project: int) -> int | None:
    """For when the record names none: an action was cut short, or an older `disconnect` removed the record."""
    return min((each["id"] for each in client.projects() if copied_from(each) == (purpose, project)), default=None)


def release_projects(client: LabelStudio, project: int) -> None:
    """Make them ordinary projects, so that no search finds their answers again."""
    for each in list(client.projects()):
        if (found := copied_from(each)) and found[1] == project:
            words = "the review of" if found[0] == REVIEW else "copies of tasks in"
            client.call("PATCH", f"/api/projects/{each['id']}/", {"description": f"Once {words} project {project}."})


def create_project(client: LabelStudio, purpose: Purpose, original: Mapping[str, Any]) -> CopyProject:
    shared = {key: original[key] for key in ("label_config", "enable_empty_annotation", *_GUIDELINE)}
    own = {
        "title": f"{purpose.title}: {original['title'] or original['id']}"[:LONGEST_TITLE],
        "description": f"{purpose.marking(original['id'])} {purpose.note}",
    }
    new = CopyProject(shared | own, [], 0, purpose)
    return new._replace(details=client.call("POST", "/api/projects/", new.details | new.stream))


def stale_guideline(original: Mapping[str, Any], beside: CopyProject) -> dict[str, Any]:
    """The settings that would give it the original's instructions."""
    return {key: original[key] for key in _GUIDELINE if original.get(key) and original[key] != beside.details[key]}


def mend_settings(client: LabelStudio, original: Mapping[str, Any], beside: CopyProject) -> None:
    changes = beside.wrong_settings() | stale_guideline(original, beside)
    if not copied_from(beside.details):
        mark = beside.purpose.marking(original["id"])
        changes["description"] = f"{mark} {beside.details['description'] or ''}".strip()
    if changes:
        client.call("PATCH", f"/api/projects/{beside.id}/", changes)


def copy_config(client: LabelStudio, original: Mapping[str, Any], beside: CopyProject) -> None:
    """Give it the original's labeling config, unless it asks the same already."""
    if beside.asks_the_same(original):
        return
    try:
        client.call("PATCH", f"/api/projects/{beside.id}/", {"label_config": original["label_config"]})
    except LabelStudioError as error:
        if error.status != 400:
            raise
        name = "review" if beside.purpose == REVIEW else "second project"
        raise UserError(
            f"The {name} (project {beside.id}) asks other questions than project {original['id']}, so it gets no new "
            f"tasks. Paste the project's labeling config into the {name}'s settings: Label Studio says which answers "
            "are in the way. Or delete that project and start it again: its answers are kept."
        ) from None


def add_copies(
    client: LabelStudio,
    project: int,
    beside: CopyProject,
    tasks: Iterable[tuple[Id, str]],
    prefills: Mapping[Id, dict[str, Any] | None] | None = None,
    skipped_by: Mapping[Id, Iterable[Id]] | None = None,
    more_data: Mapping[Id, dict[str, str]] | None = None,
) -> int:
    """Copy these tasks, each with its code, in one request. Returns how many.

    `prefills` are predictions, by task. A copy is not served to the people that it is `skipped_by`.
    """
    tasks = list(tasks)
    data = client.shown_data(project, [task for task, _ in tasks])
    filled = {task: {"predictions": [prediction]} for task, prediction in (prefills or {}).items() if prediction}
    skip = {"result": [], "was_cancelled": True, "ground_truth": False}
    for task, people in (skipped_by or {}).items():
        filled.setdefault(task, {})["annotations"] = [skip | {"completed_by": person} for person in people]
    copies = [
        {"data": data[task] | (more_data or {}).get(task, {}), "meta": {"task": task, "draw": code}}
        | filled.get(task, {})
        for task, code in tasks
        if task in data
    ]
    added = client.import_tasks(beside.id, copies) if copies else []
    _restore_prefills(client, beside, dict(zip(added, copies, strict=False)))
    return len(added)


def _restore_prefills(client: LabelStudio, beside: CopyProject, copies: Mapping[int, dict[str, Any]]) -> None:
    """On SQLite, Label Studio retries an import that meets another write. It then drops all of its predictions."""
    filled = {number: copy["predictions"][0] for number, copy in copies.items() if "predictions" in copy}
    if not filled or client.call("GET", "/api/predictions/", task=min(filled)):
        return
    for number, prediction in filled.items():
        client.call("POST", "/api/predictions/", prediction | {"task": number})
    client.call("PATCH", f"/api/projects/{beside.id}/", {"model_version": TO_CORRECT})


def save_webhook(client: LabelStudio, settings: Settings, project: int, beside: int, url: str) -> None:
    if not has_webhook(client, settings, project, beside, url):
        remove_webhook(client, beside)
        client.call("POST", "/api/webhooks/", _webhook(settings, project, beside, url))


def has_webhook(client: LabelStudio, settings: Settings, project: int, beside: int, url: str) -> bool:
    wanted = _webhook(settings, project, beside, url)
    return [{key: hook[key] for key in wanted} for hook in _webhooks(client, beside)] == [wanted]


def remove_webhook(client: LabelStudio, beside: int) -> None:
    for hook in _webhooks(client, beside):
        delete(client, f"/api/webhooks/{hook['id']}/")


def _webhook(settings: Settings, project: int, beside: int, url: str) -> dict[str, Any]:
    usual = webhook_settings(settings)
    headers = usual["headers"] | {ORIGINAL_HEADER: str(project)}
    return usual | {"project": beside, "url": webhook_url(url), "headers": headers, "send_payload": False}


def _webhooks(client: LabelStudio, beside: int) -> list[dict[str, Any]]:
    hooks = client.call("GET", "/api/webhooks/", project=beside)
    return [hook for hook in hooks if hook["project"] == beside and ORIGINAL_HEADER in (hook["headers"] or {})]


def stream_link(settings: Settings, beside: int) -> str:
    return f"{settings.label_studio_link}/projects/{beside}/data?labeling=1"
