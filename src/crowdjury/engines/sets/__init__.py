"""Consensus on several choices, and on paths in a taxonomy. docs/methods-sets.md has the model."""

from crowdjury.engines.sets.infer import SetResult, infer_multilabel, infer_taxonomy

__all__ = ["SetResult", "infer_multilabel", "infer_taxonomy"]
