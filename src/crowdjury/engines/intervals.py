"""The 90% interval of a worker's accuracy, when the verdicts that it is measured against are themselves uncertain."""

import numpy as np
from scipy.special import betaincinv

INTERVAL = (0.05, 0.95)


def lost_votes(worker: np.ndarray, right: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """By worker, how many votes' worth of information is lost to doubt about which are `right`.

    A vote on a doubtful task tells less than a vote on a known one: the missing-information principle.
    """
    return np.bincount(worker, right * (1 - right), len(accuracy)) / (accuracy * (1 - accuracy))


def beta_interval(accuracy: np.ndarray, votes: np.ndarray, prior: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
    """The interval of a share seen in so many votes. Jeffreys' prior keeps a short, spotless record in doubt."""
    low, high = (betaincinv(accuracy * votes + prior, (1 - accuracy) * votes + prior, level) for level in INTERVAL)
    return np.minimum(low, accuracy), np.maximum(high, accuracy)
