"""Engines that turn votes on classes into one label per task."""

from crowdjury.engines.labels.hard_easy import LabelParameters
from crowdjury.engines.labels.infer import ENGINES, fit, infer_labels, predict, with_shares_of
from crowdjury.engines.labels.result import LabelResult, LabelVerdicts

__all__ = [
    "ENGINES",
    "LabelParameters",
    "LabelResult",
    "LabelVerdicts",
    "fit",
    "infer_labels",
    "predict",
    "with_shares_of",
]
