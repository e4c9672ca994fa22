"""How far apart two orders of the same items are."""

import numpy as np


def distances(one: tuple[np.ndarray, np.ndarray], other: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Between each of some orders and each of some others. Both are (place, bucket), with a row for each order.

    It is the share of pairs of items that are the other way round (Kendall's distance), or the share of items that are
    in another bucket if that is more. A pair that only one of the two orders has counts half.
    """
    size = one[0].shape[1]
    mine, theirs = (
        (place[:, :, None] < place[:, None, :]).reshape(len(place), -1).astype(np.float32) for place, _ in (one, other)
    )
    differing = mine.sum(axis=1)[:, None] + theirs.sum(axis=1) - 2 * mine @ theirs.T
    moved = (one[1][:, None, :] != other[1]).sum(axis=2)
    return np.maximum(differing.astype(float) / max(size * (size - 1), 1), moved / max(size, 1))
