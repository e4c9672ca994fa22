"""How many more votes a project takes under a policy, and how good its verdicts will then be.

A sample of the tasks is played to its end through the real triage, with simulated votes that agree as often as this
project's have. A task gets no more votes than there are people left to give them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from crowdjury import kinds
from crowdjury.judge.lone_votes import assumed
from crowdjury.judge.models.evidence import is_measured
from crowdjury.judge.tie_break import TYPICAL_TIES, first_two_differ
from crowdjury.kinds.measure import ERROR
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.statuses import OPEN
from crowdjury.triage.status import triage

SAMPLE = 2000
PRIOR_TASKS = 10  # until about this many have two votes, the crowd is taken to be a typical one
MOST_CLASSES = 4  # real mistakes gather on a few look-alikes
VOTE_SHAPE = 8  # of the gamma distribution by which votes differ in weight
# People err together. So a vote adds less to the log-odds than their agreement suggests, and they are all wrong on
# this many tasks for each one on which two of them differ. Both are fitted to the public label sets.
TEMPERATURE, SHARED_ERROR = 1.25, 0.2
DECAY = 0.6  # a merged answer's loss falls as this power of the votes

_STATE = ["confidence", "stake", "loss", "size", "unanimous", "least"]  # what a vote changes


class Forecast(NamedTuple):
    votes: int  # still to come, whatever the budget
    figures: dict[str, float]  # by question, in its kind's measure. Only the error is forecast before any vote


def votes_to_come(judgement: Judgement) -> int:
    if progress := judgement.evaluation:  # its open tasks are only a short queue
        return max(progress.waiting, 0 if progress.exhausted else progress.votes_needed)
    return _forecast(judgement, judgement.policy, judgement.statuses["status"].isin(OPEN).to_numpy()).votes


def forecast(judgement: Judgement, spending: str) -> Forecast:
    policy = judgement.policy.model_copy(update={"spending": spending})
    return _forecast(judgement, policy, np.ones(len(judgement.statuses), bool))


def _forecast(judgement: Judgement, policy: Policy, among: np.ndarray) -> Forecast:
    if not (count := int(among.sum())):
        return Forecast(0, {})
    # Each task of a small project is played equally often.
    picks = np.tile(np.arange(count), SAMPLE // count) if count <= SAMPLE else np.arange(SAMPLE) * count // SAMPLE
    statuses = judgement.statuses[among].iloc[picks]
    more = np.zeros(len(picks), int)
    figures: dict[str, float] = {}
    only_follow_ups = all(question.conditional for question in judgement.questions)
    for question in judgement.questions:
        if question.conditional and not only_follow_ups:  # it holds no task open
            continue
        votes, figure = _play(judgement, policy, question, statuses)
        more = np.maximum(more, votes)
        figures |= {} if figure is None else {question.name: figure}
    if policy == judgement.policy:  # a lead may have asked for a vote that is not worth its price
        more = np.where(statuses["status"].isin(OPEN), np.maximum(more, statuses["room"].clip(upper=1)), 0)
    return Forecast(round(more.mean() * count), figures)


def _play(
    judgement: Judgement, policy: Policy, question: Question, statuses: pd.DataFrame
) -> tuple[np.ndarray, float | None]:
    """The votes that each of these tasks takes for this question, and the question's figure after them."""
    every = judgement.tasks[judgement.tasks["question"] == question.name]
    tasks = every.iloc[pd.Index(every["task"], dtype=object).get_indexer(statuses.index)].reset_index(drop=True)
    known, measure = every[(every["votes"] > 1) & ~every["gold"]], kinds.of(question).distance.measure
    start, room, gold = tasks["votes"].to_numpy(int), statuses["room"].to_numpy(int), tasks["gold"].to_numpy(bool)
    passed_over = (start == 0) & (statuses["votes"].to_numpy() >= policy.min_votes) & ~tasks["outdated"].to_numpy(bool)
    is_merged = measure is not ERROR and len(known) > 0
    crowd = _Merging(tasks, known) if is_merged else _Choosing(tasks, judgement, question)

    votes, before, now = start.copy(), tasks["status"].to_numpy(object), tasks[_STATE]
    fixed = {"gold": gold | passed_over, "target_met": judgement.review.target_met, "difficulty": tasks["difficulty"]}
    fixed |= dict.fromkeys(["disputed", "futile", "mistrusted"], False)
    while True:
        evidence = now.assign(votes=votes, asked=votes, available=room - (votes - start), before=before, **fixed)
        before = triage(evidence, policy, int((start + room).max()))["status"].to_numpy(object)
        if not (asked := np.isin(before, OPEN)).any():
            break
        votes = votes + asked
        after = crowd.after(votes, asked)
        now = pd.DataFrame({name: np.where(asked, after.get(name, now[name]), now[name]) for name in _STATE})
    judged = now[(votes > 0) | gold]
    stay_assumed = (assumed(tasks) & (votes == start)).any()
    has_figure = len(judged) and (is_merged or measure is ERROR) and not stay_assumed
    return votes - start, measure.figure(judged["loss"].to_numpy(), judged["size"].to_numpy()) if has_figure else None


