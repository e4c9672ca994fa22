"""Each edge's direction, allowing that close pairs may be no harder than distant ones.

The score model takes a vote on two close items to be a coin toss. Some crowds are not like that: they can tell any two
items apart, and slip just as often on all of them. Then a pair's own votes deserve more weight than its small margin
gives them. So for a margin m, votes here follow

    sign(m) * (evenness * typical |m| + (1 - evenness) * |m|)

At evenness 0 this is the score model, and at 1 every pair is equally hard. Evenness is learnt from the votes. The
residual shrinks as it rises, because the score model had only the residual to explain such votes with.

The residual that remains may be something real that scores miss, or a pair that misleads its voters, and votes cannot
tell which. An edge therefore pools two log-odds: that the margin is positive, and that the gap between the scores is.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax

from crowdjury.engines.pairs.comparisons import Comparisons, PairVotes
from crowdjury.engines.pairs.gaussians import Gaussians
from crowdjury.engines.pairs.margins import Margins

EVENNESSES = np.array([0, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])
EVENNESS_PENALTY = 6.0  # in log-likelihood, at evenness 1: without evidence, the score model stands
LEAST_MARGIN_SHARE = 0.25
SAMPLE = 8000  # votes that the evenness is learnt from
_TAILS, _TAIL_WEIGHTS = np.polynomial.legendre.leggauss(3)
_LOG_TAILS, _TAIL_WEIGHTS = np.log((_TAILS[:, None] + 1) / 2), _TAIL_WEIGHTS / 2


@dataclass(frozen=True)
class EdgeParameters:
    typical_margin: float
    evenness: float
    margin_share: float  # of an edge's log-odds; the scores have the rest


def fit_edges(data: Comparisons, model: Margins) -> EdgeParameters:
    sizes = model.posterior.expected_size()
    typical = float(sizes.sum() / max(len(sizes), 1))
    evenness = float(_evenness(data, model, typical))
    # Only a cycle can expose a misleading pair, so in a graph with few cycles the margins get nearly all the weight.
    in_forest = (data.graph.n_items - len(data.group_ids)) / max(data.graph.n_pairs, 1)
    return EdgeParameters(typical, evenness, evenness + (1 - evenness) * min(max(in_forest, LEAST_MARGIN_SHARE), 1))


def predict_edges(parameters: EdgeParameters, data: Comparisons, model: Margins) -> tuple[np.ndarray, np.ndarray]:
    """Per pair, the log-odds that its first item is the better, and the size of the margin that its votes follow."""
    typical, evenness, share = parameters.typical_margin, parameters.evenness, parameters.margin_share
    blocks = data.ranking_votes.blocks(len(data.pair))
    parts = [np.subtract(*_evidence(model, some, rows, evenness, typical)) for rows, some in blocks]
    log_odds = share * np.concatenate(parts) + (1 - share) * model.gaps.log_odds()
    return log_odds, evenness * typical + (1 - evenness) * model.posterior.expected_size()


def _evenness(data: Comparisons, model: Margins, typical: float) -> float:
    votes = data.ranking_votes
    stride = 1 + len(votes.contest) // SAMPLE
    sample = votes[votes.contest % stride == 0]
    sample, rows = replace(sample, contest=sample.contest // stride), slice(0, len(data.pair), stride)
    gold, fits = data.gold[rows], []
    for evenness in EVENNESSES:
        first, second = _evidence(model, sample, rows, evenness, typical)
        fits.append(np.logaddexp(np.where(gold < 0, -np.inf, first), np.where(gold > 0, -np.inf, second)).sum())
    return softmax(fits - EVENNESS_PENALTY * EVENNESSES) @ EVENNESSES


def _evidence(model: Margins, votes: PairVotes, rows: slice, evenness: float, typical: float) -> list[np.ndarray]:
    """log P(votes, the first item is better) and the same for the second, per contest.

    With the Gaussian site in place of the votes, each is an integral in closed form. Three nodes correct for the site.
    """
    residual, design_effect = model.parameters.residual, model.parameters.design_effect
    prior, (precision, pull) = model.prior[rows], model.site[:, rows] / design_effect
    floor, slope = evenness * typical, 1 - evenness
    variance = (prior.variance - residual) * design_effect + slope * residual
    reliability = votes.answer * model.annotators.reliability[votes.worker]
    lean = votes.answer * votes.shown * model.annotators.side_bias[votes.worker]
    evidence = []
    for sign in (1, -1):
        # In terms of x, the size of the margin that votes follow, which is at least `floor`.
        before = Gaussians(floor + slope * sign * prior.mean, slope**2 * variance)
        after = before.times(precision, sign * pull)
        sd = np.sqrt(after.variance)
        log_tail = log_ndtr((after.mean - floor) / sd)
        x = after.mean - sd * ndtri_exp(log_tail + _LOG_TAILS)
        against = -sign * reliability * x.take(votes.contest, axis=1) - lean
        loss = np.log(1 + np.exp(np.minimum(against, 30)))
        log_weight = -np.array([np.bincount(votes.contest, row, len(sd)) for row in loss]) / design_effect
        log_weight = (
            log_weight + (x - after.mean) ** 2 / (2 * after.variance) - (x - before.mean) ** 2 / (2 * before.variance)
        )
        top = log_weight.max(axis=0)
        log_mean = top + np.log(_TAIL_WEIGHTS @ np.exp(log_weight - top))
        evidence.append(log_mean + log_tail + np.log(after.variance / before.variance) / 2)
    return evidence
