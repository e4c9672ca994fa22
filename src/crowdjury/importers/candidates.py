"""The flags that may read a table whose columns we do not know. They are only ever proposed, never applied."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from os.path import commonprefix

import pandas as pd

from crowdjury.importers import layouts
from crowdjury.importers.columns import NO_PERSON, answers_in, is_fact, is_prose, sharing, words_of
from crowdjury.importers.platforms import as_votes, recognise
from crowdjury.kinds.rating.cells import without_words
from crowdjury.model.ballots import Ballots
from crowdjury.model.content import content_fields
from crowdjury.model.fields import plain, twin_fields
from crowdjury.model.questions import Question
from crowdjury.sheets.known import tasks_by_text
from crowdjury.sheets.numbers import read_numbers
from crowdjury.sheets.options import COLUMN_PER_PERSON, ROW_PER_PERSON, ROW_PER_VOTE, InputOptions
from crowdjury.sheets.sheet import NAMES, UNNAMED, Sheet, as_text, decoded
from crowdjury.sheets.spelling import fold
from crowdjury.sheets.unclear import Flags

_FILE = "(file)"
_ANSWER_WORDS = {"label", "labels", "answer", "choice", "rating", "score", "vote", "class", "judgment", "judgement"}
_ANSWER_WORDS |= {"verdict", "decision", "preference", "sentiment", "grade", "annotation"}
_GRIDS = ("{0} [{1}]", "{0} - {1}", "{0}: {1}", "{0}_{1}", "{0}.{1}", "{0} {1}")
_MOST_TRIED = 40  # columns, as the task or the annotator of a long table
_WIDE_ROWS = 2000  # are enough to tell a wide table's layout
_MOST_CLASSES = 30  # in a column that only its cells show to be an answer
_FEW_TASKS = 20  # on that many, all may agree on a question
_MARGIN = 0.25  # a reading is not shown if the votes on a task agree this much better in another
_NAMED = 0.3  # what the columns' names add to a reading that they speak for

Scored = tuple[float, Flags]  # how well the votes on a task agree, and the flags


def candidates(sheets: Sequence[Sheet], options: InputOptions) -> list[Flags]:
    """The likeliest first. `sheets` are all the tables of votes; the flags add to `options`."""
    if platform := recognise(sheets[0].where, sheets[0].cells):
        sheet, options, _ = as_votes(sheets[0], replace(platform, gold=""), options)
        sheets = [sheet]
    sheet = replace(sheets[0], twice=(), notes=[]).without_remarks()
    if len(sheet.cells) < 2 or sheet.lacks_header():
        return []
    if sheets[1:] and not _people(sheet, options) and (found := _personal(sheets, options)):
        return [flags for _, flags in found]
    long = options.layout in (None, ROW_PER_VOTE)
    found = list(_listed(sheet, options)) or (list(_long(sheet, options, _people(sheet, options))) if long else [])
    if not found:
        found = list(_wide(replace(sheet, cells=sheet.cells.iloc[:_WIDE_ROWS]), options))
        if long and not options.named("worker"):
            unnamed = [name for name in sheet.named()[:_MOST_TRIED] if _may_name_people(sheet, name)]
            found += _long(sheet, options, unnamed, named=False)
    found.sort(key=lambda each: -each[0])
    return [flags for score, flags in found if score >= found[0][0] - _MARGIN and flags] or _nobody(sheet, options)


def _personal(sheets: Sequence[Sheet], options: InputOptions) -> list[Scored]:
    """A file or a sheet for each person is a long table once they are put together."""
    shared = set.intersection(*(set(each.cells) for each in sheets))
    own = [[name for name in each.named() if name not in shared] for each in sheets]
    renamed: list[dict[str, str]] = [{} for _ in sheets]
    if all(len(names) == 1 for names in own):  # such as label_ann and label_bo
        names = [name for (name,) in own]
        pattern = f"{commonprefix(names)}*{commonprefix([name[::-1] for name in names])[::-1]}"  # noqa: RUF071
        renamed = [{name: "{worker}" if pattern == "*" else pattern} for name in names]
    tables = (
        each.cells.rename(columns=new).assign(**{_FILE: each.where}) for each, new in zip(sheets, renamed, strict=True)
    )
    stacked = pd.concat(tables, ignore_index=True).fillna("").astype(object)
    return list(_long(replace(sheets[0], cells=stacked, twice=()), options, [_FILE]))


def _listed(sheet: Sheet, options: InputOptions) -> Iterator[Scored]:
    """All of a task's votes in one cell: an object by annotator, or a list, perhaps beside a list of annotators."""
    first = {name: decoded(sheet.text(name).iloc[0]) for name in sheet.named()[:_MOST_TRIED]}
    packed = [name for name, cell in first.items() if isinstance(cell, list | dict) and len(cell) > 1]
    people = [name for name in packed if layouts.names_a_person(name.removesuffix("s"))][:1]
    if options.layout in (None, COLUMN_PER_PERSON) and (people or not _people(sheet, options)):
        for name in (name for name in packed if name not in people and _names_an_answer(name.removesuffix("s"))):
            yield 0, ["--layout", COLUMN_PER_PERSON, *_flags(options, worker=people, label=[name])]


