"""The crowds of `benchmarks.labels.copiers`."""

from functools import partial

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import Crowd, simulate, skills, with_copiers
from kit.crowds.labels_metrics import outcomes, score


def copying(seed: int, n_tasks: int, votes: int = 5, copiers: int = 2, rate: float = 1, n_classes: int = 2) -> Crowd:
    """Five annotators who are each 80% right."""
    rates = skills(seed, 5, easy=0.8, spread=0, n_classes=n_classes)
    return with_copiers(seed, simulate(seed, rates, n_tasks, votes, hard_share=0), copiers, rate)


def experts(seed: int, n_tasks: int, hard_share: float = 0) -> Crowd:
    """Two of five are 98% right on every task, and work apart."""
    rates = skills(seed, 5, easy=0.9 if hard_share else 0.8)
    rates[:2] = 0.98
    return simulate(seed, rates, n_tasks, 5, hard_share)


def right_among_fooled(seed: int, n_tasks: int) -> Crowd:
    """Two of nine are 99% right, and work apart. The others are 85% right, and 40% on the hard tasks."""
    rates = skills(seed, 9, easy=0.85, hard=0.4, spread=0)
    rates[:2] = 0.99
    return simulate(seed, rates, n_tasks, 9)


def good_copiers(seed: int, n_tasks: int) -> Crowd:
    """One of nine is 90% right, and another copies them. The others are 75% right."""
    rates = skills(seed, 9, easy=0.75, spread=0)
    rates[:2] = 0.9
    return with_copiers(seed, simulate(seed, rates, n_tasks, 9, hard_share=0))


SCENARIOS = {
    "two copy": copying,
    "two copy on 80% of tasks": partial(copying, rate=0.8),
    "two copy on 60% of tasks": partial(copying, rate=0.6),
    "three copy": partial(copying, copiers=3),
    "two copy, 3 votes": partial(copying, votes=3),
    "one copies the best of nine": good_copiers,
    "nobody copies": partial(copying, copiers=0),
    "two experts": experts,
    "two experts, hard tasks": partial(experts, hard_share=0.3),
    "two experts, seven often fooled": right_among_fooled,
}


def measure(crowd: Crowd) -> dict[str, float]:
    result = infer_labels(crowd.votes)
    counted = score(infer_labels(crowd.votes, "majority").probabilities, crowd.truth)["error_pct"]
    tasks = outcomes(result.probabilities, crowd.truth)
    return score(result.probabilities, crowd.truth) | {
        "reported_pct": 100 * (not result.copiers.empty),
        "majority": counted,
        "wrong_at_0.9_pct": 100 * (1 - tasks["credit"][tasks["confidence"] >= 0.9].mean()),
    }
