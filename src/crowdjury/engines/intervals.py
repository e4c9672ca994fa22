"""90% intervals: of a worker's accuracy when the verdicts are themselves uncertain, and of a mean over clusters."""

import numpy as np
from scipy.special import betaincinv, ndtri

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


def mean_interval(values: np.ndarray, cluster: np.ndarray, low: float, high: float) -> tuple[float, float, float]:
    """A mean and its 90% interval, where the clusters are the sample and values lie between `low` and `high`.

    One imaginary cluster at each end keeps a few that all agree in doubt.
    """
    mean, code = float(values.mean()), np.unique(cluster, return_inverse=True)[1]
    sums, sizes = np.bincount(code, values - mean), np.bincount(code)
    imaginary = sizes.mean() * (np.array([low, high]) - mean)
    margin = float(ndtri(INTERVAL[1]) * np.sqrt(sums @ sums + imaginary @ imaginary) / len(values))
    return mean, max(mean - margin, low), min(mean + margin, high)
