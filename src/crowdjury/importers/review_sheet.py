"""Read back the sheets that an expert has filled in, as a spreadsheet saves them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from crowdjury import kinds
from crowdjury.engines.review.draws import decode
from crowdjury.errors import UserError
from crowdjury.importers.formats import NotTextError, load
from crowdjury.importers.paths import without_folders
from crowdjury.judge.review import add_review
from crowdjury.model.ballots import CANNOT_TELL, REVIEW_WORKER, Ballots
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.review import CODE, DRAW, TASK, answer_title, task_code
from crowdjury.sheets.sheet import Sheet, is_number, listing
from crowdjury.sheets.source import answer_table
from crowdjury.sheets.spelling import fold


def add_sheets(ballots: Ballots, policy: Policy, paths: Sequence[Path]) -> Ballots:
    """The ballots with the sheets' draws, and with their answers as gold."""
    draws, given, notes = [], [pd.DataFrame(columns=["task", "question", "answer", "place"], dtype=object)], []
    for path in paths:
        sheet = _load(path, ballots).without_remarks()
        codes, tasks = _draw_codes(sheet), _tasks(sheet, ballots)
        done = _filled(sheet, ballots)
        draws.append(pd.DataFrame({"task": tasks, "draw": codes, "done": done}))
        given += _answers(sheet.with_columns({TASK: tasks}).rows(tasks.isin(ballots.data)), ballots, policy)
        notes += sheet.notes if done.any() else [*sheet.notes, f"{sheet.where} has no answer yet."]
    rows = pd.concat(given, ignore_index=True).drop_duplicates(["task", "question", "answer"])
    if len(twice := rows[rows.duplicated(["task", "question"], keep=False)]):
        first, second = (
            place for place in twice.groupby(["task", "question"], sort=False)["place"].agg(list).iloc[0][:2]
        )
        raise UserError(f"{second}: this task has another answer in {first}. Make them agree.")
    answers = answer_table(
        rows.index,
        task=rows["task"],
        worker=REVIEW_WORKER,
        annotation=1 + pd.factorize(rows["task"])[0],
        question=rows["question"],
        answer=rows["answer"],
    )
    # Two copies of a sheet hold the same draws.
    drawn = pd.concat(draws).sort_values("done", ascending=False, kind="stable").drop_duplicates("draw")
    noted = without_folders(replace(ballots, notes=tuple(dict.fromkeys(notes))), list(paths)).notes
    return add_review(replace(ballots, notes=(*ballots.notes, *noted)), drawn.reset_index(drop=True), answers)


def is_blank(path: Path, ballots: Ballots, columns: Sequence[str]) -> bool:
    """Whether a file is surely a sheet that nobody has worked on: it has just these columns, and no answer."""
    try:
        sheet = _load(path, ballots)
        return sheet.named() == list(columns) and not _filled(sheet, ballots).any()
    except UserError:
        return False


def has_answers(path: Path, ballots: Ballots) -> bool:
    try:
        return bool(_filled(_load(path, ballots), ballots).any())
    except UserError:
        return False


def _load(path: Path, ballots: Ballots) -> Sheet:
    """The flags that describe the votes' files do not apply: this one is ours."""
    titles = [answer_title(question) for question in ballots.form.questions]
    try:
        sheet = load(path, InputOptions(), [DRAW, CODE, *titles])
    except NotTextError:
        raise UserError(f"{path} is not UTF-8 text. Save it as .xlsx, or as CSV UTF-8.") from None
    if not isinstance(sheet, Sheet) or not sheet.column(DRAW):
        raise UserError(
            f"{path} has no column {DRAW!r}. Keep every column that --draw-review wrote. "
            "For answers to tasks that it did not draw, use --gold."
        )
    return replace(sheet, cells=sheet.cells.rename(columns={sheet.given(TASK): TASK}))


def _filled(sheet: Sheet, ballots: Ballots) -> pd.Series:
    filled = pd.Series(False, sheet.cells.index)
    for question in ballots.form.questions:
        filled |= sheet.text(sheet.given(answer_title(question))) != ""
    return filled


def _draw_codes(sheet: Sheet) -> pd.Series:
    codes = sheet.text(sheet.given(DRAW)).map(str.lower)
    for row, code in codes.items():
        try:
            decode(code)
        except ValueError:
            sheet.fail(f"the {DRAW!r} cell is not as it was drawn. Restore it, or move the row to a --gold file.", row)
    return codes


def _tasks(sheet: Sheet, ballots: Ballots) -> pd.Series:
    """Each row's task: by its code, or by its id in a sheet from `draw_review`. One that is gone keeps its cell."""
    typed = sheet.text(TASK)
    by_id = {spelling: task for task in ballots.data for spelling in (f"{task}.0", str(task))}
    by_code = {task_code(task): task for task in ballots.data}
    column = sheet.column(CODE)
    codes = sheet.text(column).map(str.lower) if column else pd.Series("", typed.index)
    tasks = pd.Series(
        [by_code.get(code, by_id.get(text)) for code, text in zip(codes, typed, strict=True)], typed.index, object
    )
    for row, text, task in zip(typed.index, typed, tasks, strict=True):
        if by_id.get(text, task) != task and not _same_number(text, str(task)):
            sheet.fail(f"task {listing([text])} has another task's {CODE!r}. Undo any sort of only some columns.", row)
    if lost := typed[tasks.isna()].tolist():
        if len(lost) * 2 > len(tasks):
            sheet.fail(f"the votes lack its tasks {listing(lost, 3)}. Pass the votes and flags that it was drawn with.")
        sheet.notes.append(f"{sheet.where} has tasks that the votes lack, which were left out: {listing(lost, 3)}.")
    return tasks.where(tasks.notna(), typed)


def _same_number(one: str, other: str) -> bool:
    one, other = (text.lower().replace(",", ".") for text in (one, other))
    return is_number(one) and is_number(other) and f"{float(one):.5e}" == f"{float(other):.5e}"


def _answers(sheet: Sheet, ballots: Ballots, policy: Policy) -> Iterator[pd.DataFrame]:
    for question in ballots.form.questions:
        column, own = sheet.given(answer_title(question)), policy.question(question.name)
        text = sheet.text(column)
        told = replace(sheet, cells=sheet.cells[[TASK, column]])
        told = told.rows((text != "") & ~text.map(fold).isin(_cannot_tell(question, ballots)))
        if len(told.cells):
            tables = kinds.of(question).codec.tables
            options = InputOptions(columns=[f"task={TASK}", f"label={column}", f"winner={column}"])
            read = tables.read_known(Known(told, question, own, ballots, options, offered=True))
            answers = tables.as_answers(question, own, read["verdict"])
            yield read[["task"]].assign(question=question.name, answer=answers, place=read.index.map(sheet.place))


def _cannot_tell(question: Question, ballots: Ballots) -> set[str]:
    """The words for it, less any that is one of this question's own answers."""
    answers = ballots.answers
    given = answers.loc[answers["question"] == question.name, "answer"].unique()
    return {*CANNOT_TELL} - {*map(fold, question.choices or given)}
