"""Check the columns of the caller's votes and gold, and bring gold of any form to one table."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from crowdjury.engines.ids import encode_ids, refuse_text_matches
from crowdjury.engines.tables import GoldByTask, check_table

Gold: TypeAlias = pd.DataFrame | GoldByTask | None


def checked(frame: pd.DataFrame, name: str, required: list[str]) -> pd.DataFrame:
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
    gold = checked(gold, "gold", ["left", "right"])
    for name, columns in (("item", ["left", "right"]), ("task", ["task"]), ("group", ["group"])):
        if len(gold) and columns[0] in gold and columns[0] in votes:
            ids = (encode_ids(*(frame[column] for column in columns))[1] for frame in (votes, gold))
            refuse_text_matches(name, *ids)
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
