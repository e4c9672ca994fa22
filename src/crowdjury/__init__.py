"""Consensus labels and rankings from crowd votes.

The names in `__all__` are the whole public Python interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crowdjury.answers import AnswerResult, infer_answers
    from crowdjury.engines.labels import LabelResult, infer_labels
    from crowdjury.engines.pairs import RankingResult, infer_ranking

__all__ = ["AnswerResult", "LabelResult", "RankingResult", "infer_answers", "infer_labels", "infer_ranking"]

_HOMES = dict.fromkeys(["LabelResult", "infer_labels"], "engines.labels")
_HOMES |= dict.fromkeys(["RankingResult", "infer_ranking"], "engines.pairs")
_HOMES |= dict.fromkeys(["AnswerResult", "infer_answers"], "answers")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the server start without SciPy and pandas.
    if name not in _HOMES:
        raise AttributeError(f"module 'crowdjury' has no attribute {name!r}")
    return getattr(import_module(f"crowdjury.{_HOMES[name]}"), name)
