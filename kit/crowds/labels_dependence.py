"""The crowds of `benchmarks.labels.dependence`."""

from dataclasses import replace

import numpy as np

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import Crowd, simulate, skills, spoil, with_copiers, with_look_alikes
from kit.crowds.labels_metrics import outcomes, score


def independent(seed: int, n_tasks: int) -> Crowd:
    """Six annotators who are each 80% right, and vote on every task."""
    return simulate(seed, skills(seed, 6, easy=0.8, spread=0), n_tasks, votes=6, hard_share=0)


def confused(seed: int, n_tasks: int) -> Crowd:
    """Four classes in two pairs. Each task draws its seven voters to its class's twin at a rate of its own."""
    crowd, rng = simulate(seed, skills(seed, 20, n_classes=4), n_tasks, votes=7), np.random.default_rng([seed, 6])
    task = crowd.votes["task"].to_numpy()
    is_drawn = rng.random(len(task)) < rng.beta(0.5, 1.5, n_tasks)[task]
    return replace(crowd, votes=crowd.votes.assign(label=crowd.truth[task] ^ is_drawn))


def misled(seed: int, share: float, n_classes: int = 2) -> Crowd:
    """On this share of the tasks, the voters answer as if the truth were the next class. No vote can show that."""
    crowd = simulate(seed, skills(seed, n_classes=n_classes), votes=7)
    misleads = np.random.default_rng([seed, 7]).random(len(crowd.truth)) < share
    return replace(crowd, truth=(crowd.truth - misleads) % n_classes)


BUILT_TO_BREAK = {
    "hard tasks, 40% right": lambda seed: simulate(seed, skills(seed, hard=0.4), votes=7),
    "a team of three, with hard tasks": lambda seed: simulate(seed, skills(seed, 3), votes=3),
    "two of a team of three copy": lambda seed: with_copiers(seed, simulate(seed, skills(seed, 3), votes=3)),
    "30% answer at random": lambda seed: simulate(seed, spoil(skills(seed), "random"), votes=7),
    "two pairs of look-alike classes": lambda seed: confused(seed, 1000),
    "100 classes that look alike in pairs": lambda seed: with_look_alikes(
        seed, simulate(seed, skills(seed, n_classes=100), votes=7), 0.9
    ),
    "3% of tasks mislead everybody": lambda seed: misled(seed, 0.03, n_classes=4),
    "10% of tasks mislead everybody": lambda seed: misled(seed, 0.1, n_classes=4),
}


def measure(crowd: Crowd) -> dict[str, float]:
    probabilities = infer_labels(crowd.votes).probabilities
    tasks = outcomes(probabilities, crowd.truth)
    settled = tasks["confidence"] >= 0.9
    counted = score(infer_labels(crowd.votes, "majority").probabilities, crowd.truth)
    return score(probabilities, crowd.truth) | {
        "below_0.9_pct": 100 * (1 - settled.mean()),
        "wrong_at_0.9_pct": 100 * (1 - tasks["credit"][settled].mean()),
        "majority_log_loss": counted["log_loss"],
    }
