"""Check the caller's votes and gold, and code them as the arrays that every ranking engine reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdjury.engines.lookalikes import refuse_lookalikes
from crowdjury.engines.pairs.graph import Graph
from crowdjury.engines.pairs.ids import encode, look_up

Gold: TypeAlias = pd.DataFrame | pd.Series | Mapping[Any, Any] | None
BLOCK = 4096  # votes


@dataclass(frozen=True)
class Votes:
    """One entry per vote, sorted by contest. "First" is the item of the pair with the lower code."""

    contest: np.ndarray
    worker: np.ndarray
    answer: np.ndarray  # +1 the first item wins, -1 the second, 0 a tie
    shown: np.ndarray  # +1 the first item was on the left, -1 on the right
    task: np.ndarray  # -1 without a task column

    def __getitem__(self, rows: np.ndarray | slice) -> "Votes":
        return Votes(self.contest[rows], self.worker[rows], self.answer[rows], self.shown[rows], self.task[rows])

    def blocks(self, contests: int) -> list[tuple[slice, "Votes"]]:
        """Runs of contests with their votes, renumbered from 0, and few enough to stay in the processor's cache."""
        blocks = []
        for start, end in pairwise([*np.unique(np.r_[0, self.contest[BLOCK::BLOCK]]).tolist(), contests]):
            some = self[slice(*np.searchsorted(self.contest, [start, end]))]
            blocks.append((slice(start, end), replace(some, contest=some.contest - start)))
        return blocks


@dataclass(frozen=True)
class Tasks:
    ids: np.ndarray
    contest: np.ndarray
    first: np.ndarray
    second: np.ndarray
    shown: np.ndarray
    gold: np.ndarray  # coded like an answer; NaN without gold


@dataclass(frozen=True)
class Comparisons:
    """Votes on contests. A contest is what gets one verdict: a pair of items, or with `per_task` a task.

    The contests between two different items come first, sorted by pair, and `pair` has an entry for each. Those
    of an item with itself follow; there "first" means the left side.
    """

    votes: Votes
    tasks: Tasks
    graph: Graph
    pair: np.ndarray
    gold: np.ndarray  # per contest, coded like an answer; NaN without gold
    per_task: bool
    worker_ids: np.ndarray
    item_ids: np.ndarray
    group: np.ndarray  # per item
    group_ids: np.ndarray

    @property
    def ranking_votes(self) -> Votes:
        """The votes between two different items."""
        return self.votes[: np.searchsorted(self.votes.contest, len(self.pair))]

    @property
    def pair_gold(self) -> np.ndarray:
        """Per pair, +1 or -1 where gold fixes its direction, otherwise 0."""
        gold = np.nan_to_num(self.gold[: len(self.pair)])
        if self.per_task:
            gold = gold * self.lone
        return np.bincount(self.pair, gold, self.graph.n_pairs)

    @property
    def lone(self) -> np.ndarray:
        """Per contest between two items: is it the only one that either of them is in?"""
        first, second = self.graph.first[self.pair], self.graph.second[self.pair]
        contests = np.bincount(np.r_[first, second], minlength=self.graph.n_items)
        return (contests[first] == 1) & (contests[second] == 1)

    def tally(self) -> np.ndarray:
        """Per contest, the votes for the first item, for a tie and for the second item."""
        cell = 3 * self.votes.contest + (1 - self.votes.answer)
        return np.bincount(cell, minlength=3 * len(self.gold)).reshape(-1, 3)

    def pair_tally(self) -> np.ndarray:
        """The same, per pair."""
        votes = self.ranking_votes
        cell = 3 * self.pair[votes.contest] + (1 - votes.answer)
        return np.bincount(cell, minlength=3 * self.graph.n_pairs).reshape(-1, 3)


