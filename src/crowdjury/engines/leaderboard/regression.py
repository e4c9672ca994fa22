"""The model behind a leaderboard: a Bradley-Terry regression whose errors are clustered by prompt.

    the left answer's share of a task's votes ~ sigmoid(left model's score - right model's score + slope * covariate)

So the sigmoid of a gap between two scores is a win rate over prompts. A model's answer to a prompt recurs in all its
pairs, so the prompts are the sample: the covariance is the sandwich estimate, summed by prompt. That is too small where
prompts are few or all agree. We add to it the variance of two imaginary prompts with evenly matched answers, as
Agresti and Coull add trials to a proportion.

A judge's forecasts enter as in prediction-powered inference (Angelopoulos and others, 2023). They say how far the tasks
that people voted on differ from all the tasks of their pair, and the estimate is corrected by that much. What the judge
thinks of a model as a whole cancels out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import expit

SCORE_PRECISION = 0.5  # of the prior on a score. It keeps a model that has won its first votes from running away
SLOPE_PRECISION = 0.02
IMAGINARY_PROMPTS = 2
FORECAST_PRIOR_TASKS = 10  # tasks on which the judge told nothing, added to those that measure it
SHARED_BY_VOTES = 0.5  # the correlation of two votes on one task
SHARED_BY_TASKS = 0.25  # and on two tasks that show one answer
BLOCK = 4096  # prompts that are summed at once


@dataclass(frozen=True)
class Tasks:
    """One entry per task. Models and prompts are numbered from 0."""

    left: np.ndarray
    right: np.ndarray
    prompt: np.ndarray
    share: np.ndarray  # of its votes, for the left. A tie counts half
    weight: np.ndarray  # from `task_weights`; 0 without votes
    longer: np.ndarray  # from `length_lead`; 0 where a length is unknown

    def __getitem__(self, rows: np.ndarray) -> "Tasks":
        return Tasks(*(getattr(self, each.name)[rows] for each in fields(self)))

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """A number for each task's two models, and 1 or -1 for which of them is on the left."""
        low, high = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        pair = np.unique(low * (high.max(initial=0) + 1) + high, return_inverse=True)[1]
        return pair, np.where(self.left == low, 1, -1)

    @property
    def has_lengths(self) -> np.ndarray:
        """A task that only a judge has answered may come without them."""
        return (self.weight > 0) | (self.longer != 0)

    def with_usual_lengths(self) -> "Tasks":
        """Tasks without votes or lengths get their pair's mean. Taken for even, they would bias the win rate."""
        (pair, turn), known = self.pairs(), self.has_lengths
        usual = np.bincount(pair, turn * self.longer) / np.maximum(np.bincount(pair, known), 1)
        return replace(self, longer=np.where(known, self.longer, turn * usual[pair]))


@dataclass(frozen=True)
class Scores:
    score: np.ndarray  # in log-odds
    gap_variance: np.ndarray  # models by models
    slope: float = 0.0
    slope_variance: float = 0.0

    @property
    def gap(self) -> np.ndarray:
        return self.score[:, None] - self.score

    def sd(self, group: np.ndarray) -> np.ndarray:
        """Of each score, about the mean of its group."""
        mean = (group[:, None] == group) / np.bincount(group)[group]
        to_others = (self.gap_variance * mean).sum(axis=1)
        return np.sqrt(np.maximum(to_others - mean @ to_others / 2, 0))


def task_weights(votes: np.ndarray) -> np.ndarray:
    """A task's voters all read the same two answers, so each further vote adds less."""
    return votes / (1 + SHARED_BY_VOTES * np.maximum(votes - 1, 0))