class _Merging:
    """Answers that are merged, such as regions or numbers. A task with under two votes takes after a `known` one."""

    def __init__(self, tasks: pd.DataFrame, known: pd.DataFrame) -> None:
        others = known.iloc[np.random.default_rng(0).integers(len(known), size=len(tasks))]
        self.like = {name: np.where(tasks["votes"] > 1, tasks[name], others[name]) for name in (*_STATE, "votes")}

    def after(self, votes: np.ndarray, asked: np.ndarray) -> dict[str, np.ndarray]:
        like, decay = self.like, (self.like["votes"] / np.maximum(votes, 1)) ** DECAY
        confidence = np.maximum(1 - (1 - like["confidence"]) * decay**2, 0)
        falling = {"confidence": confidence, "stake": like["stake"] * decay, "loss": like["loss"] * decay}
        return falling | {"size": like["size"], "unanimous": like["unanimous"]}


class _Choosing:
    """Votes for one of a few classes, of which the first is true. Two differ as often as this project's first two."""

    def __init__(self, tasks: pd.DataFrame, judgement: Judgement, question: Question) -> None:
        self.rng, self.rows = np.random.default_rng(0), np.arange(len(tasks))
        self.classes, self.min_votes = np.clip(len(question.classes), 2, MOST_CLASSES), judgement.policy.min_votes
        used = [score for score in judgement.models if score.question == question.name and (score.weight or 0) > 0]
        differ = first_two_differ(judgement, [question])
        if used:  # elsewhere a second vote is mostly asked for where the first was in doubt
            differ = differ[is_measured(differ.index.tolist())]
        ties = (differ.sum() + PRIOR_TASKS * TYPICAL_TIES) / (differ.count() + PRIOR_TASKS)
        self.weight, self.shared = self._weight_at(ties), SHARED_ERROR * min(ties, 0.5)

        # A task starts with a lead for one class: its verdict's, or else the models'.
        covered = max((score.answers for score in used), default=0) / len(judgement.statuses)
        by_models = sum(score.weight or 0 for score in used) * (self.rng.random(len(tasks)) < covered)
        confidence = np.clip(tasks["confidence"].to_numpy(float), 1 / self.classes, 0.999)
        lead = np.where(np.isnan(confidence), by_models, logit(confidence) + np.log(self.classes - 1))
        self.first, self.odds = self._draw(lead * TEMPERATURE), np.zeros((len(tasks), self.classes))
        self.odds[self.rows, self.first] = lead
        self.alike = tasks["unanimous"].to_numpy(bool) | (tasks["votes"] == 0).to_numpy()
        self.least = tasks["least"].to_numpy(int)

    def after(self, votes: np.ndarray, asked: np.ndarray) -> dict[str, np.ndarray]:
        weight = self.weight * self.rng.gamma(VOTE_SHAPE, 1 / VOTE_SHAPE, len(votes))
        vote = self._draw(weight)
        self.odds[self.rows, vote] += asked * weight / TEMPERATURE
        self.least = np.where(asked & (vote != self.first), self.min_votes, self.least)  # unless models confirm it
        self.first = np.where(asked & (votes == 1), vote, self.first)
        self.alike = self.alike & (~asked | (vote == self.first))
        doubt = 1 - softmax(self.odds, axis=1).max(axis=1)
        unanimous = self.alike & (self.odds.argmax(axis=1) == self.first)
        found = {"confidence": 1 - doubt, "stake": doubt, "loss": doubt + (1 - doubt) * self.shared}
        return found | {"size": np.ones(len(votes)), "unanimous": unanimous, "least": self.least}

    def _accuracy(self, weight: np.ndarray) -> np.ndarray:
        return expit(weight - np.log(self.classes - 1))

    def _draw(self, weight: np.ndarray) -> np.ndarray:
        wrong = self.rng.integers(1, self.classes, len(weight))
        return np.where(self.rng.random(len(weight)) < self._accuracy(weight), 0, wrong)

    def _weight_at(self, differ: float) -> float:
        """The mean log-odds of a vote at which two of them differ this often."""
        weights = np.linspace(0, 8, 81)
        right = self._accuracy(weights[:, None] * self.rng.gamma(VOTE_SHAPE, 1 / VOTE_SHAPE, 500)).mean(axis=1)
        return float(np.interp(1 - differ, right**2 + (1 - right) ** 2 / (self.classes - 1), weights))
