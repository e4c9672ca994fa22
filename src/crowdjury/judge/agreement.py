"""How far annotators agree, and how much of that chance would give."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.model.questions import Question

NEARLY_ALL = 0.9  # of the votes; if one answer has as many, chance alone gives near-full agreement
SAMPLE = 200  # of the votes, from which chance is reckoned if they have too many different values


class Agreement(NamedTuple):
    """Of the votes on units that have several."""

    votes: int = 0
    alpha: float | None = None  # Krippendorff's, over the squared distance; None if all the votes are the same
    raw: float | None = None  # how often two votes on a unit agree
    dominant: tuple[str, float] | None = None  # an answer that has nearly all the votes, and its share


def agreement(question: Question, units: np.ndarray, values: np.ndarray, mirrored: np.ndarray) -> Agreement:
    """Each vote has its unit, a code from 0 up, and its value. `mirrored` voters saw the unit's sides swapped."""
    kind, sizes = kinds.of(question), np.bincount(units)
    paired = sizes[units] > 1
    units, values, votes = units[paired], values[paired], int(paired.sum())
    if not votes:
        return Agreement()
    # Where people saw a pair both ways, which side we call left is an accident, so chance favours neither.
    usual = np.concatenate([values, kind.codec.mirror(values, True)]) if mirrored[paired].any() else values
    codes, answers = pd.factorize(usual, use_na_sentinel=False)
    shares = np.bincount(codes) / len(codes)

    cells = pd.DataFrame({"unit": units, "code": codes[:votes]}).value_counts(sort=False).reset_index()
    met = cells.merge(cells, on="unit")
    met = met[met["code_x"] != met["code_y"]]
    weight = (met["count_x"] * met["count_y"]).to_numpy() / (sizes[met["unit"]] - 1) / votes
    apart = kind.distance(question, answers[met["code_x"]], answers[met["code_y"]])

    some, often = answers, shares
    if len(answers) > kind.distance.most_compared:
        size = min(SAMPLE, kind.distance.most_compared)
        some, often = np.sort(usual)[np.linspace(0, len(usual) - 1, size).astype(int)], np.full(size, 1 / size)
    spread = kind.distance(question, np.repeat(some, len(some)), np.tile(some, len(some))) ** 2
    by_chance = spread @ np.outer(often, often).ravel() * votes / (votes - 1)
    return Agreement(
        votes,
        alpha=float(1 - weight @ apart**2 / by_chance) if by_chance else None,
        raw=float(1 - weight @ (apart > question.tolerance)),
        dominant=(str(answers[shares.argmax()]), float(shares.max())) if shares.max() >= NEARLY_ALL else None,
    )
