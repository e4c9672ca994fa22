"""Consensus labels and rankings from crowd votes.

The names in `__all__` are the whole public Python interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crowdjury.engines.labels import LabelResult, infer_labels
    from crowdjury.engines.pairs import RankingResult, infer_ranking

__all__ = ["LabelResult", "RankingResult", "infer_labels", "infer_ranking"]

_HOMES = {"LabelResult": "labels", "infer_labels": "labels", "RankingResult": "pairs", "infer_ranking": "pairs"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the server start without SciPy and pandas.
    if name not in _HOMES:
        raise AttributeError(f"module 'crowdjury' has no attribute {name!r}")
    return getattr(import_module(f"crowdjury.engines.{_HOMES[name]}"), name)
