"""Each item's worth within its task, and how closely each vote follows it.

Thurstone's model (1927). Worths are standard normal. A vote sorts impressions that correlate with the worths by some
amount, its fidelity, which is drawn from its worker's mix of fidelities. A vote's fidelity is judged against the task's
other votes only, so that no vote vouches for itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, softmax

from crowdjury.engines.memory import Memory
from crowdjury.engines.orders.chains import Chains
from crowdjury.engines.orders.untouched import unsorted_entries, untouched_votes
from crowdjury.engines.orders.votes import OrderVotes

FIDELITY = np.array([0.05, 0.5, 0.75, 0.9, 0.97, 0.995])
MOST_ROUNDS = 60
GOLD_PRECISION = 10
"""A known order gives its items' worths only roughly."""
PRIOR_VOTES = 4
"""A worker's mix starts as the crowd's, and the crowd's as even, with the weight of this many votes."""
SHARED_ERROR = 0.1
"""The variance of the error that all of a task's voters share, as a fraction of one vote's. No vote can show it."""


@dataclass(frozen=True)
class OrderFit:
    worth: np.ndarray  # for each slot
    sd: np.ndarray
    weight: np.ndarray  # for each vote, about how hard it pulls on the worths
    untouched: np.ndarray  # for each vote, the chance that it was submitted without a look
    is_sorted: np.ndarray  # for each task and bucket: false if its voters only dropped items there as they came
    converged: bool


def fit_orders(votes: OrderVotes, codes: np.ndarray, memory: Memory) -> OrderFit:
    """`codes` are the workers', in the memory. A few tasks get as many rounds as the full fit took."""
    entries = np.lexsort((votes.place, votes.entry_vote))
    entries = entries[~np.isnan(votes.place[entries])]
    vote, slot, n_votes, n_slots = (
        votes.entry_vote[entries],
        votes.entry_slot[entries],
        len(votes.task),
        len(votes.slot_task),
    )
    column = vote * max(len(votes.buckets), 1) + votes.bucket[entries]
    place = votes.place[entries].astype(int)
    chains = Chains(place if votes.ordered else place - place[np.searchsorted(column, column)], len(FIDELITY))
    size = np.bincount(vote, minlength=n_votes)
    by_vote = sparse.csr_array((np.ones(len(vote)), (vote, np.arange(len(vote)))), shape=(n_votes, len(vote)))
    gold, is_gold = np.zeros(n_slots), ~np.isnan(votes.gold_place)
    gold[is_gold] = normal_scores(votes.gold_place[is_gold], votes.slot_task[is_gold])
    untouched = untouched_votes(votes, size, codes, memory)
    unsorted, is_sorted = unsorted_entries(votes, entries, column, codes, memory)
    counts = ((1 - untouched) * (size > 1))[:, None]

    # Beliefs about worths, and each entry's part in them, are a precision and a precision times a mean.
    belief = prior = np.stack([np.where(is_gold, GOLD_PRECISION, 1.0), GOLD_PRECISION * gold])
    own, mix, noise = np.zeros((2, len(vote))), np.zeros((n_votes, len(FIDELITY))), 1 - FIDELITY**2
    for rounds in range(1, MOST_ROUNDS + 1):
        precision, pull = (belief[:, slot] - own)[:, :, None]
        variance = noise + FIDELITY**2 / precision
        message, terms = chains.sweep(np.stack([1 / variance, FIDELITY * pull / precision / variance]))
        mix = counts * softmax(counts * (by_vote @ terms) + np.log(_usual_mix(votes, mix, codes, memory)), axis=1)
        onward = np.stack([FIDELITY**2 * message[0], FIDELITY * message[1]]) / (1 + noise * message[0])
        own += 0.7 * ((onward * mix[vote]).sum(axis=2) * (1 - unsorted) - own)
        before, belief = belief, prior + [np.bincount(slot, each, n_slots) for each in own]
        moved, last = np.abs(belief[1] / belief[0] - before[1] / before[0]).sum(), memory.keep("rounds", rounds)
        if converged := moved <= 1e-3 * n_slots if memory.learning else rounds == last:
            break

    fidelity = mix @ FIDELITY
    weight = fidelity / (1 - fidelity**2)
    shared = np.bincount(votes.task, mix @ noise, len(votes.tasks))
    cast = np.maximum(np.bincount(votes.task, counts[:, 0], len(votes.tasks)), 1e-9)
    sd = np.sqrt(1 / belief[0] + SHARED_ERROR * (shared / cast)[votes.slot_task])
    worth = np.where(is_gold, gold, belief[1] / belief[0])
    return OrderFit(worth, sd * ~is_gold, weight, untouched, is_sorted, bool(converged))


def normal_scores(place: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Places as scores with mean 0 and variance 1 within each order. The first is highest."""
    size = np.bincount(order)[order]
    score = -ndtri((place + 1) / (size + 1))
    return score / np.sqrt(np.maximum(np.bincount(order, score**2)[order] / size, 1e-12))


def _usual_mix(votes: OrderVotes, mix: np.ndarray, codes: np.ndarray, memory: Memory) -> np.ndarray:
    """For each vote, the mix of its worker's other votes."""
    crowd = memory.keep("usual mix", (mix.sum(axis=0) + PRIOR_VOTES / len(FIDELITY)) / (mix.sum() + PRIOR_VOTES))
    by_worker = np.zeros((len(votes.workers), len(FIDELITY)))
    np.add.at(by_worker, votes.worker, mix)
    by_worker = memory.keep_each("mixes", codes, by_worker.T).T
    # A vote that is newer than the full fit is not in the sums, so taking it away may go below zero.
    return np.maximum(by_worker[votes.worker] - mix, 0) + PRIOR_VOTES * crowd
