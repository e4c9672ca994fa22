"""Tie a project's rankings, pairs and tasks to each other by row number."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from crowdjury.readmodel.chains import overturning_chains
from crowdjury.readmodel.columns import Table, length, lists_by, objects, pick

TASKS_PER_PAIR = 12  # that are kept by name
Z_90 = 1.645  # standard deviations to each end of a 90% interval


class Standings(NamedTuple):
    """The tables as given, with more columns, and one of groups. A row number of -1 means that there is none."""

    tasks: Table  # left_row, right_row, pair, overturned
    ranking: Table  # score_low, score_high, votes won, lost and tied, and where the item is first shown
    pairs: Table  # winner_row, loser_row, chain, and the first tasks that show the pair
    groups: Table  # question, group, first row of the ranking, size, and the ends of a scale for its scores


def cross_reference(tasks: Table, ranking: Table, pairs: Table, votes: Table) -> Standings:
    """`votes` have their `value` and their `row` in `tasks`."""
    size = length(ranking)
    items = {key: row for row, key in enumerate(_keys(ranking, "item"))}

    def rows(table: Table, column: str) -> np.ndarray:
        if not items:
            return np.full(length(table), -1)
        return np.array([items.get(key, -1) for key in _keys(table, column)], int)

    left, right, winner, loser = rows(tasks, "left"), rows(tasks, "right"), rows(pairs, "winner"), rows(pairs, "loser")
    numbers = {code: row for row, code in enumerate(_unordered(winner, loser, size))}
    pair = np.array([numbers.get(code, -1) for code in _unordered(left, right, size)], int)
    # The ranking gives every pair a direction, even one whose verdict is a tie. A tie overturns and beats nothing.
    tied = np.isin(np.arange(len(winner)), pair[tasks["verdict"] == "tie"])
    overturned = pairs["overturned"].astype(bool) & ~tied
    chains = overturning_chains(winner, loser, pairs["confidence"], overturned, tied)
    links = {
        "chain": objects([chains.get(at) for at in range(len(winner))]),
        "tasks": lists_by(pair[pair >= 0], tasks["task"][pair >= 0], len(winner), TASKS_PER_PAIR),
    }
    score, margin = ranking["score"].astype(float), Z_90 * ranking["score_sd"].astype(float)
    ranking = ranking | {"score_low": score - margin, "score_high": score + margin}
    return Standings(
        tasks | {"left_row": left, "right_row": right, "pair": pair, "overturned": pick(overturned, pair, False)},
        ranking
        | _records(left[votes["row"]], right[votes["row"]], votes["value"], size)
        | _shown(tasks, left, right, size),
        pairs | {"winner_row": winner, "loser_row": loser} | links,
        _groups(ranking),
    )


def _keys(table: Table, column: str) -> Iterator[tuple[Any, ...]]:
    return zip(table["question"].tolist(), table["group"].tolist(), table[column].tolist(), strict=True)


def _unordered(one: np.ndarray, other: np.ndarray, size: int) -> list[int]:
    return (np.minimum(one, other) * size + np.maximum(one, other)).tolist()


def _records(left: np.ndarray, right: np.ndarray, value: np.ndarray, size: int) -> Table:
    item = np.concatenate([left, right])
    for_left, for_right = value == "left", value == "right"
    counts = {"won": (for_left, for_right), "lost": (for_right, for_left), "tied": (value == "tie",) * 2}
    return {name: np.bincount(item[np.hstack(among) & (item >= 0)], minlength=size) for name, among in counts.items()}


def _shown(tasks: Table, left: np.ndarray, right: np.ndarray, size: int) -> Table:
    items, first = np.unique(np.concatenate([left, right]), return_index=True)
    place = np.full(size, -1)
    place[items[items >= 0]] = first[items >= 0]
    return {"shown_task": pick(np.tile(tasks["task"], 2), place, None), "shown_left": place < len(left)}


def _groups(ranking: Table) -> Table:
    question, group = ranking["question"], ranking["group"]
    changes = (question[1:] != question[:-1]) | (group[1:] != group[:-1])
    first = np.flatnonzero(np.append(True, changes)[: len(group)])
    score = ranking["score"].astype(float)
    return {
        "question": question[first],
        "group": group[first],
        "first": first,
        "size": np.diff(first, append=len(group)),
        "low": np.minimum.reduceat(np.fmin(score, ranking["score_low"]), first),
        "high": np.maximum.reduceat(np.fmax(score, ranking["score_high"]), first),
    }
