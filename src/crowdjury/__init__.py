"""Consensus labels and rankings from crowd votes.

The names in `__all__` are the whole public Python interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crowdjury.public import (
        AnswerResult,
        LabelResult,
        RankingResult,
        draw_review,
        infer_answers,
        infer_labels,
        infer_ranking,
    )

__all__ = [
    "AnswerResult",
    "LabelResult",
    "RankingResult",
    "draw_review",
    "infer_answers",
    "infer_labels",
    "infer_ranking",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the server start without SciPy and pandas.
    if name not in __all__:
        raise AttributeError(f"module 'crowdjury' has no attribute {name!r}")
    return getattr(import_module("crowdjury.public"), name)
