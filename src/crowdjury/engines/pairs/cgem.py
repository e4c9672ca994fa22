"""The default ranking engine: C-GEM's DAG and constrained difficulties, on top of a score model.

After "Holistic Crowd-Powered Sorting via AID" (Rajpal and Parameswaran, 2018), which `baselines.py` follows.
Here each edge's probability comes from `margins.py` and `edge_odds.py`, where the rest of the graph is its prior and
annotators differ in reliability, side bias and readiness to call a tie. Greedy cycle-breaking then makes the DAG, and
the constrained M-step (`difficulty.py`) the difficulties. Unlike the paper, we do not feed those back into the edges:
the E-step averages over each edge's difficulty, as a point estimate from the same few votes makes it far too sure.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from crowdjury.engines.pairs.annotators import look_up_annotators
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.context import GraphContext, PairContext, read_context
from crowdjury.engines.pairs.crowd_check import CrowdCheck, capped, check_crowd, left_log_odds
from crowdjury.engines.pairs.dag import agreeing_scores, ends, greedy_dag, preferences
from crowdjury.engines.pairs.difficulty import constrained, hard_above
from crowdjury.engines.pairs.edge_odds import EdgeParameters, fit_edges, predict_edges
from crowdjury.engines.pairs.estimates import ContestVerdicts, Edges, RankingFit
from crowdjury.engines.pairs.gaussians import Gaussians
from crowdjury.engines.pairs.margins import ScoreFit, ScoreParameters, fit_scores, predict_margins
from crowdjury.engines.pairs.own_votes import OwnVerdicts, OwnVoteParameters, fit_own_votes, predict_own_votes

NEARLY_CERTAIN = 1 - 1e-12  # only gold is certain
PRIOR_VOTES = 10  # in the M-step, the score model's view of a pair's difficulty counts as this many votes
MARGIN_SIZES = np.linspace(0, 10, 51)  # at which the crowd's error rate is tabulated
# Between full fits, the log-odds needed to turn an edge: any edge, and one that was reversed to break a cycle.
HOLD, HOLD_REVERSED = 0.02, 100.0


@dataclass(frozen=True)
class CgemParameters:
    scores: ScoreParameters
    own_votes: OwnVoteParameters
    edges: EdgeParameters | None  # None where each task is judged by its own votes
    error_rates: np.ndarray  # at each of `MARGIN_SIZES`
    hard_above: float  # a pair's difficulty
    mean_square_margin: float
    crowd: CrowdCheck


@dataclass(frozen=True)
class CgemFit:
    parameters: CgemParameters
    context: GraphContext | None  # None where each task is judged by its own votes
    ranking: RankingFit


def fit(data: Comparisons) -> CgemFit:
    graph, model = data.graph, fit_scores(data)
    # Margins that models helped to fit would make each vote look better, and so count the models twice.
    by_people = model if data.model_evidence is None else fit_scores(replace(data, model_evidence=None))
    own_parameters = fit_own_votes(data, by_people)
    own, isolated = predict_own_votes(own_parameters, data), np.flatnonzero(data.isolated)
    edge_parameters = None if data.per_task else fit_edges(data, model)
    if edge_parameters:
        log_odds, size = predict_edges(edge_parameters, data, model)
    else:
        log_odds, size = model.gaps.log_odds(), model.gaps.expected_size()
    log_odds[data.pair[isolated]] = _own_log_odds(own, isolated)

    score, variance = _item_scores(data, model, isolated)
    direction = greedy_dag(graph, log_odds, data.pair_gold, score)
    score = agreeing_scores(graph, direction, score)
    confidence = _confidence(data, log_odds, direction)
    error_rates = _error_rates(data, model.annotators.reliability)
    free, count = _free_difficulty(data, np.interp(size, MARGIN_SIZES, error_rates), direction, confidence)
    place, (winner, loser) = np.argsort(np.argsort(-score, kind="stable")), ends(graph, direction)
    difficulty, settled = constrained(free, count, place[winner], place[loser])

    crowd = check_crowd(data, model.annotators.reliability, direction)
    mean_square = float(np.mean(model.prior.mean**2 + _tie_variance(model.prior))) if len(data.pair) else 1.0
    parameters = CgemParameters(
        model.parameters, own_parameters, edge_parameters, error_rates, hard_above(difficulty), mean_square, crowd
    )
    edges = _edges(parameters, data, own, isolated, Edges(direction, confidence, difficulty))
    if data.per_task:
        verdicts, context = _task_verdicts(parameters, data, own), None
    else:
        verdicts = _pair_verdicts(parameters, data, own, isolated, edges, model.prior, size)
        context = _context(data, model, log_odds, direction, difficulty - free)
    ranking = RankingFit(
        verdicts, edges, score, model.converged and settled, np.sqrt(variance), model.annotators.side_bias, crowd
    )
    return CgemFit(parameters, context, _with_crowd_doubt(ranking, data, crowd))


def predict(parameters: CgemParameters, data: Comparisons, by_task: pd.DataFrame) -> ContestVerdicts:
    """`by_task` is from the fit's context. It stands in for the steps that need the whole graph."""
    own = predict_own_votes(parameters.own_votes, data)
    if parameters.edges is None:
        return _task_verdicts(parameters, data, own)
    context = read_context(by_task, data)
    model, isolated = predict_margins(parameters.scores, data, context), np.flatnonzero(context.isolated)
    log_odds, size = predict_edges(parameters.edges, data, model)
    log_odds[isolated] = _own_log_odds(own, isolated)
    direction, _ = preferences(log_odds + context.hold, data.pair_gold)
    confidence = _confidence(data, log_odds, direction)
    free, _ = _free_difficulty(data, np.interp(size, MARGIN_SIZES, parameters.error_rates), direction, confidence)
    difficulty = np.clip(free + context.added_difficulty, 0, 1)
    edges = _edges(parameters, data, own, isolated, Edges(direction, confidence, difficulty))
    return _pair_verdicts(parameters, data, own, isolated, edges, model.prior, size)


