"""Turn a table of any layout into one with a row for each vote, and options that name its columns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from crowdjury.importers.columns import (
    MISSING,
    MOST,
    NO_PERSON,
    PERSON,
    answers_in,
    is_fact,
    is_prose,
    on_one_scale,
    sharing,
    words_of,
)
from crowdjury.model.fields import plain
from crowdjury.sheets.limits import MAX_COLUMNS, check_questions
from crowdjury.sheets.options import COLUMN_PER_PERSON, ROW_PER_PERSON, InputOptions
from crowdjury.sheets.sheet import UNNAMED, Sheet, as_text, decoded, listing
from crowdjury.sheets.times import holds_dates, is_time
from crowdjury.sheets.unclear import NoColumnError

# The columns that we add. ROW_NUMBER marks tasks that the file gives no ids.
TASK, ROW_NUMBER, WORKER, QUESTION, ANSWER = "(task)", "(row number)", "(annotator)", "(question)", "(answer)"

Places = dict[str, tuple[str, str]]  # for each column of answers: its person or task, and its question or ""

# annotator_1, Rater B, coder2_tone
_NUMBERED = re.compile(
    rf"(?P<before>(.*[\W_])?)(?P<person>({PERSON}|anno?|annotation|expert|human)([\W_]*\d+|[\W_]+[a-z]))"
    r"(?P<after>([\W_].*)?)",
    re.IGNORECASE,
)
_NUMBERED_ANSWER = re.compile(r"(label|answer|vote|rating|score|choice)[\W_]*(\d+)", re.IGNORECASE)
_NAMES_A_PERSON = re.compile(rf"{PERSON}|user(name)?|e?mail|name|respondent|participant|subject|person|pid|who")
REPEATED_NAME = re.compile(r" \(column \d+\)$")  # what makes a repeated name unique
_PACKED = "label: "  # and the annotator: a column that we made of a cell of votes
_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")
_MANY_ROWS = 20  # on that many, annotators agree at least once
_FEWEST_CELLS = 4  # with fewer, a column may share no answer by chance


def as_long(sheet: Sheet, options: InputOptions, alone: bool) -> tuple[Sheet, InputOptions]:
    """A file that is not `alone` may be one person's work."""
    if options.layout == ROW_PER_PERSON:
        return _from_rows(sheet.without_remarks(), options)
    if len(parts := [sheet.given(name) for name in options.named("task") if name]) > 1:
        first, *rest = (sheet.filled(part, "task") for part in parts)
        sheet = sheet.with_columns({TASK: first.str.cat(rest, " | ").astype(object)})
        # The parts stay as the task's data, and must not be taken for anything else.
        options = options.with_roles(task=[TASK], question=options.named("question") or [""])
    if options.layout == COLUMN_PER_PERSON or (not options.layout and _names_people(sheet, options, alone)):
        return _from_columns(sheet.without_remarks(), options)
    return sheet, options


def names_a_person(column: str) -> bool:
    words = words_of(column)
    named = [word for word in words if word not in ("id", "address")][-1:]
    about_a_thing = named == ["name"] and len(words) > 1 and not re.search(f"{PERSON}|user|your|full", column.lower())
    return len(words) < 6 and any(map(_NAMES_A_PERSON.fullmatch, named)) and not about_a_thing


def may_be_a_person(column: str) -> bool:
    """Whether a column of answers may be one annotator's, by its name. Beside theirs, `label` is the verdict."""
    return not (is_fact(column) or NO_PERSON.search(column) or plain(column) == "label")


def _names_people(sheet: Sheet, options: InputOptions, alone: bool) -> bool:
    """Whether the flags name a column for each annotator, or the columns are called annotator_1 and so on."""
    if named := options.named("worker"):
        return len(named) > 1 or ("*" in named[0] and named[0] not in sheet.cells)
    if options.answer_columns() or sheet.cells.empty or sheet.column("winner") or not _numbered(sheet, sheet.named()):
        return False
    return not sheet.find("worker", options) and (alone or not sheet.find("label", options))


def _numbered(sheet: Sheet, columns: Sequence[str]) -> Places:
    found = [match for column in columns if (match := _NUMBERED.fullmatch(column))]
    places = {each[0]: (each["person"], f"{each['before']}{each['after']}".strip(" _-.:")) for each in found}
    people = Counter(question for _, question in places.values())
    places = {column: place for column, place in places.items() if people[place[1]] > 1}
    # Beside label1 and label2, worker1 and worker2 say who gave them, if no row has one of their values twice.
    answers = {match[2]: match[0] for column in columns if (match := _NUMBERED_ANSWER.fullmatch(column))}
    beside = {column: answers.get(re.sub(r"\D", "", column), "") for column in places}
    if places and all(beside.values()) and len(people) == 1 and _never_agree(sheet, list(places)):
        return {each: (name, role) for name in places for each, role in ((name, "name"), (beside[name], "label"))}
    return places


