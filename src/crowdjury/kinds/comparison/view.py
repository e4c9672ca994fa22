"""How comparisons look on the pages, and the links between their tasks, items and pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from crowdjury.kinds.view import View
from crowdjury.model.columns import Table, length, lists_by, objects, pick, take
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown

TASKS_PER_PAIR = 12  # that a page links to
HEAD_TO_HEAD = 10  # items at the top of each group
LONGEST_CHAIN = 8  # a longer chain explains nothing to a reader

Links = Mapping[int, list[tuple[int, int, float]]]  # item -> its neighbours, each with the pair and its confidence
Trails = dict[int, tuple[float, list[int]]]  # item -> the weakest link on the way to it, and the pairs on the way


class ComparisonView(View):
    counted = ("left", "right")
    votes_note = "A vote adds its weight to the log-odds of its side."
    annotators_note = "A positive side bias favours the left."

    def text(self, question: Question, value: str) -> str:
        return value.capitalize()

    def classes(self, question: Question) -> tuple[str, ...]:
        return "left", "tie", "right"

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return tuple(side for side in (question.left, question.right) if side)

    def choices(self, question: Question, seen: int) -> int:
        return seen  # most forms offer no tie

    def favourite(self, question: Question, value: str) -> tuple[str, str]:
        return "Favours one answer" if value == "tie" else "Favours one side", value

    def annotator_figures(self, person: Mapping[str, Any]) -> dict[str, tuple[float | None, str]]:
        sided = person["chose_left"] + person["chose_right"]
        left = person["chose_left"] / sided if sided else None
        return {"Chose left": (left, "percent"), "Side bias": (person["side_bias"], "signed")}

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        if not question.ranked:
            return "comparisons, each judged by its own votes"
        items, answers = judgement.ranking[judgement.ranking["question"] == question.name], judgement.answers
        counted = f"{len(items):,} item{'' if len(items) == 1 else 's'}"
        if set(answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "value"]) == {"tie"}:
            return f"{counted} in no order, as every vote is a tie"
        if (groups := items["group"].nunique(dropna=False)) != 1:
            return f"{counted} ranked in {groups:,} groups"
        words = [text for board in judgement.leaderboards if board.question == question.name for text in board.words]
        return " ".join([f"{counted} ranked, best first: {listing(items['item'], 3)}.", *words]).removesuffix(".")

    def add_columns(self, tables: Mapping[str, Table]) -> None:
        _link_tables(tables["tasks"], tables["ranking"], tables["pairs"], tables["answers"])


def _link_tables(tasks: Table, ranking: Table, pairs: Table, answers: Table) -> None:
    """Add columns that link the tables to each other by row number."""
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


def overturning_chains(
    winner: np.ndarray,
    loser: np.ndarray,
    confidence: np.ndarray,
    overturned: np.ndarray,
    tied: np.ndarray | bool = False,
) -> dict[int, list[int]]:
    """For each overturned pair, a shortest chain of pairs won on their own votes; [] if there is none.

    In a chain, the pair's winner beats an item, which beats another, and so on down to the pair's loser.
    Items are numbered by rank, so a chain can pass only through the numbers between its ends. Among chains of one
    length, that with the strongest weakest link is taken.
    """
    if not overturned.any():
        return {}
    down, up = defaultdict(list), defaultdict(list)
    standing = np.flatnonzero(~(overturned | tied))
    columns = (standing, winner[standing], loser[standing], confidence[standing])
    for pair, high, low, sure in zip(*(column.tolist() for column in columns), strict=True):
        down[high].append((low, pair, sure))
        up[low].append((high, pair, sure))
    return {pair: _chain(int(winner[pair]), int(loser[pair]), down, up) for pair in np.flatnonzero(overturned).tolist()}


def _chain(top: int, bottom: int, down: Links, up: Links) -> list[int]:
    from_top: Trails = {top: (1.0, [])}
    from_bottom: Trails = {bottom: (1.0, [])}
    for _ in range(LONGEST_CHAIN):
        if len(from_top) <= len(from_bottom):
            from_top = _step(from_top, down, top, bottom)
        else:
            from_bottom = _step(from_bottom, up, top, bottom)
        if met := from_top.keys() & from_bottom.keys():
            middle = max(sorted(met), key=lambda item: min(from_top[item][0], from_bottom[item][0]))
            return from_top[middle][1] + from_bottom[middle][1][::-1]
        if not (from_top and from_bottom):
            break
    return []


def _step(trails: Trails, links: Links, top: int, bottom: int) -> Trails:
    further: Trails = {}
    for item, (weakest, pairs) in trails.items():
        for neighbour, pair, sure in links.get(item, ()):
            if top <= neighbour <= bottom and (neighbour not in further or min(weakest, sure) > further[neighbour][0]):
                further[neighbour] = (min(weakest, sure), [*pairs, pair])
    return further
