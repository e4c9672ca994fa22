"""The comparison graph, and the Gaussian algebra on it that score models need. Nothing here is items by items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg


@dataclass(frozen=True)
class Graph:
    """Distinct pairs of items, with first < second, sorted."""

    first: np.ndarray
    second: np.ndarray
    n_items: int

    @property
    def n_pairs(self) -> int:
        return len(self.first)

    def gaps(self, score: np.ndarray) -> np.ndarray:
        return score[self.first] - score[self.second]

    def totals(self, to_first: np.ndarray, to_second: np.ndarray) -> np.ndarray:
        """Per item, the sum of what its pairs send it."""
        return np.bincount(self.first, to_first, self.n_items) + np.bincount(self.second, to_second, self.n_items)

    def solve(self, weight: np.ndarray, ridge: float, force: np.ndarray, tolerance: float) -> np.ndarray:
        """Solve (Laplacian(weight) + ridge I) x = force by preconditioned conjugate gradients."""
        shape = (self.n_items, self.n_items)
        upper = csr_array((weight, self.second, self._row_starts), shape=shape)
        lower = upper.T
        diagonal = self.totals(weight, weight) + ridge
        system = LinearOperator(shape, lambda x: diagonal * x - upper @ x - lower @ x, dtype=float)
        jacobi = LinearOperator(shape, lambda x: x / diagonal, dtype=float)
        # Callers take Newton steps and test convergence themselves, so a solve that stops early is only a short step.
        return cg(system, force, rtol=tolerance, atol=1e-12, maxiter=200, M=jacobi)[0]

    def cavities(
        self, weight: np.ndarray, ridge: float, start: tuple[np.ndarray, np.ndarray] | None = None, sweeps: int = 6
    ) -> tuple[np.ndarray, np.ndarray]:
        """Per pair, the variance of each of its items' scores given all the *other* pairs.

        This is Gaussian belief propagation: exact on a forest, and close on a well-mixed graph.
        """
        first, second = start or (np.zeros(self.n_pairs), np.zeros(self.n_pairs))
        for _ in range(sweeps):
            to_first, to_second = weight / (1 + weight * second), weight / (1 + weight * first)
            precision = self.totals(to_first, to_second) + ridge
            first, second = 1 / (precision[self.first] - to_first), 1 / (precision[self.second] - to_second)
        return first, second

    def variances(self, weight: np.ndarray, ridge: float, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance of each item's score about its group's mean, and of each pair's gap."""
        first, second = self.cavities(weight, ridge)
        kept = 1 / (1 + weight * (first + second))
        whole = 1 / (self.totals(weight / (1 + weight * second), weight / (1 + weight * first)) + ridge)
        # A shift of the whole group changes no rank, so its variance is removed. On a graph with loops, belief
        # propagation has already missed it; there the item's share of its own gaps' variance is the better figure.
        shift = 1 / (ridge * np.bincount(group)[group])
        local = self.totals(weight * kept * first, weight * kept * second)
        local = local / np.maximum(self.totals(weight, weight), 1e-300)
        return np.maximum(whole - shift, local), kept * (first + second)

    @cached_property
    def _row_starts(self) -> np.ndarray:
        return np.searchsorted(self.first, np.arange(self.n_items + 1))
