"""Where each candidate is, if it is real, and the chance that this place is right."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from crowdjury.engines.memory import Memory
from crowdjury.engines.regions.geometry import BOX_MATCH, iou
from crowdjury.engines.regions.matching import Candidates
from crowdjury.engines.regions.options import choose_ends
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


def place(votes: RegionVotes, candidates: Candidates, real: np.ndarray, memory: Memory) -> Places:
    if not votes.shape.exact:
        return _median_corners(votes, candidates, real, memory)
    ends = choose_ends(votes, candidates, real, memory)
    return Places(votes.corners[ends.mark], ends.mark_right[ends.mark], ends.mark_right)


def _median_corners(votes: RegionVotes, candidates: Candidates, real: np.ndarray, memory: Memory) -> Places:
    """Each edge is the median of the marks' edges, in which precise workers weigh more."""
    group, is_gold = candidates.of_mark, votes.mark_vote == GOLD
    size = np.bincount(group)
    # A mark tells nothing of its worker's precision if it is false, or has no other to compare with.
    evidence = (real * (size > 1))[group] * ~is_gold
    noise = np.full(len(group), BOX_PRIOR)
    for step in range(ROUNDS):
        weight = np.where(is_gold, 1e6, 1 / noise)
        total = np.bincount(group, weight)
        mean = np.column_stack([np.bincount(group, weight * edge) for edge in votes.corners.T]) / total[:, None]
        # A mark pulls the mean toward itself, and so seems closer to it than it is to the truth.
        error = (1 - iou(votes.corners, mean[group])) / np.sqrt(np.maximum(1 - weight / total[group], 0.1))
        noise = np.maximum(_workers_mean(votes, error, evidence, memory.part(f"round {step}")), 0.01)
    corners = np.column_stack([_weighted_median(group, edge, weight) for edge in votes.corners.T])
    level = (np.bincount(group, error / noise) + 2 + (size == 1)) / (size + 2)
    expected = level * np.sqrt((1 + SHARED_ERROR * size) / np.bincount(group, noise**-2))
    right = ndtr(np.log((1 - BOX_MATCH) / expected) / ERROR_SPREAD)
    right[candidates.gold_mark >= 0] = 1
    corners[group[is_gold]] = votes.corners[is_gold]
    return Places(corners, right, right[group] * (iou(votes.corners, corners[group]) >= BOX_MATCH))


def _workers_mean(votes: RegionVotes, values: np.ndarray, evidence: np.ndarray, memory: Memory) -> np.ndarray:
    """By mark, the mean of its worker's values, drawn toward the crowd's."""
    worker = np.append(votes.worker, len(votes.workers))[votes.mark_vote]
    crowd = (evidence @ values + PRIOR_MARKS * BOX_PRIOR) / (evidence.sum() + PRIOR_MARKS)
    total, count = (np.bincount(worker, each, len(votes.workers) + 1) for each in (evidence * values, evidence))
    means = (total + PRIOR_MARKS * crowd) / (count + PRIOR_MARKS)
    return memory.keep_each("noise", np.append(votes.worker_codes, GOLD), means, default=crowd)[worker]


def _weighted_median(group: np.ndarray, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """By group, the mean of the middle fifth of the weight, so that two like votes meet half way."""
    order = np.lexsort((values, group))
    group, values, share = group[order], values[order], (weight / np.bincount(group, weight)[group])[order]
    above = np.cumsum(share) - group
    inside = np.clip(above, 0.4, 0.6) - np.clip(above - share, 0.4, 0.6)
    first = values[np.searchsorted(group, np.arange(group.max(initial=-1) + 1))]
    return first + np.bincount(group, inside * (values - first[group])) / np.bincount(group, inside)
