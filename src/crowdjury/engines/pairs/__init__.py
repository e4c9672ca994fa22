"""Rankings from pairwise votes."""

from crowdjury.engines.pairs.infer import ENGINES, infer_ranking
from crowdjury.engines.pairs.result import RankingResult

__all__ = ["ENGINES", "RankingResult", "infer_ranking"]
