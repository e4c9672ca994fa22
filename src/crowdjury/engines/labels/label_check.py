"""Check lone labels against models' probabilities.

Nothing contradicts a lone vote, so the other engines learn nothing from it. Here the models are the second opinion:

    P(class | task) = softmax(offset(class) + the sum over models of sharpness * log probability(class))
    P(vote | class) = (1 - torn) * confusion(worker, class, vote) + torn * hesitation(task, vote)

The confusion is a slip that may happen on any task: a rate for each worker, times the mix-ups that all share. It shows
where the models are sure, as in Northcutt, Jiang and Chuang, "Confident Learning". We fit it by likelihood, with the
models' calibration, as in Raykar and others, "Learning From Crowds". A likelihood still holds where doubtful labels
were the ones to get a second vote.

People also err where a task is hard for everybody: they are torn, and choose by a flattened copy of P(class | task).
Lone votes cannot tell that from a model's own errors, so `torn` is not fitted, but assumed (`_torn_share`).

All this presumes that the models have not seen the votes. `judge/models/checking.py` allows for those that have.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax

from crowdjury.engines.labels.tempering import SHARED_ERROR
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.lookup import Lookup

USUAL_SLIPS, SLIPS_SD = -2.7, 1.0
"""The prior of the crowd's log-odds of a slip."""
WORKER_SD, MIX_UP_SD, SHARPNESS_SD = 0.8, 0.8, 1.5
OFFSET_SD, FREE_OFFSET_SD = 0.1, 1.0
"""The first is for models whose probabilities already say how common each class is."""
SURE = 0.8
"""Mix-ups are looked for where the models' calibrated probability is over this."""
FLATTENING = 0.6
"""Somebody who is torn chooses by the class probabilities to this power."""
LEAST_BLAME, MOST_BLAME, OVERCONFIDENT = 0.1, 0.6, 0.55
"""People's share of the disagreement that slips do not explain. It is least if the models expect that much themselves,
and most if their log-odds must be multiplied by OVERCONFIDENT or less to explain it. Slips that show count toward
all but the least."""
MOST_TORN_ERRORS = 0.05
"""As a share of the votes. A weak model's disagreement is mostly its own."""
MOST_CELLS, FEWEST_TASKS = 300_000, 2_000
"""The fit reads a sample of the tasks with a lone vote, and one of the others, each of this size."""


@dataclass(frozen=True)
class CheckParameters:
    sharpness: np.ndarray
    """By model."""
    offsets: np.ndarray
    """By class."""
    slips: Lookup
    """By worker, in log-odds."""
    mix_up_cells: np.ndarray
    """Of classes by votes, flattened."""
    mix_ups: np.ndarray
    """For each of those cells, the log of how much commoner that slip is than others."""
    torn: float


def fit(votes: LabelVotes, log_chances: np.ndarray, know_shares: bool = True) -> CheckParameters:
    """`log_chances` are by model, task and class. They are 0 where a model has not answered."""
    votes, log_chances, weight = _sample(votes, log_chances)
    offset_sd = OFFSET_SD if know_shares else FREE_OFFSET_SD
    likelihood = _Likelihood(votes, log_chances, weight, np.zeros(0, int), offset_sd)
    point = likelihood.maximise(np.zeros(likelihood.size), torn=0)
    if len(cells := _recurring_slips(votes, softmax(_logits(likelihood.parameters(point, 0), log_chances), axis=1))):
        likelihood = _Likelihood(votes, log_chances, weight, cells, offset_sd)
        point = likelihood.maximise(np.r_[point, np.zeros(len(cells))], torn=0)
    torn = _torn_share(likelihood.parameters(point, 0), votes, log_chances, weight)
    return likelihood.parameters(likelihood.maximise(point, torn), torn)


def predict(parameters: CheckParameters, votes: LabelVotes, log_chances: np.ndarray) -> np.ndarray:
    """By task and class: the probability that it is the true one."""
    probabilities, step = np.empty((votes.n_tasks, votes.n_classes)), MOST_CELLS // votes.n_classes + 1
    for start in range(0, votes.n_tasks, step):  # in parts, for memory's sake
        tasks = np.arange(start, min(start + step, votes.n_tasks))
        some = _only(votes, tasks)
        terms = _Terms(parameters, some, log_chances[:, tasks])
        temperature = 1 + SHARED_ERROR * np.maximum(some.per_task - 1, 0)
        joint = terms.prior * _product(some, terms.of_vote, temperature)[0]
        probabilities[tasks] = joint / joint.sum(axis=1, keepdims=True)
    return probabilities


