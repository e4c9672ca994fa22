"""Simulated crowds that answer with numbers, and how verdicts are scored. The tests use them too."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury.engines.ratings import infer_ratings


@dataclass(frozen=True)
class Crowd:
    votes: pd.DataFrame
    truth: pd.Series
    workers: pd.DataFrame | None = None
    """Each worker's true `offset` and `noise`, and their `accuracy` within 1 over all tasks, voted or not."""

    def with_votes(self, count: int, seed: int) -> "Crowd":
        """At most so many votes a task, drawn at random."""
        return Crowd(self.votes.sample(frac=1, random_state=seed).groupby("task").head(count), self.truth)


def simulate(
    seed: int,
    n_tasks: int = 500,
    n_workers: int = 12,
    votes: int = 3,
    offsets: float = 0,
    noises: float = 0,
    levels: float = 0,
    shared: float = 0,
    careless: float = 0,
    whole: bool = False,
) -> Crowd:
    """Truths lie from 1 to 10, and the usual noise is 1.

    `offsets` is the standard deviation of workers' offsets, `noises` and `levels` those of the log of workers' and of
    tasks' noise, and `shared` that of an error common to a task's votes. A `careless` share of votes is random.
    """
    rng = np.random.default_rng(seed)
    truth = rng.uniform(1, 10, n_tasks)
    offset, noise = offsets * rng.normal(size=n_workers), np.exp(noises * rng.normal(size=n_workers))
    level, common = np.exp(levels * rng.normal(size=(n_tasks, 1))), shared * rng.normal(size=(n_tasks, 1))
    answers = truth[:, None] + common + offset + noise * level * rng.normal(size=(n_tasks, n_workers))
    answers = np.where(rng.random(answers.shape) < careless, rng.uniform(1, 10, answers.shape), answers)
    if whole:
        answers = answers.round().clip(1, 10)
    task, worker = np.nonzero(rng.random(answers.shape).argsort(axis=1) < votes)
    accuracy = (np.abs(answers - truth[:, None]) <= 1).mean(axis=0)
    return Crowd(
        pd.DataFrame({"task": task, "worker": worker, "answer": answers[task, worker]}),
        pd.Series(truth),
        pd.DataFrame({"offset": offset, "noise": noise, "accuracy": accuracy}),
    )


SCENARIOS = {
    "all alike": simulate,
    "all alike, 2 votes": partial(simulate, n_workers=4, votes=2),
    "all alike, 30 tasks": partial(simulate, n_tasks=30, n_workers=5),
    "all alike, 200 annotators": partial(simulate, n_workers=200, votes=5),
    "all alike, whole numbers": partial(simulate, whole=True),
    "offsets differ": partial(simulate, offsets=0.7),
    "noises differ": partial(simulate, noises=0.5),
    "tasks differ": partial(simulate, levels=0.5, votes=5),
    "all three differ": partial(simulate, offsets=0.7, noises=0.5, levels=0.5, votes=5),
    "a tenth of votes random": partial(simulate, careless=0.1, votes=5),
    "errors shared": partial(simulate, shared=0.5, votes=5),
}


def public_set(data: Path, name: str) -> Crowd:
    folder = data / "rating" / name
    votes, truth = (pd.read_json(folder / f"{name}.jsonl", lines=True) for name in ("votes", "truth"))
    return Crowd(votes, truth.set_index("task")["answer"])


def score(crowd: Crowd, tolerance: float | None = 1) -> dict[str, float]:
    """RMSE beside the mean's, and each promise beside how often it holds."""
    result = infer_ratings(crowd.votes, tolerance=tolerance)
    tasks, tolerance = result.tasks, result.tolerance
    truth = crowd.truth[tasks.index]
    is_right, is_sure = (tasks["answer"] - truth).abs() <= tolerance, tasks["confidence"] >= 0.9
    figures = {
        "rmse": np.sqrt(((tasks["answer"] - truth) ** 2).mean()),
        "rmse_of_mean": np.sqrt(((crowd.votes.groupby("task")["answer"].mean() - truth) ** 2).mean()),
        "cover_pct": 100 * truth.between(tasks["low"], tasks["high"]).mean(),
        "confidence_pct": 100 * tasks["confidence"].mean(),
        "right_pct": 100 * is_right.mean(),
        "sure_pct": 100 * is_sure.mean(),
        "sure_right_pct": 100 * is_right[is_sure].mean(),
        "difficulty_pct": 100 * tasks["difficulty"].mean(),
        "missed_pct": 100 * ((crowd.votes["answer"] - crowd.votes["task"].map(truth)).abs() > tolerance).mean(),
        "hard_pct": 100 * tasks["hard"].mean(),
        "converged": float(result.converged),
    }
    if crowd.workers is not None:
        workers = result.workers
        accuracy = crowd.workers["accuracy"][workers.index]
        figures["worker_cover_pct"] = 100 * accuracy.between(workers["accuracy_low"], workers["accuracy_high"]).mean()
    return figures