def _own_log_odds(own: OwnVerdicts, isolated: np.ndarray) -> np.ndarray:
    """Two items that are compared only with each other are ranked by that contest's own verdict."""
    lead = own.probability[isolated, 0] - own.probability[isolated, 2]
    return 2 * np.arctanh(np.clip(lead, -NEARLY_CERTAIN, NEARLY_CERTAIN))


def _item_scores(data: Comparisons, model: ScoreFit, isolated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances. The items of an isolated contest share its margin between them."""
    pair, margin = data.pair[isolated], model.posterior[isolated]
    score, variance = model.scores.mean.copy(), model.scores.variance.copy()
    for items, sign in ((data.graph.first[pair], 1), (data.graph.second[pair], -1)):
        score[items], variance[items] = sign * margin.mean / 2, margin.variance / 2
    return score.round(9), variance  # so that rounding noise cannot break a tie


def _confidence(data: Comparisons, log_odds: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """An edge that was reversed to break a cycle gets 0.5."""
    return np.where(direction == data.pair_gold, 1, np.clip(expit(direction * log_odds), 0.5, NEARLY_CERTAIN))


def _error_rates(data: Comparisons, reliability: np.ndarray) -> np.ndarray:
    """The chance that a vote is wrong at each of `MARGIN_SIZES`, counting one more by a usual annotator."""
    cast = np.bincount(data.ranking_votes.worker, minlength=len(reliability))
    return (cast @ expit(-np.outer(reliability, MARGIN_SIZES)) + expit(-MARGIN_SIZES)) / (cast.sum() + 1)


def _free_difficulty(
    data: Comparisons, expected: np.ndarray, direction: np.ndarray, confidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The M-step before its constraints: each edge's share of wrong votes (a tie is half of one), and its weight."""
    tally = data.pair_tally()
    count = tally.sum(axis=1)
    wrong = (count - direction * (2 * confidence - 1) * (tally[:, 0] - tally[:, 2])) / 2
    return (wrong + PRIOR_VOTES * expected) / (count + PRIOR_VOTES), count + PRIOR_VOTES


def _edges(
    parameters: CgemParameters, data: Comparisons, own: OwnVerdicts, isolated: np.ndarray, edges: Edges
) -> Edges:
    """With `hard` filled in. An isolated pair is as difficult as its own votes say."""
    assert edges.difficulty is not None
    difficulty, hard = edges.difficulty.copy(), edges.difficulty > parameters.hard_above
    difficulty[data.pair[isolated]], hard[data.pair[isolated]] = own.difficulty[isolated], own.hard[isolated]
    return replace(edges, difficulty=difficulty, hard=hard)


def _task_verdicts(parameters: CgemParameters, data: Comparisons, own: OwnVerdicts) -> ContestVerdicts:
    weight = _vote_weights(parameters, data, own.size)
    return ContestVerdicts(capped(own.probability, parameters.crowd), None, weight, own.difficulty, own.hard)


def _pair_verdicts(
    parameters: CgemParameters,
    data: Comparisons,
    own: OwnVerdicts,
    isolated: np.ndarray,
    edges: Edges,
    prior: Gaussians,
    size: np.ndarray,
) -> ContestVerdicts:
    """A pair's verdict is its edge, or a tie, which is likelier the closer the rest of the graph puts its items."""
    n_pairs = data.graph.n_pairs
    first, tie, second = own.probability[:n_pairs].T
    if tie.any():
        width, lean = _tie_variance(prior), ndtr(prior.z)
        closeness = np.sqrt(parameters.mean_square_margin / width) * np.exp(-(prior.mean**2) / (2 * width))
        tie = tie * closeness / (tie * closeness + 2 * (first * lean + second * (1 - lean)) + 1e-300)
    first_wins = 0.5 + edges.direction * (edges.confidence - 0.5)
    probability = own.probability.copy()
    probability[:n_pairs] = np.column_stack([(1 - tie) * first_wins, tie, (1 - tie) * (1 - first_wins)])
    probability[isolated] = own.probability[isolated]
    # The contests of an item with itself come after the pairs, and keep their own verdicts.
    return ContestVerdicts(
        probability=capped(probability, parameters.crowd),
        direction=edges.direction,
        weight=_vote_weights(parameters, data, np.r_[size, own.size[n_pairs:]]),
        difficulty=np.r_[edges.difficulty, own.difficulty[n_pairs:]],
        hard=np.r_[edges.hard, own.hard[n_pairs:]],
    )


def _tie_variance(prior: Gaussians) -> np.ndarray:
    """A true tie's margin is within about 1 of zero."""
    return prior.variance + 1


def _vote_weights(parameters: CgemParameters, data: Comparisons, size: np.ndarray) -> np.ndarray:
    """The log-odds that each vote adds to its answer, given the size of each contest's margin."""
    votes, workers = data.votes, data.worker_ids
    for_side = look_up_annotators(parameters.scores.annotators, workers).reliability[votes.worker] * size[votes.contest]
    for_tie = parameters.own_votes.tie_weights[workers][votes.worker]
    return parameters.crowd.trust * np.where(votes.answer == 0, for_tie, for_side)


def _with_crowd_doubt(ranking: RankingFit, data: Comparisons, crowd: CrowdCheck) -> RankingFit:
    """The same order, no surer than the crowd as a whole deserves."""
    assert ranking.score_sd is not None
    confidence = ranking.edges.confidence
    as_verdicts = np.column_stack([confidence, np.zeros(len(confidence)), 1 - confidence])
    return replace(
        ranking,
        edges=replace(ranking.edges, confidence=np.where(confidence == 1, 1, capped(as_verdicts, crowd)[:, 0])),
        score_sd=np.sqrt(ranking.score_sd**2 + (1 - crowd.trust) * 4 * np.mean(ranking.score**2)),
        side_bias=left_log_odds(data.votes, len(data.worker_ids)) if crowd.doubt == "side" else ranking.side_bias,
    )


def _context(
    data: Comparisons, model: ScoreFit, log_odds: np.ndarray, direction: np.ndarray, added_difficulty: np.ndarray
) -> GraphContext:
    spread = model.parameters.spread
    gap, variance = model.prior.mean - model.shift, model.prior.variance - model.parameters.residual
    hold = direction * np.where(direction * log_odds < -HOLD / 2, HOLD_REVERSED, HOLD)
    pairs = PairContext(gap, variance, model.wide_variance, model.shift, data.isolated, hold, added_difficulty)
    # A pair that joins two groups must also allow for each group's shift as a whole.
    item_variance = model.scores.variance + spread / np.bincount(data.group)[data.group]
    scores = Gaussians(np.append(model.scores.mean, 0), np.append(item_variance, spread))
    return GraphContext(data, pairs, scores, model.parameters.design_effect)
