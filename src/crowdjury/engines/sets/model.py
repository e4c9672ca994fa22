"""Which options apply, and how often each worker misses one or ticks one falsely.

Given its parent, an option applies to a task or not. Each worker who ticked the parent ticks it with log-odds

    usual[applies] + option[applies] + worker[applies] + applies * spread * salience

Salience is a standard normal that a cell's voters share: a faint sound is missed by most of them. Without it this is
Dawid and Skene (1979) for each option, which must put every lone tick down to carelessness. The parameters are the
mode of their posterior, with each cell's truth and salience summed out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.sets.votes import SetVotes

# Normal priors, as means and standard deviations in log-odds. A pair is for (does not apply, applies).
USUAL = (-4.5, 1.0), 0.7
SPREAD = 0.8, 0.05
OPTION_SD = 0.3
WORKER_SD = 0.9
PREVALENCE_SD = 1.5
FEW_VOTES = 20
"""With this many votes in all, the rate of false ticks is so ill known that a ticked option's log-odds are halved."""
ONE_PATH = 0.65
"""With one path, ticking an option and leaving its rival are one act, counted twice. This scales the log-odds back."""

SALIENCE, _SHARES = hermegauss(5)
_SHARES = _SHARES / _SHARES.sum()


@dataclass(frozen=True)
class Rates:
    """The fitted effects on ticks, in log-odds."""

    crowd: np.ndarray  # all of `Model`'s parameters but the workers'
    workers: Lookup  # on false ticks, and on hits
    maturity: float  # from 0 to 1: it scales a ticked option's log-odds, as `FEW_VOTES` says


def fit_rates(votes: SetVotes) -> tuple[Rates | None, np.ndarray, bool]:
    """The rates, if any vote speaks of an option; what `predict_applies` gives by them; and whether they converged."""
    if not len(votes.ticked):
        return None, np.nan_to_num(votes.cells.gold), True
    model = Model(votes)
    found = minimize(model.loss, model.start, jac=True, method="L-BFGS-B", options={"maxiter": 300, "gtol": 1e-3})
    effects = model.mean + model.scale * found.x
    workers = Lookup.of(votes.workers, effects[model.is_workers].reshape(2, -1))
    rates = Rates(effects[~model.is_workers], workers, len(votes.task) / (len(votes.task) + FEW_VOTES))
    return rates, _applies(model, rates, votes), found.nit < 300


def predict_applies(rates: Rates | None, votes: SetVotes) -> np.ndarray:
    """For each cell, the chance that it applies if its parent does."""
    if not len(votes.ticked):
        return np.nan_to_num(votes.cells.gold)
    if rates is None:
        raise ValueError("the fit had no votes on any option: fit all of the votes again")
    return _applies(Model(votes), rates, votes)


def _applies(model: "Model", rates: Rates, votes: SetVotes) -> np.ndarray:
    effects = np.zeros(len(model.mean))
    effects[~model.is_workers], effects[model.is_workers] = rates.crowd, rates.workers[votes.workers].ravel()
    *_, odds = model.evaluate(effects)
    odds[model.ticks.sum(axis=1) > 0] *= rates.maturity
    _, applies = model.one_of(odds * (ONE_PATH if votes.tree.single else 1))
    return np.where(np.isnan(model.gold), applies, model.gold)