def columns_beside(sheet: Sheet, options: InputOptions, ballots: Ballots, question: Question) -> list[Flags]:
    """For a file of models or of known answers: the columns that hold the votes' own tasks, or their answers."""
    role = "winner" if question.kind == "comparison" else "label"
    given = ballots.answers.loc[ballots.answers["question"] == question.name, "answer"].unique()
    role, known = (role, given) if _known(sheet, options, "task") else ("task", ballots.data)
    wanted = {fold(str(each)) for each in known} | ({"a", "b", "left", "right", "tie"} if role == "winner" else set())
    free = [name for name in sheet.named() if name not in (*sheet.twice, *_known(sheet, options, "task"))]
    shares = {name: sheet.text(name).map(fold).isin(wanted).mean() for name in free[:_MOST_TRIED]}
    if question.kind == "rating" and role == "label":
        shares = {name: sheet.numbers(name).notna().mean() for name in shares}
    likely = sorted((name for name in shares if shares[name] > 0.5), key=lambda name: -shares[name])
    if role == "task" and not likely:
        likely = [name for name in list(shares)[:5] if tasks_by_text(ballots, sheet.text(name))]
    return [[sheet.flag, f"{role}={name}"] for name in likely]


def _nobody(sheet: Sheet, options: InputOptions) -> list[Flags]:
    """Several votes on each task, by people whom the table does not name."""
    task, people = _known(sheet, options, "task"), _people(sheet, options)
    repeated = bool(task) and not sheet.text(task[0]).is_unique
    return [["--column", "worker="]] if not people and (repeated or _known(sheet, options, "left")) else []


def _known(sheet: Sheet, options: InputOptions, role: str) -> list[str]:
    """The columns that a flag names for the role, or else those with one of its usual names."""
    if named := [options.key] if role == "task" and options.key else options.named(role):
        return [column for name in named if (column := sheet.column(name))]
    return [column for tier in NAMES[role] for column in sheet.named() if plain(column) in tier]


def _people(sheet: Sheet, options: InputOptions) -> list[str]:
    return _known(sheet, options, "worker") or list(filter(layouts.names_a_person, sheet.named()))


def _may_name_people(sheet: Sheet, column: str) -> bool:
    return not (is_prose(sheet, column) or re.fullmatch(r"-?\d*[.,]\d*[1-9]", as_text(sheet.cells[column].iloc[0])))


