"""The default ranking engine: C-GEM's DAG and constrained difficulties, on top of a score model.

After "Holistic Crowd-Powered Sorting via AID" (Rajpal and Parameswaran, 2018), which `paper.py` follows closely.
Here each edge's probability comes from `margins.py` and `edge_odds.py`, where the rest of the graph is its prior and
annotators differ in reliability, side bias and readiness to call a tie. Greedy cycle-breaking then makes the DAG, and
the constrained M-step (`difficulty.py`) the difficulties. Unlike the paper, we do not feed those back into the edges:
the E-step averages over each edge's difficulty, as a point estimate from the same few votes makes it far too sure.
"""

from dataclasses import asdict, replace

import numpy as np
from scipy.special import expit, ndtr

from crowdjury.engines.memory import Memory
from crowdjury.engines.pairs.comparisons import Comparisons, Surroundings
from crowdjury.engines.pairs.crowd_check import CrowdCheck, check_crowd, held_down, own_leans
from crowdjury.engines.pairs.dag import agreeing_scores, ends, greedy_dag, preferences
from crowdjury.engines.pairs.difficulty import constrained, hard_above
from crowdjury.engines.pairs.edge_odds import weigh_edges
from crowdjury.engines.pairs.fit import Edges, RankingFit, Verdicts
from crowdjury.engines.pairs.gaussians import Gaussians
from crowdjury.engines.pairs.margins import Margins, fit_margins, recall_margins
from crowdjury.engines.pairs.own_votes import OwnVerdicts, judge_alone

NEARLY = 1 - 1e-12  # only gold is certain
MODEL_VOTES = 10  # in the M-step, the score model's view of a pair's difficulty counts as this many votes
# Between full fits, the log-odds needed to turn an edge: any edge, and one that was reversed to break a cycle.
HOLD, HOLD_REVERSED = 0.02, 100.0


def cgem(data: Comparisons, memory: Memory) -> RankingFit:
    graph, fixed = data.graph, data.pair_gold
    model = unadvised = fit_margins(data, memory) if memory.learning else recall_margins(data, memory)
    if memory.learning and data.advice is not None:
        # Margins that models helped to fit would make each vote look better, and so count the models twice.
        unadvised = fit_margins(replace(data, advice=None), Memory())
    own = judge_alone(data, unadvised, memory.part("own votes"))
    if data.per_task:
        log_odds, size = model.gaps.log_odds(), model.gaps.expected_size()
    else:
        log_odds, size = weigh_edges(data, model, memory)

    # Two items that are compared only with each other are ranked by that contest's own verdict.
    lone = np.flatnonzero(data.lone)
    alone, margin = data.pair[lone], model.posterior[lone]
    log_odds[alone] = 2 * np.arctanh(np.clip(own.probability[lone, 0] - own.probability[lone, 2], -NEARLY, NEARLY))
    score, variance = model.scores.mean.copy(), model.scores.variance.copy()
    for items, sign in ((graph.first[alone], 1), (graph.second[alone], -1)):
        score[items], variance[items] = sign * margin.mean / 2, margin.variance / 2

    score = score.round(9)  # so that rounding noise cannot break a tie
    if data.around is None:
        direction = greedy_dag(graph, log_odds, fixed, score)
        score = agreeing_scores(graph, direction, score)
    else:
        direction, _ = preferences(log_odds + data.around.hold, fixed)
    # An edge that was reversed to break a cycle gets a confidence of 0.5.
    confidence = np.where(direction == fixed, 1, np.clip(expit(direction * log_odds), 0.5, NEARLY))
    free, count = _free_difficulty(data, model, size, direction, confidence, memory)
    if data.around is None:
        place, (winner, loser) = np.argsort(np.argsort(-score, kind="stable")), ends(graph, direction)
        difficulty, settled = constrained(free, count, place[winner], place[loser])
    else:
        difficulty, settled = np.clip(free + data.around.raised, 0, 1), True
    around = _surroundings(data, model, direction * log_odds < -HOLD / 2, direction, difficulty - free)
    hard = difficulty > memory.keep("hard above", hard_above(difficulty))
    difficulty[alone], hard[alone] = own.difficulty[lone], own.hard[lone]
    edges = Edges(direction, confidence, difficulty, hard)

    verdicts, contest_size = Verdicts(own.probability, own.difficulty, own.hard), own.size
    if not data.per_task:
        verdicts, contest_size = (
            _shared_verdicts(edges, own, model.prior, lone, memory),
            np.r_[size, own.size[len(size) :]],
        )
    votes, annotators = data.votes, model.annotators
    weight = annotators.reliability[votes.worker] * contest_size[votes.contest]
    weight = np.where(votes.answer == 0, own.tie_weight[votes.worker], weight)
    fit = RankingFit(
        verdicts, edges, score, model.converged and settled, np.sqrt(variance), annotators.side_bias, weight
    )
    # A pair that joins two groups must also allow for each group's shift as a whole.
    beliefs = Gaussians(model.scores.mean, model.scores.variance + model.spread / np.bincount(data.group)[data.group])
    return _checked(data, replace(fit, around=around, beliefs=beliefs), annotators.reliability, memory)


