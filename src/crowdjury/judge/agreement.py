"""How far annotators agree, beyond what chance would give."""

import numpy as np


def alpha(units: np.ndarray, values: np.ndarray) -> float | None:
    """Krippendorff's alpha for nominal data. Both arguments hold a code from 0 up for each vote.

    None where it is undefined: no unit has two votes, or all such votes are the same.
    """
    sizes = np.bincount(units)
    paired = sizes[units] > 1
    units, values = units[paired], values[paired]
    totals = np.bincount(values).astype(float)
    expected = len(values) ** 2 - (totals**2).sum()
    if not expected:
        return None
    cells, counts = np.unique(units * len(totals) + values, return_counts=True)
    matches = (counts * (counts - 1) / (sizes[cells // len(totals)] - 1)).sum()
    return float(1 - (len(values) - 1) * (len(values) - matches) / expected)
