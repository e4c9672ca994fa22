"""How each annotator turns a contest's margin into a vote, and how that is learnt.

With x = reliability * margin + side bias, the odds of first : tie : second are e^(x/2) : tie : e^(-x/2), which is
Davidson's extension of Bradley-Terry. Each vote is scored against what the *other* votes say of its margin, so
nobody earns trust by agreeing with themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit, softmax

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.pairs.comparisons import Comparisons, PairVotes
from crowdjury.engines.pairs.gaussians import Gaussians, flattening

# Priors are a narrow Gaussian for most annotators, mixed with a wide one at zero for the odd ones.
# Most try, and differ moderately about a reliability of 1. The odd ones answer at random, or backwards.
RELIABILITY_SD, ODD_RELIABILITY_SD, ODD_RELIABILITY_SHARE = 0.5, 1.0, 0.1
# Most barely favour a side. The odd ones click one side whatever it shows.
BIAS_SD, ODD_BIAS_SD, ODD_BIAS_SHARE = 0.1, 2.0, 0.05
# The likelihood of a reliability is far from Gaussian, so it is computed at a few knots and interpolated to a grid.
KNOTS, GRID = np.array([-2.5, -1.0, -0.35, 0.0, 0.35, 0.8, 1.4, 3.0]), np.linspace(-2.5, 3, 111)
SPLINE = CubicSpline(np.arcsinh(2 * KNOTS), np.eye(len(KNOTS)))(np.arcsinh(2 * GRID))
PRIOR_TIES = 2  # ties at the crowd's rate, added to each annotator's own
DAMPING = 0.7  # all annotators are updated at once, so each takes a partial step, and a shorter one after overshooting


@dataclass(frozen=True)
class Annotators:
    reliability: np.ndarray
    side_bias: np.ndarray
    tie: np.ndarray  # odds, not log-odds: 0 in a project without ties
    # Only for fitting:
    crowd_bias: float = 0.0
    floor: float = 0.0  # the least reliability that the best annotator may have
    last_step: np.ndarray | float = 0.0  # of reliability and of side bias
    step_size: np.ndarray | float = DAMPING


def store_annotators(annotators: Annotators, workers: np.ndarray) -> Lookup:
    """A newcomer has the mean of the priors, and the usual readiness to call a tie."""
    newcomer = [1 - ODD_RELIABILITY_SHARE, annotators.crowd_bias, np.median(annotators.tie) if len(workers) else 0]
    return Lookup.of(workers, np.array([annotators.reliability, annotators.side_bias, annotators.tie]), newcomer)


def look_up_annotators(stored: Lookup, workers: np.ndarray) -> Annotators:
    reliability, side_bias, tie = stored[workers]
    return Annotators(reliability, side_bias, tie)


def first_guess(votes: PairVotes, gold: np.ndarray, one_sided: np.ndarray) -> Annotators:
    """Everyone is reliable, unless gold says otherwise or they keep to one side. `one_sided` is that bias, or 0."""
    size, agrees = len(one_sided), votes.answer * np.nan_to_num(gold)[votes.contest]
    tested, lead = np.bincount(votes.worker, agrees**2, size), np.bincount(votes.worker, agrees, size)
    tie_share = np.sum(votes.answer == 0) / (len(votes.answer) + 1)
    bias = crowd_bias(votes)
    reliability = np.minimum(2 * (lead + 2) / (tested + 4), 1) * (one_sided == 0)
    return Annotators(
        reliability=reliability,
        side_bias=np.where(one_sided == 0, bias, one_sided),
        tie=np.full(size, 2 * tie_share / (1 - tie_share)),
        crowd_bias=bias,
        floor=0.8 * reliability[votes.worker].max(initial=-2),
    )


def crowd_bias(votes: PairVotes) -> float:
    """The whole crowd's bias to the left, from contests that were shown both ways (Mantel and Haenszel's estimate).

    Anywhere else, a crowd that favours the left looks just like a project that puts the better item there.
    """
    chose_left = votes.answer * votes.shown
    if not ((chose_left > 0).any() and (chose_left < 0).any()):
        return 0.0  # the file may list the winner first, and then its sides are not the screen's
    cell = 4 * votes.contest + 2 * (votes.answer > 0) + (chose_left > 0)
    counts = np.bincount(cell, votes.answer != 0, 4 * (votes.contest.max() + 1)).reshape(-1, 2, 2)
    right, left = (counts[:, 0] * counts[:, 1] / np.maximum(counts.sum(axis=(1, 2)), 1)[:, None]).sum(axis=0)
    # The added even splits keep a small project's estimate near zero.
    return float(np.log((left + 10) / (right + 10)) / 2)


def annotator_items(data: Comparisons) -> np.ndarray:
    """A code for each (annotator, item): first for every vote's first item, then for every vote's second."""
    votes = data.ranking_votes
    pair = data.pair[votes.contest]
    items = np.r_[data.graph.first[pair], data.graph.second[pair]]
    return np.unique(np.tile(votes.worker, 2) * data.graph.n_items + items, return_inverse=True)[1]


def learn(
    old: Annotators, votes: PairVotes, others: Gaussians, tie_chance: np.ndarray, annotator_item: np.ndarray
) -> tuple[Annotators, float]:
    """One step for every annotator, given each vote's margin as the other votes see it.

    Someone who misjudges an item misjudges it in every pair, so their votes are not independent. The second result
    is the design effect: the variance of their errors summed per item, over what independence would give. Evidence
    about annotators is divided by it; otherwise a misconception that many share passes for skill.
    """
    size = len(old.reliability)
    surprise, curvature, flatten = derivatives(old, votes, others)
    per_item, independent = np.bincount(annotator_item, np.r_[surprise, -surprise]), 2 * surprise @ surprise
    design_effect = max(float((per_item @ per_item + 20) / (independent + 20)), 1)

    at_knots = [np.bincount(votes.worker, each, size) for each in log_likelihoods(old, votes, others, KNOTS)]
    voted = np.bincount(votes.worker, minlength=size) > 0
    reliability = _reliability(SPLINE @ np.array(at_knots) / design_effect, voted)
    # Votes alone can never show that a whole crowd is backwards, however poorly they fit together.
    reliability += max(old.floor - reliability[voted].max(initial=GRID[0]), 0)

    precision = np.bincount(votes.worker, curvature * flatten**2, size) / design_effect
    slope = np.bincount(votes.worker, surprise * flatten * votes.shown, size) / design_effect
    bias = old.crowd_bias + _bias(precision, slope + precision * old.side_bias, reliability**2)

    tie = old.tie
    if tie.any():
        ties, exposure = (
            np.bincount(votes.worker, votes.answer == 0, size),
            np.bincount(votes.worker, tie_chance, size) / tie,
        )
        rate = ties.sum() / (exposure.sum() + 0.5)
        tie = (ties + PRIOR_TIES) / (exposure + PRIOR_TIES / rate)

    step = np.clip([reliability - old.reliability, bias - old.side_bias], -1, 1).round(9)
    step_size = np.where(step * old.last_step < 0, old.step_size / 2, np.minimum(1.2 * old.step_size, DAMPING))
    reliability, bias = [old.reliability, old.side_bias] + step_size * step
    return replace(
        old, reliability=reliability, side_bias=bias, tie=tie, last_step=step, step_size=step_size
    ), design_effect


def log_likelihoods(
    annotators: Annotators, votes: PairVotes, margin: Gaussians, reliabilities: np.ndarray
) -> Iterator[np.ndarray]:
    """At each reliability, that of every vote's side, given that it chose one; so it is a constant for a tie."""
    support, lean = votes.answer * margin.mean, votes.answer * votes.shown * annotators.side_bias[votes.worker]
    for reliability in reliabilities:
        against = (-reliability * support - lean) * flattening(reliability**2 * margin.variance)
        yield -np.log(1 + np.exp(np.minimum(against, 30)))


