"""An expert's review: what to ask, and what the answers say about the error. See docs/methods.md."""

from crowdjury.engines.review.calibration import apply_calibrator
from crowdjury.engines.review.cross_fit import folds, held_out
from crowdjury.engines.review.error import MeasuredError, measure_error
from crowdjury.engines.review.forecast import Forecast, forecast
from crowdjury.engines.review.loss import measure_loss
from crowdjury.engines.review.plan import plan_review
from crowdjury.engines.review.state import Review, assess

__all__ = [
    "Forecast",
    "MeasuredError",
    "Review",
    "apply_calibrator",
    "assess",
    "folds",
    "forecast",
    "held_out",
    "measure_error",
    "measure_loss",
    "plan_review",
]