def read_comparisons(votes: pd.DataFrame, gold: Gold, per_task: bool) -> Comparisons:
    """Votes and gold are coded together, gold rows last, so that an item or a task may occur in gold alone."""
    votes = _checked(votes, "votes", ["worker", "left", "right"])
    if per_task and len(votes) and "task" not in votes:
        raise ValueError("per_task=True needs a 'task' column in votes: add one, or pass per_task=False")
    gold = _gold_frame(gold, votes, per_task)
    frames = [votes, gold] if len(gold) else [votes]
    n_votes = len(votes)

    (worker,), worker_ids = encode(votes["worker"])
    sides, names = encode(*(frame[side] for side in ("left", "right") for frame in frames))
    left, right = np.concatenate(sides[: len(frames)]), np.concatenate(sides[len(frames) :])
    for_left = np.concatenate(
        [_answers(*each, names) for each in zip(frames, sides, sides[len(frames) :], strict=False)]
    )
    task, task_ids = _optional(frames, "task")
    left, right, item_ids, group, group_ids = _items(frames, left, right, names)

    shown = np.where(left <= right, 1, -1)
    answer = for_left * shown
    first, second = np.minimum(left, right), np.maximum(left, right)
    n_items = max(len(item_ids), 1)
    alone = first == second
    keys, pair = np.unique((alone * n_items + first) * n_items + second, return_inverse=True)
    keys = keys[keys < n_items**2]
    graph = Graph(keys // n_items, keys % n_items, len(item_ids))
    if group is None:
        links = coo_array((np.ones(len(keys)), (graph.first, graph.second)), shape=(len(item_ids),) * 2)
        count, group = connected_components(links, directed=False)
        group_ids = np.arange(count).astype(object)

    contest, contest_pair = pair, np.arange(pair.max(initial=-1) + 1)
    if len(task_ids):
        stride = len(task_ids) + 1
        keys, contest = np.unique(pair * stride + np.where(alone | per_task, task + 1, 0), return_inverse=True)
        contest_pair = keys // stride

    rows = np.arange(n_votes)
    if len(task_ids):
        rows = rows[~pd.Series(task[:n_votes] * len(worker_ids) + worker).duplicated(keep="last").to_numpy()]
    # One order for any input, so that sums are the same to the last bit.
    rows = rows[np.argsort(((contest[rows] * len(worker_ids) + worker[rows]) * 3 + answer[rows]) * 3 + shown[rows])]

    contest_gold = _agreed(contest[n_votes:], answer[n_votes:], len(contest_pair))
    has_task = np.flatnonzero(task >= 0)
    example = np.zeros(len(task_ids), dtype=int)
    example[task[has_task]] = has_task
    clash = has_task[pair[has_task] != pair[example[task[has_task]]]]
    if len(clash):
        raise ValueError(
            f"task {task_ids[task[clash[0]]]!r} compares different items, or lies in different groups, in different "
            "rows: give each comparison its own task id, or drop the 'task' column"
        )
    gold_rows = has_task[has_task >= n_votes]
    own_gold = _agreed(task[gold_rows], answer[gold_rows], len(task_ids))
    tasks = Tasks(
        ids=task_ids,
        contest=contest[example],
        first=first[example],
        second=second[example],
        shown=np.where(np.bincount(task[has_task], shown[has_task], len(task_ids)) >= 0, 1, -1),
        gold=np.where(np.isnan(own_gold), contest_gold[contest[example]], own_gold),
    )
    return Comparisons(
        votes=Votes(contest[rows], worker[rows], answer[rows], shown[rows], task[rows]),
        tasks=tasks,
        graph=graph,
        pair=contest_pair[contest_pair < graph.n_pairs],
        gold=contest_gold,
        per_task=per_task,
        worker_ids=worker_ids,
        item_ids=item_ids,
        group=group,
        group_ids=group_ids,
    )


def _checked(frame: pd.DataFrame, name: str, required: list[str]) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"{name} must be a DataFrame with columns {[*required, 'winner']}, not {type(frame).__name__}")
    if frame.shape == (0, 0):
        return pd.DataFrame(columns=[*required, "winner"])
    missing = [column for column in required if column not in frame]
    if "winner" not in frame and "side" not in frame:
        missing.append("winner")
    if missing:
        raise ValueError(
            f"{name} has no column {', '.join(map(repr, missing))}: it needs {', '.join(required)} and winner "
            f"(or side), and has {list(frame.columns)}"
        )
    if frame.columns.has_duplicates:
        raise ValueError(f"{name} has two columns named {frame.columns[frame.columns.duplicated()][0]!r}: keep one")
    for column in [*required, "task"] if name == "votes" else required:
        if column in frame and (blank := frame[column].isna()).any():
            raise ValueError(f"{name} has no {column!r} in row {blank.idxmax()!r}: fill it in or drop the row")
    return frame


def _gold_frame(gold: Gold, votes: pd.DataFrame, per_task: bool) -> pd.DataFrame:
    if gold is None:
        return pd.DataFrame()
    if isinstance(gold, Mapping | pd.Series):
        return _gold_by_task(dict(gold.items()), votes)
    gold = _checked(gold, "gold", ["left", "right"])
    for name, columns in (("item", ["left", "right"]), ("task", ["task"]), ("group", ["group"])):
        if len(gold) and columns[0] in gold and columns[0] in votes:
            refuse_lookalikes(name, *(encode(*(frame[column] for column in columns))[1] for frame in (votes, gold)))
    return _completed(gold, votes, per_task)


def _completed(gold: pd.DataFrame, votes: pd.DataFrame, per_task: bool) -> pd.DataFrame:
    """Gold with the task and group of each row taken from the votes, where it does not name them."""
    if len(votes):
        gold = gold.drop(columns=[column for column in ("task", "group") if column in gold and column not in votes])
    needed = [column for column in ["task"] * per_task + ["group"] if column in votes and column not in gold]
    for column in needed if len(gold) else []:
        by = [key for key in ("task", "group") if key in gold and key in votes]
        seen: dict[tuple[Any, ...], set[Any]] = {}
        for left, right, value, *rest in votes[["left", "right", column, *by]].itertuples(index=False):
            seen.setdefault((frozenset((left, right)), *rest), set()).add(value)
        values = []
        for left, right, *rest in gold[["left", "right", *by]].itertuples(index=False):
            found = seen.get((frozenset((left, right)), *rest), set())
            if len(found) > 1 or (not found and column == "group"):
                raise ValueError(
                    f"gold on {left!r} and {right!r} matches {len(found)} {column}s: add a {column!r} column to gold"
                )
            values.append(next(iter(found), None))
        gold = gold.assign(**{column: pd.Series(values, index=gold.index, dtype=object)})
    return gold