def _surroundings(
    data: Comparisons, model: Margins, is_reversed: np.ndarray, direction: np.ndarray, raised: np.ndarray
) -> Surroundings | None:
    """Only where a contest is a pair do other pairs bear on its verdict."""
    if data.per_task:
        return None
    gap, variance = model.prior.mean - model.shift, model.prior.variance - model.residual
    hold = direction * np.where(is_reversed, HOLD_REVERSED, HOLD)
    return Surroundings(gap, variance, model.wide_variance, model.shift, data.lone, hold, raised)


def _checked(data: Comparisons, fit: RankingFit, reliability: np.ndarray, memory: Memory) -> RankingFit:
    """The same verdicts and order, no surer than the crowd as a whole deserves."""
    if memory.learning:
        memory.keep("crowd", asdict(check_crowd(data, reliability, fit.edges.direction)))
    edges, check = fit.edges, CrowdCheck(**memory["crowd"])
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


def _free_difficulty(
    data: Comparisons,
    model: Margins,
    size: np.ndarray,
    direction: np.ndarray,
    confidence: np.ndarray,
    memory: Memory,
) -> tuple[np.ndarray, np.ndarray]:
    """The M-step before its constraints: each edge's share of wrong votes (a tie is half of one), and its weight."""
    tally = data.pair_tally()
    count = tally.sum(axis=1)
    wrong = (count - direction * (2 * confidence - 1) * (tally[:, 0] - tally[:, 2])) / 2
    sizes = np.linspace(0, 10, 51)
    turnout = np.bincount(data.ranking_votes.worker, minlength=len(data.worker_ids))
    errors = (turnout @ expit(-np.outer(model.annotators.reliability, sizes)) + expit(-sizes)) / (turnout.sum() + 1)
    weight = count + MODEL_VOTES
    return (wrong + MODEL_VOTES * np.interp(size, sizes, memory.keep("errors", errors))) / weight, weight


def _shared_verdicts(edges: Edges, own: OwnVerdicts, prior: Gaussians, lone: np.ndarray, memory: Memory) -> Verdicts:
    """A pair's verdict is its edge, or a tie, which is likelier the closer the rest of the graph puts its items."""
    size = len(edges.direction)
    first, tie, second = own.probability[:size].T
    width = prior.variance + 1  # a true tie's margin is within about 1 of zero
    overall = memory.keep("mean square margin", np.mean(prior.mean**2 + width) if size else 1)
    if tie.any():
        closeness = np.sqrt(overall / width) * np.exp(-(prior.mean**2) / (2 * width))
        lean = ndtr(prior.z)
        tie = tie * closeness / (tie * closeness + 2 * (first * lean + second * (1 - lean)) + 1e-300)
    first_wins = 0.5 + edges.direction * (edges.confidence - 0.5)
    probability = own.probability.copy()
    probability[:size] = np.column_stack([(1 - tie) * first_wins, tie, (1 - tie) * (1 - first_wins)])
    probability[lone] = own.probability[lone]
    return Verdicts(probability, np.r_[edges.difficulty, own.difficulty[size:]], np.r_[edges.hard, own.hard[size:]])
