"""Which candidates are real objects, and how many objects nobody marked.

A candidate is an object or a decoy. A vote marks an object with log-odds `hit + visibility`, and a decoy with log-odds
`false_alarm`. Visibility is the object's own. The other two are each a sum of effects: of the crowd, the label, the
worker, that worker on that label, the task and the vote. What nobody marked is never seen, so the likelihood is
conditional on at least one mark, as in capture-recapture (Huggins, 1989; Coull and Agresti, 1999).

With few votes, a lone mark may as well be a faint object as a decoy, and the priors decide. The mode of the posterior
spends any spread that they allow on faint objects. That suits most real crowds, but not one that misses little and
evenly, so we count that first.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import block_diag, csr_array, hstack, vstack
from scipy.special import expit

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.regions.matching import Candidates, joint_codes
from crowdjury.engines.regions.votes import RegionVotes

MAX_VISIBILITY = 1.2
"""The most that the standard deviation of objects' visibility may be. With more, decoys pass for faint objects."""
HIT, FALSE_ALARM, FALSE_MARKS = 1.5, -2.5, -2.5
"""Prior means. The last is the log of a vote's false marks for each object."""
HIT_SPREAD = (1.0, 0.5, 1.0, 0.5, 0.6, 0.3)
"""The effects' prior standard deviations: crowd, label, worker, worker on label, task, vote."""
FALSE_ALARM_SPREAD = (0.0, 0.0, 0.7, 0.0, 0.0, 0.2)
COINCIDENCE_SPREAD = (1.0, 0.3)
"""Of the crowd and the label: more false alarms and fewer decoys, so that false marks are as many but coincide more."""
FALSE_MARKS_SPREAD = (1.0, 0.7)
FEW_MISSES, EVEN_MISSES = (0.22, 0.3), (0.4, 0.9)
"""Ranges over which a crowd goes from careful to not careful. The first is of its share of misses; the second, of the
variance of their log-odds between workers or votes."""
CAREFUL_SPREAD = 0.25
"""The share of the prior spread of hits that a careful crowd has."""
LEAST_OBJECTS = 2
"""Few objects do not mean few false marks. For a careful crowd, their prior assumes this many a task or more."""
OVERLOOKED = 2.5
"""Real crowds overlook more than the model expects. For each object found, at least this many times the cube of the
task's share of misses are taken to be unseen."""
MAX_ITERATIONS = 300
_OWN = -1
"""In place of a key, for the effect of a task or a vote. Those are no parameters of the project."""
_LEVELS, _SHARES = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True)
class Existence:
    real: np.ndarray
    """By candidate, the chance that it is an object."""
    unseen: np.ndarray
    """By task, the expected number of objects that nobody marked."""
    converged: bool


@dataclass(frozen=True)
class Priors:
    """How far this crowd's priors are from the usual ones."""

    spread: float = 1
    """Multiplies the spread of hits between workers, tasks, votes and objects."""
    strays: float = 0
    """Is added to `FALSE_MARKS`. These marks are scattered, so no more of them coincide."""


@dataclass(frozen=True)
class Detection:
    """What a fit learns about which objects get marked."""

    effects: Lookup
    """All but those of tasks and votes, in units of their priors."""
    by_voters: Lookup
    """For the tasks with each number of votes: their unseen objects, and their candidates."""
    with_objects: float
    """The share of tasks in which something was marked."""
    priors: Priors = Priors()


