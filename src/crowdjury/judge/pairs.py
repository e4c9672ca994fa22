"""Keep one confidence for each compared pair, after an expert's answers have corrected those of its tasks."""

import pandas as pd


def shared_confidence(tasks: pd.DataFrame) -> pd.Series:
    """A review corrects "left" and "right" apart. Tasks with one verdict get the lowest, unless an expert gave it."""
    units = tasks.groupby(["question", "unit"], sort=False)
    shared = units["confidence"].transform("min").mask(units["gold"].transform("any"), 1.0)
    return shared.where(tasks["confidence"].notna())


def with_task_confidence(pairs: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """A pair that shares its verdict with a task names that `task`."""
    if "task" not in pairs:
        return pairs
    keys = ["question", "task"]
    corrected = pairs[keys].astype(object).merge(tasks[[*keys, "confidence"]], "left", keys)["confidence"]
    return pairs.assign(confidence=corrected.fillna(pairs["confidence"]))
