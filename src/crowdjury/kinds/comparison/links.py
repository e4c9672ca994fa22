"""Link tasks, ranked items and pairs to each other by row number, for the pages."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdjury.kinds.comparison.chains import overturning_chains
from crowdjury.model.columns import Table, length, lists_by, objects, pick, take

TASKS_PER_PAIR = 12  # that a page links to


def link_tables(tasks: Table, ranking: Table, pairs: Table, answers: Table) -> None:
    if not (size := length(ranking)):
        return
    items = {key: row for row, key in enumerate(_keys(ranking, "item"))}
    left, right, winner, loser = (
        np.array([items.get(key, -1) for key in _keys(table, column)], int)
        for table, column in ((tasks, "left"), (tasks, "right"), (pairs, "winner"), (pairs, "loser"))
    )
    numbers = {code: row for row, code in enumerate(_unordered(winner, loser, size))}
    pair = np.array([numbers.get(code, -1) for code in _unordered(left, right, size)], int)
    # The ranking gives every pair a direction, even one whose verdict is a tie. A tie overturns and beats nothing.
    tied = np.isin(np.arange(len(winner)), pair[tasks["verdict"] == "tie"])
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
    item = np.concatenate([left[votes["verdict_row"]], right[votes["verdict_row"]]])
    for name, sides in {"won": ("left", "right"), "lost": ("right", "left"), "tied": ("tie", "tie")}.items():
        ranking[name] = np.bincount(item[np.hstack([votes["value"] == s for s in sides]) & (item >= 0)], minlength=size)

    shown, first = np.unique(np.concatenate([left, right]), return_index=True)
    place = np.full(size, -1)
    place[shown[shown >= 0]] = first[shown >= 0]
    ranking |= {"shown_task": pick(np.tile(tasks["task"], 2), place, None), "shown_left": place < len(left)}


def _keys(table: Table, column: str) -> Iterator[tuple[Any, ...]]:
    return zip(table["question"].tolist(), table["group"].tolist(), table[column].tolist(), strict=True)


def _unordered(one: np.ndarray, other: np.ndarray, size: int) -> list[int]:
    return (np.minimum(one, other) * size + np.maximum(one, other)).tolist()
