"""What an order says about the normal variables that it sorts, by expectation propagation.

Each variable is above the next: a chain of constraints, as in TrueSkill (Herbrich, Minka and Graepel, 2006). A normal
distribution is held as its precision and its precision times its mean, along the first axis, so that products are sums.
"""

import numpy as np
from scipy.special import log_ndtr


class Chains:
    """Rows are the entries of all orders, each order's best first. Each column is a separate hypothesis."""

    def __init__(self, place: np.ndarray, columns: int) -> None:
        self.links = [np.flatnonzero(place == each) for each in range(1, place.max(initial=0) + 1)]
        self.from_above, self.from_below = np.zeros((2, 2, len(place), columns))

    def sweep(self, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Go down every chain and up again. Gives the orders' messages, and terms that sum to their log-likelihoods."""
        for lower in (*self.links, *self.links[-2::-1]):
            sides = self._sides(prior, lower)
            gap, spread = _gap(*sides)
            push = np.exp(-(gap**2) / 2 - log_ndtr(gap)) / np.sqrt(2 * np.pi)
            for side, sign, messages, rows in zip(
                sides, (1, -1), (self.from_below, self.from_above), (lower - 1, lower), strict=True
            ):
                kept = 1 - push * (push + gap) / (side[0] * spread**2)
                messages[:, rows] = np.stack([side[0], side[1] + sign * push / spread]) / kept - side
        message = self.from_above + self.from_below
        whole = _log_normaliser(prior + message)
        terms = whole - _log_normaliser(prior)
        for lower in self.links:
            sides = self._sides(prior, lower)
            terms[lower] += (
                log_ndtr(_gap(*sides)[0]) + sum(map(_log_normaliser, sides)) - whole[lower - 1] - whole[lower]
            )
        return message, terms

    def _sides(self, prior: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two variables of each link, as they are known without it."""
        return prior[:, lower - 1] + self.from_above[:, lower - 1], prior[:, lower] + self.from_below[:, lower]


def _gap(upper: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean difference in standard deviations, and that standard deviation."""
    spread = np.sqrt(1 / upper[0] + 1 / lower[0])
    return (upper[1] / upper[0] - lower[1] / lower[0]) / spread, spread


def _log_normaliser(normal: np.ndarray) -> np.ndarray:
    return (normal[1] ** 2 / normal[0] - np.log(normal[0])) / 2
