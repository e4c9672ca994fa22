"""The outcome of judging a project."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from crowdjury.model.earlier import EarlierTasks
from crowdjury.model.evaluation import Progress
from crowdjury.model.leaderboard import Leaderboard
from crowdjury.model.parameters import FittedState
from crowdjury.model.policy import Policy
from crowdjury.model.practice import Marked, Practice
from crowdjury.model.questions import Question
from crowdjury.model.review import Review
from crowdjury.model.tasks import Id

# The columns of `Judgement.tasks`. Each kind may add its own.
TASK_TYPES: dict[str, Any] = {
    "task": object,
    "question": object,
    "verdict": object,  # a value, to be compared with the votes' values; missing without votes
    "label": object,  # the answer that shows the verdict in the control
    "confidence": float,
    "untempered": float,  # the confidence before a review corrected it
    "confidence_assumed": bool,  # it is only the prior for a lone vote, as judge/lone_votes.py explains
    "loss": float,  # these two are expected values, as kinds/measure.py describes. Gold has no loss
    "size": float,
    "difficulty": float,
    "hard": "boolean",
    "votes": int,
    "gold": bool,
    "status": object,  # the question's own, or the task's for a question that holds no task open
    "in_doubt": bool,  # such a question's verdict would not have settled by itself
    "stake": float,  # the loss that a vote's gain is reckoned from, where 1 is a task that is wholly wrong
    "unanimous": bool,  # every vote agrees with the verdict
    "unit": int,  # tasks that share a verdict have one number, under the number of tasks
    "mirrored": bool,  # it shows the sides of its unit's first task the other way round
    "least": int,  # the fewest votes that it can settle on: min_votes, or fewer with trusted models behind it
    "model_labelled": bool,  # the verdict is the models', and no person chose it
    "doubt": float,  # where models have checked its labels: the chance that the likeliest of those is wrong
    "unasked": object,  # what its voters were not asked, in words: the question or some options. Else missing
    "outdated": bool,  # it was answered with a class that is gone, and has no verdict until it is asked again
    # For the review, as judge/review.py explains.
    "blind_verdict": object,
    "blind_confidence": float,  # before the review corrected it
    "blind_loss": float,
    "blind_size": float,
    "blind_status": object,
    "blind_in_doubt": bool,
    "wrong": float,  # 1 if an expert's answer contradicts the blind verdict, 0 if it agrees; else missing
    "real_loss": float,  # these two are the blind verdict's, against that answer
    "real_size": float,
    "refit_confidence": float,  # the mean over the blind fits
    "unstable": float,  # the share of the blind fits that gave another verdict
    "arrived": float,  # when the task got its first answer; 0 until there is a review
    # Where a question sets items against each other.
    **dict.fromkeys(["left", "right", "winner", "side", "group"], object),
    **dict.fromkeys(["left_rank", "right_rank", "ranked_items"], "Int64"),
}
# fmt: off
WORKER_COLUMNS = [
    "worker", "question", "votes", "accuracy", "accuracy_low", "accuracy_high", "accuracy_easy", "accuracy_hard",
    "side_bias",
]
# fmt: on
RANKING_COLUMNS = ["item", "question", "group", "rank", "rank_low", "rank_high", "score", "score_sd"]
RECORD_COLUMNS = ["wins", "losses", "ties"]  # of the ranking too, in votes, where its kind counts them
Z_90 = 1.645  # times `score_sd`, to each end of a score's 90% interval
PEOPLE_ALONE = ["rank_without_models", "score_without_models"]  # of the ranking too, where models have weight
PAIR_COLUMNS = ["question", "group", "winner", "loser", "confidence", "difficulty", "hard", "votes", "overturned"]
PAIR_COLUMNS += ["higher", "lower"]  # its two items as they are ranked. A tie has these, but no winner or loser

MODEL_ANSWER_COLUMNS = ["task", "question", "model", "value", "score", "left_out"]  # the last says why, or is ""

ALIKE, DECLINED = "answers alike", "accuracy fell"


class ModelScore(NamedTuple):
    """One model on one question, against people's blind votes."""

    model: str
    question: str
    answers: int
    tasks: int  # that it was compared on, which have two votes or more
    agreement: float | None  # with a person
    people_agreement: float | None  # with each other, on the same tasks
    can_replace: bool | None  # an annotator; None until the votes can tell
    votes_needed: int | None  # to tell
    used: bool  # the policy lets it be evidence
    weight: float | None  # the mean log-odds that its answer adds; None where no engine weighed it
    leak_check: str | None = None  # of its answers that may have come from the votes, as engines/leaks.py says


class Finding(NamedTuple):
    """Something that an engine noticed about one annotator or two."""

    sort: str  # ALIKE or DECLINED
    question: str
    workers: tuple[Id, ...]
    text: str
    since: str = ""  # the day that it began, as `exclude_since` takes it


@dataclass(frozen=True)
class Judgement:
    """Tables of a whole project. All but `statuses` have a plain index.

    tasks: a row for each task and question, voted on or not.
    statuses: index task; status, wanted, priority (by the neediest question), confidence (the lowest), votes, hard,
        spent, and exhausted: its voting ended only because nobody is left to ask.
    answers: every answer of `Ballots`, with `value`, `gold`, `standing` and `weight`. A row whose `reason` is ""
        and that is not gold is a vote.
    probabilities: for each question with classes: index task, a column for each class.
    """

    policy: Policy
    questions: tuple[Question, ...]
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
    warnings: tuple[str, ...]
    data: Mapping[Id, Mapping[str, Any]]
    names: Mapping[Id, str]
    anonymous: bool = False  # nobody is named, so `workers` is empty
    review: Review = field(default_factory=Review)
    models: tuple[ModelScore, ...] = ()  # by question, the closest to people first
    findings: tuple[Finding, ...] = ()
    model_answers: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=MODEL_ANSWER_COLUMNS))
    leaderboards: tuple[Leaderboard, ...] = ()  # of the questions that compare models' answers to prompts
    practice: Practice = field(default_factory=Practice)
    practice_answers: tuple[Marked, ...] = ()
    evaluation: Progress | None = None  # of a live project that was made from models' answers
    fitted: FittedState = field(default_factory=FittedState)  # for judging a few tasks later
    to_hand_on: EarlierTasks = field(default_factory=dict)  # for a later project to start from

    @property
    def mostly_checked(self) -> bool:
        """Whether most tasks have an imported label that a model has checked, and so may need no vote."""
        return bool((self.tasks["doubt"].notna() & (self.tasks["least"] == 1)).mean() > 0.5)