def _recurring_slips(votes: LabelVotes, prior: np.ndarray) -> np.ndarray:
    """The cells of classes by votes where people contradict sure models again and again.

    Where the models are unsure, their own mix-ups would pass for people's.
    """
    favourite, is_sure = prior.argmax(axis=1)[votes.task], prior.max(axis=1)[votes.task] > SURE
    cells = (favourite * votes.n_classes + votes.label)[is_sure & (favourite != votes.label)]
    cells, times = np.unique(cells, return_counts=True)
    return cells[times > 2]


def _torn_share(found: CheckParameters, votes: LabelVotes, log_chances: np.ndarray, weight: np.ndarray) -> float:
    """The `torn` that gives people their share of the blame, from a fit that gave them none."""
    logits = _logits(found, log_chances)
    prior, hesitation = softmax(logits, axis=1), softmax(FLATTENING * logits, axis=1)
    disagreement = np.average(1 - prior.max(axis=1), weights=weight)
    blame = np.interp(found.sharpness.sum(), [OVERCONFIDENT, 1], [MOST_BLAME, LEAST_BLAME])
    slips = np.average(
        expit(found.slips[votes.workers]), weights=np.bincount(votes.worker, weight[votes.task], votes.n_workers)
    )
    errors = min(max(LEAST_BLAME * disagreement, blame * disagreement - slips), MOST_TORN_ERRORS)
    wrong_if_torn = np.average(1 - (prior * hesitation).sum(axis=1), weights=weight)
    return float(errors / max(wrong_if_torn, 1e-9))


def _logits(parameters: CheckParameters, log_chances: np.ndarray) -> np.ndarray:
    return parameters.offsets + np.tensordot(parameters.sharpness, log_chances, 1)


class _Terms:
    """The model's formulas, by task and class, or by vote and class."""

    def __init__(self, parameters: CheckParameters, votes: LabelVotes, log_chances: np.ndarray) -> None:
        logits, n_classes = _logits(parameters, log_chances), votes.n_classes
        logits -= logits.max(axis=1, keepdims=True)
        np.maximum(logits, -200, out=logits)
        self.prior, self.hesitation = np.exp(logits), np.exp(FLATTENING * logits)
        for table in (self.hesitation, self.prior):
            table /= table.sum(axis=1, keepdims=True)

        self.mix_ups = (1 - np.eye(n_classes)) / (n_classes - 1)
        self.mix_ups.flat[parameters.mix_up_cells] *= np.exp(parameters.mix_ups)
        self.odds = np.exp(parameters.slips[votes.workers])
        self.right = 1 / (1 + np.outer(self.odds, self.mix_ups.sum(axis=1)))  # by worker and class
        self.decided = self.mix_ups.T[votes.label] * self.odds[votes.worker, None]
        self.decided[np.arange(len(votes.task)), votes.label] = 1
        self.decided *= (1 - parameters.torn) * self.right[votes.worker]
        self.if_torn = parameters.torn * self.hesitation[votes.task, votes.label]
        self.of_vote = self.decided + self.if_torn[:, None]


