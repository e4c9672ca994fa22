"""Simulated annotators voting on the three kinds of comparison project."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit


@dataclass(frozen=True)
class Crowd:
    """Annotator w picks the left side with probability sigmoid(skill[w] * margin + side_bias[w])."""

    skill: np.ndarray
    side_bias: np.ndarray


@dataclass(frozen=True)
class Project:
    votes: pd.DataFrame  # task, worker, left, right, winner
    score: np.ndarray  # the true score of items 0, 1, ...
    side: np.ndarray  # the true side of tasks 0, 1, ...
    error: np.ndarray  # per task, the chance that an annotator drawn at random is wrong
    accuracy: np.ndarray  # per annotator, the chance of being right, averaged over all tasks
    per_task: bool
    margin: np.ndarray  # per task, by how much the left item is better


def crowd(rng: np.random.Generator, size: int = 20, random: float = 0, inverted: float = 0) -> Crowd:
    """Skills of 0.5 to 1.5. The first annotators answer at random, and the next ones backwards."""
    skill = rng.uniform(0.5, 1.5, size)
    n_random, n_inverted = round(random * size), round(inverted * size)
    skill[:n_random] = 0
    skill[n_random : n_random + n_inverted] *= -1
    return Crowd(skill, np.zeros(size))


def recurring(
    rng: np.random.Generator,
    people: Crowd,
    items: int,
    tasks: int,
    votes: int | np.ndarray,
    sd: float = 1.5,
    **how: float,
) -> Project:
    """The same items recur, and the truth is their order."""
    score = rng.normal(0, sd, items)
    left, right = random_pairs(rng, items, tasks)
    return cast(rng, people, score, left, right, score[left] - score[right], votes, per_task=False, **how)


def one_off(
    rng: np.random.Generator, people: Crowd, tasks: int, votes: int | np.ndarray, sd: float = 1.5, **how: float
) -> Project:
    """Each pair appears once, as in the stock RLHF template."""
    score = rng.normal(0, sd, 2 * tasks)
    left, right = 2 * np.arange(tasks), 2 * np.arange(tasks) + 1
    return cast(rng, people, score, left, right, score[left] - score[right], votes, per_task=True, **how)


def leaderboard(
    rng: np.random.Generator, people: Crowd, items: int, tasks: int, votes: int | np.ndarray, **how: float
) -> Project:
    """A few models answer many prompts, and the weaker model often gives the better answer."""
    score = rng.normal(0, 1, items)
    left, right = random_pairs(rng, items, tasks)
    margin = score[left] - score[right] + rng.normal(0, 1.5, tasks)
    return cast(rng, people, score, left, right, margin, votes, per_task=True, **how)


def random_pairs(rng: np.random.Generator, items: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    left = rng.integers(items, size=count)
    return left, (left + rng.integers(1, items, size=count)) % items


def cast(
    rng: np.random.Generator,
    people: Crowd,
    score: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    margin: np.ndarray,
    votes: int | np.ndarray,
    per_task: bool = False,
    flat: float = 0,
    ties: float = 0,
) -> Project:
    """Each task gets `votes` different annotators.

    Two options break the engines' assumptions. With `flat`, every task is equally easy: its margin has that size,
    however close the items are. With `ties`, that share of tasks (the closest) are true ties, which careful
    annotators call so 70% of the time; they call any other task a tie 10% of the time.
    """
    size = len(people.skill)
    tied = np.abs(margin) < (np.quantile(np.abs(margin), ties) if ties else 0)
    truth = np.where(tied, 0, np.sign(margin)).astype(int)
    margin = flat * np.sign(margin) if flat else margin
    counts = np.broadcast_to(votes, len(left))
    task = np.repeat(np.arange(len(left)), counts)
    # A random start and stride through a shuffled crowd give distinct annotators without a tasks-by-annotators array.
    strides = [stride for stride in range(1, size + 1) if np.gcd(stride, size) == 1]
    turn = np.arange(len(task)) - np.repeat(np.cumsum(counts) - counts, counts)
    seat = rng.integers(size, size=len(left))[task] + turn * rng.choice(strides, len(left))[task]
    worker = rng.permutation(size)[seat % size]

    def chances(worker: np.ndarray, task: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        skill = people.skill[worker]
        tie = (ties > 0) * np.where(skill == 0, 1 / 3, np.where(tied[task], 0.7, 0.1))
        return tie, (1 - tie) * expit(skill * margin[task] + people.side_bias[worker])

    def right_chance(worker: np.ndarray, task: np.ndarray) -> np.ndarray:
        tie, for_left = chances(worker, task)
        return np.choose(truth[task] + 1, [1 - tie - for_left, tie, for_left])

    tie, for_left = chances(worker, task)
    draw = rng.random(len(task))
    winner = pd.array(np.where(draw < for_left, left[task], right[task]), dtype="Int64")
    winner[draw > 1 - tie] = pd.NA
    everyone, every_task = np.arange(size)[:, None], np.arange(len(left))
    return Project(
        votes=pd.DataFrame(
            {"task": task, "worker": worker, "left": left[task], "right": right[task], "winner": winner}
        ),
        score=score,
        side=np.array(["right", "tie", "left"])[truth + 1],
        error=1 - right_chance(everyone[:: 1 + size // 30], every_task).mean(axis=0),
        accuracy=right_chance(everyone, every_task[:2000]).mean(axis=1),
        per_task=per_task,
        margin=margin,
    )
