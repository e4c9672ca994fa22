"""How the models' advice enters the score model: as a forecast, and never as more votes.

A model that misjudges an item misjudges it in every pair, so its answers must not add up as people's do. They are split
into a score for each item and a remainder for each contest, and each shifts a prior by a multiple that people's votes
decide. The spread and the residual then measure what the models miss, however many answers they gave.
But a model that answered after the first vote may have learnt the items from the votes, so it cannot narrow the spread.
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.gaussians import Gaussians

PRIOR_PRECISION = 0.25  # of each multiple, about 1
DAMPING = 0.5  # the two multiples step at once, and where each pair appears once they mean the same


@dataclass(frozen=True)
class Forecast:
    of_items: np.ndarray
    of_contests: np.ndarray
    multiples: np.ndarray

    @property
    def score(self) -> np.ndarray:
        return self.multiples[0] * self.of_items

    @property
    def residual(self) -> np.ndarray:
        return self.multiples[1] * self.of_contests

    def learn(
        self, score: np.ndarray, weight: np.ndarray, spread: float, prior: Gaussians, posterior: Gaussians
    ) -> "Forecast":
        """A Newton step. `weight` is the precision of the votes about each item; the Gaussians are of the margins."""
        items, contests = self.of_items, self.of_contests
        slope = [items @ (score - self.score) / spread, contests @ ((posterior.mean - prior.mean) / prior.variance)]
        pinned = np.maximum(prior.variance - posterior.variance, 0) / prior.variance**2
        curvature = np.array([items**2 @ (weight / (1 + weight * spread)), contests**2 @ pinned])
        step = (slope - PRIOR_PRECISION * (self.multiples - 1)) / (curvature + PRIOR_PRECISION)
        return replace(self, multiples=np.maximum(self.multiples + DAMPING * np.clip(step, -1, 1), 0))


def first_forecast(data: Comparisons) -> Forecast:
    """All zero without advice."""
    graph, pair, lean = data.graph, data.pair, data.advised_lean[: len(data.pair)]
    if not lean.any():
        return Forecast(np.zeros(graph.n_items), lean, np.ones(2))
    answered, force = np.bincount(pair, lean != 0, graph.n_pairs), np.bincount(pair, lean, graph.n_pairs)
    score = graph.solve(answered, 1, graph.totals(force, -force), tolerance=1e-8)
    return Forecast(score, (lean != 0) * (lean - graph.gaps(score)[pair]), np.ones(2))
