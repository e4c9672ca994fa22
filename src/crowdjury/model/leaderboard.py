"""What a leaderboard shows besides its ranking and its pairs. Every interval is a 90% one, over prompts."""

from dataclasses import dataclass
from typing import Any

# Of `Judgement.ranking` and `Judgement.pairs`, in a leaderboard. A win rate is the `higher` model's.
CONTROLLED_COLUMNS = ["controlled_rank", "controlled_score", "controlled_score_sd"]
WIN_RATE_COLUMNS = ["win_rate", "win_rate_low", "win_rate_high", "votes_needed"]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Sway:
    """How people's votes, or one judge's answers, go with length and side. A figure is None without answers for it."""

    judge: str | None  # None for people
    answers: int
    longer_wins: Estimate | None  # of the answers that chose a side
    twice_as_long_wins: Estimate | None  # between models that are equally good
    left_wins: Estimate | None
    used: bool = True  # in the leaderboard


@dataclass(frozen=True)
class CategoryScore:
    category: str
    prompts: int
    group: Any
    item: str
    rank: int
    score: float
    score_sd: float


@dataclass(frozen=True)
class Reversal:
    """In this category, `winner` clearly beats `loser`, which is above it overall."""

    category: str
    group: Any
    winner: str
    loser: str
    win_rate: float


@dataclass(frozen=True)
class ModelMean:
    """What people said of one model's answers, on whichever side they stood."""

    question: str
    option: str | None  # the mean is the share of answers with this option; None for a mean rating
    group: Any
    item: str
    prompts: int
    mean: Estimate


@dataclass(frozen=True)
class Leaderboard:
    question: str
    prompts: int  # that have votes
    sways: tuple[Sway, ...]  # people's first
    categories: tuple[CategoryScore, ...]  # the largest category first, and its best model first
    reversals: tuple[Reversal, ...]
    words: tuple[str, ...]  # the answer, and then what qualifies it
    means: tuple[ModelMean, ...] = ()