def _never_agree(sheet: Sheet, columns: Sequence[str]) -> bool:
    rows = zip(*(sheet.text(column).iloc[:2000] for column in columns), strict=True)
    filled = [cells for row in rows if len(cells := list(filter(None, row))) > 1]
    return bool(filled) and all(len(set(cells)) == len(cells) for cells in filled)


def _from_columns(sheet: Sheet, options: InputOptions) -> tuple[Sheet, InputOptions]:
    """A row for each task, and a column for each annotator."""
    sheet, options = _unpacked(sheet, options)
    if task := sheet.find("task", options):
        sheet = without_totals(sheet, task)
    others = options.with_roles(worker=(), label=()).all_named()
    free = [name for name in sheet.named() if name not in (task, *map(sheet.column, filter(None, others)))]
    likely = [name for name in free if may_be_a_person(name) and name not in sheet.twice]
    places = _matching(sheet, [*options.named("worker"), *options.named("label")], free, "worker") or _numbered(
        sheet, free
    )
    chosen = bool(places)
    if not places:
        groups = sharing(sheet, [name for name in likely if not is_prose(sheet, name)])
        places = {column: (column, "") for column in (groups[0] if groups and groups[0][1:] else ())}
    if not places:
        sheet.fail(f"no two of {listing(free)} share answers. Name each annotator's column with --column worker=NAME.")
    questions = {question for _, question in places.values()}
    if len(questions) == 1 and not options.named("label"):
        places = {column: (column, "") for column in places}
    _check_sharing(sheet, places, options)

    rest = [name for name in likely if name not in places]
    alike = (group for group in (sharing(sheet, [*places, *rest]) if rest else ()) if {*group} & {*places})
    if left_out := [name for group in alike for name in group if name not in places]:
        sheet.notes.append(
            f"{sheet.where}: {listing(left_out, 8)} holds the same answers as the annotators' columns, and was not "
            "read as votes. To choose the annotators, pass --column worker=NAME for each."
        )
    elif not chosen:
        sheet.notes.append(
            f"{sheet.where}: the columns {listing(places, 8)} were read as one annotator each"
            + (f", and {listing(data, 8)} as data." if (data := [name for name in free if name not in places]) else ".")
        )

    if not task and not options.named("task"):  # the index that pandas saved
        task = next((name for name in sheet.cells if name.startswith(UNNAMED) and sheet.text(name).is_unique), None)
    if not task:
        task = ROW_NUMBER
        sheet = sheet.with_columns({task: _row_numbers(sheet)})
        sheet.notes.append(
            f"{sheet.where} has no task column, so its rows are numbered from 1. "
            "If a column identifies the tasks, pass --column task=NAME."
        )
    sheet, options = spread(sheet, options.with_roles(task=[task]), places, WORKER)
    return sheet, options.with_roles(worker=[WORKER])


def _unpacked(sheet: Sheet, options: InputOptions) -> tuple[Sheet, InputOptions]:
    """Give each annotator a column, where `label` names one that has all of a task's votes, as an object or a list."""
    label, worker = (
        sheet.column(names[0]) if len(names) == 1 else None for names in map(options.named, ("label", "worker"))
    )
    if not label or not isinstance(decoded(next(filter(None, sheet.text(label)), "")), list | dict):
        return sheet, options
    rows: list[dict[str, str]] = []
    for row, cell, listed in zip(sheet.cells.index, sheet.text(label), sheet.text(worker or label), strict=True):
        given = decoded(cell) if cell else {}
        if isinstance(given, list):
            people = decoded(listed) if worker else [f"vote {at}" for at in range(1, len(given) + 1)]
            if not isinstance(people, list) or len({*map(as_text, people)}) != len(given):
                sheet.fail(f"{worker!r} does not list a different annotator for each answer in {label!r}.", row)
            given = dict(zip(map(as_text, people), given, strict=True))
        if not isinstance(given, dict):
            sheet.fail(f"{label!r} holds no list or object of votes.", row)
        rows.append({f"{_PACKED}{name}": as_text(answer) for name, answer in given.items()})
    if len({name for row in rows for name in row}) > MAX_COLUMNS:
        sheet.fail(f"{label!r} has more annotators than the limit of {MAX_COLUMNS:,}. Save a row for each vote.")
    votes = pd.DataFrame(rows, sheet.cells.index, dtype=object).fillna("")
    cells = pd.concat([sheet.cells.drop(columns=[label, worker or label]), votes], axis=1)
    return replace(sheet, cells=cells), options.with_roles(worker=(), label=[f"{_PACKED}{{worker}}"])


