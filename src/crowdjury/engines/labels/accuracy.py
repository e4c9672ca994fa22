"""Each worker's accuracy against labels that are themselves uncertain."""

from collections.abc import Iterable

import numpy as np

from crowdjury.engines.intervals import beta_interval, lost_votes
from crowdjury.engines.labels.votes import LabelVotes

PRIOR_VOTES = 3
"""A worker is taken to have been as accurate as the crowd on this many votes before their first."""
WIDENING = 0.75
"""The two reasons to widen an interval overlap, so each counts this much. At 1, simulations cover up to 98%."""


def accuracy_interval(
    votes: LabelVotes, right: np.ndarray, rival: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each worker's accuracy and its 90% interval, from the probability that each vote is `right`.

    The interval is widened for doubtful labels, and for the choice of model: another model of the same votes gives the
    probabilities `rival`, and the gap between the two accuracies is an error that no number of votes removes.
    """
    accuracy = mean_accuracy(votes, right)
    variance = accuracy * (1 - accuracy)
    informative = np.maximum(votes.per_worker - WIDENING * lost_votes(votes.worker, right, accuracy), 0)
    gap = accuracy - mean_accuracy(votes, rival)
    size = 1 / (1 / (informative + PRIOR_VOTES) + WIDENING * gap**2 / variance)
    return accuracy, *beta_interval(accuracy, size)


def mean_accuracy(votes: LabelVotes, right: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
    """Each worker's sum of `right` over their sum of `counted`, or their votes, drawn toward the crowd's."""
    hits, tries = np.bincount(votes.worker, right), np.bincount(votes.worker, counted)
    crowd = (hits.sum() + 2) / (tries.sum() + 3)
    return (hits + PRIOR_VOTES * crowd) / (tries + PRIOR_VOTES)


def accuracy_by_type(votes: LabelVotes, right: Iterable[np.ndarray], counted: Iterable[np.ndarray]) -> np.ndarray:
    """By type and worker: `mean_accuracy`, from an array by vote for each type.

    The types share its prior votes as they share the crowd's votes, so a worker's accuracy lies between their two.
    """
    hits, tries = (np.stack([np.bincount(votes.worker, row) for row in rows]) for rows in (right, counted))
    crowd_hits = hits.sum(axis=1, keepdims=True) + 2 / len(hits)
    crowd_tries = tries.sum(axis=1, keepdims=True) + 3 / len(hits)
    prior = PRIOR_VOTES / crowd_tries.sum()
    return (hits + prior * crowd_hits) / (tries + prior * crowd_tries)
