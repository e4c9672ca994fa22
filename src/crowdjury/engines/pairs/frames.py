"""Check the columns of the caller's votes and gold, and bring gold of any form to one table."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from crowdjury.engines.lookalikes import refuse_lookalikes
from crowdjury.engines.pairs.ids import encode

Gold: TypeAlias = pd.DataFrame | pd.Series | Mapping[Any, Any] | None


def checked(frame: pd.DataFrame, name: str, required: list[str]) -> pd.DataFrame:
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


def gold_frame(gold: Gold, votes: pd.DataFrame, per_task: bool) -> pd.DataFrame:
    if gold is None:
        return pd.DataFrame()
    if isinstance(gold, Mapping | pd.Series):
        return _gold_by_task(dict(gold.items()), votes)
    gold = checked(gold, "gold", ["left", "right"])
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