def _long(sheet: Sheet, options: InputOptions, workers: Sequence[str], named: bool = True) -> Iterator[Scored]:
    """A row for each vote: people and tasks come back, but each person only once on a task."""
    columns = list(dict.fromkeys([*workers, *_known(sheet, options, "task"), *sheet.named()[:_MOST_TRIED]]))
    filled = {name: text for name in columns if (text := sheet.text(name)).ne("").mean() > 0.9}
    codes = pd.DataFrame({name: pd.factorize(text)[0] for name, text in filled.items()})
    sizes, rows = codes.nunique(), len(sheet.cells)
    recurring = [name for name in codes if 1 < sizes[name] <= 0.75 * rows and name not in options.answer_columns()]

    def tells_apart(*names: str) -> bool:
        return bool(codes.duplicated(list(names)).mean() <= 0.1)

    for worker in [name for name in workers if name in recurring and sizes[name] <= rows / 2][: 3 if named else 8]:
        if _known(sheet, options, "left") and _known(sheet, options, "winner"):
            yield 0, _flags(options, worker=[worker])
            continue
        free = [name for name in recurring if name != worker and not _names_an_answer(name)]
        told = _known(sheet, options, "task") if options.named("task") or options.key else []
        single = [[name] for name in free if tells_apart(name, worker)]
        double = (list(pair) for pair in combinations(free[:12], 2) if named and tells_apart(*pair, worker))
        ranked = sorted(single, key=lambda task: (not _names_a_task(task[0]), sizes[task[0]]))
        # Where two columns are needed, the one that is a task's name comes first. A later check asks what the other is.
        task = told or (ranked[0] if ranked else []) or sorted(next(double, []), key=lambda name: -sizes[name])[:1]
        if not task and named and len(_alike(sheet)) < 2:  # nobody shares a task
            task = [name for name in codes if sizes[name] == rows and _names_a_task(name)][:1]
        if not task or worker in task:
            continue
        tasks = sheet.text(task[0])
        rest = [name for name in sheet.named() if name not in (worker, *task)]
        if not single and not told:
            rest = [
                name for name in rest if not (name in free and tells_apart(*task, name, worker) and sizes[name] < 9)
            ]
        if not (labels := _labels(sheet, options, rest, tasks, sheet.text(worker))):
            continue
        # One --kind holds for all the questions, so measurements beside words are left to the note that names them.
        if not options.named("label") and any(sheet.numbers(name).isna().all() for name in labels):
            labels = [name for name in labels if not _kind(sheet.text(name), options)] or labels
        flags = _flags(options, task=task, worker=[worker])
        score, answers = _agreement(tasks, sheet.text(labels[0])), pd.concat(map(sheet.text, labels))
        score += 0.1 * (sizes[worker] < tasks.nunique())  # most projects have fewer people than tasks
        # Votes that agree across rows speak against a row for each task, whatever other column has such answers.
        score += _NAMED * (not named and len(labels) == 1 and score > _MARGIN + 0.1)
        # A column of seconds or scores tells a task's rows apart too, but by chance, and so not all of them.
        score -= _NAMED * (bool(single) and not (named or told) and codes.duplicated([*task, worker]).mean() > 0.01)
        twins = [pair for pair in twin_fields(rest) if not {*pair} & {*labels}]
        if len(labels) == 1 == len(twins) and not (options.left or options.kind or options.named("label")):
            yield score, [*flags, "--left", twins[0][0], "--right", twins[0][1], "--column", f"winner={labels[0]}"]
        yield score, [*flags, *_flags(options, label=labels), *_kind(answers, options)]


def _labels(
    sheet: Sheet, options: InputOptions, rest: Sequence[str], tasks: pd.Series, workers: pd.Series
) -> list[str]:
    """The columns that differ within a task, and within a person's rows. Where all agree, only names can tell."""
    if options.named("label"):
        return _known(sheet, options, "label")
    people = [name for name in rest if layouts.names_a_person(name) and name != "{worker}"]
    likely = [name for name in rest if not (is_fact(name) or is_prose(sheet, name) or name in people)]
    likely = [name for name in likely if not (content_fields((), [name]) or name.casefold().endswith("text"))]
    few = [
        name
        for name in likely
        if sheet.text(name).nunique() <= min(_MOST_CLASSES, 0.6 * len(tasks))
        or sheet.numbers(name).notna().mean() > 0.9
    ]
    few = sheet.varying([name for name in likely if name in few or _names_an_answer(name)], workers)
    named = [name for name in few if _names_an_answer(name) and not NO_PERSON.search(name)]
    disputed = sheet.varying(few, tasks)
    if disputed and tasks.nunique() > _FEW_TASKS:
        return disputed
    return [name for name in few if name in (*disputed, *named)] or few[-1:]


