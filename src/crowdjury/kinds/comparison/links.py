"""Link tasks, ranked items and pairs to each other by row number, for the pages."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdjury.kinds.comparison.chains import overturning_chains
from crowdjury.model.columns import Table, length, lists_by, objects, pick, take

TASKS_PER_PAIR = 12  # that a page links to
HEAD_TO_HEAD = 10  # items at the top of each group


def link_tables(tasks: Table, ranking: Table, pairs: Table, answers: Table) -> None:
    if not (size := length(ranking)):
        return
    items = {key: row for row, key in enumerate(_keys(ranking, "item"))}
    left, right, winner, loser = (
        np.array([items.get(key, -1) for key in _keys(table, column)], int)
        for table, column in ((tasks, "left"), (tasks, "right"), (pairs, "higher"), (pairs, "lower"))
    )
    numbers = {code: row for row, code in enumerate(_unordered(winner, loser, size))}
    pair = np.array([numbers.get(code, -1) for code in _unordered(left, right, size)], int)
    # A tie beats nothing, and nor does an expert's answer that the ranking had to go against to break a cycle.
    tied = pairs["winner"] != pairs["higher"]
    overturned = pairs["overturned"].astype(bool) & ~tied
    chains = overturning_chains(winner, loser, pairs["confidence"], overturned, tied)
    tasks |= {"pair": pick(np.arange(len(winner)), pair, None), "overturned": pick(overturned, pair, False)}
    pairs |= {
        "winner_row": winner,
        "loser_row": loser,
        "chain": objects([chains.get(at) for at in range(len(winner))]),
        "tasks": lists_by(pair[pair >= 0], tasks["task"][pair >= 0], len(winner), TASKS_PER_PAIR),
    }

    is_vote = (answers["reason"] == "") & ~answers["gold"].astype(bool)
    votes = take({name: answers[name] for name in ("value", "verdict_row")}, is_vote)
    ranking["against"] = _head_to_head(ranking, left[votes["verdict_row"]], right[votes["verdict_row"]], votes["value"])

    shown, first = np.unique(np.concatenate([left, right]), return_index=True)
    place = np.full(size, -1)
    place[shown[shown >= 0]] = first[shown >= 0]
    ranking |= {"shown_task": pick(np.tile(tasks["task"], 2), place, None), "shown_left": place < len(left)}


def _head_to_head(ranking: Table, left: np.ndarray, right: np.ndarray, value: np.ndarray) -> np.ndarray:
    """For each top item, its [wins, losses, ties] against each top item of its group, or None if they never met."""
    question, group, rows = ranking["question"], ranking["group"], np.arange(length(ranking))
    starts = np.append(True, (question[1:] != question[:-1]) | (group[1:] != group[:-1]))
    place = rows - np.maximum.accumulate(rows * starts)
    top = np.append(place < HEAD_TO_HEAD, False)
    met = top[left] & top[right] & (left != right)
    left, right, value = left[met], right[met], value[met]
    records = np.zeros((len(rows), HEAD_TO_HEAD, 3), int)
    for own, other, side in ((left, right, "left"), (right, left, "right")):
        np.add.at(records, (own, place[other], np.where(value == "tie", 2, value != side)), 1)
    against = np.full(len(rows), None)
    against[top[:-1]] = objects([[each if any(each) else None for each in row] for row in records[top[:-1]].tolist()])
    return against


def _keys(table: Table, column: str) -> Iterator[tuple[Any, ...]]:
    return zip(table["question"].tolist(), table["group"].tolist(), table[column].tolist(), strict=True)


def _unordered(one: np.ndarray, other: np.ndarray, size: int) -> list[int]:
    return (np.minimum(one, other) * size + np.maximum(one, other)).tolist()
