"""Where each candidate is, if it is real, and the chance that this place is right."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.regions.geometry import BOX_MATCH
from crowdjury.engines.regions.matching import Candidates
from crowdjury.engines.regions.options import Choice, Confusions, EndOptions
from crowdjury.engines.regions.votes import GOLD, RegionVotes

ROUNDS = 4
PRIOR_MARKS = 5
"""A worker is taken to have been as precise as the crowd on this many marks before their first."""
BOX_PRIOR = 0.2
"""A box's usual 1 - IoU with the truth, until votes show it."""
SHARED_ERROR = 0.15
"""The variance of the error that all of a box's voters share, as a fraction of one vote's. No vote can show it."""
ERROR_SPREAD = 0.55
"""The standard deviation of the log of a box's error, around what its votes lead us to expect."""


@dataclass(frozen=True)
class Places:
    corners: np.ndarray
    right: np.ndarray
    mark_right: np.ndarray
    """By mark, the chance that its own place is right."""


@dataclass(frozen=True)
class Precision:
    """What a fit learns about places. An exact shape has the first, and any other the second."""

    ends: Confusions | None = None
    noise: Lookup | None = None
    """By worker, their usual 1 - IoU with the truth: as it weighed their marks, and as it then turned out."""


def fit_places(votes: RegionVotes, candidates: Candidates, real: np.ndarray) -> tuple[Precision, Places]:
    if votes.shape.exact:
        confusions, ends = EndOptions(votes, candidates).fit(real)
        return Precision(ends=confusions), _at_ends(votes, ends)
    group, worker = candidates.of_mark, _mark_worker(votes)
    # A mark tells nothing of its worker's precision if it is false, or has no other to compare with.
    evidence = (real * (np.bincount(group) > 1))[group] * (votes.mark_vote != GOLD)
    noise = np.full(len(votes.workers) + 1, BOX_PRIOR)
    for _ in range(ROUNDS):
        _, error = _weigh(votes, group, noise[worker])
        crowd = (evidence @ error + PRIOR_MARKS * BOX_PRIOR) / (evidence.sum() + PRIOR_MARKS)
        total, count = (np.bincount(worker, each, len(noise)) for each in (evidence * error, evidence))
        before, noise = noise, np.maximum((total + PRIOR_MARKS * crowd) / (count + PRIOR_MARKS), 0.01)
    both = np.stack([before, noise])
    precision = Precision(noise=Lookup.of(votes.workers, both[:, :-1], default=both[:, -1]))
    return precision, predict_places(precision, votes, candidates, real)


def predict_places(precision: Precision, votes: RegionVotes, candidates: Candidates, real: np.ndarray) -> Places:
    """Without exact ends, the shape merges the marks, among which precise workers weigh more."""
    if precision.ends:
        return _at_ends(votes, EndOptions(votes, candidates).predict(precision.ends, real))
    assert precision.noise
    group, is_gold = candidates.of_mark, votes.mark_vote == GOLD
    before, noise = np.column_stack([precision.noise[votes.workers], [BOX_PRIOR] * 2])[:, _mark_worker(votes)]
    weight, error = _weigh(votes, group, before)
    corners = votes.shape.merge(votes.corners, group, weight)
    size = np.bincount(group)
    level = (np.bincount(group, error / noise) + 2 + (size == 1)) / (size + 2)
    expected = level * np.sqrt((1 + SHARED_ERROR * size) / np.bincount(group, noise**-2))
    right = ndtr(np.log((1 - BOX_MATCH) / expected) / ERROR_SPREAD)
    right[candidates.gold_mark >= 0] = 1
    corners[group[is_gold]] = votes.corners[is_gold]
    return Places(corners, right, right[group] * (votes.shape.overlap(votes.corners, corners[group]) >= BOX_MATCH))


def _at_ends(votes: RegionVotes, ends: Choice) -> Places:
    return Places(votes.corners[ends.mark], ends.mark_right[ends.mark], ends.mark_right)


def _mark_worker(votes: RegionVotes) -> np.ndarray:
    """By mark, its worker. Gold counts as one more, after the last."""
    return np.append(votes.worker, len(votes.workers))[votes.mark_vote]


def _weigh(votes: RegionVotes, group: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By mark: its weight, and its 1 - IoU with the truth, as its candidate's weighted mean suggests."""
    weight = np.where(votes.mark_vote == GOLD, 1e6, 1 / noise)
    error, total = 1 - votes.shape.nearness(votes.corners, group, weight), np.bincount(group, weight)
    # A mark pulls the mean toward itself, and so seems closer to it than it is to the truth.
    return weight, error / np.sqrt(np.maximum(1 - weight / total[group], 0.1))
