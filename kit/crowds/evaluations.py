"""Simulated models that answer prompts, and simulated annotators and judges who compare the answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
import pandas as pd
from scipy.special import expit

from crowdjury.engines.leaderboard.planning import LEAST_WORTH, MOST_VOTES, pick_votes
from crowdjury.engines.leaderboard.regression import Tasks, length_lead, regress, task_weights
from crowdjury.engines.leaderboard.stopping import Gaps, Goal

PROMPTS, ANNOTATORS = 60, 5
ANSWER_SD = 1.75  # of an answer's quality about its model's. Two annotators then agree on about 75% of tasks
LENGTH_SD = 0.4  # of an answer's log length about its model's


@dataclass(frozen=True)
class World:
    """A voter picks the left with probability sigmoid(skill * lead in quality + pull * lead in log length)."""

    strength: np.ndarray  # per model
    wordiness: np.ndarray  # per model, its usual log length less the others'
    quality: np.ndarray  # prompts by models, as is `length`
    length: np.ndarray
    skill: np.ndarray  # per annotator
    pull: float  # the annotators', toward length
    answer_sd: float

    def every_task(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of a prompt and two models, in random order and on random sides."""
        pairs = list(combinations(range(len(self.strength)), 2))
        rows = np.array([(prompt, *pair) for prompt in range(len(self.quality)) for pair in pairs])
        return rng.permutation(np.column_stack([rows[:, 0], rng.permuted(rows[:, 1:], axis=1)]))

    def chance(self, shown: np.ndarray, skill: np.ndarray | float, pull: float) -> np.ndarray:
        prompt, left, right = shown.T
        longer = np.log(self.length[prompt, left] / self.length[prompt, right])
        return expit(skill * (self.quality[prompt, left] - self.quality[prompt, right]) + pull * longer)

    def vote(self, rng: np.random.Generator, shown: np.ndarray, worker: np.ndarray | None = None) -> np.ndarray:
        """Whether a vote on each task is for the left."""
        worker = rng.integers(ANNOTATORS, size=len(shown)) if worker is None else worker
        return rng.random(len(shown)) < self.chance(shown, self.skill[worker], self.pull)

    def judge(self, rng: np.random.Generator, shown: np.ndarray, pull: float = 0) -> np.ndarray:
        """The same by a judge of an annotator's usual skill."""
        return rng.random(len(shown)) < self.chance(shown, 1, pull)

    def tasks(self, shown: np.ndarray, for_left: np.ndarray, votes: np.ndarray) -> Tasks:
        prompt, left, right = shown.T
        longer = length_lead(self.length[prompt, left], self.length[prompt, right])
        return Tasks(left, right, prompt, for_left / np.maximum(votes, 1), task_weights(votes), longer)

    def table(self, shown: np.ndarray, for_left: np.ndarray) -> pd.DataFrame:
        """As `infer_ranking` takes votes or a judge's answers, but for who gave them. Models are named m0, m1..."""
        prompt, left, right = shown.T
        size, names = len(self.strength), np.array([f"m{at}" for at in range(len(self.strength))], object)
        columns = {
            "task": (prompt * size + np.minimum(left, right)) * size + np.maximum(left, right),
            "prompt": prompt,
            "left": names[left],
            "right": names[right],
            "winner": names[np.where(for_left, left, right)],
            "left_length": self.length[prompt, left],
            "right_length": self.length[prompt, right],
        }
        return pd.DataFrame(columns)

    def votes(self, rng: np.random.Generator, shown: np.ndarray, each: int = 1) -> pd.DataFrame:
        worker = (rng.integers(ANNOTATORS, size=(len(shown), 1)) + np.arange(each)).ravel() % ANNOTATORS
        shown = shown.repeat(each, axis=0)
        return self.table(shown, self.vote(rng, shown, worker)).assign(worker=worker)

    def win_rates(self) -> np.ndarray:
        """Models by models: the share of votes that the row would win, over endless prompts."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(41)
        skill = self.skill[:, None, None, None]
        lead = skill[..., 0] * self.strength + self.pull * self.wordiness
        sd = np.sqrt(2 * ((skill * self.answer_sd) ** 2 + (self.pull * LENGTH_SD) ** 2))
        gap = lead[:, 0, :, None] - lead[:, 0, None, :]
        return (expit(gap[..., None] + sd * nodes) @ weights).mean(axis=0) / weights.sum()


def world(
    rng: np.random.Generator,
    strength: np.ndarray | list[float],
    wordy: int | None = None,
    pull: float = 0,
    prompts: int = PROMPTS,
    answer_sd: float = ANSWER_SD,
) -> World:
    """The `wordy` model writes two and a half times as much as the others."""
    strength = np.asarray(strength, float)
    wordiness, shape = np.log(2.5) * (np.arange(len(strength)) == wordy), (prompts, len(strength))
    length = np.rint(400 * np.exp(wordiness + rng.normal(0, LENGTH_SD, shape)))
    quality = strength + rng.normal(0, answer_sd, shape)
    return World(strength, wordiness, quality, length, rng.uniform(0.5, 1.5, ANNOTATORS), pull, answer_sd)


def planned(rng: np.random.Generator, made: World, goal: Goal, queue: int = ANNOTATORS) -> Iterator[Gaps]:
    """The leaderboard after each vote that the planner asks for, until the prompts have little more to tell."""
    size, has_answer = len(made.strength), np.ones(made.quality.shape, bool)
    shown, (for_left, votes) = np.zeros((0, 3), int), np.zeros((2, 0))
    rows: dict[tuple[float, ...], int] = {}
    gaps = Gaps.read(pd.DataFrame(), range(size))
    while picks := list(
        islice(pick_votes(gaps, goal, has_answer, shown, votes, 0 * votes, MOST_VOTES, LEAST_WORTH, rng), queue)
    ):
        for *task, _ in picks:
            if (row := rows.setdefault(tuple(task), len(shown))) == len(shown):
                shown, for_left, votes = np.vstack([shown, task]), np.append(for_left, 0), np.append(votes, 0)
            worker = np.array([(row + int(votes[row])) % ANNOTATORS])
            for_left[row] += made.vote(rng, shown[[row]], worker)[0]
            votes[row] += 1
            found = regress(made.tasks(shown, for_left, votes), size)
            yield (gaps := replace(gaps, lead=found.gap, variance=found.gap_variance))
