"""Simulated crowds whose truth is known. The tests use them too."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Crowd:
    """Simulated votes, and what produced them. Tasks and workers are numbered from 0."""

    votes: pd.DataFrame
    truth: np.ndarray
    hard: np.ndarray
    rates: np.ndarray
    """By worker, type (easy, hard) and true class: the chance of a right answer."""
    shares: np.ndarray
    """By type and class: the chance of such a task."""

    @property
    def accuracy(self) -> np.ndarray:
        """Each worker's chance of being right on a task drawn at random."""
        return (self.rates * self.shares).sum(axis=(1, 2))

    def oracle(self) -> np.ndarray:
        """By task, type and class: the posterior of a model that is given the true rates."""
        n_classes = self.shares.shape[1]
        rates = self.rates[self.votes["worker"]]
        is_right = self.votes["label"].to_numpy()[:, None, None] == np.arange(n_classes)
        chance = np.where(is_right, rates, (1 - rates) / (n_classes - 1))
        joint = np.log(np.maximum(self.shares, 1e-300)) + np.zeros((len(self.truth), 1, 1))
        np.add.at(joint, self.votes["task"], np.log(np.maximum(chance, 1e-12)))
        posterior = np.exp(joint - joint.max(axis=(1, 2), keepdims=True))
        return posterior / posterior.sum(axis=(1, 2), keepdims=True)


def skills(
    seed: int, n_workers: int = 40, easy: float = 0.9, hard: float = 0.6, spread: float = 0.05, n_classes: int = 2
) -> np.ndarray:
    """Rates for `simulate`: each worker is up to `spread` better or worse than `easy`, and than `hard`."""
    offsets = np.random.default_rng([seed, 1]).uniform(-spread, spread, (n_workers, 2, 1))
    return np.repeat(np.array([[easy], [hard]]) + offsets, n_classes, axis=2)


def spoil(rates: np.ndarray, kind: str, share: float = 0.3) -> np.ndarray:
    """Make the first workers answer at `random`, `inverted`, or always `no` (class 0)."""
    spoilt, count = rates.copy(), round(share * len(rates))
    n_classes = rates.shape[2]
    spoilt[:count] = {"random": 1 / n_classes, "inverted": 1 - rates[:count], "no": np.arange(n_classes) == 0}[kind]
    return spoilt


def simulate(
    seed: int,
    rates: np.ndarray,
    n_tasks: int = 1000,
    votes: int | tuple[int, int] = 5,
    hard_share: float = 0.3,
    class_shares: tuple[float, ...] | None = None,
) -> Crowd:
    """Each task gets `votes` votes, or a number in that range, from different workers. Wrong answers are uniform."""
    rng = np.random.default_rng(seed)
    n_workers, _, n_classes = rates.shape
    classes = np.full(n_classes, 1 / n_classes) if class_shares is None else np.array(class_shares)
    truth = rng.choice(n_classes, n_tasks, p=classes)
    hard = rng.random(n_tasks) < hard_share
    fewest, most = (votes, votes) if isinstance(votes, int) else votes

    # Each draw skips the workers already drawn, so that no tasks-by-workers array is needed.
    panel = np.empty((n_tasks, most), dtype=int)
    for seat in range(most):
        drawn = rng.integers(n_workers - seat, size=n_tasks)
        for taken in np.sort(panel[:, :seat], axis=1).T:
            drawn += drawn >= taken
        panel[:, seat] = drawn
    task, seat = np.nonzero(np.arange(most) < rng.integers(fewest, most + 1, size=(n_tasks, 1)))
    worker = panel[task, seat]

    is_right = rng.random(len(task)) < rates[worker, hard[task].astype(int), truth[task]]
    label = (truth[task] + np.where(is_right, 0, rng.integers(1, n_classes, size=len(task)))) % n_classes
    table = pd.DataFrame({"task": task, "worker": worker, "label": label})
    return Crowd(table, truth, hard, rates, np.outer([1 - hard_share, hard_share], classes))


def at_angle(seed: int, degrees: float, n_workers: int, n_tasks: int = 1000) -> Crowd:
    """The slides' model: everyone votes on every task, and the easy and hard reliability vectors lie at an angle.

    Half the workers lean to the easy tasks and half to the hard ones. At 0 degrees all are alike; at 90, each half
    guesses on the other's tasks. The vectors keep their lengths, 0.55 and 0.4 per worker, and half the tasks are hard.
    """
    turn = np.radians(45 + degrees / 2 * np.where(np.arange(n_workers) % 2, 1, -1))
    reliability = np.sqrt(2) * np.column_stack([0.55 * np.cos(turn), 0.4 * np.sin(turn)])
    rates = np.repeat((1 + reliability[:, :, None]) / 2, 2, axis=2)
    return simulate(seed, rates, n_tasks, votes=n_workers, hard_share=0.5)


def with_look_alikes(seed: int, crowd: Crowd, share: float, group: int = 2) -> Crowd:
    """Send a share of the wrong votes to another class of the truth's group. `rates` still hold, `oracle` does not."""
    rng = np.random.default_rng([seed, 2])
    truth, label = crowd.truth[crowd.votes["task"]], crowd.votes["label"].to_numpy()
    neighbour = truth - truth % group + (truth + rng.integers(1, group, len(truth))) % group
    is_moved = (label != truth) & (rng.random(len(truth)) < share)
    return replace(crowd, votes=crowd.votes.assign(label=np.where(is_moved, neighbour, label)))


def with_copiers(seed: int, crowd: Crowd, copiers: int = 2, rate: float = 1) -> Crowd:
    """Where several of the first workers vote on a task, the later ones copy the earliest's answer at this rate."""
    votes = crowd.votes.sort_values(["task", "worker"], ignore_index=True)
    copies = (votes["worker"] < copiers) & (np.random.default_rng([seed, 5]).random(len(votes)) < rate)
    return replace(
        crowd, votes=votes.assign(label=votes["label"].mask(copies, votes.groupby("task")["label"].transform("first")))
    )
