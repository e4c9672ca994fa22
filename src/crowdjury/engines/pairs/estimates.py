"""What an engine hands back, in codes. Whatever it does not model stays None."""

from dataclasses import dataclass

import numpy as np

from crowdjury.engines.pairs.crowd_check import CrowdCheck


@dataclass(frozen=True)
class ContestVerdicts:
    probability: np.ndarray  # contests by (the first item wins, a tie, the second item wins)
    direction: np.ndarray | None  # per pair, as in `Edges`; it names the winner where each pair is one contest
    weight: np.ndarray | None = None  # per vote
    difficulty: np.ndarray | None = None  # per contest, as is `hard`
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
    verdicts: ContestVerdicts
    edges: Edges
    score: np.ndarray
    converged: bool
    score_sd: np.ndarray | None = None
    side_bias: np.ndarray | None = None  # per worker
    crowd: CrowdCheck | None = None
