"""The four tables, as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from crowdjury import kinds
from crowdjury.model.fields import RARE_FIELDS, as_cell, fields_of
from crowdjury.model.flags import FLAG_COLUMNS
from crowdjury.model.judgement import PEOPLE_ALONE, RECORD_COLUMNS, Z_90, Judgement, ModelScore
from crowdjury.model.leaderboard import CONTROLLED_COLUMNS, WIN_RATE_COLUMNS
from crowdjury.model.others import read_others

# fmt: off
COLUMNS = {
    "tasks.csv": [
        "task", "question", "label", "winner", "side", "confidence", "difficulty", "hard", "votes", "status", "gold",
    ],
    "workers.csv": [
        "worker", "name", "question", "votes", "accuracy", "accuracy_low", "accuracy_high", "accuracy_easy",
        "accuracy_hard", "side_bias",
    ],
    "ranking.csv": [
        "item", "question", "group", "rank", "rank_low", "rank_high", "score", "score_low", "score_high",
        *RECORD_COLUMNS,
    ],
    "pairs.csv": [
        "winner", "loser", "question", "group", "confidence", "difficulty", "hard", "votes", "overturned", "higher",
        "lower",
    ],
}
# fmt: on
MODELS = "models.csv"  # only where there are any
OTHERS = "other_answers.csv"  # only where a control is not judged
DATA_PREFIX = "data."

_COUNTS = ("votes", "rank", "rank_low", "rank_high", *RECORD_COLUMNS)


def table(judgement: Judgement, name: str, fields: Sequence[str] | None = None) -> pd.DataFrame:
    """One of COLUMNS' tables, MODELS or OTHERS. The tasks' own data follows the columns of tasks.csv.

    For a part of a project, `fields` are those of the whole, so that all parts have the same columns.
    """
    if name == "tasks.csv":
        return _tasks(judgement, fields)
    if name == OTHERS:
        return _others(judgement)
    if name == MODELS:
        return pd.DataFrame(judgement.models, columns=list(ModelScore._fields), dtype=object).convert_dtypes()
    if name == "workers.csv":
        workers = judgement.workers
        found = workers.assign(name=[judgement.names.get(worker) for worker in workers["worker"]])
        own = [column for question in judgement.questions for column in kinds.of(question).engine.worker_columns]
        own += [column for column in FLAG_COLUMNS if column in workers]  # a saved result's annotators have them
    else:
        found, own = _with_intervals(judgement.ranking) if name == "ranking.csv" else judgement.pairs, []
        if PEOPLE_ALONE[0] in found:
            found, own = found.astype({PEOPLE_ALONE[0]: "Int64"}), PEOPLE_ALONE
        own = [*own, *(column for column in (*CONTROLLED_COLUMNS, *WIN_RATE_COLUMNS) if column in found)]
        found = found.astype({column: "Int64" for column in ("controlled_rank", "votes_needed") if column in found})
    return found.reindex(columns=list(dict.fromkeys([*COLUMNS[name], *own]))).astype(
        {column: "Int64" for column in _COUNTS if column in COLUMNS[name]}
    )


def csv_bytes(frame: pd.DataFrame) -> bytes:
    return csv_header(frame) + csv_rows(frame)


def csv_header(frame: pd.DataFrame) -> bytes:
    return _lines([map(as_cell, frame.columns)])


def csv_rows(frame: pd.DataFrame) -> bytes:
    return _lines(zip(*(_cells(column) for _, column in frame.items()), strict=True))


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    for row in rows:  # `writerows` would keep the interpreter's lock from the server's webhooks until it is done
        writer.writerow(row)
    return text.getvalue().encode(errors="replace")


def _cells(column: pd.Series) -> Iterable[Any]:
    values = column.to_numpy(object, na_value=None).tolist()
    if column.dtype.kind in "biuf":
        return values
    # Most cells are plainly no formula, and calling `as_cell` on each would take as long as writing them.
    return [
        value if value is None or type(value) is int or (type(value) is str and value[:1].isalnum()) else as_cell(value)
        for value in values
    ]


def _with_intervals(ranking: pd.DataFrame) -> pd.DataFrame:
    margin = Z_90 * ranking["score_sd"]
    return ranking.assign(score_low=ranking["score"] - margin, score_high=ranking["score"] + margin)


def _others(judgement: Judgement) -> pd.DataFrame:
    given = judgement.answers[judgement.answers["others"].astype(bool)].drop_duplicates("annotation")
    rows = [
        (task, worker, judgement.names.get(worker), stamp, control, answer)
        for task, worker, stamp, cell in given[["task", "worker", "stamp", "others"]].itertuples(index=False)
        for control, answer, _ in read_others(cell)
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "name", "time", "control", "answer"], dtype=object)


def _tasks(judgement: Judgement, fields: Sequence[str] | None) -> pd.DataFrame:
    tasks = judgement.tasks
    columns = [column for question in judgement.questions for column in kinds.of(question).engine.task_columns]
    columns += ["model_labelled"] if any(score.weight for score in judgement.models) else []
    columns += ["confidence_assumed"] if judgement.review.error.claimed is None else []
    ours = tasks.reindex(columns=list(dict.fromkeys([*COLUMNS["tasks.csv"], *columns])))
    ids = tasks["task"].tolist()
    rows, fields = [judgement.data[task] for task in ids], fields_of(judgement.data, ids) if fields is None else fields
    if RARE_FIELDS in fields:
        common = set(fields)
        rows = [{**row, RARE_FIELDS: {key: row[key] for key in row if key not in common} or None} for row in rows]
    own = {
        name: pd.Series([row.get(field) for row in rows], index=ours.index, dtype=object)
        for field, name in _free_names(fields, ours.columns).items()
    }
    return pd.concat([ours, pd.DataFrame(own, index=ours.index)], axis=1)


def _free_names(fields: Sequence[str], reserved: Iterable[str]) -> dict[str, str]:
    """A field keeps its name unless a column of ours has it, in any letter case: databases ignore case."""
    ours = set(reserved)
    taken = {field.casefold() for field in fields} | ours
    names = {field: field for field in fields}
    for field in fields:
        if field.casefold() in ours:
            while names[field].casefold() in taken:
                names[field] = DATA_PREFIX + names[field]
            taken.add(names[field].casefold())
    return names
