"""Each item's worth within its task, and how closely each vote follows it.

Thurstone's model (1927). Worths are standard normal. A vote sorts impressions that correlate with the worths by some
amount, its fidelity, which is drawn from its worker's mix of fidelities. A vote's fidelity is judged against the task's
other votes only, so that no vote vouches for itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln, ndtri, softmax

from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.engines.orders.chains import Chains
from crowdjury.engines.orders.votes import OrderVotes

FIDELITY = np.array([0.05, 0.5, 0.75, 0.9, 0.97, 0.995])
MOST_ROUNDS = 60
GOLD_PRECISION = 10
"""A known order gives its items' worths only roughly."""
PRIOR_VOTES = 4
"""A worker's mix starts as the crowd's, and the crowd's as even, with the weight of this many votes."""
SHARED_ERROR = 0.1
"""The variance of the error that all of a task's voters share, as a fraction of one vote's. No vote can show it."""
KEPT_IF_GOOD = 0.7
"""The chance that a careful worker changes nothing, where the order shown is about right."""


@dataclass(frozen=True)
class OrderFit:
    worth: np.ndarray  # for each slot
    sd: np.ndarray
    weight: np.ndarray  # for each vote, about how hard it pulls on the worths
    untouched: np.ndarray  # for each vote, the chance that it was submitted without a look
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
    size, chains = np.bincount(vote, minlength=n_votes), Chains(votes.place[entries].astype(int), len(FIDELITY))
    by_vote = sparse.csr_array((np.ones(len(vote)), (vote, np.arange(len(vote)))), shape=(n_votes, len(vote)))
    gold, is_gold = np.zeros(n_slots), ~np.isnan(votes.gold_place)
    gold[is_gold] = normal_scores(votes.gold_place[is_gold], votes.slot_task[is_gold])
    untouched = _untouched(votes, size, codes, memory)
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
        own += 0.7 * ((onward * mix[vote]).sum(axis=2) - own)
        before, belief = belief, prior + [np.bincount(slot, each, n_slots) for each in own]
        moved, last = np.abs(belief[1] / belief[0] - before[1] / before[0]).sum(), memory.keep("rounds", rounds)
        if converged := moved <= 1e-3 * n_slots if memory.learning else rounds == last:
            break

    fidelity = mix @ FIDELITY
    weight = fidelity / (1 - fidelity**2)
    shared = np.bincount(votes.task, mix @ noise, len(votes.tasks))
    cast = np.maximum(np.bincount(votes.task, counts[:, 0], len(votes.tasks)), 1e-9)
    sd = np.sqrt(1 / belief[0] + SHARED_ERROR * (shared / cast)[votes.slot_task])
    return OrderFit(np.where(is_gold, gold, belief[1] / belief[0]), sd * ~is_gold, weight, untouched, bool(converged))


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


def _untouched(votes: OrderVotes, size: np.ndarray, codes: np.ndarray, memory: Memory) -> np.ndarray:
    """The editor submits the order shown if nobody moves an item, so that order may be an opinion or none.

    Each worker has a rate of submitting without a look, and the order shown is about right on some share of the tasks.
    Both are learnt by EM: agreement with the order shown gathers on tasks, and idleness on workers.
    """
    task, worker, kept = votes.task, votes.worker, votes.as_shown
    if not kept.any():
        return np.zeros(len(kept))
    if not memory.learning and "idle" not in memory.values:
        raise NotLearnt("this is the first vote that leaves the order as it was shown")
    by_chance = np.minimum(np.exp(-gammaln(size + 1)), 0.1)
    careful = np.column_stack([by_chance, np.full(len(kept), KEPT_IF_GOOD)])
    gold_agrees = np.bincount(votes.entry_vote, votes.place != votes.gold_place[votes.entry_slot], len(kept)) == 0
    known = kept & votes.is_gold[task]
    idle, good = np.full(len(votes.workers), 0.1), 0.2
    for _ in range(30 if memory.learning else 1):
        idle, good = memory.keep_each("idle", codes, idle, default=0.1), memory.keep("shown well", good)
        keeps = idle[worker, None] + (1 - idle[worker, None]) * careful
        logs = np.log(np.where(kept[:, None], keeps, 1 - keeps))
        state = softmax(np.column_stack([np.bincount(task, each) for each in logs.T]) + np.log([1 - good, good]), 1)
        state[task[known]] = np.eye(2)[gold_agrees[known].astype(int)]
        untouched = kept * idle[worker] * (state[task] / keeps).sum(axis=1)
        idle = (np.bincount(worker, untouched) + 0.2) / (np.bincount(worker) + 2)
        good = (state[np.unique(task), 1].sum() + 0.4) / (len(np.unique(task)) + 2)
    return untouched
