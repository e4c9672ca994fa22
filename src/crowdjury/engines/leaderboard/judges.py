"""What an LLM judge's answers say of each task, beyond what they say of its two models."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, identity
from scipy.sparse.linalg import cg
from scipy.special import expit

from crowdjury.engines.leaderboard.regression import Tasks, regress

QUALITY_PRECISION = 1.0  # an answer's quality is shrunk as by one comparison with a usual answer


def forecasts(tasks: Tasks, size: int, said: np.ndarray) -> np.ndarray:
    """Tasks by three forecasts of how much better the left answer does than its model usually does.

    `said` is the judges' share for the left, or NaN. One answer is as noisy as one vote, but a judge reads each answer
    in all its pairs, and together those give the answer's quality. That is the first forecast. The second is the task's
    own answer, which is all there is between two models. The third is length, so that a pull toward it can be undone.
    """
    judged = ~np.isnan(said)
    fitted = regress(replace(tasks, share=np.nan_to_num(said), weight=judged.astype(float)), size)
    surprise = np.where(judged, said - expit(fitted.gap[tasks.left, tasks.right]), 0)
    answer = np.unique(np.r_[tasks.left, tasks.right] + size * np.tile(tasks.prompt, 2), return_inverse=True)[1]
    shows = csr_array((np.repeat([1.0, -1.0], len(said)), (np.tile(np.arange(len(said)), 2), answer)))
    seen = shows[np.flatnonzero(judged)]
    quality = cg(seen.T @ seen + QUALITY_PRECISION * identity(shows.shape[1]), shows.T @ surprise, rtol=1e-8)[0]
    return np.column_stack([shows @ quality, surprise, tasks.with_usual_lengths().longer])
