"""Consensus on the order of a task's items. docs/methods.md has the model."""

from crowdjury.engines.orders.infer import OrderParameters, OrderResult, OrderVerdicts, fit, infer_orders, predict
from crowdjury.engines.orders.votes import Lists

__all__ = ["Lists", "OrderParameters", "OrderResult", "OrderVerdicts", "fit", "infer_orders", "predict"]