class Model:
    """The parameters are one vector: three blocks of effects, for false ticks, hits and prevalence; then the spread.

    A block has an effect for the top level, one for the levels below, one for each option and, but for prevalence,
    one for each worker. Chances are worked out once for each pair of a worker and an option.
    """

    def __init__(self, votes: SetVotes) -> None:
        cells, n_nodes, n_workers = votes.cells, len(votes.tree.nodes), len(votes.workers)
        keys = votes.worker[votes.mark_vote] * n_nodes + cells.node[votes.mark_cell]
        pairs, pair = np.unique(keys, return_inverse=True)
        worker, node = np.divmod(pairs, n_nodes)
        shape, at = (len(cells.node), len(pairs)), (votes.mark_cell, pair)
        self.seen = sparse.csr_array((np.ones(len(pair)), at), shape=shape)
        self.ticks = sparse.csr_array((votes.ticked.astype(float), at), shape=shape)
        self.ticks.eliminate_zeros()
        below = np.array([len(path) > 1 for path in votes.tree.nodes], int)
        self.pair_effects = _effects([below[node], 2 + node, 2 + n_nodes + worker], 2 + n_nodes + n_workers)
        self.cell_effects = _effects([below[cells.node], 2 + cells.node], 2 + n_nodes)
        # About one option of a family applies. Among rivals, that must also outweigh "none of them".
        self.even_odds = 2 * votes.tree.single - np.log(votes.siblings[cells.node])
        self.gold = cells.gold
        # At most one of a set of rivals applies. Where several options can, each is a set by itself.
        family = np.where(cells.parent < 0, -1 - cells.task, cells.parent)
        self.rivals = np.unique(family, return_inverse=True)[1] if votes.tree.single else np.arange(len(family))

        block_sd = np.repeat([USUAL[1], OPTION_SD, WORKER_SD], [2, n_nodes, n_workers])
        means = [np.repeat([usual, 0], [2, n_nodes + n_workers]) for usual in USUAL[0]]
        self.mean = np.concatenate([*means, np.zeros(2 + n_nodes), SPREAD[:1]])
        self.is_workers = np.repeat([False, True, False, True, False], [2 + n_nodes, n_workers] * 2 + [3 + n_nodes])
        self.sd = np.concatenate([block_sd, block_sd, np.full(2 + n_nodes, PREVALENCE_SD), SPREAD[1:]])
        # The search is quicker where a step of 1 is about one standard error in every direction.
        marks, cases = self.pair_effects.T @ self.seen.sum(axis=0), self.cell_effects.sum(axis=0)
        self.scale = (self.sd**-2 + 0.02 * np.concatenate([marks, marks, 3 * cases, [len(pair)]])) ** -0.5
        # It starts with half of all ticks taken for false. From the prior, a crowd that ticks far too much
        # can lead it to a lesser mode, in which everything applies.
        self.start = np.zeros(len(self.mean))
        self.start[:2] = (logit((votes.ticked.sum() + 1) / (2 * len(pair) + 4)) - self.mean[:2]) / self.scale[:2]

    def loss(self, step: np.ndarray) -> tuple[float, np.ndarray]:
        likelihood, slope, _ = self.evaluate(self.mean + self.scale * step)
        off = self.scale * step / self.sd
        return off @ off / 2 - likelihood, self.scale * (off / self.sd - slope)

    def evaluate(self, parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood, its gradient, and each cell's log-odds of applying."""
        size = self.pair_effects.shape[1]
        *blocks, prevalence, spread = np.split(parameters, [size, 2 * size, -1])
        false, hit = self.pair_effects @ blocks[0], (self.pair_effects @ blocks[1])[:, None] + spread * SALIENCE
        if_not, by_salience = (self.ticks @ odds - self.seen @ np.logaddexp(0, odds) for odds in (false, hit))
        top = by_salience.max(axis=1)
        salience = np.exp(by_salience - top[:, None]) * _SHARES
        if_so = top + np.log(total := salience.sum(axis=1))
        prior = self.even_odds + self.cell_effects @ prevalence
        evidence, unknown = prior + if_so - if_not, np.isnan(self.gold)
        (before, expected), (after, applies) = self.one_of(prior), self.one_of(np.where(unknown, evidence, -np.inf))
        applies = np.where(unknown, applies, self.gold)
        likelihood = if_not.sum() + after - before + evidence[~unknown] @ applies[~unknown]

        false_surplus, hit_surplus = (
            self.ticks.T @ cases - (self.seen.T @ cases) * expit(odds)
            for cases, odds in ((1 - applies, false), ((applies / total)[:, None] * salience, hit))
        )
        slopes = [self.pair_effects.T @ each for each in (false_surplus, hit_surplus.sum(axis=1))]
        slopes += [self.cell_effects.T @ (applies - expected), [hit_surplus.sum(axis=0) @ SALIENCE]]
        return likelihood, np.concatenate(slopes), evidence

    def one_of(self, odds: np.ndarray) -> tuple[float, np.ndarray]:
        """A softmax over each set of rivals and "none of them": the summed log normalisers, and the chances."""
        top = np.zeros(self.rivals.max() + 1)
        np.maximum.at(top, self.rivals, odds)
        shares = np.exp(odds - top[self.rivals])
        total = np.exp(-top) + np.bincount(self.rivals, shares)
        return (top + np.log(total)).sum(), shares / total[self.rivals]


def _effects(columns: list[np.ndarray], size: int) -> sparse.csr_array:
    """The matrix that sums, for each row, one effect from each of `columns`."""
    rows = np.tile(np.arange(len(columns[0])), len(columns))
    return sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(columns))), shape=(len(columns[0]), size))
