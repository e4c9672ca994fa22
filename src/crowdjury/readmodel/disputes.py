"""Where votes differ from verdicts, over the whole project, and what annotators wrote beside their answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.model.columns import Table, lists_by, objects, pick, take
from crowdjury.model.others import read_others
from crowdjury.model.questions import Question

MOST_PAIRS, MOST_CLASSES, MOST_NOTES = 10, 12, 10
EXAMPLES = 5  # tasks of each pair or note
MOST_DISPUTED = 10  # tasks of each question


def disputes(
    questions: Sequence[Question], compared: Sequence[Table], ids: np.ndarray, shown: np.ndarray
) -> dict[str, Table]:
    """The tables `disputes`, with a row for each question, and `mixups`. Only tasks that are `shown` count.

    `mixups` has a row for each task and each of the commonest pairs of classes that its votes mix up.
    """
    rows, mixups = [], [np.zeros((0, 3), int)]
    for number, (question, every) in enumerate(zip(questions, compared, strict=True)):
        votes = take(every, (every["reason"] == "") & every["tested"] & shown[every["task_row"]])
        wrong = take(votes, ~votes["agrees"])
        against, cast = (np.bincount(each["task_row"], minlength=len(ids)) for each in (wrong, votes))
        worst = np.lexsort((cast, -against))[: min(MOST_DISPUTED, np.count_nonzero(against))]
        row: dict[str, Any] = {
            "votes": int(cast.sum()),
            "wrong": int(against.sum()),
            "classes": [],
            "matrix": [],
            "pairs": [],
        }
        row["tasks"] = [[at, against[at], cast[at]] for at in worst]
        if classes := kinds.of(question).view.classes(question):
            names = pd.Index(classes, dtype=object)
            verdict, said = (names.get_indexer(votes[name]) for name in ("verdict", "said"))
            known = (verdict >= 0) & (said >= 0)
            row |= _matrix(names, verdict[known], said[known])
            mixed = known & ~votes["agrees"]
            row["pairs"], pair, task = _pairs(names, verdict[mixed], said[mixed], votes["task_row"][mixed], ids)
            mixups.append(np.column_stack([np.full(len(pair), number), pair, task]))
        rows.append(row)
    columns = ("votes", "wrong", "classes", "matrix", "pairs", "tasks")
    return {
        "disputes": {name: objects([row[name] for row in rows]) for name in columns},
        "mixups": dict(zip(("number", "pair", "task_row"), np.concatenate(mixups).T, strict=True)),
    }


def notes(answers: Table, ids: np.ndarray, shown: np.ndarray) -> dict[str, Table]:
    """`notes` has every free-text answer, folded for searching, and `common_notes` those that recur most."""
    rows = np.flatnonzero(answers["others"].astype(bool) & pick(shown, answers["task_row"], False))
    rows = rows[~pd.Index(answers["annotation"][rows]).duplicated()]
    written = {
        cell: [text for _, text, is_note in read_others(cell) if is_note] for cell in set(answers["others"][rows])
    }
    found = [(answers["task_row"][row], text) for row in rows for text in written[answers["others"][row]]]
    tasks, folded = np.array([task for task, _ in found], int), objects([fold(text) for _, text in found])
    spellings = {key: text for key, (_, text) in zip(folded[::-1], found[::-1], strict=True)}
    common = Counter(folded.tolist()).most_common(MOST_NOTES)
    return {
        "notes": {"task_row": tasks, "folded": folded},
        "common_notes": {
            "text": objects([spellings[key] for key, _ in common]),
            "times": objects([times for _, times in common]),
            "tasks": objects([ids[pd.unique(tasks[folded == key])[:EXAMPLES]].tolist() for key, _ in common]),
        },
    }


def fold(text: str) -> str:
    return " ".join(text.casefold().split())


def _matrix(names: pd.Index, verdict: np.ndarray, said: np.ndarray) -> dict[str, list[Any]]:
    """Verdicts by votes. Of many classes, it holds those that are most often mixed up."""
    both, differs = np.concatenate([verdict, said]), np.tile(verdict != said, 2)
    used, mixed = (np.bincount(each, minlength=len(names)) for each in (both, both[differs]))
    kept = np.sort(np.lexsort((-used, -mixed))[: min(MOST_CLASSES, np.count_nonzero(used))])
    place = np.full(len(names), len(kept))  # the last row and column are all the other classes
    place[kept] = np.arange(len(kept))
    width = len(kept) + 1
    matrix = np.bincount(place[verdict] * width + place[said], minlength=width**2).reshape(width, width)
    return {"classes": names[kept].tolist(), "matrix": matrix[:-1].tolist()}


def _pairs(
    names: pd.Index, verdict: np.ndarray, said: np.ndarray, task: np.ndarray, ids: np.ndarray
) -> tuple[list[list[Any]], np.ndarray, np.ndarray]:
    """The commonest pairs as [class, class, votes, tasks, examples]; then the pair and the task of each mix-up."""
    code = np.minimum(verdict, said) * len(names) + np.maximum(verdict, said)
    codes, votes = np.unique(code, return_counts=True)
    top = np.argsort(-votes, kind="stable")[:MOST_PAIRS]
    pair = pd.Index(codes[top]).get_indexer(code)
    cells, counts = np.unique((pair * len(ids) + task)[pair >= 0], return_counts=True)
    pair, task = np.divmod(cells[np.argsort(-counts, kind="stable")], max(len(ids), 1))
    examples, tasks = lists_by(pair, ids[task], len(top), EXAMPLES), np.bincount(pair, minlength=len(top))
    one, other = np.divmod(codes[top], len(names))
    return [*map(list, zip(names[one], names[other], votes[top], tasks, examples, strict=True))], pair, task
