"""How far annotators agree, and how much of that chance would give."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdjury.judge.columns import other_side

NEARLY_ALL = 0.9  # of the votes; if one answer has as many, chance alone gives near-full agreement


class Agreement(NamedTuple):
    """Of the votes on units that have several."""

    votes: int = 0
    alpha: float | None = None  # Krippendorff's, for nominal data; None if all the votes are the same
    raw: float | None = None  # how often two votes on a unit are the same
    dominant: tuple[str, float] | None = None  # an answer that has nearly all the votes, and its share


def agreement(units: np.ndarray, values: np.ndarray, mirrored: np.ndarray) -> Agreement:
    """Each vote has its unit, a code from 0 up, and its value. `mirrored` voters saw the unit's sides swapped."""
    sizes = np.bincount(units)
    paired = sizes[units] > 1
    units, values, votes = units[paired], values[paired], int(paired.sum())
    if not votes:
        return Agreement()
    # Where people saw a pair both ways, which side we call left is an accident, so chance favours neither.
    usual = np.concatenate([values, other_side(values, True)]) if mirrored[paired].any() else values
    codes, answers = pd.factorize(usual, use_na_sentinel=False)
    shares = np.bincount(codes) / len(codes)
    cells, counts = np.unique(units * len(answers) + codes[:votes], return_counts=True)
    raw = float((counts * (counts - 1) / (sizes[cells // len(answers)] - 1)).sum() / votes)
    by_chance = (1 - (shares**2).sum()) * votes / (votes - 1)  # how often two votes would differ
    dominant = (str(answers[shares.argmax()]), float(shares.max())) if shares.max() >= NEARLY_ALL else None
    return Agreement(votes, float(1 - (1 - raw) / by_chance) if by_chance else None, raw, dominant)
