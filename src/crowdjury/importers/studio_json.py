"""Read Label Studio's JSON export, with the same code that reads a live project."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypedDict

import msgspec

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.cells import Given, guess_form
from crowdjury.importers.formats import Export, not_text
from crowdjury.judge.ballots import collect_ballots, read_answer
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.tasks import MODEL_VERSION, read_task
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.model.tasks import Id, Item, Task
from crowdjury.sheets.limits import MAX_NESTING, check_questions, too_deep
from crowdjury.sheets.source import UNKNOWN_WORKER, Source

Progress = Callable[[int, int], None]  # told the tasks read so far, and their number
_Result = tuple[Item, ...]


class _Person(TypedDict, total=False):
    id: int | str | None
    email: str | None
    first_name: str | None
    last_name: str | None


class _Prediction(TypedDict, total=False):
    id: int | None
    model_version: Any
    result: Any
    score: Any
    created_at: str | None
    updated_at: str | None


class _Annotation(TypedDict, total=False):
    """What `read_task` uses, with the types that it relies on. The rest, most of a file, is never built."""

    id: int | None
    completed_by: int | str | _Person | None
    updated_by: Any
    last_action: Any
    import_id: Any
    result: Any
    was_cancelled: bool | None
    ground_truth: bool | None
    created_at: str | None
    updated_at: str | None
    lead_time: float | None
    prediction: _Prediction | None
    parent_prediction: int | None


class _Task(TypedDict, total=False):
    id: int | str | None
    data: dict[str, Any] | None
    annotations: list[_Annotation] | None
    drafts: list[Any] | None
    predictions: list[int | _Prediction] | None
    project: Any
    created_at: Any


def read_export(
    export: Export, form: Form | None, progress: Progress, renamed: Mapping[str, str], policy: Policy
) -> Source:
    """Empties `export`, so that the file's bytes are freed before the table of answers is built."""
    decode = msgspec.json.Decoder(_Task, strict=False).decode
    tasks: dict[Id, Task] = {}
    shared: dict[_Result, _Result] = {}
    results = Counter[_Result]()
    targets: dict[str, str] = {}
    people: dict[Id, _Person] = {}
    projects, unread, numbered = set(), 0, ""
    outdated: list[Id] = []
    for number, entry in enumerate(export.tasks, 1):
        try:
            raw = decode(entry)
            if too_deep(raw.get("data")):
                raise RecursionError
        except msgspec.DecodeError as error:
            raise UserError(f"{export.where}, task {number} in the file: {error}. Mend it, or export again.") from None
        except RecursionError:
            limit = f"the limit of {MAX_NESTING} levels"
            raise UserError(f"{export.where}, task {number} in the file: it is nested deeper than {limit}.") from None
        except UnicodeDecodeError:
            raise not_text(export.where) from None
        if raw.get("id") is None:  # as in a file made for importing
            raw["id"], numbered = number, "--key"
        for item in _items(raw) if renamed else ():
            item["from_name"] = renamed.get(str(item.get("from_name")), item.get("from_name"))
        task = read_task(raw)
        if tasks.setdefault(task.id, task) != task:
            raise UserError(
                f"{export.where}, task {number} in the file: an earlier task has the id {task.id!r} too. "
                "Pass each export as a file of its own, with --key FIELD to merge them."
            )
        listed = {each for each in raw.get("predictions") or () if isinstance(each, int)}
        copied = ((each.get("prediction") or {}).get("id") for each in raw.get("annotations") or ())
        unread += len(listed.difference(copied)) > 1  # one may be ours
        if _seems_asked_again(raw, task):
            outdated.append(task.id)
        projects.add(str(raw.get("project")))
        for annotation in raw.get("annotations") or ():
            if isinstance(person := annotation.get("completed_by"), dict):
                people[person.get("email") or person.get("id") or ""] = person
        known = len(shared)
        for each in task.annotations:
            # A million votes hold only a few different results. One copy of each saves a fifth of the memory.
            msgspec.structs.force_setattr(each, "items", shared.setdefault(each.items, each.items))
            results[each.items] += 1
        if len(shared) > known:
            targets |= {control: target for control, target in _targets(raw).items() if not targets.get(control)}
        if number % 5000 == 0:
            progress(number, len(export.tasks))
    export.tasks.clear()
    entry = msgspec.Raw()  # even one entry keeps the whole file in memory

    if not form:
        given = _by_control(results)
        check_questions(export.where, len(given))
        form = kinds.with_requested(guess_form(given, read_answer, targets), policy)
    ballots = replace(
        collect_ballots(tasks.values(), form),
        numbered=numbered,
        names={worker: name for worker, person in people.items() if (name := _name(person))},
        # These workers are named by their email, so their id is kept as the other name that a policy may use.
        emails={worker: str(person["id"]) for worker, person in people.items() if person.get("id")},
    )
    if unread:
        note = (
            f"{export.where} lists predictions by id alone, so models' answers are missing from it. "
            "Pass them with --models FILE, or run `crowdjury export` on the project."
        )
        ballots = replace(ballots, notes=(note,))
    project = projects.pop() if len(projects) == 1 else ""
    if outdated:
        note = (
            f"{export.where} seems to be of a project whose tasks were asked again, such as task {outdated[0]}. "
            "Label Studio's export lacks the new answers, so the verdicts here come from the old ones. "
            f"For the live verdicts, run `crowdjury export {project if project.isdecimal() else 'PROJECT_ID'}`."
        )
        ballots = replace(ballots, notes=(note, *ballots.notes))
    if len(ballots.answers) and ballots.answers["worker"].eq(UNKNOWN_WORKER).all():
        ballots = replace(ballots, anonymous=True)
    return Source(export.where, ballots, from_studio=True, project=int(project) if project.isdecimal() else None)


def _seems_asked_again(raw: _Task, task: Task) -> bool:
    """Whether a prediction of ours has been deleted, as asking again does, or counts more votes than the task has.

    Most exports list predictions by id alone. But an annotation keeps a copy of the one that its task had then.
    """
    if (listed := raw.get("predictions")) is None:
        return False
    ids = {each if isinstance(each, int) else each.get("id") for each in listed}
    copies = (each.get("prediction") or {} for each in raw.get("annotations") or ())
    counted = (meta.get("votes") for each in task.ours for meta in metas(each.result).values())
    return any(copy.get("model_version") == MODEL_VERSION and copy.get("id") not in ids for copy in copies) or any(
        isinstance(votes, int) and votes > len(task.annotations) for votes in counted
    )


def _by_control(results: Counter[_Result]) -> Given:
    given: Given = defaultdict(lambda: defaultdict(Counter))
    for result, count in results.items():
        for (control, tag), times in Counter((item.control, item.type) for item in result).items():
            own = tuple(item for item in result if item.control == control)
            given[control][tag][own, len(own)] += count * times
    return given


def _items(raw: _Task) -> Iterator[dict[str, Any]]:
    results = (annotation.get("result") for annotation in raw.get("annotations") or ())
    return (item for result in results if isinstance(result, list) for item in result if isinstance(item, dict))


def _targets(raw: _Task) -> dict[str, str]:
    """The object that each control points at, which an import file must repeat."""
    return {str(item.get("from_name", "")): str(item.get("to_name") or "") for item in _items(raw)}


def _name(person: _Person) -> str:
    return f"{person.get('first_name') or ''} {person.get('last_name') or ''}".strip()