def _gold_by_task(winners: dict[Any, Any], votes: pd.DataFrame) -> pd.DataFrame:
    if not winners:
        return pd.DataFrame()
    if "task" not in votes:
        raise ValueError("gold by task needs a 'task' column in votes: add one, or pass DataFrame(left, right, winner)")
    known = set(votes["task"])
    if unknown := [task for task in winners if task not in known]:
        raise ValueError(
            f"gold names task {unknown[0]!r}, which has no votes, so its items are unknown: "
            "pass gold as DataFrame(task, left, right, winner)"
        )
    columns = [column for column in ("task", "left", "right", "group") if column in votes]
    rows = votes.loc[[task in winners for task in votes["task"]], columns].drop_duplicates()
    return rows.assign(winner=pd.Series([winners[task] for task in rows["task"]], index=rows.index, dtype=object))


def _answers(frame: pd.DataFrame, left: np.ndarray, right: np.ndarray, names: np.ndarray) -> np.ndarray:
    """+1 where the left side won, -1 where the right side did, 0 for a tie."""
    if "winner" not in frame:
        return _by_side(frame)
    by_winner = _by_winner(frame, left, right, names)
    if "side" not in frame:
        return by_winner
    by_side = _by_side(frame)
    # For an item against itself, the winner says only whether a side won.
    named = look_up(frame["winner"], names) != -1
    clash = np.where(left == right, named != (by_side != 0), by_side != by_winner)
    if clash.any():
        row = int(np.argmax(clash))
        winner, side = (frame[column].iloc[row : row + 1].tolist()[0] for column in ("winner", "side"))
        raise ValueError(
            f"winner {winner!r} and side {side!r} clash in row {frame.index[row]}: drop one of the columns"
        )
    return by_side


def _by_side(frame: pd.DataFrame) -> np.ndarray:
    side = look_up(frame["side"], np.array(["left", "right", "tie"], dtype=object))
    if (side == -2).any():
        value = frame["side"].iloc[int(np.argmax(side == -2))]
        raise ValueError(
            f"side {value!r} is unknown: use 'left' or 'right', and 'tie' or nothing for a tie, or drop the column"
        )
    return (side == 0).astype(int) - (side == 1)


def _by_winner(frame: pd.DataFrame, left: np.ndarray, right: np.ndarray, names: np.ndarray) -> np.ndarray:
    winner = look_up(frame["winner"], names)
    stray = (winner != left) & (winner != right) & (winner != -1)
    if stray.any():
        row = int(np.argmax(stray))
        raise ValueError(
            f"winner {frame['winner'].iloc[row : row + 1].tolist()[0]!r} is neither side of its comparison: use "
            f"{names[left[row]]!r} (left), {names[right[row]]!r} (right), or nothing for a tie"
        )
    # Naming the winner of an item against itself does not say which side won, and comes out as a tie.
    return (winner == left).astype(int) - (winner == right)


def _optional(frames: list[pd.DataFrame], column: str) -> tuple[np.ndarray, np.ndarray]:
    """Codes of a column over all rows, -1 where a frame lacks it, and its ids."""
    codes, ids = encode(*(frame[column] for frame in frames if column in frame))
    return np.concatenate([codes.pop(0) if column in frame else np.full(len(frame), -1) for frame in frames]), ids


def _items(
    frames: list[pd.DataFrame], left: np.ndarray, right: np.ndarray, names: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]:
    """With a group column, one name is a different item in each group. Rows with no group form a group together."""
    group, group_ids = _optional(frames, "group")
    if not len(group_ids):
        return left, right, names, None, group_ids
    if (group < 0).any():
        group, group_ids = np.where(group < 0, len(group_ids), group), np.append(group_ids, np.array([None]))
    keys, codes = np.unique(np.tile(group, 2) * len(names) + np.r_[left, right], return_inverse=True)
    return codes[: len(left)], codes[len(left) :], names[keys % len(names)], keys // len(names), group_ids


def _agreed(owner: np.ndarray, answer: np.ndarray, size: int) -> np.ndarray:
    """The answer that gold gives most often for each owner; NaN where there is none, or experts are evenly split."""
    agreed = np.full(size, np.nan)
    owners, local = np.unique(owner, return_inverse=True)
    counts = np.bincount(3 * local + answer + 1, minlength=3 * len(owners)).reshape(-1, 3)
    clear = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
    agreed[owners[clear]] = counts.argmax(axis=1)[clear] - 1
    return agreed
