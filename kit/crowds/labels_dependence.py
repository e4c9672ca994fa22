"""The crowds of `benchmarks.labels.dependence`."""

from dataclasses import replace

import numpy as np

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import Crowd, simulate, skills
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
