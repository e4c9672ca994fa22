"""What an engine hands back, in codes. Whatever it does not model stays None."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import betainc

from crowdjury.engines.labels.result import NO_CHANGES, NO_COPIERS
from crowdjury.engines.pairs.comparisons import Comparisons, Surroundings
from crowdjury.engines.pairs.crowd_check import CrowdCheck
from crowdjury.engines.pairs.gaussians import Gaussians


@dataclass(frozen=True)
class Verdicts:
    """One entry per contest."""

    probability: np.ndarray  # columns: the first item wins, a tie, the second item wins
    difficulty: np.ndarray | None = None
    hard: np.ndarray | None = None


@dataclass(frozen=True)
class Edges:
    """One entry per pair."""

    direction: np.ndarray  # +1 the first item wins, -1 the second
    confidence: np.ndarray
    difficulty: np.ndarray | None = None
    hard: np.ndarray | None = None
    can_overturn: bool = True


@dataclass(frozen=True)
class RankingFit:
    verdicts: Verdicts
    edges: Edges
    score: np.ndarray
    converged: bool
    score_sd: np.ndarray | None = None
    side_bias: np.ndarray | None = None  # per worker
    weight: np.ndarray | None = None  # per vote
    crowd: CrowdCheck | None = None
    around: Surroundings | None = None
    beliefs: Gaussians | None = None  # per item, the score that a new pair of it would start from
    copiers: pd.DataFrame = field(default_factory=NO_COPIERS.copy)
    changes: pd.DataFrame = field(default_factory=NO_CHANGES.copy)


def counted_verdicts(data: Comparisons, edges: Edges) -> Verdicts:
    """Verdicts for the engines that model only pairs.

    A pair's verdict is its edge. A task that stands alone is judged by counting: the confidence is the chance, from
    a flat prior, that an endless crowd would prefer the leading answer to the runner-up.
    """
    probability = np.zeros((len(data.gold), 3))
    difficulty = np.full(len(data.gold), np.nan)
    shared = 0 if data.per_task else len(data.pair)
    if shared:
        probability[:shared, 0] = np.where(edges.direction > 0, edges.confidence, 1 - edges.confidence)
        probability[:shared, 2] = 1 - probability[:shared, 0]
        if edges.difficulty is not None:
            difficulty[:shared] = edges.difficulty
    if shared < len(data.gold):
        tally = data.tally()[shared:]
        _, second, top = np.argsort(tally + np.array([0.2, 0, 0.1]), axis=1).T
        rows = np.arange(len(tally))
        lead = betainc(tally[rows, second] + 1, tally[rows, top] + 1, 0.5)
        probability[shared + rows, top], probability[shared + rows, second] = lead, 1 - lead
    return Verdicts(probability, difficulty)
