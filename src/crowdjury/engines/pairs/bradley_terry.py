"""Plain Bradley-Terry: P(a beats b) = sigmoid(score_a - score_b), the same for every annotator.

A tie is half a win for each side. A wide Gaussian prior keeps scores finite when an item never wins or never loses.
The fit is Newton's method with sparse solves, and uncertainty is the Laplace approximation.
"""

import numpy as np
from scipy.special import expit, ndtr

from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.dag import agreeing_scores, greedy_dag
from crowdjury.engines.pairs.fit import Edges, RankingFit, counted_verdicts
from crowdjury.engines.pairs.graph import Graph

RIDGE = 1 / 3**2  # a prior sd of 3 log-odds: two typical items differ by odds of 30 to 1
MAX_STEPS = 100


def bradley_terry(data: Comparisons) -> RankingFit:
    graph, tally, fixed = data.graph, data.pair_tally(), data.pair_gold
    # An expert's answer counts as one more vote here; below, it also fixes its edge.
    known = np.flatnonzero(~np.isnan(data.gold[: len(data.pair)]))
    np.add.at(tally, (data.pair[known], 1 - data.gold[known].astype(int)), 1)
    score, weight, converged = fit_scores(graph, tally[:, 0] + tally[:, 1] / 2, tally.sum(axis=1))
    variance, gap_variance = graph.variances(weight, RIDGE, data.group)
    score = score.round(9)
    z = graph.gaps(score) / np.sqrt(gap_variance)
    direction = np.where(z >= 0, 1, -1)
    if fixed.any():
        direction = greedy_dag(graph, z, fixed, score)
        score = agreeing_scores(graph, direction, score)
    edges = Edges(direction, np.where(direction == fixed, 1.0, np.maximum(ndtr(z * direction), 0.5)))
    return RankingFit(counted_verdicts(data, edges), edges, score, converged, score_sd=np.sqrt(variance))


def fit_scores(graph: Graph, wins: np.ndarray, games: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The most probable scores, each pair's curvature there, and whether Newton's method converged."""
    score = np.zeros(graph.n_items)
    for _ in range(MAX_STEPS):
        slope, weight = derivatives(graph, score, wins, games)
        step = graph.solve(weight, RIDGE, slope, tolerance=1e-3)
        longest = np.abs(graph.gaps(step)).max(initial=0)
        # The logistic curvature changes by at most e^longest along a step, so this damping never overshoots.
        score = score + step * (np.log1p(longest) / longest if longest > 0.5 else 1)
        if longest < 1e-4:
            return score, weight, True
    return score, weight, False


def derivatives(graph: Graph, score: np.ndarray, wins: np.ndarray, games: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-posterior's gradient per item, and its curvature per pair."""
    chance = expit(graph.gaps(score))
    surprise = wins - games * chance
    return graph.totals(surprise, -surprise) - RIDGE * score, games * chance * (1 - chance)
