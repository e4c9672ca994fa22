"""Each task's label with the probability of every class."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from crowdjury.kinds.training import RECORD_COLUMNS, ExportOptions, Selection, record, select
from crowdjury.model.fields import is_bookkeeping, item_name
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, shown_value

MOST_COPIES = 3  # of a task, on average
MANY_CLASSES, DECIMALS = 30, 7  # with more, probabilities are rounded, and the likeliest makes up the sum


def obstacle(judgement: Judgement) -> str | None:
    return None if judgement.probabilities else "no question has classes"


def soft_labels(judgement: Judgement, options: ExportOptions) -> Selection:
    tasks, left_out = select(judgement, list(judgement.probabilities), options)
    own_keys = ["label", "confidence", *["confidence_assumed"] * (judgement.review.error.claimed is None)]
    records = []
    for question, table in judgement.probabilities.items():
        rows, classes = tasks[tasks["question"] == question], list(map(str, table.columns))
        chances = table.reindex(rows["task"]).to_numpy(float)
        columns = {name: rows[name].tolist() for name in (*own_keys, *RECORD_COLUMNS)}
        for cells, encoded in zip(zip(*columns.values(), strict=True), _as_json(classes, chances), strict=True):
            row = dict(zip(columns, cells, strict=True))
            records.append(record(judgement, row, **{key: row[key] for key in own_keys}, probabilities=encoded))
    notes = (_contradictions(question, records) for question in judgement.questions)
    return Selection(records, left_out, tasks.index, tuple(filter(None, notes)))


def _as_json(classes: list[str], chances: np.ndarray) -> Iterator[msgspec.Raw]:
    """Each row as an object by class. With a hundred classes, dicts would take twice the memory and the time."""
    if len(classes) > MANY_CLASSES:  # the further digits would be half of the file
        likeliest, chances = chances.argmax(axis=1), chances.round(DECIMALS)
        chances[np.arange(len(chances)), likeliest] += 1 - chances.sum(axis=1)
    # A struct's keys are written as they stand, so they must need no escaping.
    if any(msgspec.json.encode(name) != f'"{name}"'.encode() for name in classes):
        return (msgspec.Raw(msgspec.json.encode(dict(zip(classes, row.tolist(), strict=True)))) for row in chances)
    fields = {f"class_{at}": name for at, name in enumerate(classes)}
    by_class = msgspec.defstruct("ByClass", list(fields), rename=fields, gc=False)
    return (msgspec.Raw(msgspec.json.encode(by_class(*row.tolist()))) for row in chances)


def _contradictions(question: Question, records: list[dict[str, Any]]) -> str | None:
    """A note on tasks that show the same thing and got different labels."""
    shown = [each for each in (question.left, question.right, *question.context) if each and question.from_config]
    shown = [each for each in shown if not each.is_serial]
    alike: dict[str | None, list[dict[str, Any]]] = {}
    for line in records:
        if line["question"] == question.name:
            data = line["data"]
            content = {each.field: value for each in shown if (value := shown_value(data, each)) is not None}
            if content := content or {field: value for field, value in data.items() if not is_bookkeeping(field)}:
                alike.setdefault(item_name(content), []).append(line)
    split = [tasks for tasks in alike.values() if len({task["label"] for task in tasks}) > 1]
    # Data that many tasks share, such as a category, cannot be what was labelled.
    if not split or (not shown and sum(map(len, alike.values())) > MOST_COPIES * len(alike)):
        return None
    first = split[0][0]
    other = next(task for task in split[0] if task["label"] != first["label"])
    more = f" So it is with {len(split):,} sets of tasks in all." if len(split) > 1 else ""
    return (
        f"Tasks {first['task']} and {other['task']} have the same data and opposite verdicts on {question.name!r} "
        f"({first['label']}, {other['label']}).{more} labels.jsonl keeps both: have an expert decide, or drop one."
    )
