"""A soft majority vote: each task's class and type from counting, before any model is fitted."""

import numpy as np
from scipy import sparse
from scipy.special import betaln, expit

from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes

SHARPNESS = 2
"""A class's weight is its share of the votes to this power: 2 votes against 1 give it 0.8."""
EASY_SHARE = 0.7
EASY_SLOPE = 9
"""A task looks easy when its class has over EASY_SHARE of the votes: 94% so if it is unanimous, 14% at a tie."""
FULL_WEIGHT = 0.45
"""A worker counts in full if they agree with others, beyond chance, by this fraction of what the crowd does."""
PRIOR_VOTES = 20
"""A worker is taken to have agreed as the crowd does on this many votes before their first."""
ADVERSARIAL = 0.1
"""The prior chance that a worker answers wrongly as a rule."""


def soft_majority(votes: LabelVotes) -> np.ndarray:
    """A probability for each type (easy, hard), class and task. Gold tasks have their class.

    Every worker counts alike, except those who agree with the rest only by chance. The weight that their votes lose is
    spread as the project's answers are, so that discounting those who always say no does not inflate a rare class.
    """
    weight = _not_adversarial(votes)
    weight *= np.clip(_agreement(votes, weight) / FULL_WEIGHT, 0, 1)
    tally = _tally(votes, weight)
    usual = votes.tally.sum(axis=0) / len(votes.task)
    tally += usual[:, None] * (votes.per_task - tally.sum(axis=0)) + 0.01
    shares = tally / tally.sum(axis=0)
    classes = votes.with_gold((shares**SHARPNESS / (shares**SHARPNESS).sum(axis=0)).T).T
    easy = expit(EASY_SLOPE * (shares - EASY_SHARE))
    return np.stack([easy * classes, (1 - easy) * classes])


def _tally(votes: LabelVotes, weight: np.ndarray) -> np.ndarray:
    """By class and task, the votes, each counted by its worker's weight."""
    cells = votes.label * votes.n_tasks + votes.task
    tally = np.bincount(cells, weight[votes.worker], minlength=votes.n_classes * votes.n_tasks)
    return tally.reshape(votes.n_classes, votes.n_tasks)


def _agreement(votes: LabelVotes, weight: np.ndarray) -> np.ndarray:
    """How much more often each worker agrees with the others than their habits alone explain; the crowd's mean is 1."""
    tally, own = _tally(votes, weight), weight[votes.worker]
    others = tally.sum(axis=0)[votes.task] - own
    scale = 1 / np.maximum(others, 1)
    habits = votes.answers.sum(axis=0).reshape(votes.n_workers, votes.n_classes) / votes.per_worker[:, None]
    met = sparse.coo_array((scale, (votes.worker, votes.task)), shape=(votes.n_workers, votes.n_tasks)) @ tally.T
    # Both the agreement and its chance level are taken without the worker's own vote.
    agreed = tally[votes.label, votes.task] - own * (1 - habits[votes.worker, votes.label])
    excess = np.bincount(votes.worker, scale * agreed) - (met * habits).sum(axis=1)
    compared = np.bincount(votes.worker, np.minimum(others, 1))
    crowd = excess.sum() / max(compared.sum(), 1)
    if crowd < 1e-9:
        return np.ones(votes.n_workers)
    return (excess / crowd + PRIOR_VOTES) / (compared + PRIOR_VOTES)


def _not_adversarial(votes: LabelVotes) -> np.ndarray:
    """1 for each worker, unless gold shows that they are usually wrong.

    Without this, gold could not rescue a project in which most workers invert the labels. We weigh two accounts of a
    worker's record on gold: an accuracy drawn from Beta(3, 1), and one below chance, from Beta(1, 3 x other classes).
    """
    gold = votes.gold[votes.task]
    right = np.bincount(votes.worker, gold == votes.label)
    wrong = np.bincount(votes.worker, gold != NO_GOLD) - right
    low = 3 * (votes.n_classes - 1)
    evidence = betaln(3 + right, 1 + wrong) - betaln(3, 1) - betaln(1 + right, low + wrong) + betaln(1, low)
    return np.minimum(expit(evidence - np.log(ADVERSARIAL / (1 - ADVERSARIAL))) / (1 - ADVERSARIAL), 1)
