"""Group the marks that different workers made of the same thing. Each group is a candidate for the answer."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from crowdjury.engines.regions.geometry import Shape
from crowdjury.engines.regions.votes import GOLD, RegionVotes

MIN_OVERLAP = 0.3
"""Two groups are joined while the mean IoU of their marks is at least this."""
_NEVER = 1e9


@dataclass(frozen=True)
class Candidates:
    """The candidates, sorted by task, and their looks: a look is one candidate and one of its task's votes."""

    task: np.ndarray
    of_mark: np.ndarray
    gold_mark: np.ndarray
    """By candidate, the region of a known answer that it holds, or -1."""
    look_candidate: np.ndarray
    look_vote: np.ndarray
    marked: np.ndarray
    """By look, whether the vote has a mark in the candidate."""


def match(votes: RegionVotes) -> Candidates:
    """Average-linkage clustering of each task's marks, in which no group has two marks of one answer."""
    of_mark, count = np.zeros(len(votes.mark_task), int), 0
    for rows in runs(votes.mark_task):
        groups = _cluster(votes.shape, votes.corners[rows], votes.mark_vote[rows], votes.mark_label[rows])
        of_mark[rows] = count + groups
        count += groups.max() + 1
    task, gold_mark, is_gold = np.zeros(count, int), np.full(count, -1), votes.mark_vote == GOLD
    task[of_mark] = votes.mark_task
    gold_mark[of_mark[is_gold]] = np.flatnonzero(is_gold)

    first_vote = np.searchsorted(votes.task, task)
    voters = np.searchsorted(votes.task, task, side="right") - first_vote
    vote_to_look = np.cumsum(voters) - voters - first_vote
    look_candidate = np.repeat(np.arange(count), voters)
    marked = np.zeros(len(look_candidate), bool)
    marked[(vote_to_look[of_mark] + votes.mark_vote)[~is_gold]] = True
    look_vote = np.arange(len(marked)) - vote_to_look[look_candidate]
    return Candidates(task, of_mark, gold_mark, look_candidate, look_vote, marked)


def runs(codes: np.ndarray) -> list[slice]:
    """The stretches of equal codes."""
    edges = np.flatnonzero(np.diff(codes, prepend=-1, append=-1)).tolist()
    return list(map(slice, edges[:-1], edges[1:]))


def _cluster(shape: Shape, corners: np.ndarray, vote: np.ndarray, label: np.ndarray) -> np.ndarray:
    if vote[0] == vote[-1]:
        return np.arange(len(vote))
    # Ties go by position, so the marks are put in an order that does not depend on the workers' names.
    order = np.lexsort((label, *corners.T[::-1]))
    corners, vote, label = corners[order], vote[order], label[order]
    apart = 1 - shape.likeness(corners, label)
    apart[label[:, None] != label] += shape.other_label
    apart[vote[:, None] == vote] = _NEVER
    tree = linkage(squareform(apart, checks=False), "average")
    return fcluster(tree, 1 - MIN_OVERLAP, "distance")[np.argsort(order)] - 1


def joint_codes(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A code for each distinct pair of codes."""
    return np.unique(one * (other.max(initial=0) + 1) + other, return_inverse=True)[1]
