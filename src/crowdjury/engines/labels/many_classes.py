"""The hard and easy model for many classes, at a cost that follows the votes.

A confusion matrix for each worker would be huge and nearly empty. Here worker w knows the class c of a task of type t
with probability expit(skill(w) + ease(t)). Otherwise they choose a class that the whole crowd mixes up with c, or guess
as they usually answer. A vote therefore bears on a few classes only, its task's candidates. All the other classes
explain the task's votes equally well, and are handled as one.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, pdtrc

from crowdjury.engines.labels.behaviour import EFFECTS, USUAL_SKILL
from crowdjury.engines.labels.mixture import MAX_ITERATIONS, TYPE_TASKS
from crowdjury.engines.labels.tempering import softened
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.lookup import Lookup, joint_keys

LOOK_ALIKES = 4
"""The most classes that one answer can be a mix-up of."""
TOLERANCE = 1e-5
"""Stop when the log-likelihood moves less than this per vote."""


@dataclass(frozen=True)
class Guesses:
    """What workers answer when they do not know the class."""

    usual: np.ndarray
    """By class: its share of all the votes."""
    mix_ups: tuple[np.ndarray, np.ndarray, np.ndarray]
    """Shares of a class's errors that go to one answer, then those answers, and those classes."""
    unexplained: float
    """The share of errors that are no mix-up."""
    same: Lookup
    """By worker and answer: how many of their other votes give it."""
    others: Lookup
    """By worker: how many other votes they have."""


@dataclass(frozen=True)
class SparseMixture:
    guesses: Guesses
    skill: Lookup
    ease: np.ndarray
    type_shares: np.ndarray
    shares: np.ndarray
    """By class."""


@dataclass(frozen=True)
class SparsePosterior:
    types: np.ndarray
    """By type and task: the posterior."""
    right: np.ndarray
    """By type and vote: the probability that the task is of that type and the vote is right."""
    evidence: np.ndarray
    """By type and vote: the log of how much likelier it is if its class is right than if it is a guess."""
    candidates: np.ndarray
    """By candidate: the posterior."""
    rest: np.ndarray
    """By task: the posterior of all the other classes together."""
    knows: np.ndarray
    """By type and worker: the chance of knowing the class."""
    log_likelihood: float


def fit_guesses(votes: LabelVotes) -> Guesses:
    usual = (np.bincount(votes.label, minlength=votes.n_classes) + 1) / (len(votes.task) + votes.n_classes)
    keys, times = np.unique(_worker_and_answer(votes), return_counts=True)
    same, others = Lookup.of(keys, times - 1), Lookup.of(votes.workers, votes.per_worker - 1)
    return Guesses(usual, *_mix_ups(votes, usual), same, others)