class Likelihood:
    """A group is a task's candidates of one label, and a row is a group and one of its task's votes.

    Arrays have a column for each level of visibility, and a last one for decoys.
    """

    def __init__(self, votes: RegionVotes, candidates: Candidates, label: np.ndarray, priors: Priors) -> None:
        self.strays, self.most_visible = priors.strays, priors.spread * MAX_VISIBILITY
        self.group = joint_codes(candidates.task, label)
        self.members, self.count = _one_hot(self.group).T, np.bincount(self.group)
        first = np.unique(self.group, return_index=True)[1]
        self.task, group_label = candidates.task[first], label[first]
        look_group, marked = self.group[candidates.look_candidate], candidates.marked
        row = joint_codes(look_group, candidates.look_vote)
        first = np.unique(row, return_index=True)[1]
        self.row_group, vote = look_group[first], candidates.look_vote[first]
        self.voters = _one_hot(self.row_group, len(self.count)).T
        self.marks = csr_array(
            (np.ones(marked.sum()), (candidates.look_candidate[marked], row[marked])), (len(label), len(vote))
        )
        # Gold says which candidates are objects, and shows the objects that nobody marked.
        is_object = np.arange(len(_LEVELS) + 1) < len(_LEVELS)
        self.ruled_out = votes.is_gold[candidates.task, None] & ((candidates.gold_mark >= 0)[:, None] != is_object)
        self.always_seen = votes.is_gold[self.task, None] & is_object

        # The design takes parameters, in units of their priors, to hits and false alarms by row, and decoys by group.
        worker, row_label = votes.worker_codes[votes.worker[vote]], group_label[self.row_group]
        worker_on_label = worker * len(votes.labels) + row_label
        of_row = [np.zeros_like(vote), row_label, worker, worker_on_label, votes.task[vote], vote]
        of_group = [np.zeros_like(group_label), group_label]
        factors = (
            (of_row, (*HIT_SPREAD[:2], *(priors.spread * each for each in HIT_SPREAD[2:]))),
            (of_row, FALSE_ALARM_SPREAD),
            (of_group, FALSE_MARKS_SPREAD),
            (of_group, COINCIDENCE_SPREAD),
        )
        (*own, coincidence), keys = zip(*(_effects(*each) for each in factors), strict=True)
        # By parameter, its key in `Detection.effects`. The last is the spread of visibility.
        self.keys = np.concatenate(
            [np.where(key == _OWN, _OWN, 8 * key + part) for part, key in enumerate([*keys, np.zeros(1, int)])]
        )
        design = hstack(
            [
                block_diag(own),
                vstack([csr_array((len(vote), coincidence.shape[1])), coincidence[self.row_group], -coincidence]),
            ]
        )
        design = block_diag([design, [[1.0]]])
        # The search is much quicker if a step in any parameter changes the likelihood about as much.
        looks = self.count[self.row_group]
        self.step = (
            1 + design.power(2).T @ np.concatenate([looks / 10, looks / 50, self.count / 20, [looks.sum() / 200]])
        ) ** -0.5
        self.design = csr_array(design)

    def unpack(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By row, the log-odds of a mark; by group, the log of how common each column is; and the visibilities."""
        rows = len(self.row_group)
        hit, false_alarm, decoys, spread = np.split(self.design @ (point * self.step), [rows, 2 * rows, -1])
        visibility = self.most_visible * expit(spread) * _LEVELS
        odds = np.column_stack([HIT + hit[:, None] + visibility, FALSE_ALARM - self.strays + false_alarm])
        objects = np.tile(np.log(_SHARES / _SHARES.sum()), (len(decoys), 1))
        return odds, np.column_stack([objects, FALSE_MARKS - FALSE_ALARM + 2 * self.strays + decoys]), visibility

    def posterior(self, odds: np.ndarray, common: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Each candidate's column; by group, a column's seen and unseen for each candidate; and the log-likelihood."""
        unmarked = -(self.voters @ np.logaddexp(0, odds))
        joint = np.where(self.ruled_out, -np.inf, (common + unmarked)[self.group] + self.marks @ odds)
        top = joint.max(axis=1, keepdims=True)
        joint = np.exp(joint - top)
        total = joint.sum(axis=1, keepdims=True)
        unseen = np.where(self.always_seen, 0, np.exp(unmarked + common))
        seen = np.exp(common) * np.where(self.always_seen, 1, -np.expm1(unmarked))
        all_seen = seen.sum(axis=1, keepdims=True)
        fit = (top + np.log(total)).sum() - self.count @ np.log(all_seen[:, 0])
        return joint / total, seen / all_seen, unseen / all_seen, fit

    def loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-posterior, and its gradient."""
        odds, common, visibility = self.unpack(point)
        column, seen, unseen, fit = self.posterior(odds, common)
        found = self.members @ column
        surprise = self.marks.T @ column - expit(odds) * (found + self.count[:, None] * unseen)[self.row_group]
        decoys, objects = found[:, -1] - self.count * seen[:, -1], surprise[:, :-1]
        spread = objects.sum(axis=0) @ visibility * (1 - visibility[-1] / _LEVELS[-1] / self.most_visible)
        slope = np.concatenate([objects.sum(axis=1), surprise[:, -1], decoys, [spread]])
        effects = point * self.step
        return effects @ effects / 2 - fit, (effects - self.design.T @ slope) * self.step


def fit_existence(votes: RegionVotes, candidates: Candidates, label: np.ndarray) -> tuple[Detection, Existence]:
    effects, found = _search(votes, candidates, label, priors := _priors(votes, candidates))
    count, voters = _sizes(votes, candidates)
    sums = np.array([np.bincount(voters, found.unseen), np.bincount(voters, count)])
    with_objects = (np.count_nonzero(count) + 1) / (len(count) + 2)
    detection = Detection(effects, Lookup.of(np.arange(sums.shape[1]), sums), with_objects, priors)
    return detection, _completed(detection, votes, candidates, found)


def predict_existence(detection: Detection, votes: RegionVotes, candidates: Candidates, label: np.ndarray) -> Existence:
    _, found = _search(votes, candidates, label, detection.priors, detection.effects)
    return _completed(detection, votes, candidates, found)


def _priors(votes: RegionVotes, candidates: Candidates) -> Priors:
    """From how often and how evenly people miss what two others marked."""
    look = candidates.look_candidate
    counted = np.bincount(look, candidates.marked)[look] - candidates.marked >= 2
    missed, vote = ~candidates.marked[counted], candidates.look_vote[counted]
    misses = (missed.sum() + 5) / (len(missed) + 10)
    # The covariance of two looks by one worker, or in one vote. A large group counts for little more than a small one.
    surprise, unit, covariance, pairs = missed - misses, misses * (1 - misses), EVEN_MISSES[1], 1.0
    for group in (votes.worker[vote], vote):
        count = np.bincount(group)
        weight = (1 + unit * count) ** -2.0
        covariance += weight @ (np.bincount(group, surprise) ** 2 - np.bincount(group, surprise**2))
        pairs += weight @ (count * (count - 1)) * unit**2
    care = float(np.interp(misses, FEW_MISSES, (1, 0)) * np.interp(covariance / pairs, EVEN_MISSES, (1, 0)))
    scarcity = np.log(LEAST_OBJECTS * len(votes.tasks) / max(len(candidates.task), 1)) if care else 0
    return Priors(1 - care * (1 - CAREFUL_SPREAD), care * max(float(scarcity), 0))


def _search(
    votes: RegionVotes, candidates: Candidates, label: np.ndarray, priors: Priors, fixed: Lookup | None = None
) -> tuple[Lookup, Existence]:
    """The mode of the posterior. With the project's effects `fixed`, only those of tasks and votes are free."""
    if not len(candidates.look_vote):
        nothing = Lookup.of(np.zeros(0, int), np.zeros(0))
        return nothing, Existence(np.ones(len(label)), np.zeros(len(votes.tasks)), True)
    model = Likelihood(votes, candidates, label, priors)
    is_shared, start, bounds = model.keys != _OWN, np.zeros(len(model.step)), None
    if fixed:
        start[is_shared] = fixed[model.keys[is_shared]] / model.step[is_shared]
        bounds = Bounds(np.where(is_shared, start, -np.inf), np.where(is_shared, start, np.inf))
    options = {"maxiter": MAX_ITERATIONS, "ftol": 1e-7}
    found = minimize(model.loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    column, _, unseen, _ = model.posterior(*model.unpack(found.x)[:2])
    missed = np.bincount(model.task, model.count * unseen[:, :-1].sum(axis=1), len(votes.tasks))
    real, look = 1 - column[:, -1], candidates.look_candidate
    looks, misses = (np.bincount(candidates.task[look], real[look] * x, len(missed)) for x in (1, ~candidates.marked))
    share = misses / np.maximum(looks, 1)
    missed = np.maximum(missed, OVERLOOKED * share**3 * np.bincount(candidates.task, real, len(missed)))
    effects = Lookup.of(model.keys[is_shared], (found.x * model.step)[is_shared])
    return effects, Existence(real, missed, found.nit < MAX_ITERATIONS)


def _completed(detection: Detection, votes: RegionVotes, candidates: Candidates, found: Existence) -> Existence:
    """With gold, and with the tasks that nobody marked. If most tasks have an object, such a task may well hide one."""
    count, voters = _sizes(votes, candidates)
    hidden, seen = detection.by_voters[voters]
    rate = (hidden + expit(-HIT) ** voters) / (seen + 1)
    unseen = np.where(votes.is_gold, 0, np.where(count, found.unseen, detection.with_objects * rate))
    real = np.where(votes.is_gold[candidates.task], candidates.gold_mark >= 0, found.real)
    return Existence(real, unseen, found.converged)


def _sizes(votes: RegionVotes, candidates: Candidates) -> list[np.ndarray]:
    """By task, how many candidates it has, and how many votes."""
    return [np.bincount(each, minlength=len(votes.tasks)) for each in (candidates.task, votes.task)]


def _one_hot(codes: np.ndarray, columns: int = 0) -> csr_array:
    shape = len(codes), max(columns, codes.max(initial=0) + 1)
    return csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)), shape)


def _effects(factors: list[np.ndarray], spreads: tuple[float, ...]) -> tuple[csr_array, np.ndarray]:
    """A column for each level of each factor, and its key. The factors after the fourth are the task and the vote."""
    blocks, keys = [], []
    for factor, (values, spread) in enumerate(zip(factors, spreads, strict=True)):
        if spread:
            levels, codes = np.unique(values, return_inverse=True)
            blocks.append(_one_hot(codes) * spread)
            keys.append(4 * levels + factor if factor < 4 else np.full(len(levels), _OWN))
    return csr_array(hstack(blocks)), np.concatenate(keys)
