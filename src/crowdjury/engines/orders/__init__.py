"""Consensus on the order of a task's items. docs/methods-sets.md has the model."""

from crowdjury.engines.orders.infer import OrderResult, infer_orders

__all__ = ["OrderResult", "infer_orders"]
