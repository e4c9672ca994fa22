"""Simulated crowds built to make a rating engine do worse than the plain mean, or promise too much."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from kit.crowds.ratings import Crowd

Random = np.random.Generator
Truths = Callable[[Random, int], np.ndarray]
Habit = Callable[[Random, np.ndarray, np.ndarray], np.ndarray]  # (random, truths, honest answers) -> answers given


def even(rng, size):
    return rng.uniform(0, 10, size)


def narrow(rng, size):
    return rng.normal(5, 0.8, size)


def mostly_zero(rng, size):
    return np.where(rng.random(size) < 0.7, 0, rng.uniform(1, 10, size))


def skewed(rng, size):
    return rng.lognormal(0.5, 0.9, size)


def always(value):
    return lambda rng, truth, honest: np.full(honest.shape, float(value))


def at_random(rng, truth, honest):
    return rng.uniform(0, 10, honest.shape)


def often_zero(least, most):
    """Each worker answers 0 at a rate of their own, whatever the task."""
    return lambda rng, truth, honest: honest * (rng.random(honest.shape) > rng.uniform(least, most, honest.shape[1]))


def zero_unless_high(rng, truth, honest):
    return honest * (honest > rng.uniform(2, 9, honest.shape[1]))


def stretched(least, most, around=5):
    return lambda rng, truth, honest: around + (honest - around) * rng.uniform(least, most, honest.shape[1])


def shifted(by):
    return lambda rng, truth, honest: honest + by


def copying(error, jitter=0.0):
    """All copy one source, which errs by `error`."""
    return lambda rng, truth, honest: (
        truth + error * rng.normal(size=truth.shape) + jitter * rng.normal(size=honest.shape)
    )


def copying_nonsense(rng, truth, honest):
    return rng.uniform(0, 10, truth.shape) + 0.2 * rng.normal(size=honest.shape)


def heavy_tailed(rng, truth, honest):
    return truth + 0.7 * rng.standard_t(2.5, honest.shape)


def proportional(rng, truth, honest):
    return truth * np.exp(rng.uniform(0.1, 0.6, honest.shape[1]) * rng.normal(size=honest.shape))


def crowd(
    seed: int,
    habit: Habit,
    share: float = 1,
    truths: Truths = even,
    n_tasks: int = 300,
    n_workers: int = 10,
    votes: int = 5,
    turnout: float = 1,
    ends: tuple[float, float] = (0, 10),
) -> Crowd:
    """A `share` of the workers have the habit, and each of them is `turnout` times as likely to vote as the others.

    The others err by a noise of 1. Answers are whole numbers between `ends`.
    """
    rng = np.random.default_rng(seed)
    truth, odd = truths(rng, n_tasks), round(share * n_workers)
    answers = truth[:, None] + rng.normal(size=(n_tasks, n_workers))
    answers[:, :odd] = habit(rng, truth[:, None], answers[:, :odd])
    queue = rng.exponential(size=answers.shape) / np.where(np.arange(n_workers) < odd, turnout, 1)
    task, worker = np.nonzero(queue.argsort(axis=1).argsort(axis=1) < votes)
    given = answers[task, worker].round().clip(*ends)
    return Crowd(pd.DataFrame({"task": task, "worker": worker, "answer": given}), pd.Series(truth))


_HABITS = {
    "constant": [always(0), always(5), always(10)],
    "random": [at_random],
    "often 0": [often_zero(0.2, 0.9), often_zero(0.85, 0.98), zero_unless_high],
    "own scale": [stretched(0.2, 0.6), stretched(0, 0.5, around=0), stretched(1.5, 3), stretched(0, 2)],
    "shifted": [shifted(2), shifted(-3)],
    "heavy tails": [heavy_tailed, proportional],
    "reversed": [stretched(-1, -1)],
    "copying": [copying(1), copying(3, 0.5), copying(0.5, 0.2), copying_nonsense],
}


def any_crowd(seed: int) -> tuple[str, float, Crowd]:
    """A habit, the share who have it, and a crowd whose truths, size and votes are drawn at random too."""
    rng = np.random.default_rng([seed, 1])

    def one_of(*values):
        return values[rng.integers(len(values))]

    name, share, workers = one_of(*_HABITS), one_of(0.2, 0.4, 0.6, 0.8), one_of(3, 5, 8, 20, 100)
    truths, tasks, votes = one_of(even, narrow, mostly_zero, skewed), one_of(20, 100, 300), one_of(2, 3, 5, 10)
    return name, share, crowd(seed, one_of(*_HABITS[name]), share, truths, tasks, workers, votes)


_OPEN = (-np.inf, np.inf)
_crowd = partial(partial, crowd)
STRESS = {
    "20% always say 0": _crowd(habit=always(0), share=0.2),
    "40% always say 0": _crowd(habit=always(0), share=0.4),
    "70% always say 0": _crowd(habit=always(0), share=0.7),
    "two of three always say 0": _crowd(habit=always(0), share=0.67, n_workers=3, votes=3),
    "40% always say 0, 2 votes": _crowd(habit=always(0), share=0.4, votes=2),
    "40% always say 0, 15 tasks": _crowd(habit=always(0), share=0.4, n_tasks=15),
    "40% always say 0, 4 votes each": _crowd(habit=always(0), share=0.4, n_workers=375),
    "40% always say 0, as most truths are": _crowd(habit=always(0), share=0.4, truths=mostly_zero),
    "40% always say 5": _crowd(habit=always(5), share=0.4),
    "40% always say 5, and truths are near it": _crowd(habit=always(5), share=0.4, truths=narrow),
    "40% answer at random": _crowd(habit=at_random, share=0.4),
    "all say 0 half the time": _crowd(habit=often_zero(0.5, 0.5)),
    "each says 0 at their own rate": _crowd(habit=often_zero(0, 0.95)),
    "60% mostly say 0": _crowd(habit=often_zero(0.7, 0.9), share=0.6),
    "all say 0 unless it is high": _crowd(habit=zero_unless_high, truths=mostly_zero, n_workers=30, votes=10),
    "honest, most truths 0": _crowd(habit=shifted(0), truths=mostly_zero),
    "skewed, with errors in proportion": _crowd(habit=proportional, truths=skewed, ends=_OPEN),
    "heavy tails": _crowd(habit=heavy_tailed, ends=_OPEN),
    "30% keep to the middle": _crowd(habit=stretched(0.3, 0.4), share=0.3),
    "70% keep to the middle": _crowd(habit=stretched(0.3, 0.4), share=0.7),
    "60% keep to the bottom": _crowd(habit=stretched(0.1, 0.4, around=0), share=0.6),
    "30% go to extremes": _crowd(habit=stretched(2, 3), share=0.3),
    "each has their own scale": _crowd(habit=stretched(0.2, 1.8), ends=_OPEN),
    "30% reverse the scale": _crowd(habit=stretched(-1, -1), share=0.3),
    "many passers-by rate 3 too high": _crowd(habit=shifted(3), share=0.9, n_workers=60, turnout=0.01, ends=_OPEN),
    "two of five copy": _crowd(habit=copying(1), share=0.4, n_workers=5),
    "two of three copy": _crowd(habit=copying(1), share=0.67, n_workers=3, votes=3),
    "30% copy a poor source": _crowd(habit=copying(2, 0.3), share=0.3),
    "60% copy a poor source": _crowd(habit=copying(2, 0.3), share=0.6),
    "40% copy a poor source, 2 votes": _crowd(habit=copying(2, 0.3), share=0.4, votes=2),
    "40% copy a poor source, 3 votes": _crowd(habit=copying(2, 0.3), share=0.4, votes=3),
    "40% copy a poor source, 15 tasks": _crowd(habit=copying(2, 0.3), share=0.4, n_tasks=15),
    "30% copy nonsense": _crowd(habit=copying_nonsense, share=0.3),
    "60% copy nonsense": _crowd(habit=copying_nonsense, share=0.6),
}
