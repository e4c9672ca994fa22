"""Make a project that compares models' answers, add answers to one, or change the question that it asks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from crowdjury.actions.action import Given, Outcome, Preview, counted
from crowdjury.actions.connect import connect, plan_connect
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.answer_store import erase_answers, load_answers, save_answers
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.copies import LONGEST_TITLE
from crowdjury.labelstudio.evaluation_form import POLICY, label_config
from crowdjury.labelstudio.versions import check_version
from crowdjury.live.stored.uploads import Upload, uploaded
from crowdjury.model.evaluation import Evaluation, Prompt, models_of
from crowdjury.model.fields import item_name
from crowdjury.settings import Settings

TITLE = "Which answer is better?"  # a file's name may well name the models
STARTED = "Start the evaluation"  # for the log
SHORTEST_TITLE = 3  # as Label Studio asks
SHORTEST_TELLTALE = 4  # a model's name that is shorter turns up in answers by chance


class EvaluationPlan(NamedTuple):
    title: str
    lines: list[str]  # what will change, for people
    prompts: list[Prompt]
    evaluation: Evaluation  # with the digest of the answers that are stored now, if any
    changes: bool = True


def plan_new(settings: Settings, file: Upload | None, given: Given) -> EvaluationPlan:
    """Changes nothing. `given` may have a title, a question, a margin and the file's encoding."""
    if not file:
        raise UserError("Give a file of answers, with the columns prompt, model and answer.")
    prompts = _read(file, [], given)
    title = " ".join(given.get("title", "").split()) or TITLE
    if not SHORTEST_TITLE <= len(title) <= LONGEST_TITLE:
        raise UserError(f"The title must have from {SHORTEST_TITLE} to {LONGEST_TITLE} characters.")
    if settings.allowed_projects:
        raise UserError("An evaluation is a new project, which CROWDJURY_ALLOWED_PROJECTS would shut out. Unset it.")
    evaluation = _with_question(Evaluation(""), given, prompts)
    check_version(LabelStudio(settings))
    lines = [
        *_describe_answers(prompts, []),
        f"Makes and connects the project {title!r}. Annotators see two answers side by side, and no model's name.",
        _describe_question(evaluation),
    ]
    return EvaluationPlan(title, lines, prompts, evaluation)


def create(settings: Settings, plan: EvaluationPlan) -> tuple[Project, str]:
    """Returns the project, and a line on how votes are noticed. A project that cannot be completed is deleted."""
    from crowdjury.live.judgement.evaluation import first_tasks

    client = LabelStudio(settings)
    details = {"title": plan.title, "label_config": label_config(plan.prompts[0]), "enable_empty_annotation": False}
    number = client.call("POST", "/api/projects/", details)["id"]
    try:
        client.import_tasks(number, [{"data": data} for data in first_tasks(plan.evaluation, plan.prompts)])
        project = Project.read(settings, number)
        warning = _save(project, plan)
        return project, f"{connect(plan_connect(project.read_again(), changes=POLICY))} {warning}".strip()
    except BaseException:
        with suppress(UserError):
            erase_answers(Project.read(settings, number).records)
        with suppress(UserError):
            client.call("DELETE", f"/api/projects/{number}/")
        raise


def plan_change(project: Project, file: Upload | None, given: Given) -> EvaluationPlan:
    """Changes nothing. What `given` leaves empty stays as it is."""
    if not (before := project.record.evaluation):
        raise UserError(f"Project {project.id} was not made from a file of answers. Start a new evaluation.")
    project.connected_record("Changing an evaluation")
    try:
        known = load_answers(project.records, before.answers)
    except UserError:
        if not file:
            raise
        known = []  # they are lost, and the file replaces them
    prompts = _read(file, known, given) if file else known
    evaluation = _with_question(before, given, prompts)
    if (prompts, evaluation) == (known, before):
        return EvaluationPlan(
            "Change the evaluation", ["Nothing is new: no answer, and no question."], known, before, False
        )
    lines = [*_describe_answers(prompts, known), _describe_question(evaluation), "Every vote so far still counts."]
    added = _count(prompts) - _count(known)
    return EvaluationPlan(
        f"Add {counted(added, 'answer')}" if added else "Change the question", lines, prompts, evaluation
    )