def without_totals(sheet: Sheet, task: str) -> Sheet:
    """Leave out the last rows, if they sum the others up."""
    while len(sheet.cells) and plain(sheet.text(task).iloc[-1]) in _TOTALS:
        sheet.notes.append(f"{sheet.where}: {sheet.unit} {sheet.cells.index[-1]} holds totals, and was left out.")
        sheet = replace(sheet, cells=sheet.cells.iloc[:-1])
    return sheet


def _from_rows(sheet: Sheet, options: InputOptions) -> tuple[Sheet, InputOptions]:
    """A row for each person, and a column for each task, as a form's answers are saved."""
    repeated, sheet = sheet.twice, replace(sheet, twice=())
    worker = sheet.find("worker", options)
    if not worker and not options.named("worker"):
        named = [name for name in sheet.cells if names_a_person(name) and sheet.text(name).all()]
        worker = next((name for name in named if 2 * sheet.text(name).nunique() > len(sheet.cells)), None)
    time = sheet.find("time", options)
    if not options.named("time"):
        time = next((name for name in sheet.cells if is_time(name) and holds_dates(sheet, name)), None)
    free = [name for name in sheet.named() if name not in (worker, time)]
    told = _matching(sheet, [*options.named("task"), *options.named("label")], free, "task")
    places = told or {column: (column, "") for column in form_answers(sheet, free)}
    if not places:
        sheet.fail(f"no two of {listing(free)} share answers. Name each task's column with --column task=NAME.")
    task = TASK
    if any(column in repeated for column in places):
        # A form that asks the same under each of its texts does not say which text that was.
        task, asked = ROW_NUMBER, Counter[str]()
        for column in [name for name in free if REPEATED_NAME.sub("", name) in repeated and not is_prose(sheet, name)]:
            asked[title := REPEATED_NAME.sub("", column)] += 1
            places[column] = (str(asked[title]), title)
        places = {column: place for column, place in places.items() if place[1] in repeated}
        sheet.notes.append(f"{sheet.where} repeats its questions, so the tasks are numbered from 1, left to right.")
    if left_out := [name for name in free if name not in places and sheet.text(name).any()]:
        sheet.notes.append(
            f"{sheet.where}: left out the columns {listing(left_out, 8)}. "
            "To choose the tasks, pass --column task=NAME for each, where * stands for any text."
        )
    if not worker:
        sheet.notes.append(f"{sheet.where} names nobody, so each row is one annotator. See --column worker=NAME.")
    people = sheet.filled(worker, "annotator") if worker else "respondent " + _row_numbers(sheet)
    sheet = replace(sheet, cells=sheet.cells[[*places, *filter(None, [time])]].assign(**{WORKER: people}))
    options = replace(options, key=None).with_roles(task=[task], worker=[WORKER], time=[time or ""])
    return spread(sheet, options, places, task)


