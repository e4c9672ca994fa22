"""Correct confidence, up or down, by how often the expert found verdicts like it to be right."""

import numpy as np
from scipy.special import expit, log_expit, logit

# The priors' standard deviations, in log-odds. A handful of answers move confidence little, and a hundred decide it.
SHIFT_SD = 0.3
SLOPE_SD = 0.4
GROUP_SD = 0.4
PIVOT = 1.0
"""The log-odds that a change of slope leaves alone."""
SUREST = 0.999


def calibrate(confidence: np.ndarray, right: np.ndarray, groupings: list[np.ndarray]) -> np.ndarray:
    """Platt scaling, with a further shift for each group of each grouping, and a prior that changes nothing.

    `right` is NaN where it is not known. A row where it is known gets the confidence that the other rows give it,
    so that its own answer cannot decide whether it belongs to a file.
    """
    from scipy.optimize import minimize

    known = ~np.isnan(right)
    if not known.any():
        return confidence
    log_odds = logit(np.clip(confidence, 1 - SUREST, SUREST))
    shared = np.column_stack([np.full(len(log_odds), SHIFT_SD), SLOPE_SD * (log_odds - PIVOT)])
    seen = [np.unique(groups[known]) for groups in groupings]
    members = [groups[known, None] == ids for groups, ids in zip(groupings, seen, strict=True)]
    features, offset, outcome = (
        np.hstack([shared[known], *(GROUP_SD * m for m in members)]),
        log_odds[known],
        right[known],
    )

    def loss(effects: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = offset + features @ effects
        likelihood = outcome @ log_expit(fitted) + (1 - outcome) @ log_expit(-fitted)
        return effects @ effects / 2 - likelihood, effects - features.T @ (outcome - expit(fitted))

    effects = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    of_shared, *of_groups = np.split(effects, np.cumsum([2, *map(len, seen)])[:-1])
    log_odds += shared @ of_shared
    for groups, ids, shifts in zip(groupings, seen, of_groups, strict=True):
        log_odds += GROUP_SD * np.bincount(ids, shifts, groups.max() + 1)[groups]

    # One Newton step takes each row's own answer out again (Pregibon, 1981).
    fitted = expit(log_odds[known])
    information = fitted * (1 - fitted)
    curvature = np.eye(len(effects)) + (features.T * information) @ features
    variance = (features * np.linalg.solve(curvature, features.T).T).sum(axis=1)
    log_odds[known] -= variance * (outcome - fitted) / (1 - information * variance)
    return expit(log_odds)
