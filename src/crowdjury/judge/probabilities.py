"""Keep the classes' probabilities in line with a confidence that an expert's answers have corrected."""

import numpy as np
import pandas as pd


def with_confidence(probabilities: pd.DataFrame, confidence: pd.Series) -> pd.DataFrame:
    """Give each task's likeliest class its confidence, and share the rest among the others as before."""
    if probabilities.empty or probabilities.shape[1] < 2:
        return probabilities
    values, top = probabilities.to_numpy(float), confidence.reindex(probabilities.index).to_numpy(float)[:, None]
    is_top = np.arange(values.shape[1]) == values.round(12).argmax(axis=1)[:, None]
    rest = np.where(is_top, 0, values + 1e-12)
    changed = np.where(is_top, top, (1 - top) * rest / rest.sum(axis=1, keepdims=True))
    return pd.DataFrame(np.where(np.isnan(top), values, changed), probabilities.index, probabilities.columns)
