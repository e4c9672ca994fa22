"""Each item's worth within its task, and how closely each vote follows it.

Thurstone's model (1927). Worths are standard normal. A vote sorts impressions that correlate with the worths by some
amount, its fidelity, which is drawn from its worker's mix of fidelities. A vote's fidelity is judged against the task's
other votes only, so that no vote vouches for itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, softmax

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.orders.chains import Chains
from crowdjury.engines.orders.untouched import Effort
from crowdjury.engines.orders.votes import OrderVotes

FIDELITY = np.array([0.05, 0.5, 0.75, 0.9, 0.97, 0.995])
_NOISE = 1 - FIDELITY**2
MOST_ROUNDS = 60
GOLD_PRECISION = 10
"""A known order gives its items' worths only roughly."""
PRIOR_VOTES = 4
"""A worker's mix starts as the crowd's, and the crowd's as even, with the weight of this many votes."""
SHARED_ERROR = 0.1
"""The variance of the error that all of a task's voters share, as a fraction of one vote's. No vote can show it."""


@dataclass(frozen=True)
class Fidelities:
    """What a fit learns. Rows follow `FIDELITY`."""

    crowd: np.ndarray  # its share of all votes
    workers: Lookup  # how many of each one's votes have it
    rounds: int  # that the fit took. A few tasks get as many, so that they come out the same.


@dataclass(frozen=True)
class Worths:
    worth: np.ndarray  # for each slot
    sd: np.ndarray
    weight: np.ndarray  # for each vote, about how hard it pulls on the worths


def fit_worths(votes: OrderVotes, effort: Effort) -> tuple[Fidelities, Worths, bool]:
    """The last says whether it converged."""
    beliefs, rounds, converged = _Beliefs(votes, effort), 0, False
    while not converged and rounds < MOST_ROUNDS:
        crowd = (beliefs.mix.sum(axis=0) + PRIOR_VOTES / len(FIDELITY)) / (beliefs.mix.sum() + PRIOR_VOTES)
        by_worker = np.zeros((len(votes.workers), len(FIDELITY)))
        np.add.at(by_worker, votes.worker, beliefs.mix)
        rounds, converged = rounds + 1, beliefs.update(crowd, by_worker) <= 1e-3 * len(votes.slot_task)
    return Fidelities(crowd, Lookup.of(votes.workers, by_worker.T), rounds), beliefs.worths(), converged


def predict_worths(fidelities: Fidelities, votes: OrderVotes, effort: Effort) -> Worths:
    beliefs, by_worker = _Beliefs(votes, effort), fidelities.workers[votes.workers].T
    for _ in range(fidelities.rounds):
        beliefs.update(fidelities.crowd, by_worker)
    return beliefs.worths()


class _Beliefs:
    """Beliefs about worths, and each entry's part in them, are a precision and a precision times a mean."""

    def __init__(self, votes: OrderVotes, effort: Effort) -> None:
        self.votes, self.meant = votes, 1 - effort.unsorted
        self.vote, self.slot = votes.entry_vote[votes.placed], votes.entry_slot[votes.placed]
        place, column, entries = votes.place[votes.placed].astype(int), votes.column, len(self.vote)
        self.chains = Chains(place if votes.ordered else place - place[np.searchsorted(column, column)], len(FIDELITY))
        self.by_vote = sparse.csr_array((np.ones(entries), (self.vote, np.arange(entries))), (len(votes.task), entries))
        self.counts = ((1 - effort.untouched) * (votes.size > 1))[:, None]
        self.gold, self.is_gold = np.zeros(len(votes.slot_task)), ~np.isnan(votes.gold_place)
        self.gold[self.is_gold] = normal_scores(votes.gold_place[self.is_gold], votes.slot_task[self.is_gold])
        self.belief = self.prior = np.stack([np.where(self.is_gold, GOLD_PRECISION, 1.0), GOLD_PRECISION * self.gold])
        self.own, self.mix = np.zeros((2, entries)), np.zeros((len(votes.task), len(FIDELITY)))

    def update(self, crowd: np.ndarray, by_worker: np.ndarray) -> float:
        """One round. Gives how far the worths have moved in all."""
        # The mix of each worker's other votes. A vote that is newer than the fit is not in the sums, hence the floor.
        usual = np.maximum(by_worker[self.votes.worker] - self.mix, 0) + PRIOR_VOTES * crowd
        precision, pull = (self.belief[:, self.slot] - self.own)[:, :, None]
        variance = _NOISE + FIDELITY**2 / precision
        message, terms = self.chains.sweep(np.stack([1 / variance, FIDELITY * pull / precision / variance]))
        self.mix = self.counts * softmax(self.counts * (self.by_vote @ terms) + np.log(usual), axis=1)
        onward = np.stack([FIDELITY**2 * message[0], FIDELITY * message[1]]) / (1 + _NOISE * message[0])
        self.own += 0.7 * ((onward * self.mix[self.vote]).sum(axis=2) * self.meant - self.own)
        before = self.belief
        self.belief = self.prior + [np.bincount(self.slot, each, len(self.gold)) for each in self.own]
        return float(np.abs(self.belief[1] / self.belief[0] - before[1] / before[0]).sum())

    def worths(self) -> Worths:
        votes, fidelity = self.votes, self.mix @ FIDELITY
        shared = np.bincount(votes.task, self.mix @ _NOISE, len(votes.tasks))
        cast = np.maximum(np.bincount(votes.task, self.counts[:, 0], len(votes.tasks)), 1e-9)
        sd = np.sqrt(1 / self.belief[0] + SHARED_ERROR * (shared / cast)[votes.slot_task])
        worth = np.where(self.is_gold, self.gold, self.belief[1] / self.belief[0])
        return Worths(worth, sd * ~self.is_gold, fidelity / (1 - fidelity**2))


def normal_scores(place: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Places as scores with mean 0 and variance 1 within each order. The first is highest."""
    size = np.bincount(order)[order]
    score = -ndtri((place + 1) / (size + 1))
    return score / np.sqrt(np.maximum(np.bincount(order, score**2)[order] / size, 1e-12))