def length_lead(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """From -1 to 1, as in Chatbot Arena's style control. It is 1/3 where the left answer is twice as long."""
    return np.nan_to_num((left - right) / np.maximum(left + right, 1e-9))


def regress(tasks: Tasks, size: int, equal_lengths: bool = False, forecasts: np.ndarray | None = None) -> Scores:
    """The scores of `size` models. `forecasts` has a row for each task, from `judges.forecasts`."""
    tasks = tasks if forecasts is None else tasks.with_usual_lengths()
    design = _Design(tasks, tasks.longer * equal_lengths, size)
    found = design.solve(np.zeros(size + 1))
    surprise = tasks.weight * (tasks.share - design.chance(found))
    alone = design.scores(found, surprise)
    if forecasts is None:
        return alone
    correction = _correction(design, surprise, forecasts)
    found = design.solve(design.totals(correction))
    left_over = tasks.weight * (tasks.share - design.chance(found)) - correction
    helped = design.scores(found, left_over, min(left_over @ left_over / (surprise @ surprise + 1e-9), 1))
    # The judge's weight is the one that leaves the least variance, and 0 is among the choices. More is only noise.
    return replace(helped, gap_variance=np.minimum(helped.gap_variance, alone.gap_variance))


@dataclass(frozen=True)
class _Design:
    """A task's row has 1 for its left model, -1 for its right one, and the covariate last."""

    tasks: Tasks
    covariate: np.ndarray
    size: int

    @property
    def prior(self) -> np.ndarray:
        return np.append(np.full(self.size, SCORE_PRECISION), SLOPE_PRECISION)

    def times(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[self.tasks.left] - parameters[self.tasks.right] + parameters[-1] * self.covariate

    def chance(self, parameters: np.ndarray) -> np.ndarray:
        return expit(self.times(parameters))

    def totals(self, values: np.ndarray) -> np.ndarray:
        left, right = (np.bincount(side, values, self.size) for side in (self.tasks.left, self.tasks.right))
        return np.append(left - right, values @ self.covariate)

    def information(self, weight: np.ndarray) -> np.ndarray:
        width = self.size + 1
        met = np.bincount(self.tasks.left * width + self.tasks.right, weight, width**2).reshape(width, width)
        table = np.diag((met + met.T).sum(axis=1)) - met - met.T
        table[-1] = table[:, -1] = self.totals(weight * self.covariate)
        return table + np.diag(self.prior)

    def solve(self, correction: np.ndarray) -> np.ndarray:
        """Newton's method, with short steps so that it cannot overshoot."""
        found, tasks = np.zeros(self.size + 1), self.tasks
        for _ in range(100):
            chance = self.chance(found)
            slope = self.totals(tasks.weight * (tasks.share - chance)) - correction - self.prior * found
            step = np.linalg.solve(self.information(tasks.weight * chance * (1 - chance)), slope)
            found += step / max((longest := np.abs(step).max()) / 2, 1)
            if longest < 1e-6:
                break
        return found

    def scores(self, found: np.ndarray, surprise: np.ndarray, unexplained: float = 1) -> Scores:
        """`unexplained` is the share of the votes' variance that a judge leaves, on the imaginary prompts too."""
        tasks, chance = self.tasks, self.chance(found)
        meat = np.diag(self.prior) + sum(block.T @ block for block in self._by_prompt(surprise, -surprise))
        met, squares = np.zeros((2, self.size + 1))
        for block in self._by_prompt(tasks.weight, tasks.weight):
            met, squares = met + block.sum(axis=0), squares + (block**2).sum(axis=0)
        on_a_prompt = squares[:-1] / np.maximum(met[:-1], 1e-9)
        usual_square = on_a_prompt * (1 + SHARED_BY_TASKS * np.maximum(on_a_prompt - 1, 0)) / 4
        meat += np.diag(np.append(IMAGINARY_PROMPTS * unexplained * usual_square, 0))
        bread = np.linalg.inv(self.information(tasks.weight * chance * (1 - chance)))
        covariance = bread @ meat @ bread
        own = covariance.diagonal()[:-1]
        gap_variance = np.maximum(own[:, None] + own - 2 * covariance[:-1, :-1], 0)
        return Scores(found[:-1].round(9), gap_variance, float(found[-1]), float(covariance[-1, -1]))

    def _by_prompt(self, for_left: np.ndarray, for_right: np.ndarray) -> Iterator[np.ndarray]:
        """Tables of prompts by parameters, with the sums of what their tasks give each."""
        tasks, width = self.tasks, self.size + 1
        for start in range(0, tasks.prompt.max(initial=-1) + 1, BLOCK):
            rows = np.flatnonzero(tasks.prompt // BLOCK == start // BLOCK)
            first = (tasks.prompt[rows] - start) * width
            cells = np.concatenate([first + tasks.left[rows], first + tasks.right[rows], first + self.size])
            values = np.concatenate([for_left[rows], for_right[rows], (for_left * self.covariate)[rows]])
            yield np.bincount(cells, values, width).reshape(-1, width)


def _correction(design: _Design, surprise: np.ndarray, forecasts: np.ndarray) -> np.ndarray:
    """Per task: the surprise that the judge foretells, times its weight beyond the mean of its pair's tasks."""
    tasks = design.tasks
    pair, turn = tasks.pairs()

    def pair_mean(values: np.ndarray) -> np.ndarray:
        return (np.bincount(pair, values) / np.bincount(pair))[pair]

    # What a judge thinks of the pair, or of length where that is held equal, says nothing of the task.
    def centred(values: np.ndarray) -> np.ndarray:
        return values - turn * pair_mean(turn * values)

    known, length = np.column_stack([centred(each) for each in forecasts.T]), centred(design.covariate)
    known -= np.outer(length, length @ known / (length @ length + 1e-9))
    square = known.T @ (known * tasks.weight[:, None])
    square += np.diag(FORECAST_PRIOR_TASKS * (known**2).mean(axis=0) + 1e-9)
    return (tasks.weight - pair_mean(tasks.weight)) * (known @ np.linalg.solve(square, known.T @ surprise))
