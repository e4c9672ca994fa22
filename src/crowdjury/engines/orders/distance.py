"""How far apart two orders of the same items are."""

import numpy as np


def distances(one: tuple[np.ndarray, np.ndarray], other: tuple[np.ndarray, np.ndarray], ordered: bool) -> np.ndarray:
    """Between each of some orders and each of some others. Both are (place, bucket), with a row for each order.

    It is the share of pairs of items that are the other way round (Kendall's distance), or the share of items that are
    in another bucket if that is more. A pair that only one of the two orders has counts half. Items in different
    buckets are a pair only if the buckets are `ordered`.
    """
    size = one[0].shape[1]
    mine, theirs = _pairs(*one, ordered), _pairs(*other, ordered)
    differing = mine.sum(axis=1)[:, None] + theirs.sum(axis=1) - 2 * mine @ theirs.T
    moved = (one[1][:, None, :] != other[1]).sum(axis=2)
    return np.maximum(differing.astype(float) / max(size * (size - 1), 1), moved / max(size, 1))


def _pairs(place: np.ndarray, bucket: np.ndarray, ordered: bool) -> np.ndarray:
    above = place[:, :, None] < place[:, None, :]
    if not ordered:
        above &= bucket[:, :, None] == bucket[:, None, :]
    return above.reshape(len(place), -1).astype(np.float32)