class ManyClasses:
    """A task's candidates are the classes that its votes chose, their look-alikes, and its gold."""

    def __init__(self, votes: LabelVotes, guesses: Guesses) -> None:
        self._votes, self._guesses, n_votes = votes, guesses, len(votes.task)
        share, answer, label = guesses.mix_ups
        near = sparse.csr_array((share, (answer, label)), (votes.n_classes, votes.n_classes))[votes.label].tocoo()
        self._guess = guesses.unexplained * _habits(votes, guesses)
        if_mixed_up = np.log1p(near.data / self._guess[near.row])

        known = np.flatnonzero(votes.gold != NO_GOLD)
        tasks = np.concatenate([votes.task, votes.task[near.row], known])
        labels = np.concatenate([votes.label, near.col, votes.gold[known]])
        keys, candidate = np.unique(tasks * votes.n_classes + labels, return_inverse=True)
        self._task, self._label = np.divmod(keys, votes.n_classes)
        self._own, near_candidate = candidate[:n_votes], candidate[n_votes : n_votes + near.nnz]
        gold = votes.gold[self._task]
        self._fixed = np.bincount(near_candidate, if_mixed_up, minlength=len(keys)).astype(float)
        self._fixed[(gold != NO_GOLD) & (gold != self._label)] = -np.inf

    def fit(self, n_types: int) -> tuple[SparseMixture, SparsePosterior, bool]:
        """Expectation-maximisation, with one Newton step on skills and eases in each round. True if it converged."""
        votes, usual_ease = self._votes, np.array(USUAL_SKILL[n_types])
        skill, ease = np.zeros(votes.n_workers), usual_ease.copy()
        prior_types = np.array(TYPE_TASKS[:n_types])
        type_shares, shares = prior_types / prior_types.sum(), np.full(votes.n_classes, 1 / votes.n_classes)
        previous, checked = -np.inf, votes.checked[votes.task]
        for _ in range(MAX_ITERATIONS):
            mixture = SparseMixture(self._guesses, Lookup.of(votes.workers, skill), ease, type_shares, shares)
            found = self.posterior(mixture)
            if abs(found.log_likelihood - previous) < TOLERANCE * len(votes.task):
                return mixture, found, True
            previous = found.log_likelihood

            knew = _sums(votes.worker, checked * found.right * -np.expm1(-found.evidence), votes.n_workers)
            tries = _sums(votes.worker, checked * found.types[:, votes.task], votes.n_workers)
            skill = skill + _newton_step(knew, tries, found.knows, skill, EFFECTS["skill"].spread)
            knows = expit(skill + ease[:, None])
            ease = ease + _newton_step(knew.T, tries.T, knows.T, ease - usual_ease, EFFECTS["crowd_skill"].spread)
            type_shares = found.types @ votes.checked + prior_types
            type_shares /= type_shares.sum()
            shares = 1 + np.bincount(self._label, found.candidates * votes.checked[self._task], votes.n_classes)
            shares = shares / shares.sum()
        return mixture, found, False

    def posterior(self, mixture: SparseMixture) -> SparsePosterior:
        votes, shares = self._votes, mixture.shares
        knows = expit(mixture.skill[votes.workers] + mixture.ease[:, None])
        evidence = np.log1p((knows / (1 - knows))[:, votes.worker] / self._guess)
        all_guessed = _sums(votes.task, np.log1p(-knows)[:, votes.worker], votes.n_tasks)
        all_guessed = all_guessed + np.log(mixture.type_shares)[:, None]
        rest = all_guessed + np.where(votes.gold == NO_GOLD, np.log(self._rest_share(shares)), -np.inf)
        candidates = all_guessed[:, self._task] + _sums(self._own, evidence, len(self._task))
        candidates += self._fixed + np.log(shares)[self._label]
        peak = rest.max(axis=0)
        np.maximum.at(peak, self._task, candidates.max(axis=0))
        candidates, rest = np.exp(candidates - peak[self._task]), np.exp(rest - peak)
        total = (rest + self._by_task(candidates)).sum(axis=0)
        candidates, rest = candidates / total[self._task], rest / total
        return SparsePosterior(
            types=rest + self._by_task(candidates),
            right=candidates[:, self._own],
            evidence=evidence,
            candidates=candidates.sum(axis=0),
            rest=rest.sum(axis=0),
            knows=knows,
            log_likelihood=float((peak + np.log(total))[votes.checked].sum()),
        )

    def probabilities(
        self, mixture: SparseMixture, found: SparsePosterior, temperature: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """By task and class; and by vote, that of its class before it is softened.

        The other classes are tempered and softened as one: singly, hundreds would outweigh any vote.
        """
        with np.errstate(divide="ignore"):  # what gold rules out has a posterior of 0
            candidates, rest = np.log(found.candidates) / temperature[self._task], np.log(found.rest) / temperature
        plain_total = np.exp(rest) + self._by_task(np.exp(candidates)[None])[0]
        chosen = np.exp(candidates[self._own]) / plain_total[self._votes.task]
        best = rest.copy()
        np.maximum.at(best, self._task, candidates)
        candidates, rest = softened(best[self._task] - candidates), softened(best - rest)
        total = rest + self._by_task(candidates[None])[0]
        probabilities = np.outer(rest / total / self._rest_share(mixture.shares), mixture.shares)
        probabilities[self._task, self._label] = candidates / total[self._task]
        return probabilities, chosen

    def _rest_share(self, shares: np.ndarray) -> np.ndarray:
        return np.maximum(1 - self._by_task(shares[None, self._label])[0], 1e-12)

    def _by_task(self, values: np.ndarray) -> np.ndarray:
        return _sums(self._task, values, self._votes.n_tasks)


def _sums(group: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    return np.stack([np.bincount(group, row, size) for row in rows])


def _newton_step(
    hits: np.ndarray, tries: np.ndarray, rate: np.ndarray, effect: np.ndarray, spread: float
) -> np.ndarray:
    """Toward the best log-odds effect for each column, under a normal prior. Long steps would overshoot."""
    slope = (hits - tries * rate).sum(axis=0) - effect / spread**2
    return np.clip(slope / ((tries * rate * (1 - rate)).sum(axis=0) + 1 / spread**2), -1, 1)


def _worker_and_answer(votes: LabelVotes) -> np.ndarray:
    return joint_keys(votes.workers.to_numpy()[votes.worker], votes.label)


def _habits(votes: LabelVotes, guesses: Guesses) -> np.ndarray:
    """For each vote, the share of its worker's other votes that give the same answer, drawn toward the crowd's."""
    same, others = guesses.same[_worker_and_answer(votes)], guesses.others[votes.workers][votes.worker]
    prior = 2 * votes.n_classes
    return (same + prior * guesses.usual[votes.label]) / (others + prior)


def _mix_ups(votes: LabelVotes, usual: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], float]:
    """`Guesses.mix_ups` and `Guesses.unexplained`.

    Two classes look alike if they meet in the votes of more tasks than chance explains.
    """
    chosen = sparse.csr_array((np.ones(len(votes.task)), (votes.task, votes.label)), (votes.n_tasks, votes.n_classes))
    chosen.data[:] = 1
    met = (chosen.T @ chosen).tocoo()
    answer, label, times = (part[met.row != met.col] for part in (met.row, met.col, met.data))
    by_chance = times.sum() * usual[answer] * usual[label]
    is_real = (times > 1) & (pdtrc(times - 1, by_chance) < 0.1 / votes.n_classes)
    share = (times - by_chance) / (np.bincount(label, times, votes.n_classes)[label] + 1) * is_real
    # Each answer keeps its strongest few. Those that tie with the first one dropped go too, so names do not matter.
    order = np.lexsort((-share, answer))
    place = np.arange(len(order)) - np.searchsorted(answer[order], answer[order])
    cut = np.zeros(votes.n_classes)
    cut[answer[order][place == LOOK_ALIKES]] = share[order][place == LOOK_ALIKES]
    kept = share > cut[answer]
    return (share[kept], answer[kept], label[kept]), float(1 - (times - by_chance)[kept].sum() / (times.sum() + 10))
