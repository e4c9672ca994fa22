"""Read a model's probabilities: a column p_CLASS for each class, or a row for each class with its `probability`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.chances import as_cells, first_misfit, one_row_an_answer
from crowdjury.importers.model_columns import with_p_names
from crowdjury.model.ballots import MODEL_TYPES, Ballots
from crowdjury.model.fields import plain
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.source import Source
from crowdjury.sheets.spelling import fold, join_ids

MODEL, LABELS = "classifier", "given"  # the authors, where a table names none
MANY_COLUMNS = 20

_COLUMN = re.compile(r"p_(.+)", re.IGNORECASE)


def probability_columns(sheet: Sheet, labels: Iterable[str] = ()) -> dict[str, str]:
    """By class, spelled as among the `labels`. A column such as p_value is a probability only if it names a label."""
    found = {match[1].strip(): column for column in sheet.cells if (match := _COLUMN.fullmatch(column))}
    if not found or not (labels := [label for label in labels if label]):
        return found if len(found) > 1 else {}
    spellings = {spell(label): label for spell in (plain, fold, str) for label in labels}
    named = {
        next(filter(None, (spellings.get(spell(name)) for spell in (str, fold, plain) if spell(name))), name): column
        for name, column in found.items()
    }
    if len(named) < len(found):
        sheet.fail(f"two of the columns {listing(found.values())} name one class. Keep one.")
    if named.keys() & set(labels):
        return named
    if len(named) > 1 and np.isclose(sum(sheet.numbers(column).mean() for column in named.values()), 1, atol=0.05):
        sheet.fail(
            f"the columns {listing(named.values(), 3)} look like probabilities, but name none of the labels "
            f"{listing(labels, 3)}. Name each after its class, as in {listing(['p_' + labels[0]])}."
        )
    return {}


def number_columns(header: Sequence[str], first: Sequence[str]) -> slice | None:
    """Where a table has many probabilities side by side. Millions of them are best not held as text."""
    places = [at for at, name in enumerate(header) if _COLUMN.fullmatch(name.strip())]
    if len(places) < MANY_COLUMNS or places[-1] - places[0] >= len(places):
        return None
    span = slice(places[0], places[-1] + 1)
    return span if 0.5 < pd.to_numeric(pd.Series(first[span]), errors="coerce").sum() < 1.5 else None


def with_probabilities(sheet: Sheet, options: InputOptions, read: Callable[[Sheet, InputOptions], Source]) -> Source:
    """`read` a table of labels without its p_CLASS columns, and add those as a model's answers.

    With no annotators and a row a task, the labels are one source's, and count as imported.
    """
    if not any(map(_COLUMN.fullmatch, sheet.cells)) or not (label := sheet.find("label", options)):
        return read(sheet, options)
    if not (columns := probability_columns(sheet, sheet.text(label).unique())):
        return read(sheet, options)
    rest = replace(sheet, cells=sheet.cells.drop(columns=list(columns.values())))
    if numbered := options.named("task") == [""] and not options.key:
        rest = rest.with_columns({"task": pd.Series(range(1, len(sheet.cells) + 1), sheet.cells.index).map(str)})
    if not (key := "task" if numbered else rest.find("task", options)):
        sheet.fail(
            f"no task column among {listing(rest.cells)}. Name it with --column task=NAME. To number the rows from 1, "
            "pass --column task= with no name."
        )
    tasks = join_ids(rest.text(key))
    if unsigned := not sheet.find("worker", options) and tasks.is_unique:
        rest = rest.with_columns({"worker": pd.Series(LABELS, rest.cells.index, object)})
        options = options.with_roles(worker=["worker"])
    source = read(rest, options.with_roles(task=[key]))
    ballots, questions = source.ballots, source.ballots.form.questions
    if len(questions) != 1 or questions[0].kind != kinds.NAMES[0]:
        sheet.fail(f"{listing(columns.values(), 3)} can be read only beside one column of labels, with one in a cell.")

    given = [*filter(None, sheet.text(label).unique())]
    said = _answers(sheet, columns, given).assign(task=tasks).dropna(subset="answer")
    if (differs := said["task"].duplicated() & ~said.duplicated(["task", "answer", "score"])).any():
        sheet.fail(
            "an earlier row has other probabilities for this task. Give several models' answers with --models.",
            differs.idxmax(),
        )
    said = said[said["task"].isin(ballots.data)].drop_duplicates("task")
    stamps = sheet.text(dated)[said.index] if (dated := sheet.column("predicted_at")) else ""
    said = said.assign(model=MODEL, question=questions[0].name, stamp=stamps, mirrored=False)
    notes = list(ballots.notes)
    covered = set(map(fold, columns))
    if (others := [each for each in given if fold(each) not in covered]) and len(columns) > 1:
        notes.append(f"{sheet.where}: the label {listing(others, 3)} has no column of probabilities.")
    # The model may know a class that no label has.
    classes = questions[0].choices or (*columns, *{fold(each): each for each in others[::-1]}.values())
    ballots = replace(
        ballots,
        form=replace(ballots.form, questions=(replace(questions[0], choices=classes),)),
        answers=ballots.answers.assign(imported=ballots.answers["imported"] | unsigned),
        models=said[[*MODEL_TYPES, "chances"]].astype(MODEL_TYPES).reset_index(drop=True),
        notes=tuple(notes),
        numbered="--column" if numbered else ballots.numbered,
        # The suspects take this field to Label Studio, so that --key can join its export to this table.
        data=ballots.data if key == "task" else {task: {**row, key: task} for task, row in ballots.data.items()},
    )
    return replace(source, ballots=ballots)


def likeliest_answers(
    sheet: Sheet, ballots: Ballots, options: InputOptions, model: str | None, score: str | None
) -> tuple[Sheet, pd.DataFrame]:
    """A file of models with one row an answer; and by row, the `score` and `chances` from any probabilities."""
    questions, none = ballots.form.questions, pd.DataFrame(columns=["score", "chances"])
    if any(question.kind != kinds.NAMES[0] for question in questions):
        return sheet, none
    labels = [*(choice for each in questions for choice in each.choices), *ballots.answers["answer"].unique()]
    if columns := probability_columns(sheet := with_p_names(sheet, labels), labels):
        said = _answers(sheet, columns, [*filter(None, dict.fromkeys(labels))]).dropna(subset="answer")
        # Any label beside the probabilities may be the one that is to be checked.
        own = {sheet.find("label", options) or "label", *filter(None, (sheet.column(each.name) for each in questions))}
        cells = sheet.cells.loc[said.index].drop(columns=list(columns.values()))
        return replace(sheet, cells=cells.assign(**dict.fromkeys(own, said["answer"]))), said[["score", "chances"]]
    if (column := sheet.column("probability")) in (None, score) or not (named := sheet.find("label", options)):
        return sheet, none
    spellings = {spell(label): label for spell in (fold, str) for label in labels}
    label, task = sheet.text(named), sheet.text(sheet.need("task", options))
    label = label.map({each: spellings.get(each, spellings.get(fold(each), each)) for each in label.unique()})
    if questions[1:] and (asked := sheet.find("question", options)):
        task = task + " on " + sheet.text(asked)
    rows = {"task": task, "model": sheet.text(model) if model else MODEL, "label": label}
    try:
        said = one_row_an_answer(pd.DataFrame(rows | {"probability": _numbers(sheet, [str(column)])[:, 0]}))
    except ValueError as error:
        sheet.fail(f"{error}.")
    cells = sheet.cells.loc[said.index.sort_values()].drop(columns=column)
    return replace(sheet, cells=cells), said.reindex(columns=["score", "chances"]).dropna()


def _answers(sheet: Sheet, columns: Mapping[str, str], labels: list[str]) -> pd.DataFrame:
    """By row: the likeliest `answer`, its `score` and the `chances`. A row without any has no answer."""
    classes, values = list(columns), _numbers(sheet, list(columns.values()))
    if (misfit := first_misfit(values)) is not None:
        sheet.fail(
            f"{listing(columns.values(), 3)} add up to {np.nansum(values[misfit]):.3g}. Each must be from 0 to 1, and "
            "together they may be at most 1. Turn percentages, logits or scores into probabilities.",
            sheet.cells.index[misfit],
        )
    others = {fold(label): label for label in labels[::-1] if fold(label) != fold(classes[0])}
    if len(classes) == len(others) == 1:  # of two classes, one column says it all
        classes, values = [*classes, *others.values()], np.column_stack([values, 1 - values])
    elif len(classes) == 1:
        sheet.fail(f"only one class has probabilities, in {listing(columns.values())}. Give each a column p_CLASS.")
    best = np.fmax(values, -1).argmax(axis=1)
    score = values[np.arange(len(best)), best].astype(float)
    answer = np.where(np.isnan(score), None, np.array(classes, object)[best])
    return pd.DataFrame({"answer": answer, "score": score, "chances": as_cells(classes, values)}, sheet.cells.index)


def _numbers(sheet: Sheet, columns: list[str]) -> np.ndarray:
    """By row and column. An empty cell is NaN."""
    if twice := [column for column in columns if column in sheet.twice]:
        sheet.fail(f"two columns are named {twice[0]!r}. Rename or remove one.")
    with suppress(ValueError, TypeError, OverflowError):  # row by row is several times as quick
        return np.ascontiguousarray(sheet.cells[columns].to_numpy()).astype(float, copy=False)
    return np.column_stack([_typed_numbers(sheet, column) for column in columns])


def _typed_numbers(sheet: Sheet, column: str) -> np.ndarray:
    numbers = sheet.numbers(column)
    text = sheet.rows(numbers.isna()).text(column)
    if len(unread := text[~text.str.casefold().isin(["", "na", "nan"])]):
        sheet.fail(f"{listing(unread[:1])} in {column!r} is not a probability such as 0.9.", unread.index[0])
    return numbers.to_numpy(float)
