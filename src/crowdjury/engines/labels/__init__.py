"""Engines that turn votes on classes into one label per task."""

from crowdjury.engines.labels.infer import ENGINES, infer_labels
from crowdjury.engines.labels.result import LabelResult

__all__ = ["ENGINES", "LabelResult", "infer_labels"]
