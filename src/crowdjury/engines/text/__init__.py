"""One text for each task, from several people's: a vote on each word, or the most central answer."""

from crowdjury.engines.text.infer import METHODS, TextParameters, TextVerdicts, fit, predict

__all__ = ["METHODS", "TextParameters", "TextVerdicts", "fit", "predict"]
