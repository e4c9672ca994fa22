"""How verdicts are scored against the truth. The tests use these too."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

SURE = 0.95


def outcomes(probabilities: pd.DataFrame, truth: pd.Series | np.ndarray) -> pd.DataFrame:
    """For each task with a truth: the confidence, the credit (tied top classes share it), and the truth's chance."""
    truth = pd.Series(truth)
    truth = truth[truth.index.isin(probabilities.index)]
    chances = probabilities.loc[truth.index].fillna(0).to_numpy(dtype=float)
    is_true = truth.to_numpy()[:, None] == probabilities.columns.to_numpy()
    confidence = chances.max(axis=1)
    is_top = chances >= confidence[:, None] - 1e-12
    credit = (is_top & is_true).sum(axis=1) / is_top.sum(axis=1)
    return pd.DataFrame({"confidence": confidence, "credit": credit, "chance": (chances * is_true).sum(axis=1)})


def score(probabilities: pd.DataFrame, truth: pd.Series | np.ndarray) -> dict[str, float]:
    """Error, log-loss, the share of tasks at confidence 0.95 or more, and the error among those."""
    tasks = outcomes(probabilities, truth)
    sure = tasks["confidence"] >= SURE
    return {
        "error_pct": 100 * (1 - tasks["credit"].mean()),
        "log_loss": -np.log(tasks["chance"].clip(lower=1e-6)).mean(),
        "sure_pct": 100 * sure.mean(),
        "sure_wrong_pct": 100 * (1 - tasks["credit"][sure].mean()),
    }


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive case scores above a negative one."""
    return (rankdata(scores)[positive].mean() - (positive.sum() + 1) / 2) / (~positive).sum()


def f1(called: np.ndarray, positive: np.ndarray) -> float:
    return 2 * (called & positive).sum() / (called.sum() + positive.sum())
