"""C-GEM with a score prior: each edge's log-odds are its own votes' plus the gap between Bradley-Terry scores."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from crowdjury.engines.pairs.bradley_terry import bradley_terry
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.dag import agreeing_scores, greedy_dag
from crowdjury.engines.pairs.fit import Edges, Fit, counted_verdicts


def cgem(data: Comparisons) -> Fit:
    prior, tally, fixed = bradley_terry(data), data.pair_tally(), data.pair_gold
    log_odds = data.graph.gaps(prior.score) + (tally[:, 0] - tally[:, 2]) / 2
    direction = greedy_dag(data.graph, log_odds, fixed, prior.score)
    difficulty = (np.where(direction > 0, tally[:, 2], tally[:, 0]) + 0.5) / (tally.sum(axis=1) + 2)
    confidence = np.where(direction == fixed, 1, np.maximum(expit(log_odds * direction), 0.5))
    edges = Edges(direction, confidence, difficulty, difficulty > 0.35)
    score = agreeing_scores(data.graph, direction, prior.score)
    return replace(prior, verdicts=counted_verdicts(data, edges), edges=edges, score=score)