def derivatives(
    annotators: Annotators, votes: PairVotes, margin: Gaussians
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per vote: the slope and curvature of its log-likelihood in its log-odds, and their `flattening`."""
    reliability = annotators.reliability[votes.worker]
    flatten = flattening(reliability**2 * margin.variance)
    chance = expit(flatten * (reliability * margin.mean + annotators.side_bias[votes.worker] * votes.shown))
    decided = votes.answer != 0
    return decided * ((votes.answer > 0) - chance), decided * chance * (1 - chance), flatten


def _reliability(log_likelihood: np.ndarray, voted: np.ndarray) -> np.ndarray:
    """Posterior means, from log-likelihoods on the grid (a column for each annotator)."""
    usual = (1 - ODD_RELIABILITY_SHARE) * _normal_density(GRID - 1, RELIABILITY_SD)
    prior = usual + ODD_RELIABILITY_SHARE * _normal_density(GRID, ODD_RELIABILITY_SD)
    posterior = softmax(log_likelihood + np.log(prior)[:, None], axis=0)
    # Only reliability times margin is observed: usual annotators are held at 1, and margins take the scale.
    among_usual = usual / prior * (posterior @ voted)
    return GRID @ posterior * (among_usual.sum() + 1) / (among_usual @ np.abs(GRID) + 1)


def _bias(precision: np.ndarray, pull: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Posterior means from Gaussian sites, less whatever lean the usual annotators share: see `crowd_bias`."""
    variance = 1 / (1 / np.array([[BIAS_SD], [ODD_BIAS_SD]]) ** 2 + precision)
    prior = np.array([[(1 - ODD_BIAS_SHARE) / BIAS_SD], [ODD_BIAS_SHARE / ODD_BIAS_SD]])
    kind = np.ones_like(variance)
    for _ in range(4):
        usual = weight * kind[0]
        own_pull = pull - precision * (usual @ pull) / (usual @ precision + 1)
        kind = softmax(np.log(prior * np.sqrt(variance)) + own_pull**2 * variance / 2, axis=0)
    return (kind * variance).sum(axis=0) * own_pull


def _normal_density(x: np.ndarray, sd: float) -> np.ndarray:
    return np.exp(-((x / sd) ** 2) / 2) / sd