def form_answers(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """The most columns that use the same answers, and those between them in which everybody chose another class."""
    likely = [name for name in columns if not (is_fact(name) or names_a_person(name) or is_prose(sheet, name))]
    first, *others = sharing(sheet, likely, one_scale=True) or [[]]
    if len(first) < 2:
        return []
    alike = _worded_alike(sheet, on_one_scale(sheet, first))
    between = likely[likely.index(alike[0]) : likely.index(alike[-1]) + 1]
    return [name for name in between if name in first or [name] in others]


def _worded_alike(sheet: Sheet, columns: list[str]) -> list[str]:
    """Where most titles differ only in a number or in a grid's row, one of its own asks about something else."""
    titles = (REPEATED_NAME.sub("", sheet.wording.get(name, name)) for name in columns)
    stems = [re.sub(r"(?s)\d+|\[.*\]$| - .*", "", title) for title in titles]
    uses = Counter(stems)
    alike = [name for name, stem in zip(columns, stems, strict=True) if uses[stem] > 1]
    return alike if len(alike) >= max(4, MOST * len(columns)) else columns


def _row_numbers(sheet: Sheet) -> pd.Series:
    return pd.Series(np.arange(1, len(sheet.cells) + 1).astype(str), sheet.cells.index, object)


def _matching(sheet: Sheet, names: Sequence[str], free: Sequence[str], role: str) -> Places:
    """The columns that flags name: in full, with * for any text, or by a pattern such as "{question} [{task}]"."""
    places: Places = {}
    for name in filter(None, names):
        if f"{{{role}}}" in name and name not in sheet.cells:
            found = by_pattern(name, free, role)
            if not found:
                sheet.fail(f"no column fits the pattern {name!r}. The columns are {listing(sheet.cells)}.")
        else:
            columns = [each for each in free if "*" in name and fnmatchcase(each, name)] or [sheet.given(name)]
            found = {column: (column, "") for column in columns}
        places |= found
    return places


def by_pattern(pattern: str, columns: Sequence[str], role: str) -> Places:
    """A pattern without {question} is one question, and names it."""
    marks = {f"{{{role}}}": "(?P<member>.+)", "{question}": "(?P<question>.+)", "*": ".*"}
    pieces = re.split(f"({'|'.join(map(re.escape, marks))})", pattern)
    expression = re.compile("".join(marks.pop(each, "") or re.escape(each) for each in pieces), re.DOTALL)
    name = " ".join(pattern.replace(f"{{{role}}}", "").split()).strip(" _-.:")
    found = (match for column in columns if len(column) < 2000 and (match := expression.fullmatch(column)))
    return {each[0]: (each["member"].strip(), each.groupdict().get("question", name).strip()) for each in found}


def _check_sharing(sheet: Sheet, places: Places, options: InputOptions) -> None:
    """Annotators of one question share answers. Among several questions, one may be free text."""
    questions = dict.fromkeys(question for _, question in places.values())
    for question in questions if options.kind in (None, "label") and not options.choices else ():
        own = [column for column, place in places.items() if place[1] == question]
        groups = sharing(sheet, [column for column in own if answers_in(sheet, column).ne("").sum() >= _FEWEST_CELLS])
        if len(groups) > 1 and (len(questions) == 1 or len(groups[0]) > 1) and not is_fact(question):
            one, other = (
                listing(answers_in(sheet, group[0]).replace("", None).dropna().unique(), 3) for group in groups[:2]
            )
            raise NoColumnError(
                f"{sheet.where}: {listing(groups[0], 3)} and {listing(groups[1], 3)} cannot be annotators of one "
                f"question, as they share no answers: {one} against {other}.",
                advice="Name only the annotators' columns, each with --column worker=NAME, or spell the answers alike.",
            )
        few = len({cell for column in own for cell in sheet.text(column).unique()}) < len(sheet.cells) / 2
        if len(questions) == 1 and few and len(sheet.cells) >= _MANY_ROWS and _never_agree(sheet, own):
            sheet.fail(
                f"no two of {listing(own, 3)} ever agree, so they may say who voted, and not what. Save a row for each "
                "vote. If these are votes, list the answers with --choices 'A;B;C'."
            )


def spread(sheet: Sheet, options: InputOptions, places: Places, member: str) -> tuple[Sheet, InputOptions]:
    """A row for each person or task that a row has answers of, named in the new column `member`."""
    members = list(dict.fromkeys(name for name, _ in places.values()))
    questions = list(dict.fromkeys(question for _, question in places.values()))
    check_questions(sheet.where, len(questions))
    given = {question: np.full((len(sheet.cells), len(members)), "", object) for question in questions}
    at = {name: number for number, name in enumerate(members)}
    for column, (name, question) in places.items():
        given[question][:, at[name]] = answers_in(sheet, column)
    if missing := [mark for mark in MISSING if (sheet.cells[list(places)] == mark).any(axis=None)]:
        sheet.notes.append(f"{sheet.where}: {listing(missing)} was read as no vote. If it is a label, rename it.")
    names = np.broadcast_to(np.array(members, object), (len(sheet.cells), len(members)))
    # Beside annotator1_label, annotator1_id says who that was.
    if member == WORKER and (naming := [each for each in questions if plain(each) in ("id", "name")]) and questions[1:]:
        names = np.where(given[naming[0]] != "", given.pop(naming[0]), names)
    asked = [question for question in given if not is_fact(question)] or list(given)
    voted = np.any([given[question] != "" for question in asked], axis=0)
    kept = voted.copy()
    kept[:, 0] |= ~voted.any(axis=1) & (member == WORKER)  # a task without votes keeps one row
    rows, columns = np.nonzero(kept)
    titles = {question: ANSWER if [question] == asked else question or ANSWER for question in given}
    added: Mapping[str, object] = {titles[question]: cells[rows, columns] for question, cells in given.items()}
    added = {**added, member: np.where(voted[rows, columns], names[rows, columns], "")}
    cells = sheet.cells.drop(columns=list(places)).take(rows).assign(**added)
    long = replace(sheet, cells=cells.reset_index(drop=True).astype(object), origin=cells.index)

    if len(asked) == 1 and asked[0] and plain(asked[0]) != "label":
        long, options = long.with_columns({QUESTION: asked[0]}), options.with_roles(question=[QUESTION])
    if len(asked) == 1 and options.kind in (None, "comparison") and long.find("left", options):
        return long, options.with_roles(label=(), winner=[ANSWER])
    return long, options.with_roles(label=[titles[question] for question in asked])
