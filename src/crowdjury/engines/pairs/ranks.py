"""Ranks within groups, and their 90% intervals."""

import numpy as np
from scipy.special import ndtri

POINTS = 16  # equally likely points that stand for one item's uncertain score
Z90 = float(ndtri(0.95))


def ranks(score: np.ndarray, group: np.ndarray) -> np.ndarray:
    """1 for the best of each group. Equal scores are ranked in the order of their ids."""
    order = np.lexsort((-score, group))
    rank = np.empty(len(score), dtype=int)
    rank[order] = np.arange(len(score)) - np.searchsorted(group[order], group[order]) + 1
    return rank


def rank_intervals(score: np.ndarray, sd: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best and the worst rank that each item plausibly has, given independent Gaussian scores.

    An item's rank is one plus the number of others above it. That number varies with the item's own score, and with
    the others' (a sum of coin flips); the two spreads add in quadrature. One sort serves all items, and as nothing is
    drawn at random, one more vote moves an interval only a little.
    """
    offsets = ndtri((np.arange(POINTS) + 0.5) / POINTS)
    # Groups are laid side by side on one axis, best first.
    span = 2 * (np.abs(score) + 3 * sd).max(initial=0) + 1
    centre = group * span - score
    points = (centre[:, None] + sd[:, None] * offsets).ravel()
    order = np.argsort(points, kind="stable")
    points = points[order]
    share = np.arange(POINTS + 1) / POINTS
    flips = np.r_[0, np.cumsum(np.diff(share * (1 - share))[order % POINTS])]
    size = np.bincount(group)
    earlier = (np.cumsum(size) - size)[group]

    def others_above(z: float) -> tuple[np.ndarray, np.ndarray]:
        passed, own = np.searchsorted(points, centre + z * sd), np.mean(offsets < z)
        return passed / POINTS - earlier - own, np.maximum(flips[passed] - own * (1 - own), 0)

    middle, variance = others_above(0)
    best, worst = (np.sqrt((others_above(z)[0] - middle) ** 2 + Z90**2 * variance) for z in (-Z90, Z90))
    rank = ranks(score, group)
    low, high = np.rint(1 + middle - best).astype(int), np.rint(1 + middle + worst).astype(int)
    return np.clip(low, 1, rank), np.clip(high, rank, size[group])
