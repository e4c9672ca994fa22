"""Check the caller's tables of votes and gold, and encode them as `Comparisons`."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdjury.engines.ids import encode_ids, look_up, refuse_text_matches
from crowdjury.engines.labels.votes import read_times
from crowdjury.engines.pairs.comparisons import Comparisons, PairTasks, PairVotes
from crowdjury.engines.pairs.graph import Graph
from crowdjury.engines.tables import GoldByTask, check_table, most_frequent

Gold: TypeAlias = pd.DataFrame | GoldByTask | None


def read_comparisons(
    votes: pd.DataFrame, gold: Gold, per_task: bool, unvoted: pd.DataFrame | None = None
) -> Comparisons:
    """Votes, gold and `unvoted` tasks are coded together, in that order, so an item or a task need have no votes."""
    votes = check_columns(votes, "votes", ["worker", "left", "right"])
    if per_task and len(votes) and "task" not in votes:
        raise ValueError("per_task=True needs a 'task' column in votes: add one, or pass per_task=False")
    gold = gold_frame(gold, votes, per_task)
    frames = [votes, gold] if len(gold) else [votes]
    frames += [] if unvoted is None else [unvoted]
    n_votes, gold_rows = len(votes), len(votes) + np.arange(len(gold))

    (worker,), worker_ids = _encode(votes["worker"])
    sides, names = _encode(*(frame[side] for side in ("left", "right") for frame in frames))
    left, right = np.concatenate(sides[: len(frames)]), np.concatenate(sides[len(frames) :])
    side = np.concatenate([read_sides(*each, names) for each in zip(frames, sides, sides[len(frames) :], strict=False)])
    task, task_ids = _encode_optional(frames, "task")
    left, right, item_ids, group, group_ids = _items(frames, left, right, names)

    shown = np.where(left <= right, 1, -1)
    answer = side * shown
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

    contest_gold = _majority_gold(contest[gold_rows], answer[gold_rows], len(contest_pair))
    has_task = np.flatnonzero(task >= 0)
    example = np.zeros(len(task_ids), dtype=int)
    example[task[has_task]] = has_task
    clash = has_task[pair[has_task] != pair[example[task[has_task]]]]
    if len(clash):
        raise ValueError(
            f"task {task_ids[task[clash[0]]]!r} compares different items, or lies in different groups, in different "
            "rows: give each comparison its own task id, or drop the 'task' column"
        )
    gold_rows = gold_rows[task[gold_rows] >= 0]
    own_gold = _majority_gold(task[gold_rows], answer[gold_rows], len(task_ids))
    tasks = PairTasks(
        ids=task_ids,
        contest=contest[example],
        first=first[example],
        second=second[example],
        shown=np.where(np.bincount(task[has_task], shown[has_task], len(task_ids)) >= 0, 1, -1),
        gold=np.where(np.isnan(own_gold), contest_gold[contest[example]], own_gold),
        has_own_gold=~np.isnan(own_gold),
    )
    return Comparisons(
        votes=PairVotes(contest[rows], worker[rows], answer[rows], shown[rows], task[rows]),
        tasks=tasks,
        graph=graph,
        pair=contest_pair[contest_pair < graph.n_pairs],
        gold=contest_gold,
        per_task=per_task,
        worker_ids=worker_ids,
        item_ids=item_ids,
        group=group,
        group_ids=group_ids,
        has_ties=bool((answer[rows] == 0).any() or (tasks.gold == 0).any()),
        time=pd.Index(read_times(votes["time"]))[rows] if "time" in votes else None,
    )


def _encode(*columns: pd.Series) -> tuple[list[np.ndarray], np.ndarray]:
    codes, ids = encode_ids(*columns)
    return codes, np.fromiter(ids, dtype=object, count=len(ids))


def read_sides(frame: pd.DataFrame, left: np.ndarray, right: np.ndarray, names: np.ndarray) -> np.ndarray:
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


def _encode_optional(frames: list[pd.DataFrame], column: str) -> tuple[np.ndarray, np.ndarray]:
    """Codes of a column over all rows, -1 where a frame lacks it, and its ids."""
    codes, ids = _encode(*(frame[column] for frame in frames if column in frame))
    return np.concatenate([codes.pop(0) if column in frame else np.full(len(frame), -1) for frame in frames]), ids


def _items(
    frames: list[pd.DataFrame], left: np.ndarray, right: np.ndarray, names: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]:
    """With a group column, one name is a different item in each group. Rows with no group form a group together."""
    group, group_ids = _encode_optional(frames, "group")
    if not len(group_ids):
        return left, right, names, None, group_ids
    if (group < 0).any():
        group, group_ids = np.where(group < 0, len(group_ids), group), np.append(group_ids, np.array([None]))
    keys, codes = np.unique(np.tile(group, 2) * len(names) + np.r_[left, right], return_inverse=True)
    return codes[: len(left)], codes[len(left) :], names[keys % len(names)], keys // len(names), group_ids


def _majority_gold(owner: np.ndarray, answer: np.ndarray, size: int) -> np.ndarray:
    """The answer that gold gives most often for each owner; NaN where there is none, or experts are evenly split."""
    agreed = np.full(size, np.nan)
    owners, answers = most_frequent(owner, answer + 1, 3)
    agreed[owners] = answers - 1
    return agreed


def check_columns(frame: pd.DataFrame, name: str, required: list[str]) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame) and frame.shape == (0, 0):
        return pd.DataFrame(columns=[*required, "winner"])
    needs = f"{', '.join(required)} and winner (or side)"
    check_table(frame, name, required, needs)
    if "winner" not in frame and "side" not in frame:
        check_table(frame, name, ["winner"], needs)
    if frame.columns.has_duplicates:
        raise ValueError(f"{name} has two columns named {frame.columns[frame.columns.duplicated()][0]!r}: keep one")
    if name == "votes" and "task" in frame:
        check_table(frame, name, ["task"], needs)
    return frame


def gold_frame(gold: Gold, votes: pd.DataFrame, per_task: bool) -> pd.DataFrame:
    if gold is None:
        return pd.DataFrame()
    if isinstance(gold, Mapping | pd.Series):
        return _gold_by_task(dict(gold.items()), votes)
    gold = check_columns(gold, "gold", ["left", "right"])
    for name, columns in (("item", ["left", "right"]), ("task", ["task"]), ("group", ["group"])):
        if len(gold) and columns[0] in gold and columns[0] in votes:
            ids = (encode_ids(*(frame[column] for column in columns))[1] for frame in (votes, gold))
            refuse_text_matches(name, *ids)
    return _with_task_and_group(gold, votes, per_task)


def _with_task_and_group(gold: pd.DataFrame, votes: pd.DataFrame, per_task: bool) -> pd.DataFrame:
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