def _alike(sheet: Sheet) -> list[str]:
    """The most columns that may each be one person's answers to one question."""
    likely = [name for name in sheet.named() if layouts.may_be_a_person(name) and not is_prose(sheet, name)]
    return next(iter(sharing(sheet, likely)), [])


def _wide(sheet: Sheet, options: InputOptions) -> Iterator[Scored]:
    """Many columns with the same answers: each is a person and each row a task, or the other way round.

    Votes on one task agree, and one person's votes on all tasks do not. The columns' names count for as much.
    """
    known = _known(sheet, options, "task")
    ids = [name for name in sheet.cells if (text := sheet.text(name)).all() and text.is_unique]
    named = [name for name in _people(sheet, options) if sheet.text(name).nunique() >= 0.8 * len(sheet.cells)]
    free = [name for name in sheet.named() if name not in (*named, *known)]
    likely = [name for name in free if not (is_fact(name) or is_prose(sheet, name))]
    a_form = bool(named or any(map(sheet.column, ("Timestamp", "Email"))))
    of_tasks = not a_form and bool(known or content_fields((), ids) or any(is_prose(sheet, name) for name in ids))

    group, best = _alike(replace(sheet, cells=sheet.cells[free])), 0.0
    if len(group) > 1 and options.layout != ROW_PER_PERSON:
        task = (
            [] if known or sheet.cells.columns[0].startswith(UNNAMED) else [name for name in ids if name not in group]
        )
        task = sorted(task, key=lambda name: (is_prose(sheet, name), not _names_a_task(name)))[:1]
        flags = ["--layout", COLUMN_PER_PERSON, *_flags(options, task=task)]
        for pattern in _patterns(sheet, [name for name in likely if name not in task], "worker", whole=group):
            score, flags_of_it = _scored(sheet, options, pattern or group, "worker", [*flags, *_named_by(pattern)])
            # Columns that count the votes for each class agree less than chance would have it.
            if score > -0.1 or len(sheet.cells) < _FEW_TASKS:
                best = max(best, score)
                yield max(score, 0) + _NAMED * of_tasks, flags_of_it
    group = layouts.form_answers(sheet, free)
    if len(group) > 1 and options.layout != COLUMN_PER_PERSON and (options.layout or a_form or best < _MARGIN):
        unnamed = [] if a_form else [name for name in ids if name not in group and not is_prose(sheet, name)]
        flags = ["--layout", ROW_PER_PERSON, *_flags(options, worker=(named or unnamed)[:1])]
        for pattern in _patterns(sheet, likely, "task", whole=group):
            score, flags_of_it = _scored(sheet, options, pattern or group, "task", [*flags, *_named_by(pattern)])
            if options.layout or a_form or score > best + _MARGIN or len(sheet.cells) < _FEW_TASKS:
                yield max(score, 0) + _NAMED * a_form, flags_of_it


def _patterns(sheet: Sheet, columns: Sequence[str], role: str, whole: Sequence[str]) -> list[list[str]]:
    """Ways in which the columns' names give a question beside the task or the person. [] takes each name whole."""
    if any(map(layouts.REPEATED_NAME.search, columns)):
        return [[]]
    member = f"{{{role}}}"
    for grid in _GRIDS:
        found = []
        for pattern in (grid.format("{question}", member), grid.format(member, "{question}")):
            places = layouts.by_pattern(pattern, columns, role)
            members, questions = (len({place[at] for place in places.values()}) for at in (0, 1))
            full = min(members, questions) > 1 and len(places) >= max(0.9 * members * questions, len(whole))
            if full and _holds_together(sheet, places, role):
                numbered = all(any(map(str.isdigit, name)) for name, _ in places.values())
                found.append((numbered, [pattern]))
        if found:  # "Summary 1" is a task sooner than "Fluency" is
            return [pattern for numbered, pattern in found if numbered == max(found)[0]]
    # "Is text 1 fluent?" and "Rate text 1"
    numbered_names = Counter(re.sub(r"\d+", member, name, count=1) for name in columns if re.search(r"\d", name))
    patterns = [pattern for pattern, count in numbered_names.items() if count > 1]
    return [patterns if len(patterns) > 1 and len({numbered_names[each] for each in patterns}) == 1 else []]


