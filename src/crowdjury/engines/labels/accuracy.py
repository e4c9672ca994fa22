"""Each worker's accuracy against labels that are themselves uncertain."""

import numpy as np
from scipy.special import betaincinv

from crowdjury.engines.labels.votes import Votes

PRIOR_VOTES = 3
"""A worker is taken to have been as accurate as the crowd on this many votes before their first."""
INTERVAL = (0.05, 0.95)
WIDENING = 0.75
"""The two reasons to widen an interval overlap, so each counts this much. At 1, simulations cover up to 98%."""


def accuracy_interval(votes: Votes, right: np.ndarray, rival: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each worker's accuracy and its 90% interval, from the probability that each vote is `right`.

    The interval is a Beta distribution's, widened for two things. A vote on a doubtful task tells less than a vote on a
    known one (the missing-information principle). And another model of the same votes gives the probabilities `rival`:
    the gap between the two accuracies is an error that no number of votes removes.
    """
    every_vote = np.ones(len(right))
    accuracy = mean_accuracy(votes, right, every_vote)
    variance = accuracy * (1 - accuracy)
    lost = np.bincount(votes.worker, right * (1 - right)) / variance
    informative = np.maximum(votes.per_worker - WIDENING * lost, 0)
    gap = accuracy - mean_accuracy(votes, rival, every_vote)
    size = 1 / (1 / (informative + PRIOR_VOTES) + WIDENING * gap**2 / variance)
    # Jeffreys' half a vote each way: a short record without a slip proves little, even if the whole crowd has one.
    low, high = (betaincinv(accuracy * size + 0.5, (1 - accuracy) * size + 0.5, level) for level in INTERVAL)
    return accuracy, np.minimum(low, accuracy), np.maximum(high, accuracy)


def mean_accuracy(votes: Votes, right: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each worker's sum of `right` over their sum of `counted`, drawn toward the crowd's."""
    hits, tries = np.bincount(votes.worker, right), np.bincount(votes.worker, counted)
    crowd = (hits.sum() + 2) / (tries.sum() + 3)
    return (hits + PRIOR_VOTES * crowd) / (tries + PRIOR_VOTES)


def accuracy_by_type(votes: Votes, right: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """By type and worker: `mean_accuracy`, from arrays by type and vote.

    The types share its prior votes as they share the crowd's votes, so a worker's accuracy lies between their two.
    """
    hits, tries = (np.stack([np.bincount(votes.worker, row) for row in rows]) for rows in (right, counted))
    crowd_hits = hits.sum(axis=1, keepdims=True) + 2 / len(hits)
    crowd_tries = tries.sum(axis=1, keepdims=True) + 3 / len(hits)
    prior = PRIOR_VOTES / crowd_tries.sum()
    return (hits + prior * crowd_hits) / (tries + prior * crowd_tries)
