"""Count the votes that each item won, lost and tied. An expert's answer is no vote."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.kinds.remembering import Fit

# The answer that gives the left item, and the right one, each result.
RESULTS = {"wins": ("left", "right"), "losses": ("right", "left"), "ties": ("tie", "tie")}


def with_records(fit: Fit, answers: pd.DataFrame) -> Fit:
    if fit.ranking.empty:
        return fit
    votes = answers[~answers["gold"]]
    groups = fit.ranking["group"].to_numpy(object, na_value=None).tolist()
    rows = {key: row for row, key in enumerate(zip(groups, fit.ranking.index.tolist(), strict=True))}
    shown = fit.tasks[["group", "left", "right"]].to_numpy(object, na_value=None).tolist()
    items = np.array([[rows.get((group, item), -1) for item in pair] for group, *pair in shown], int)
    items, value = items[fit.tasks.index.get_indexer(votes["task"])], votes["value"].to_numpy(object)
    counted = (items >= 0).all(axis=1) & (items[:, 0] != items[:, 1])
    records = {
        name: np.bincount(items[np.column_stack([counted & (value == side) for side in sides])], minlength=len(rows))
        for name, sides in RESULTS.items()
    }
    return replace(fit, ranking=fit.ranking.assign(**records))
