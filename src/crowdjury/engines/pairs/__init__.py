"""Rankings from pairwise votes."""

from crowdjury.engines.pairs.infer import ENGINES, FittedRanking, RankingParameters, fit, infer_ranking, predict
from crowdjury.engines.pairs.result import RankingResult

__all__ = ["ENGINES", "FittedRanking", "RankingParameters", "RankingResult", "fit", "infer_ranking", "predict"]
