"""What a policy would have spent on votes that already exist, and how often it would have been wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.judge.context import Context, Earlier
from crowdjury.judge.pipeline import judge
from crowdjury.judge.tie_break import first_two_differ
from crowdjury.kinds.measure import ERROR
from crowdjury.model.ballots import BY_MODEL, Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import PRICES, Policy
from crowdjury.model.questions import Question
from crowdjury.model.statuses import DOUBTFUL, NEEDS_EXPERT, SETTLED

COLUMNS = ["policy", "setting", "votes_per_task", "error_pct", "settled_error_pct", "expert_pct"]
COLUMNS += ["doubtful_pct", "score"]
CONFIDENCES = (0.7, 0.8, 0.85, 0.9, 0.95, 0.98)
LEADS = (2, 3, 4)
WAVES = 10

Row = dict[str, Any]


class Replay:
    """A project's votes, dealt to each task in a random order that every policy shares.

    `truth` has task, question and verdict. Without it, the verdicts from all the votes and the gold stand in.
    """

    def __init__(self, ballots: Ballots, policy: Policy, truth: pd.DataFrame | None = None) -> None:
        whole = judge(ballots, policy)
        votes = whole.answers[(whole.answers["reason"] == "") & ~whole.answers["gold"]]
        if votes.empty:
            raise UserError("There are no votes to replay.")
        self._votes = votes.assign(flagged=False).reset_index(drop=True)
        # Each round judges the answers as they were given. Those of `whole` are already turned to face the task.
        given = ballots.answers.sort_values("annotation", kind="stable", ignore_index=True)
        self._given = given.loc[votes.index].assign(flagged=False, expert=False, reason="").reset_index(drop=True)
        self._tasks = pd.Index(votes["task"].unique(), dtype=object)
        by_models = whole.answers[(whole.answers["reason"] == BY_MODEL) & whole.answers["task"].isin(self._tasks)]
        self._by_models = given.loc[by_models.index]  # accounts that are really models cost no vote
        self._has_models = any(score.used for score in whole.models)
        self._task = self._tasks.get_indexer(self._votes["task"])
        self._ballots = replace(ballots, data={task: ballots.data[task] for task in self._tasks})
        # The votes are sorted out already, and no expert takes part: error is what the crowd alone achieves.
        self._policy = policy.model_copy(update={"experts": (), "exclude_annotators": ()})
        self._team = set(votes["worker"])
        self._questions = whole.questions
        measures = {kinds.of(question).distance.measure for question in whole.questions}
        self.measure = measures.pop() if len(measures) == 1 else None  # of the rows' `score`, unless it is the error
        self._dawid_skene = all("dawid-skene" in kinds.of(question).engine.names for question in whole.questions)

        known = (whole.tasks if truth is None else truth).set_index(["task", "question"])["verdict"]
        self._truth = known[known.index.isin(pd.MultiIndex.from_frame(votes[["task", "question"]]))]
        if self._truth.empty:
            raise UserError("The truth file has no answer for any task that has votes.")
        self.deal(0)

    @property
    def scored(self) -> int:
        return len(self._truth)

    @property
    def most_votes(self) -> int:
        return min(int(self._recorded.max()), self._policy.max_votes)

    def gathered_by_need(self) -> bool:
        """Whether tasks got more votes because their first two differed.

        Shuffled, such a task could begin with two that agree, and seem cheaper than it was. The sign is that first
        two votes differ clearly more often than last two.
        """
        asked = self._recorded * (self._recorded > 2)
        if asked.all() or not asked.any():
            return False
        whole = self._judge(asked, self._policy)
        backwards = whole.answers.assign(annotation=-whole.answers["annotation"].rank(method="dense"))
        excess = first_two_differ(whole) - first_two_differ(replace(whole, answers=backwards))
        return bool(excess.sum() > 2 * np.sqrt(excess.abs().sum()))

    def deal(self, seed: int | None) -> None:
        """Without a seed, in the order in which the votes were given."""
        annotation, numbers = pd.factorize(self._votes["annotation"])
        task = np.empty(len(numbers), int)
        task[annotation] = self._task
        draws = pd.Series(numbers if seed is None else np.random.default_rng(seed).random(len(numbers)))
        self._place = draws.groupby(task).rank(method="first").to_numpy(int)[annotation] - 1
        self._recorded = np.bincount(task)

    def play(self, policy: Policy, waves: int | None = None) -> tuple[Judgement, np.ndarray]:
        """The live loop in rounds: judge what has been asked for, then hand each task the votes that it wants.

        The tasks are begun in `waves`, one more in each round. By default that is only where there are models, which
        save votes on later tasks once earlier ones have shown their worth. Returns the end, and each task's votes.
        """
        waves = waves or (WAVES if self._has_models else 1)
        asked, wave = np.zeros(len(self._tasks), int), np.arange(len(self._tasks)) * waves // len(self._tasks)
        earlier: dict[Any, Earlier] = {}
        for turn in count():
            left = self._recorded - asked
            judgement = self._judge(asked, policy, earlier=earlier, left=pd.Series(left, self._tasks))
            granted = np.minimum(judgement.statuses["wanted"].to_numpy(int), left) * (wave <= turn)
            if turn >= waves - 1 and not granted.any():
                break
            asked += granted
            columns = (judgement.tasks[name].tolist() for name in ("task", "question", "status", "votes", "label"))
            earlier = {(task, question): Earlier(*rest) for task, question, *rest in zip(*columns, strict=True)}
        return judgement, asked

    def begun(self, tasks: int) -> Judgement:
        """The project when its first tasks have `min_votes`, and the others none."""
        asked = np.minimum(self._recorded, self._policy.min_votes) * (np.arange(len(self._tasks)) < tasks)
        return self._judge(asked, self._policy, left=pd.Series(self._recorded - asked, self._tasks))

    def yours(self) -> Row:
        return self.outcome("yours", np.nan, *self.play(self._policy))

    def spending(self, name: str) -> Row:
        policy = self._policy.model_copy(update={"spending": name, "confidence": None, "target_error": None})
        return self.outcome(name, policy.price, *self.play(policy))

    def adaptive(self, confidence: float) -> Row:
        policy = self._policy.model_copy(update={"confidence": confidence, "target_error": None})
        return self.outcome("crowdjury", confidence, *self.play(policy))

    def outcome(self, name: str, setting: float, judgement: Judgement, asked: np.ndarray) -> Row:
        verdicts, status = self._verdicts(judgement), judgement.statuses["status"]
        return self._scored(name, setting, asked, judgement) | {
            "settled_error_pct": 100 * self._wrong(verdicts)[verdicts["status"] == SETTLED].mean(),
            "expert_pct": 100 * (status == NEEDS_EXPERT).mean(),
            "doubtful_pct": 100 * (status == DOUBTFUL).mean(),
        }

    def tie_break(self) -> Row:
        """Two votes, and a third where they differ. The majority decides, or our engine where answers are merged."""
        asked = np.minimum(self._recorded, 2)
        differ = first_two_differ(self._judge(asked, self._policy)).to_numpy() > 0
        asked = np.minimum(self._recorded, 2 + differ)
        if self.measure is ERROR:
            return _row("tie-break", np.nan, asked, self._majority_error(asked))
        return self._scored("tie-break", np.nan, asked, self._judge(asked, self._policy))

    def fixed(self, votes: int, engine: str) -> Row:
        """Every task gets the same number of votes, as in Label Studio alone."""
        asked = np.minimum(self._recorded, votes)
        if engine == "majority":
            return _row(engine, votes, asked, self._majority_error(asked))
        if engine == "fixed":
            return self._scored(engine, votes, asked, self._judge(asked, self._policy))
        names = (question.name for question in self._ballots.form.questions)
        questions = {name: self._policy.question(name).model_copy(update={"engine": engine}) for name in names}
        judgement = self._judge(asked, self._policy.model_copy(update={"questions": questions}))
        return _row(engine, votes, asked, self._wrong(self._verdicts(judgement)).mean())

    def lead(self, margin: int) -> Row:
        """The plain rule: stop once one answer is `margin` votes ahead."""
        asked = np.minimum(self._recorded, min(margin, self._policy.max_votes))
        for _ in range(margin, self._policy.max_votes):
            counts = self._counts(asked)
            ordered = np.sort(np.pad(counts.to_numpy(), ((0, 0), (1, 0))), axis=1)
            close = counts.index.get_level_values("task")[ordered[:, -1] - ordered[:, -2] < margin]
            asked += self._tasks.isin(close) & (asked < self._recorded)
        return _row("lead", margin, asked, self._majority_error(asked))

    def rows(self, confidences: Sequence[float]) -> Iterator[Row]:
        """The policy as it is, the tie-break rule, our policy at each price and confidence, and other baselines."""
        yield (yours := self.yours())
        yield self.tie_break()
        for name, price in PRICES.items():
            is_yours = self._policy.confidence is None and self._policy.target_error is None
            is_yours &= self._policy.spending == name
            yield yours | {"policy": name, "setting": price} if is_yours else self.spending(name)
        yield from map(self.adaptive, confidences)
        counts = sorted({*np.linspace(1, self.most_votes, 10).round().astype(int).tolist()})
        if any(question.tolerance for question in self._questions):
            # Such votes are seldom equal, so there is no lead or majority to count: our own engine is the baseline.
            yield from (self.fixed(votes, "fixed") for votes in counts)
            return
        yield from map(self.lead, LEADS)
        for engine in ("majority", "dawid-skene") if self._dawid_skene else ("majority",):
            yield from (self.fixed(votes, engine) for votes in counts)

    def _seen(self, asked: np.ndarray) -> pd.DataFrame:
        return self._votes[self._place < asked[self._task]]

    def _judge(self, asked: np.ndarray, policy: Policy, **context: Any) -> Judgement:
        given = self._given[self._place < asked[self._task]]
        given = pd.concat([given, self._by_models], ignore_index=True) if len(self._by_models) else given
        return judge(replace(self._ballots, answers=given), policy, Context(self._team, **context))

    def _scored(self, name: str, setting: float, asked: np.ndarray, judgement: Judgement) -> Row:
        verdicts = self._verdicts(judgement)
        row = _row(name, setting, asked, self._wrong(verdicts).mean())
        if self.measure is None or self.measure is ERROR:
            return row
        losses = [
            kinds.of(question).distance.losses(question, *self._beside_truth(verdicts, question)[1:])
            for question in self._questions
        ]
        return row | {"score": self.measure.figure(*np.concatenate(losses, axis=1))}

    def _beside_truth(self, verdicts: pd.DataFrame, question: Question) -> tuple[pd.Series, pd.Series, pd.Series]:
        """Which rows are this question's and have both a verdict and a truth; and those two."""
        own = (verdicts.index.get_level_values("question") == question.name) & verdicts["verdict"].notna()
        own &= self._truth.notna()
        return own, verdicts["verdict"][own], self._truth[own]

    def _verdicts(self, judgement: Judgement) -> pd.DataFrame:
        return judgement.tasks.set_index(["task", "question"]).reindex(self._truth.index)

    def _wrong(self, verdicts: pd.DataFrame) -> pd.Series:
        wrong = verdicts["verdict"] != self._truth
        for question in self._questions:
            own, ours, truth = self._beside_truth(verdicts, question)
            wrong[own] = ~kinds.of(question).agree(question, ours, truth)
        return wrong

    def _counts(self, asked: np.ndarray) -> pd.DataFrame:
        return self._seen(asked).groupby(["task", "question", "value"], sort=False).size().unstack(fill_value=0)

    def _majority_error(self, asked: np.ndarray) -> float:
        """Answers that tie for the most votes share the credit."""
        answers = list({*self._votes["value"].unique(), *self._truth.unique()})
        counts = self._counts(asked).reindex(index=self._truth.index, columns=answers, fill_value=0)
        top = counts.eq(counts.max(axis=1), axis=0).to_numpy()
        return 1 - (top[np.arange(len(top)), counts.columns.get_indexer(self._truth)] / top.sum(axis=1)).mean()


def mean_table(rows: Sequence[Row]) -> pd.DataFrame:
    """The mean over orders of each policy and setting."""
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[1:], float))
    return table.groupby(["policy", "setting"], sort=False, as_index=False, dropna=False).mean()


def _row(policy: str, setting: float, asked: np.ndarray, error: float) -> Row:
    return {"policy": policy, "setting": setting, "votes_per_task": asked.mean(), "error_pct": 100 * error}
