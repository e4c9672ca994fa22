"""Arrays of independent Gaussian beliefs. Evidence about x is a site, the factor exp(pull x - precision x^2 / 2)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr

NODES, NODE_WEIGHTS = (each[:, None] for each in np.polynomial.hermite_e.hermegauss(5))


@dataclass(frozen=True)
class Gaussians:
    mean: np.ndarray
    variance: np.ndarray

    @property
    def z(self) -> np.ndarray:
        return self.mean / np.sqrt(self.variance)

    def __getitem__(self, rows: np.ndarray | slice) -> "Gaussians":
        return Gaussians(self.mean[rows], self.variance[rows])

    def log_odds(self) -> np.ndarray:
        """That x is positive."""
        return log_ndtr(self.z) - log_ndtr(-self.z)

    def expected_size(self) -> np.ndarray:
        """E |x|."""
        z = self.z
        return np.sqrt(self.variance) * (np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) + z * (2 * ndtr(z) - 1))

    def nodes(self) -> np.ndarray:
        """Gauss-Hermite nodes, a row for each of `NODE_WEIGHTS`."""
        return self.mean + np.sqrt(self.variance) * NODES

    def times(self, precision: np.ndarray, pull: np.ndarray) -> "Gaussians":
        shrink = 1 / (1 + precision * self.variance)
        return Gaussians(shrink * (self.mean + pull * self.variance), shrink * self.variance)

    def sign_site(self, sign: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The site (precision, pull) that has the same effect on both moments as learning the sign."""
        z = np.maximum(sign * self.z, -6)  # further out, the variance below is lost to rounding
        hazard = np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        variance = self.variance * (1 - hazard * (hazard + z))
        mean = sign * np.sqrt(self.variance) * (z + hazard)
        return 1 / variance - 1 / self.variance, mean / variance - self.mean / self.variance


def moments(nodes: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """The means and the variances of discrete distributions, one to a column."""
    mean = np.einsum("kc,kc->c", mass, nodes)
    return np.array([mean, np.einsum("kc,kc->c", mass, (nodes - mean) ** 2)])


def flattening(variance: np.ndarray) -> np.ndarray:
    """E sigmoid(x) is close to sigmoid(flattening * E x) for a Gaussian x (MacKay's approximation)."""
    return 1 / np.sqrt(1 + np.pi / 8 * variance)
