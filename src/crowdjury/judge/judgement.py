"""The outcome of judging a project."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from crowdjury.judge.audit import Audit
from crowdjury.labelstudio.questions import Question
from crowdjury.labelstudio.tasks import Id
from crowdjury.settings import Policy

# fmt: off
TASK_COLUMNS = [
    "task", "question", "label", "confidence", "difficulty", "hard", "votes", "status", "gold",
    "verdict", "winner", "left", "right", "group", "left_rank", "right_rank", "ranked_items", "untempered",
    "in_doubt",
]
WORKER_COLUMNS = [
    "worker", "question", "votes", "accuracy", "accuracy_low", "accuracy_high", "accuracy_easy", "accuracy_hard",
    "side_bias",
]
# fmt: on
RANKING_COLUMNS = ["item", "question", "group", "rank", "rank_low", "rank_high", "score", "score_sd"]
PAIR_COLUMNS = ["question", "group", "winner", "loser", "confidence", "difficulty", "hard", "votes", "overturned"]


@dataclass(frozen=True)
class Reading:
    """How one question was judged."""

    question: Question
    comparison: bool  # Pairwise, or Choices mapped to sides
    per_task: bool = True  # a task's verdict comes from its own votes alone
    ranked: bool = False
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judgement:
    """Tables of a whole project. All but `statuses` have a plain index.

    tasks: TASK_COLUMNS, a row for each task and question, voted on or not. `verdict` is a class, or left, right or
        tie; `label` is the choice that shows it, which differs only for Choices mapped to sides. `status` is the
        question's own, or the task's for a question that holds no task open; `in_doubt` marks such a question's
        verdict if it would not have settled. `untempered` is the confidence before an audit lowered it.
    statuses: index task; status, wanted, priority (by the neediest question), confidence (the lowest), votes, hard,
        and exhausted: its voting ended only because nobody is left to ask.
    answers: every answer of `Ballots`, with `value`, `gold` and `weight`. A row whose `reason` is "" and that is
        not gold is a vote.
    probabilities: for each question with classes: index task, a column for each class.
    """

    policy: Policy
    readings: tuple[Reading, ...]
    unjudged: tuple[tuple[str, str], ...]
    tasks: pd.DataFrame
    statuses: pd.DataFrame
    workers: pd.DataFrame
    ranking: pd.DataFrame
    pairs: pd.DataFrame
    answers: pd.DataFrame
    probabilities: Mapping[str, pd.DataFrame]
    set_aside: Mapping[str, int]  # by reason, drafts included
    spent: int  # submitted annotations, usable or not: what a budget counts
    audit: Audit
    warnings: tuple[str, ...]
    data: Mapping[Id, Mapping[str, Any]]
    names: Mapping[Id, str]
    anonymous: bool = False  # nobody is named, so `workers` is empty
