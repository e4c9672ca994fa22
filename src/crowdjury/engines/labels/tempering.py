"""How far to temper each task's log-posterior, from how dependent the project's votes are.

Dependence shows in the tallies: if people err together, there are more unanimous tasks and more even splits than
independent votes would give. We fit the tallies with a Dirichlet-multinomial for each of a few intra-class
correlations. That figure is a poor guide in its middle range, where one fixed tempering does better on real votes, so
it is used at its two ends only.

No one temperature suits every task: on a few, nearly everybody is misled. `softened` allows for those.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import exprel, gammaln, logsumexp, softmax

from crowdjury.engines.labels.votes import LabelVotes

SHARED_ERROR = 0.085
"""In a usual crowd, the correlation between errors on one task that the two types leave unexplained."""
YOUNG_VOTES = 200
"""A new project's log-odds are halved, as its workers are unknown. With this many votes, half of that caution ends."""
CORRELATIONS = np.array([0.001, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5])
"""The first stands for independent votes, and the rest for real crowds."""
PRIOR = np.array([1, 0.25, 0.25, 0.2, 0.15, 0.1, 0.04, 0.01])
LOOK_ALIKE_FROM, LOOK_ALIKE_SLOPE = 0.3, 0.6
"""Past this correlation the crowd confuses classes together, and the shared error rises at this rate."""
INDEPENDENT = 0.75
"""The temperature for independent votes. It is below 1 because the fit presumes hard tasks, and there are none."""
ALIKE = (0.03, 0.06)
"""Workers count as alike if their agreement with the others has a spread below the first, and not past the second."""
BEYOND_CHANCE = (0.1, 0.15)
"""Nor do they if the crowd's kappa is below the first. From the second on, it is high enough for a spread to show."""
TRUST_SHAPE = 6
"""How alike tasks are in how far their votes can be trusted. The lower it is, the more a clear lead is cut."""


@dataclass(frozen=True)
class Tempering:
    shared_error: float
    youth: float
    """The caution that is left from when the project was new."""
    independence: float = 0.0
    """How far the votes count as independent, from 0 to 1."""

    def temperature(self, votes: LabelVotes) -> np.ndarray:
        """By task."""
        usual = 1 + self.shared_error * np.maximum(votes.per_task - 1, 0) + self.youth
        return usual + self.independence * (INDEPENDENT - usual)


def usual_tempering(votes: LabelVotes, shared_error: float) -> Tempering:
    return Tempering(shared_error, YOUNG_VOTES / (YOUNG_VOTES + len(votes.task)))


def learnt_tempering(votes: LabelVotes, shared_error: float) -> Tempering:
    look_alike, independence = map(float, _dependence(votes))
    return replace(usual_tempering(votes, shared_error + look_alike), independence=independence)


def softened(lead: np.ndarray, independence: float = 0) -> np.ndarray:
    """A class's odds against the likeliest class, which leads it by these tempered log-odds.

    They are the mean of exp(-trust x lead), where a task's trust has a gamma distribution with a mean of 1. So a small
    lead stays nearly as it is, a large one gives far less than its exponential, and the classes keep their order.
    Where votes are independent, no task misleads everybody, and nothing is softened.
    """
    return independence * np.exp(-lead) + (1 - independence) * (1 + lead / TRUST_SHAPE) ** -TRUST_SHAPE


def softening_divisor(probabilities: np.ndarray, independence: float) -> np.ndarray:
    """By task: about what `softened` has divided the lead over the runner-up by. No probability may be 0."""
    rows, best = np.arange(len(probabilities)), probabilities.argmax(axis=1)
    runner_up = probabilities.max(axis=1, where=np.arange(probabilities.shape[1]) != best[:, None], initial=0)
    return exprel((1 - independence) * np.log(probabilities[rows, best] / runner_up) / TRUST_SHAPE)


def _dependence(votes: LabelVotes) -> tuple[float, float]:
    """The shared error beyond the usual, and how far the votes count as independent.

    Tallies of two votes show no correlation, and with two classes nor do those of three.
    """
    if votes.per_task.max() < 3:
        return 0, 0
    evidence = _log_likelihoods(votes) + np.log(PRIOR)
    look_alike = LOOK_ALIKE_SLOPE * max(softmax(evidence) @ CORRELATIONS - LOOK_ALIKE_FROM, 0)
    independence = np.clip(evidence[0] - logsumexp(evidence[1:]), 0, 1)
    if independence > 0:
        # Unequal workers make the tallies more even, which would hide their dependence.
        # So would guessing, and one good worker among guessers agrees with the rest no more than they do.
        kappa, spread = _agreement_of_workers(votes)
        independence *= np.interp(spread, ALIKE, (1, 0)) * np.interp(kappa, BEYOND_CHANCE, (0, 1))
    return look_alike, independence


def _log_likelihoods(votes: LabelVotes) -> np.ndarray:
    """Of the tallies at each correlation, with the accuracy that suits it best."""
    counts = np.arange(votes.per_task.max() + 1)
    # Tallies that differ only in the order of their classes get one key.
    keys = gammaln(counts + np.pi)[np.sort(votes.tally, axis=1)].sum(axis=1)
    _, example, times = np.unique(keys, return_index=True, return_counts=True)
    tally, size = votes.tally[example], votes.per_task[example]
    concentration = (1 / CORRELATIONS - 1)[:, None, None]
    low, high = np.full((2, len(CORRELATIONS)), [[1 / votes.n_classes], [0.999]])
    for _ in range(5):
        accuracy = np.linspace(low, high, 7, axis=1)
        right, wrong, total = (
            gammaln(share * concentration + counts) - gammaln(share * concentration)
            for share in (accuracy[..., None], (1 - accuracy[..., None]) / (votes.n_classes - 1), 1)
        )
        if_true = np.logaddexp.reduce((right - wrong)[..., tally], axis=-1)
        fits = (if_true + wrong[..., tally].sum(axis=-1) - total[..., size]) @ times
        best, rows = fits.argmax(axis=1), np.arange(len(fits))
        low, high = accuracy[rows, np.maximum(best - 1, 0)], accuracy[rows, np.minimum(best + 1, 6)]
    return fits.max(axis=1)


def _agreement_of_workers(votes: LabelVotes) -> tuple[float, float]:
    """How workers agree with the others on their tasks: the crowd's kappa, and the spread that luck cannot explain."""
    others = votes.per_task[votes.task] - 1
    agreement, worker = (
        ((votes.tally[votes.task, votes.label] - 1) / np.maximum(others, 1))[others > 0],
        votes.worker[others > 0],
    )
    count = np.bincount(worker)
    between = (np.bincount(worker, agreement - agreement.mean()) ** 2 / np.maximum(count, 1)).sum()
    spread = np.sqrt(max(between - (np.count_nonzero(count) - 1) * agreement.var(), 0) / len(agreement))
    chance = np.square(votes.tally.sum(axis=0) / len(votes.task)).sum()
    return float((agreement.mean() - chance) / max(1 - chance, 1e-9)), float(spread)
