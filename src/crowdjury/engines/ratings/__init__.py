"""The engine that turns votes on a scale, such as stars or measurements, into one number per task."""

from crowdjury.engines.ratings.infer import RatingParameters, RatingResult, RatingVerdicts, fit, infer_ratings, predict

__all__ = ["RatingParameters", "RatingResult", "RatingVerdicts", "fit", "infer_ratings", "predict"]
