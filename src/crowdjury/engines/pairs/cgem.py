"""The default ranking engine: C-GEM's DAG and constrained difficulties, on top of a score model.

After "Holistic Crowd-Powered Sorting via AID" (Rajpal and Parameswaran, 2018), which `paper.py` follows closely.
Here each edge's probability comes from `margins.py` and `edge_odds.py`, where the rest of the graph is its prior and
annotators differ in reliability, side bias and readiness to call a tie. Greedy cycle-breaking then makes the DAG, and
the constrained M-step (`difficulty.py`) the difficulties. Unlike the paper, we do not feed those back into the edges:
the E-step averages over each edge's difficulty, as a point estimate from the same few votes makes it far too sure.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtr

from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.crowd_check import check_crowd, held_down, own_leans
from crowdjury.engines.pairs.dag import agreeing_scores, ends, greedy_dag
from crowdjury.engines.pairs.difficulty import constrained, hard_above
from crowdjury.engines.pairs.edge_odds import weigh_edges
from crowdjury.engines.pairs.fit import Edges, RankingFit, Verdicts
from crowdjury.engines.pairs.gaussians import Gaussians
from crowdjury.engines.pairs.margins import Margins, fit_margins
from crowdjury.engines.pairs.own_votes import OwnVerdicts, judge_alone

NEARLY = 1 - 1e-12  # only gold is certain
MODEL_VOTES = 10  # in the M-step, the score model's view of a pair's difficulty counts as this many votes


def cgem(data: Comparisons) -> RankingFit:
    graph, fixed, model = data.graph, data.pair_gold, fit_margins(data)
    # Margins that models helped to fit would make each vote look better, and so count the models twice.
    own = judge_alone(data, model if data.advice is None else fit_margins(replace(data, advice=None)))
    if data.per_task:
        log_odds, size = model.gaps.log_odds(), model.gaps.expected_size()
    else:
        log_odds, size = weigh_edges(data, model)

    # Two items that are compared only with each other are ranked by that contest's own verdict.
    lone = np.flatnonzero(data.lone)
    alone, margin = data.pair[lone], model.posterior[lone]
    log_odds[alone] = 2 * np.arctanh(np.clip(own.probability[lone, 0] - own.probability[lone, 2], -NEARLY, NEARLY))
    score, variance = model.scores.mean.copy(), model.scores.variance.copy()
    for items, sign in ((graph.first[alone], 1), (graph.second[alone], -1)):
        score[items], variance[items] = sign * margin.mean / 2, margin.variance / 2

    score = score.round(9)  # so that rounding noise cannot break a tie
    direction = greedy_dag(graph, log_odds, fixed, score)
    score = agreeing_scores(graph, direction, score)
    # An edge that was reversed to break a cycle gets a confidence of 0.5.
    confidence = np.where(direction == fixed, 1, np.clip(expit(direction * log_odds), 0.5, NEARLY))
    difficulty, settled = _difficulty(data, model, size, direction, confidence, score)
    hard = difficulty > hard_above(difficulty)
    difficulty[alone], hard[alone] = own.difficulty[lone], own.hard[lone]
    edges = Edges(direction, confidence, difficulty, hard)

    verdicts, contest_size = Verdicts(own.probability, own.difficulty, own.hard), own.size
    if not data.per_task:
        verdicts, contest_size = _shared_verdicts(edges, own, model.prior, lone), np.r_[size, own.size[len(size) :]]
    votes, annotators = data.votes, model.annotators
    weight = annotators.reliability[votes.worker] * contest_size[votes.contest]
    weight = np.where(votes.answer == 0, own.tie_weight[votes.worker], weight)
    fit = RankingFit(
        verdicts, edges, score, model.converged and settled, np.sqrt(variance), annotators.side_bias, weight
    )
    return _checked(data, fit, annotators.reliability)


def _checked(data: Comparisons, fit: RankingFit, reliability: np.ndarray) -> RankingFit:
    """The same verdicts and order, no surer than the crowd as a whole deserves."""
    edges, check = fit.edges, check_crowd(data, reliability, fit.edges.direction)
    as_verdicts = np.column_stack([edges.confidence, np.zeros(len(edges.confidence)), 1 - edges.confidence])
    fit = replace(
        fit,
        verdicts=replace(fit.verdicts, probability=held_down(fit.verdicts.probability, check)),
        edges=replace(edges, confidence=np.where(edges.confidence == 1, 1, held_down(as_verdicts, check)[:, 0])),
        crowd=check,
    )
    if check.doubt is None:
        return fit
    assert fit.score_sd is not None and fit.weight is not None
    trust = 2 * check.max_confidence - 1
    return replace(
        fit,
        score_sd=np.sqrt(fit.score_sd**2 + (1 - trust) * 4 * np.mean(fit.score**2)),
        side_bias=own_leans(data.votes, len(reliability)) if check.doubt == "side" else fit.side_bias,
        weight=trust * fit.weight,
    )


def _difficulty(
    data: Comparisons,
    model: Margins,
    size: np.ndarray,
    direction: np.ndarray,
    confidence: np.ndarray,
    score: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """The M-step: each edge's expected share of wrong votes (a tie is half of one), under the ranking's constraints."""
    tally = data.pair_tally()
    count = tally.sum(axis=1)
    wrong = (count - direction * (2 * confidence - 1) * (tally[:, 0] - tally[:, 2])) / 2
    sizes = np.linspace(0, 10, 51)
    turnout = np.bincount(data.ranking_votes.worker, minlength=len(data.worker_ids))
    errors = (turnout @ expit(-np.outer(model.annotators.reliability, sizes)) + expit(-sizes)) / (turnout.sum() + 1)
    weight = count + MODEL_VOTES
    share = (wrong + MODEL_VOTES * np.interp(size, sizes, errors)) / weight
    place = np.argsort(np.argsort(-score, kind="stable"))
    winner, loser = ends(data.graph, direction)
    return constrained(share, weight, place[winner], place[loser])


def _shared_verdicts(edges: Edges, own: OwnVerdicts, prior: Gaussians, lone: np.ndarray) -> Verdicts:
    """A pair's verdict is its edge, or a tie, which is likelier the closer the rest of the graph puts its items."""
    size = len(edges.direction)
    first, tie, second = own.probability[:size].T
    if tie.any():
        width = prior.variance + 1  # a true tie's margin is within about 1 of zero
        overall = np.mean(prior.mean**2 + width)
        closeness = np.sqrt(overall / width) * np.exp(-(prior.mean**2) / (2 * width))
        lean = ndtr(prior.z)
        tie = tie * closeness / (tie * closeness + 2 * (first * lean + second * (1 - lean)) + 1e-300)
    first_wins = 0.5 + edges.direction * (edges.confidence - 0.5)
    probability = own.probability.copy()
    probability[:size] = np.column_stack([(1 - tie) * first_wins, tie, (1 - tie) * (1 - first_wins)])
    probability[lone] = own.probability[lone]
    return Verdicts(probability, np.r_[edges.difficulty, own.difficulty[size:]], np.r_[edges.hard, own.hard[size:]])