def _holds_together(sheet: Sheet, places: layouts.Places, role: str) -> bool:
    """Whether the columns of each question share answers, or nearly all."""
    questions: dict[str, list[str]] = {}
    for column, (_, question) in places.items():
        questions.setdefault(question, []).append(column)
    tried = list(questions.values())[:10]
    return all(len(next(iter(sharing(sheet, own, role == "task")), own)) > 0.7 * len(own) for own in tried)


def _scored(sheet: Sheet, options: InputOptions, names: Sequence[str], role: str, flags: Flags) -> Scored:
    """`names` are the columns, or patterns for them. The first question stands for all."""
    places = layouts.by_pattern(names[0], sheet.named(), role) if f"{{{role}}}" in names[0] else {}
    first = next((question for _, question in places.values()), "")
    columns = [column for column, (_, question) in places.items() if question == first] or names
    cells = pd.DataFrame({name: answers_in(sheet, name) for name in columns}).stack()
    tasks = pd.Series(cells.index.get_level_values(1 if role == "task" else 0))
    return _agreement(tasks, cells.reset_index(drop=True)), [*flags, *([] if places else _kind(cells, options))]


def _agreement(tasks: pd.Series, answers: pd.Series) -> float:
    """How much likelier two votes on one task are to agree than any two: 1 if all do. Numbers agree by being near."""
    tasks, answers = pd.factorize(tasks[answers != ""])[0], answers[answers != ""]
    numbers = pd.to_numeric(answers, errors="coerce")
    if numbers.abs().lt(1e100).all():
        within, overall = numbers.groupby(tasks).var().mean(), numbers.var()
    else:
        alike, sizes, shares = (
            answers.groupby(tasks).value_counts(),
            pd.Series(tasks).value_counts(),
            answers.value_counts(normalize=True),
        )
        within = 1 - (alike * (alike - 1)).sum() / max((sizes * (sizes - 1)).sum(), 1)
        overall = 1 - (shares**2).sum()
    return float(1 - within / overall) if overall > 0 and within >= 0 else 0.0


def _kind(answers: pd.Series, options: InputOptions) -> Flags:
    """Many different numbers are no classes."""
    numbers = read_numbers(without_words(pd.Series(answers[answers != ""].unique(), dtype=object)), "point")[0]
    measured = numbers.notna().mean() > 0.9 and (len(numbers) > 11 or (numbers.dropna() % 1 != 0).any())
    return ["--kind", "rating"] if measured and not options.kind else []


def _flags(options: InputOptions, **roles: Sequence[str]) -> list[str]:
    """The flags that name these columns, but for those that the command has."""
    named = [(role, name) for role, names in roles.items() for name in names if name != _FILE]
    told = {role for role in roles if options.named(role) or (role == "task" and options.key)}
    return [word for role, name in named if role not in told for word in ("--column", f"{role}={name}")]


def _named_by(patterns: Sequence[str]) -> list[str]:
    return [word for pattern in patterns for word in ("--column", f"label={pattern}")]


def _names_a_task(column: str) -> bool:
    known = any(plain(column) in tier for tier in NAMES["task"])
    return known or words_of(column)[-1:] == ["id"] or bool(content_fields((), [column]))


def _names_an_answer(column: str) -> bool:
    return bool({*words_of(column)[-1:]} & _ANSWER_WORDS)
