"""Make one project of several files, or of tasks that are copies of each other."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.keys import Row, add_task, check_data, check_ids, key_hint, task_keys
from crowdjury.model.ballots import UNJUDGED, Ballots
from crowdjury.model.questions import Form, Question
from crowdjury.model.tasks import Id
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import listing
from crowdjury.sheets.source import UNKNOWN_WORKER, Source
from crowdjury.sheets.spelling import fold
from crowdjury.sheets.unclear import UnclearError


def merge(sources: Sequence[Source], names: Sequence[str], options: InputOptions) -> Ballots:
    if len(sources) == 1 and not (options.key and sources[0].from_studio):
        return sources[0].ballots
    _check_ids_are_theirs(sources)
    sources = _widened(_without_silent_questions(sources))
    form = _one_form(sources)
    swapping = {each.name: kinds.of(each).codec.tables.side_fields(form, sources, options) for each in form.questions}
    sides = list(dict.fromkeys(fields for own in swapping.values() for fields in own))
    data: dict[Id, Row] = {}
    people: dict[Id, str] = {}
    aliases: dict[Id, str] = {}
    notes = [note for source in sources for note in source.ballots.notes]
    tables, models, offset, held = [], [], 0, []
    for source, name in zip(sources, names, strict=True):
        ids = task_keys(source, options.key)
        if not all(each.from_studio for each in sources):
            ids = {task: str(key) for task, key in ids.items()}
        held.append(set(ids.values()))
        swapped = {
            task for task, row in source.ballots.data.items() if add_task(data, ids[task], row, sides, source, sources)
        }
        upright = {task: ids[task] for task in ids if task not in swapped}
        if source.from_studio and not options.key:
            check_ids(source, sources, data, upright)
        else:
            notes += check_data(source, data, upright, options.key)

        answers, workers = source.ballots.answers, _workers(source, name, len(sources) > 1, options)
        if (passed := answers["question"].isin(dict(form.unjudged))).any():
            answers = answers.assign(
                question=answers["question"].mask(passed, ""), reason=answers["reason"].mask(passed, UNJUDGED)
            )
        mirrored = answers["task"].isin(swapped) & answers["question"].isin([*filter(swapping.get, swapping)])
        tables.append(
            answers.assign(
                task=pd.Series([ids[task] for task in answers["task"]], answers.index, object),
                worker=pd.Series([workers[worker] for worker in answers["worker"]], answers.index, object),
                annotation=answers["annotation"] + offset,
                mirrored=mirrored ^ answers["mirrored"],
            )
        )
        said = source.ballots.models
        turned = said["task"].isin(swapped) & said["question"].isin([*filter(swapping.get, swapping)])
        models.append(
            said.assign(task=pd.Series([ids[task] for task in said["task"]], said.index, object), mirrored=turned)
        )
        offset += int(answers["annotation"].max()) if len(answers) else 0
        people |= {workers[worker]: shown for worker, shown in source.ballots.names.items() if worker in workers}
        # Keep each annotator's name from their own file, since the policy may list them by it.
        aliases |= {new: source.ballots.emails.get(old, str(old)) for old, new in workers.items()}

    notes += [*_advice(sources, held, options), *_twin_questions(sources)] if len(sources) > 1 else []
    return Ballots(
        form,
        data,
        pd.concat(tables, ignore_index=True),
        names=people,
        models=pd.concat(models, ignore_index=True),
        emails=aliases,
        drafts=sum(source.ballots.drafts for source in sources),
        notes=tuple(dict.fromkeys(notes)),
        numbered="" if options.key else next(filter(None, (source.ballots.numbered for source in sources)), ""),
        repeats_count=all(source.ballots.repeats_count for source in sources),
        anonymous=any(source.ballots.anonymous for source in sources if not source.from_studio or len(sources) == 1),
    )


def with_names(source: Source, renamed: Mapping[str, str]) -> Source:
    """The source with its questions under the names that --same-question gives them."""
    ballots = source.ballots
    if not renamed.keys() & {each.name for each in ballots.form.questions}:
        return source
    questions = tuple(replace(each, name=renamed.get(each.name, each.name)) for each in ballots.form.questions)
    if len({each.name for each in questions}) < len(questions):
        raise UserError(f"{source.where} asks both questions that --same-question names. It joins those of two files.")
    answers, models = (
        table.assign(question=table["question"].replace(renamed).astype(object))
        for table in (ballots.answers, ballots.models)
    )
    ballots = replace(ballots, form=replace(ballots.form, questions=questions), answers=answers, models=models)
    return replace(
        source, ballots=ballots, settings={renamed.get(name, name): own for name, own in source.settings.items()}
    )


def _twin_questions(sources: Sequence[Source]) -> Iterator[str]:
    """A note on two questions of one kind, which share answers and no file."""
    asked: dict[str, tuple[Question, set[int], set[str]]] = {}
    for at, source in enumerate(sources):
        for question in source.ballots.form.questions:
            _, files, used = asked.setdefault(question.name, (question, set(), set()))
            files.add(at)
            answers = source.ballots.answers
            given = answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "answer"].unique()
            used.update(fold(each) for answer in given[:1000] for each in kinds.of(question).codec.chosen(answer))
    for (one, its_files, its_answers), (other, files, used) in combinations(asked.values(), 2):
        if one.kind == other.kind and not its_files & files and (its_answers & used or not (its_answers or used)):
            yield (
                f"{sources[min(its_files)].where} asks {one.name!r} and {sources[min(files)].where} asks "
                f"{other.name!r}, with the same answers, and each was judged by itself. If they are one question, "
                f"pass --same-question {shlex.quote(f'{one.name}={other.name}')}."
            )


def _check_ids_are_theirs(sources: Sequence[Source]) -> None:
    """Row 5 of one table need not be row 5 of another. Exports without ids are compared by their data."""
    numbered = next((each for each in sources if each.ballots.numbered and not each.from_studio), None)
    if numbered and sources[1:]:
        hint = key_hint(sources)
        raise UnclearError(
            f"{numbered.where} cannot be joined to the other files: it has no task ids, and we numbered its rows.",
            *([["--column", f"task={shlex.split(hint)[1]}"]] if hint else []),
            advice="Name the column that identifies a task in all of them, with --column task=NAME.",
        )


def _without_silent_questions(sources: Sequence[Source]) -> list[Source]:
    """A file in which nobody answered a question does not show its kind, so the other files decide."""

    def answered(source: Source) -> set[str]:
        return set(source.ballots.answers.loc[source.ballots.answers["reason"] == "", "question"])

    own = list(map(answered, sources))
    anywhere, kept = set().union(*own), []
    for source, names in zip(sources, own, strict=True):
        form = source.ballots.form
        questions = tuple(
            each for each in form.questions if each.name in names or each.name not in anywhere or each.from_config
        )
        kept.append(replace(source, ballots=replace(source.ballots, form=replace(form, questions=questions))))
    return kept


def _widened(sources: Sequence[Source]) -> list[Source]:
    """Whoever never ticked two choices has a file that looks like one of labels. Read it as the others are read."""
    asked = [question for source in sources for question in source.ballots.form.questions]
    several = {each.name: each for each in asked if each.kind == "multilabel" and not each.from_config}
    widened = []
    for source in sources:
        form, answers = source.ballots.form, source.ballots.answers
        narrow = {each.name for each in form.questions if each.kind == "label" and each.name in several}
        for name in narrow:
            question, own = several[name], (answers["question"] == name) & (answers["answer"] != "")
            read = [
                kinds.of(question).codec.read(question, [{question.type: [each]}]) for each in answers["answer"][own]
            ]
            answers = answers.copy()
            answers.loc[own, "answer"] = read
        questions = tuple(several[each.name] if each.name in narrow else each for each in form.questions)
        ballots = replace(source.ballots, form=replace(form, questions=questions), answers=answers)
        widened.append(replace(source, ballots=ballots))
    return widened


def _one_form(sources: Sequence[Source]) -> Form:
    questions: dict[str, Question] = {}
    for source in sources:
        for question in source.ballots.form.questions:
            first = questions.setdefault(question.name, question)
            if any(getattr(first, part) != getattr(question, part) for part in ("kind", "type", "left", "right")):
                raise UserError(
                    f"{source.where} asks {question.name!r} in another way, or with other columns, than an earlier "
                    "file. Give the files the same columns, or judge them one at a time."
                )
    # A control that cannot be judged in one file is judged in none: elsewhere its answers fit only by chance.
    unjudged = {name: why for source in sources for name, why in source.ballots.form.unjudged}
    judged = tuple(question for name, question in questions.items() if name not in unjudged)
    return replace(sources[0].ballots.form, questions=judged, unjudged=tuple(unjudged.items()))


def _workers(source: Source, name: str, several: bool, options: InputOptions) -> dict[Id, Id]:
    """User 1 of one Label Studio is not user 1 of another."""
    workers = source.ballots.answers["worker"].unique().tolist()
    if not several:
        return {worker: worker for worker in workers}
    if options.same_annotators or source.known_people:
        return {worker: str(worker) for worker in workers}
    return {
        worker: str(worker).casefold() if _is_email(worker) else name if worker == name else f"{name}:{worker}"
        for worker in workers
    }


def _is_email(worker: Id) -> bool:
    return "@" in str(worker)[1:]


def _advice(sources: Sequence[Source], held: Sequence[set[Id]], options: InputOptions) -> list[str]:
    notes = [f"{each.where} has no votes." for each in sources if not each.ballots.answers["reason"].eq("").any()]
    files = Counter(task for tasks in held for task in tasks)
    apart = [each.where for each, tasks in zip(sources, held, strict=True) if {files[task] for task in tasks} == {1}]
    if apart:
        whose = (
            "No task is in more than one file"
            if len(apart) == len(sources)
            else f"No other file has a task of {', '.join(apart[:3])}"
        )
        hint = key_hint(sources)
        if hint and hint != f"--key {shlex.quote(options.key or '')}":
            notes.append(f"{whose}. To merge the tasks that are alike, pass {hint}.")
        else:
            notes.append(f"{whose}. If they should share tasks, pass --key FIELD, with a field that is alike in all.")
    local = [source.ballots.answers["worker"].unique() for source in sources if not source.known_people]
    teams = Counter(str(worker) for team in local for worker in team if not _is_email(worker))
    shared = sorted(worker for worker, count in teams.items() if count > 1 and worker != UNKNOWN_WORKER)
    if shared and not options.same_annotators:
        notes.append(
            f"Several files have the annotator{'s' if shared[1:] else ''} {listing(shared, 3)}, counted as another "
            "person in each file. That is right if each file numbers its own people, as each Label Studio does. "
            "Only if one id is one person, pass --same-annotators."
        )
    return notes
