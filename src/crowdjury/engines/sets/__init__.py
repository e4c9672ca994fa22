"""Consensus on several choices, and on paths in a taxonomy. docs/methods.md has the model."""

from crowdjury.engines.sets.infer import (
    AnswerRules,
    SetParameters,
    SetResult,
    SetVerdicts,
    fit,
    infer_multilabel,
    infer_taxonomy,
    predict,
)

__all__ = [
    "AnswerRules",
    "SetParameters",
    "SetResult",
    "SetVerdicts",
    "fit",
    "infer_multilabel",
    "infer_taxonomy",
    "predict",
]
