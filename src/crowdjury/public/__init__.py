"""The public Python functions, which `crowdjury` itself offers."""

from crowdjury.public.answers import AnswerResult, infer_answers
from crowdjury.public.labels import LabelResult, infer_labels
from crowdjury.public.rankings import RankingResult, infer_ranking
from crowdjury.public.review import draw_review

__all__ = [
    "AnswerResult",
    "LabelResult",
    "RankingResult",
    "draw_review",
    "infer_answers",
    "infer_labels",
    "infer_ranking",
]
