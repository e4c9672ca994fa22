"""Workers' accuracy and tasks' difficulty, from the chance that each vote is right."""

import numpy as np
from scipy.special import betainc

from crowdjury.engines.intervals import beta_interval, lost_votes

PRIOR_VOTES = 3
"""A worker, or a task, is taken to have been like the rest for this many votes before the first."""


def accuracy_columns(worker: np.ndarray, right: np.ndarray, size: int) -> dict[str, np.ndarray]:
    count = np.bincount(worker, minlength=size)
    accuracy = (np.bincount(worker, right, size) + PRIOR_VOTES * usual_accuracy(right)) / (count + PRIOR_VOTES)
    informative = np.maximum(count - lost_votes(worker, right, accuracy), 0)
    low, high = beta_interval(accuracy, informative + PRIOR_VOTES)
    return {"votes": count, "accuracy": accuracy, "accuracy_low": low, "accuracy_high": high}


def difficulty_columns(task: np.ndarray, right: np.ndarray, size: int, usual: float) -> dict[str, np.ndarray]:
    """Difficulty is the chance that one more vote is wrong. A hard task is very likely harder than the usual one."""
    count = np.bincount(task, minlength=size)
    hits = np.bincount(task, right, size) + PRIOR_VOTES * usual
    misses = count + PRIOR_VOTES - hits
    return {"difficulty": misses / (hits + misses), "hard": betainc(hits, misses, usual) > 0.9, "votes": count}


def usual_accuracy(right: np.ndarray) -> float:
    return float((right.sum() + 2) / (len(right) + 3))
