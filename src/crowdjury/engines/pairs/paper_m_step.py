"""The M-step of `cgem-paper`, in CVXPY.

A vote is wrong with probability d^a = exp(a log d). The log-likelihood is concave in log d for fixed abilities, and in
the abilities for fixed difficulties, and the order constraints hold for log d just as for d. So the two alternate.
"""

import warnings
from typing import Any

import numpy as np

PRIOR_WRONG, PRIOR_RIGHT = 0.5, 1.0  # votes added to every edge: an even split leaves its difficulty just under 1/2
ABILITY_SD = 0.5


def solve_difficulties(
    edge: np.ndarray, wrong: np.ndarray, ability: np.ndarray, constraints: np.ndarray, size: int
) -> np.ndarray | None:
    """The most probable difficulties, from each vote's edge, error and ability. None if the solver fails."""
    import cvxpy as cp

    log_d = cp.Variable(size)
    prior = cp.sum(PRIOR_WRONG * log_d + PRIOR_RIGHT * cp.log(1 - cp.exp(log_d)))
    ordered = [log_d[constraints[:, 0]] <= log_d[constraints[:, 1]]] if len(constraints) else []
    found = _maximise(_log_likelihood(log_d, edge, ability, wrong) + prior, log_d, ordered)
    return None if found is None else np.exp(np.minimum(found, -1e-6))


def solve_abilities(worker: np.ndarray, wrong: np.ndarray, difficulty: np.ndarray, size: int) -> np.ndarray | None:
    """The most probable abilities, from each vote's worker, error and difficulty. None if the solver fails."""
    import cvxpy as cp

    ability = cp.Variable(size)
    prior = -cp.sum_squares(ability - 1) / (2 * ABILITY_SD**2)
    # At zero an annotator would be always wrong, and their votes would count infinitely.
    return _maximise(_log_likelihood(ability, worker, np.log(difficulty), wrong) + prior, ability, [ability >= 0.05])


def _log_likelihood(variable: Any, index: np.ndarray, factor: np.ndarray, wrong: np.ndarray) -> Any:
    """Of votes that are wrong with probability exp(factor * variable[index])."""
    import cvxpy as cp

    total = np.bincount(index[wrong], factor[wrong], variable.size) @ variable
    if wrong.all():
        return total
    # Each distinct term costs the solver two cones, so right votes whose factors agree to about 1% share one.
    index, factor = index[~wrong], factor[~wrong]
    kinds = np.column_stack([index, np.round(100 * np.log(np.abs(factor)))])
    _, example, kind, count = np.unique(kinds, axis=0, return_index=True, return_inverse=True, return_counts=True)
    factor = np.bincount(kind.ravel(), factor) / count
    return total + count @ cp.log(1 - cp.exp(cp.multiply(factor, variable[index[example]])))


def _maximise(objective: Any, variable: Any, constraints: list[Any]) -> np.ndarray | None:
    import cvxpy as cp

    problem = cp.Problem(cp.Maximize(objective), constraints)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(solver=cp.CLARABEL)
        except cp.SolverError:
            return None
    return variable.value if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE) else None