def change(project: Project, plan: EvaluationPlan) -> str:
    """Returns what to tell the lead."""
    with project.locked() as project:
        if not (now := project.record.evaluation) or now.answers != plan.evaluation.answers:
            raise UserError("Somebody has added answers meanwhile. Nothing was changed; start again.")
        return f"It is saved. The worker adds whatever tasks the question now needs. {_save(project, plan)}".strip()


def _save(project: Project, plan: EvaluationPlan) -> str:
    """Returns a warning, or nothing."""
    digest = save_answers(records := project.records, plan.prompts)
    project.save(evaluation=replace(plan.evaluation, answers=digest))
    erase_answers(records, but=digest)
    return records.warning


def preview_new(settings: Settings, given: Given) -> Preview:
    plan = plan_new(settings, uploaded(settings, given.get("answers", "")), given)
    return Preview(plan.title, plan.lines, {"given": given})


def do_new(settings: Settings, later: Mapping[str, Any], who: str, entry: str) -> tuple[int, list[str]]:
    """Returns the new project, and what to tell the lead."""
    plan = plan_new(settings, uploaded(settings, later["given"]["answers"]), later["given"])
    project, noticing = create(settings, plan)
    project.read_again().log(who, STARTED, None, entry=entry)
    return project.id, ["The project is ready. Ask annotators to work through Label All Tasks.", noticing]


def preview_change(project: Project, given: Given) -> Preview:
    plan = plan_change(project, uploaded(project.settings, given.get("answers", "")), given)
    return Preview(plan.title, plan.lines, {"given": given} if plan.changes else None)


def do_change(project: Project, later: Mapping[str, Any]) -> Outcome:
    given = later["given"]
    plan = plan_change(project, uploaded(project.settings, given.get("answers", "")), given)
    return Outcome([change(project, plan)])


def _read(file: Upload, known: list[Prompt], given: Given) -> list[Prompt]:
    from crowdjury.importers.answers import read_answers

    return read_answers(file.name, file.content, known, given.get("encoding") or None)


def _with_question(evaluation: Evaluation, given: Given, prompts: list[Prompt]) -> Evaluation:
    from crowdjury.sheets.sheet import listing

    models, question = models_of(prompts), given.get("question", "").strip()
    if question.lower() in ("best", "order"):
        evaluation = replace(evaluation, top=1 if question.lower() == "best" else None, between=None)
    elif question:
        spelt = {model.casefold(): model for model in models}
        one, _, other = (spelt.get(name.strip(), "") for name in question.casefold().partition(" vs "))
        evaluation = replace(evaluation, top=None, between=(one, other))
    if evaluation.between and len({*evaluation.between} & {*models}) != 2:
        raise UserError(f"The question must be best, order, or 'B vs A' with two of these models: {listing(models)}.")
    if text := given.get("margin", "").strip():
        with suppress(ValueError):
            if 0 <= (margin := float(text)) < 0.5:
                return replace(evaluation, margin=margin or None)
        raise UserError("The margin must be from 0 to under 0.5. With 0.05, win rates of 45% to 55% count as equal.")
    return evaluation


def _describe_question(evaluation: Evaluation) -> str:
    from crowdjury.live.judgement.evaluation import in_words, within

    margin = f" Two models count as equal with {within(evaluation.margin)}." if evaluation.margin else ""
    return (
        f"Keeps a short queue of the comparisons that tell most, until the votes show {in_words(evaluation)}.{margin}"
    )


def _describe_answers(prompts: list[Prompt], known: list[Prompt]) -> Iterator[str]:
    from crowdjury.sheets.sheet import listing

    models, had = models_of(prompts), models_of(known)
    size = f"{_count(prompts):,} answers to {counted(len(prompts), 'prompt')}"
    yield f"{size}, by {len(models)} models: {listing(models)}."
    if known and (new := [model for model in models if model not in had]):
        yield f"New in this file: {listing(new)}."
    if alone := sum(len(prompt.answers) < 2 for prompt in prompts):
        yield f"Not asked until a second model has answered: {counted(alone, 'prompt')}."
    texts = [(model, item_name(answer) or "") for prompt in prompts for model, answer in prompt.answers.items()]
    if blank := sum(not text for _, text in texts):
        yield f"Empty, and shown as such: {counted(blank, 'answer')}."
    if telling := sum(len(model) >= SHORTEST_TELLTALE and model.lower() in text.lower() for model, text in texts):
        yield f"Annotators can read the model's own name in the text of {counted(telling, 'answer')}."


def _count(prompts: list[Prompt]) -> int:
    return sum(len(prompt.answers) for prompt in prompts)