def _product(votes: LabelVotes, of_vote: np.ndarray, temperature: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """By task and class, the chance of all its votes and its gold, in a unit of the task's own; and that unit's log."""
    product, unit = np.ones((votes.n_tasks, votes.n_classes)), np.zeros(votes.n_tasks)
    lone = votes.per_task[votes.task] == 1
    product[votes.task[lone]] = of_vote[lone]
    tasks, starts = np.unique(votes.task[~lone], return_index=True)
    if len(tasks):
        logs = np.add.reduceat(np.log(of_vote[~lone]), starts)
        logs /= 1 if temperature is None else temperature[tasks, None]
        unit[tasks] = logs.max(axis=1)
        product[tasks] = np.exp(np.maximum(logs - unit[tasks, None], -200))
    product[votes.known] *= votes.gold[votes.known, None] == np.arange(votes.n_classes)
    return product, unit


class _Likelihood:
    """A point has the models' log sharpness, the offsets, the crowd's slips, each worker's own, and the mix-ups.

    Each is in units of its prior's standard deviation, from its prior's mean.
    """

    def __init__(
        self, votes: LabelVotes, log_chances: np.ndarray, weight: np.ndarray, cells: np.ndarray, offset_sd: float
    ) -> None:
        self.votes, self.log_chances, self.weight, self.cells = votes, log_chances, weight, cells
        n_tasks, n_classes = len(weight), votes.n_classes
        sizes = [len(log_chances), n_classes, 1, votes.n_workers, len(self.cells)]
        self.spreads = np.repeat([SHARPNESS_SD, offset_sd, SLIPS_SD, WORKER_SD, MIX_UP_SD], sizes)
        self.size, self.splits = sum(sizes), np.cumsum(sizes[:-1])
        # The optimiser needs far fewer steps if it is told roughly how many tasks bear on each parameter.
        tasks = np.repeat([n_tasks, n_tasks / n_classes, n_tasks, 0, n_tasks / n_classes**2], sizes)
        tasks[self.splits[2] : self.splits[3]] = votes.per_worker
        self.scale = 1 / np.sqrt(1 + 0.1 * self.spreads**2 * tasks)
        rows = np.arange(len(votes.task))
        self.by_worker, self.by_label = (
            sparse.csr_array((np.ones(len(rows)), (group, rows)), (size, len(rows)))
            for group, size in ((votes.worker, votes.n_workers), (votes.label, n_classes))
        )

    def parameters(self, point: np.ndarray, torn: float) -> CheckParameters:
        sharpness, offsets, crowd, own, mix_ups = np.split(np.clip(point * self.spreads, -15, 15), self.splits)
        slips = Lookup.of(self.votes.workers, USUAL_SLIPS + crowd + own, USUAL_SLIPS + crowd[0])
        return CheckParameters(np.exp(sharpness) / len(sharpness), offsets, slips, self.cells, mix_ups, torn)

    def maximise(self, start: np.ndarray, torn: float) -> np.ndarray:
        from scipy.optimize import minimize

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = self.objective(point * self.scale, torn)
            return value, slope * self.scale

        options = {"maxiter": 100, "ftol": 1e-6, "gtol": 0.02}
        return minimize(scaled, start / self.scale, jac=True, method="L-BFGS-B", options=options).x * self.scale

    def objective(self, point: np.ndarray, torn: float) -> tuple[float, np.ndarray]:
        """The negative log-posterior, and its gradient."""
        votes, weight, parameters = self.votes, self.weight, self.parameters(point, torn)
        terms = _Terms(parameters, votes, self.log_chances)
        posterior, unit = _product(votes, terms.of_vote)
        posterior *= terms.prior
        total = posterior.sum(axis=1)
        posterior *= (weight / total)[:, None]

        share = posterior[votes.task] / terms.of_vote
        were_torn = FLATTENING * share.sum(axis=1) * terms.if_torn
        of_logits = posterior - weight[:, None] * terms.prior
        of_logits -= np.bincount(votes.task, were_torn, votes.n_tasks)[:, None] * terms.hesitation
        np.add.at(of_logits, (votes.task, votes.label), were_torn)

        share *= terms.decided
        tries, right = self.by_worker @ share, share[np.arange(len(share)), votes.label]
        of_workers = (tries * terms.right).sum(axis=1) - self.by_worker @ right
        of_mix_ups = (self.by_label @ share).T - (terms.odds @ (tries * terms.right))[:, None] * terms.mix_ups
        slopes = [
            parameters.sharpness * np.tensordot(self.log_chances, of_logits, 2),
            of_logits.sum(axis=0),
            [of_workers.sum()],
            of_workers,
            of_mix_ups.flat[self.cells],
        ]
        return point @ point / 2 - weight @ (np.log(total) + unit), point - self.spreads * np.concatenate(slopes)


def _sample(votes: LabelVotes, log_chances: np.ndarray) -> tuple[LabelVotes, np.ndarray, np.ndarray]:
    """Some tasks' votes and chances, and how many tasks each stands for, against one with a lone vote."""
    size, weight = max(MOST_CELLS // votes.n_classes, FEWEST_TASKS), np.zeros(votes.n_tasks)
    answered = log_chances.any(axis=(0, 2)) & ((votes.per_task > 0) | (votes.gold != NO_GOLD))
    for group in (np.flatnonzero(answered & votes.checked), np.flatnonzero(answered & ~votes.checked)):
        drawn = np.random.default_rng(0).permutation(group)[:size]
        weight[drawn] = len(group) / max(len(drawn), 1)
    tasks = np.flatnonzero(weight)
    return _only(votes, tasks), log_chances[:, tasks].astype(float), weight[tasks] / weight.max()


def _only(votes: LabelVotes, tasks: np.ndarray) -> LabelVotes:
    """The votes on these tasks, which are in order."""
    place = pd.Index(tasks).get_indexer(votes.task)
    kept = place >= 0
    own = place[kept], votes.worker[kept], votes.label[kept], votes.gold[tasks], votes.tasks[tasks]
    return LabelVotes(*own, votes.workers, votes.classes)
