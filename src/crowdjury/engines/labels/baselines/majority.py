"""Counting votes."""

import numpy as np

from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.votes import LabelVotes


def majority(votes: LabelVotes) -> LabelFit:
    """The class with most votes wins.

    A class's probability is its share of the votes after one more is spread evenly over the classes, so that a lone
    vote is not certain. A worker's accuracy is how often they agree with the verdict; tied classes share the credit.
    """
    shares = (votes.tally + 1 / votes.n_classes) / (votes.per_task[:, None] + 1)
    is_top = votes.tally == votes.tally.max(axis=1, keepdims=True)
    verdicts = votes.with_gold(is_top / is_top.sum(axis=1, keepdims=True))
    agreed = np.bincount(votes.worker, verdicts[votes.task, votes.label])
    return LabelFit(shares, np.ones(len(votes.task)), accuracy=agreed / votes.per_worker)
