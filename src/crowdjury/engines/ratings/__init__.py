"""The engine that turns votes on a scale, such as stars or measurements, into one number per task."""

from crowdjury.engines.ratings.infer import RatingResult, infer_ratings

__all__ = ["RatingResult", "infer_ratings"]
