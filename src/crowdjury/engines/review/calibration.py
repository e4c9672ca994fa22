"""Correct confidence, up or down, by how often the expert found verdicts like it to be right."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit

# The priors' standard deviations, in log-odds. A handful of answers move confidence little, and a hundred decide it.
SHIFT_SD = 0.3
SLOPE_SD = 0.4
GROUP_SD = 0.4
PIVOT = 1.0
"""The log-odds that a change of slope leaves alone."""
SUREST = 0.999

Calibrator = dict[str, float]
"""In log-odds: SHIFT, SLOPE, and a further shift for each question and class that has one. Empty changes nothing."""
SHIFT, SLOPE = "shift", "slope"


def apply_calibrator(calibrator: Calibrator, verdicts: pd.DataFrame) -> np.ndarray:
    """`verdicts` have a `confidence`, and may have a `question` and a `label`."""
    if not calibrator:
        return verdicts["confidence"].to_numpy(float)
    log_odds = _log_odds(verdicts)
    log_odds += calibrator[SHIFT] + calibrator[SLOPE] * (log_odds - PIVOT)
    for groups, names in groupings(verdicts):
        log_odds += np.array([calibrator.get(name, 0.0) for name in names])[groups]
    return expit(log_odds)


def calibrate(verdicts: pd.DataFrame, right: np.ndarray) -> tuple[Calibrator, np.ndarray]:
    """Platt scaling, with a further shift for each group, and a prior that changes nothing. Also the new confidences.

    `right` is NaN where it is not known. A row where it is known gets the confidence that the other rows give it,
    so that its own answer cannot decide whether it belongs to a file.
    """
    from scipy.optimize import minimize

    known = ~np.isnan(right)
    if not known.any():
        return {}, apply_calibrator({}, verdicts)
    offset, outcome = _log_odds(verdicts)[known], right[known]
    columns = {SHIFT: (SHIFT_SD, np.ones(len(offset))), SLOPE: (SLOPE_SD, offset - PIVOT)}
    for groups, names in groupings(verdicts):
        if len(names) > 1:
            columns |= {names[group]: (GROUP_SD, groups[known] == group) for group in np.unique(groups[known])}
    features = np.column_stack([sd * column for sd, column in columns.values()])

    def loss(effects: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = offset + features @ effects
        likelihood = outcome @ log_expit(fitted) + (1 - outcome) @ log_expit(-fitted)
        return effects @ effects / 2 - likelihood, effects - features.T @ (outcome - expit(fitted))

    effects = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    calibrator = {name: float(sd * effect) for (name, (sd, _)), effect in zip(columns.items(), effects, strict=True)}

    # One Newton step takes each row's own answer out again (Pregibon, 1981).
    confidence, log_odds = apply_calibrator(calibrator, verdicts), offset + features @ effects
    fitted = expit(log_odds)
    information = fitted * (1 - fitted)
    curvature = np.eye(len(effects)) + (features.T * information) @ features
    variance = (features * np.linalg.solve(curvature, features.T).T).sum(axis=1)
    confidence[known] = expit(log_odds - variance * (outcome - fitted) / (1 - information * variance))
    return calibrator, confidence


def groupings(verdicts: pd.DataFrame) -> Iterator[tuple[np.ndarray, list[str]]]:
    """By question, and then by class too: each verdict's group, and the groups' names."""
    columns = [verdicts[name].array for name in ("question", "label") if name in verdicts]
    groups = np.zeros(len(verdicts), np.int64)
    for depth, column in enumerate(columns, 1):
        codes, values = column.factorize(use_na_sentinel=False)
        groups = pd.factorize(groups * len(values) + codes)[0]
        first = np.unique(groups, return_index=True)[1]
        rows = zip(*(each[first].to_numpy(object) for each in columns[:depth]), strict=True)
        yield groups, [repr(list(row)) for row in rows]


def _log_odds(verdicts: pd.DataFrame) -> np.ndarray:
    return logit(verdicts["confidence"].to_numpy(float).clip(1 - SUREST, SUREST))
