"""C-GEM's constrained M-step for large graphs, and what counts as hard.

A pair can be no harder than a pair that lies within it in the ranking. Maximising the likelihood of the votes under
such constraints is weighted isotonic regression on the shares of wrong votes. We keep the constraints between pairs
that share an item: one chain for each item's wins, and one for its losses. On a complete graph these imply the rest.
"""

import numpy as np
from scipy.optimize import isotonic_regression

MAX_ROUNDS = 1000


def constrained(
    share_wrong: np.ndarray, votes: np.ndarray, winner: np.ndarray, loser: np.ndarray, tolerance: float = 1e-4
) -> tuple[np.ndarray, bool]:
    """The nearest difficulties that obey the constraints, and whether they were reached.

    `winner` and `loser` are the places of each edge's items in one order, best first. Either family of chains alone
    is solved exactly by pooling adjacent violators; Dykstra's method, with Nesterov's momentum, alternates the two.
    """
    if not len(votes):
        return share_wrong, True
    size = loser.max() + 1
    # Edges are kept in the order of the first family, which then needs no shuffling.
    by_wins = np.argsort(winner * size - loser)
    target, weight, winner, loser = (each[by_wins] for each in (share_wrong, votes.astype(float), winner, loser))
    by_losses = np.argsort(loser * size + winner)
    back = np.argsort(by_losses)
    wins, losses = _Chains(winner, weight), _Chains(loser[by_losses], weight[by_losses])

    push, ahead = np.zeros(len(votes)), np.zeros(len(votes))
    for step in range(MAX_ROUNDS):
        first = wins.nearest(target - ahead)
        second = losses.nearest((first + ahead)[by_losses])[back]
        apart = first - second
        if converged := apart @ apart < tolerance**2 * len(apart):
            break
        before, push = push, ahead + apart
        ahead = push + step / (step + 3) * (push - before)

    # What little is still out of order is raised, so that the constraints hold exactly.
    raised = np.clip(second, target.min(), target.max())
    for _ in range(MAX_ROUNDS):
        difficulty, raised = raised, losses.running_max(wins.running_max(raised)[by_losses])[back]
        if np.max(raised - difficulty) < 1e-9:
            break
    return raised[np.argsort(by_wins)], bool(converged)


def hard_above(difficulty: np.ndarray, share: np.ndarray | None = None) -> float:
    """Hard is past midway from the easiest quarter of contests to a coin toss, and at least 0.1 above them."""
    easy = float(np.quantile(difficulty, 0.25, weights=share, method="inverted_cdf")) if len(difficulty) else 0.0
    return max((easy + 0.5) / 2, easy + 0.1)


class _Chains:
    """Runs of edges, along each of which difficulty must not fall."""

    def __init__(self, chain: np.ndarray, weight: np.ndarray) -> None:
        # Lifting each chain clear of the one before lets one call serve them all.
        self.lift, self.weight = 16.0 * chain, weight

    def nearest(self, values: np.ndarray) -> np.ndarray:
        return isotonic_regression(values + self.lift, weights=self.weight).x - self.lift

    def running_max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.accumulate(values + self.lift) - self.lift
