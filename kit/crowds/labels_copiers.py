"""The crowds of `benchmarks.labels.copiers`."""

from functools import partial

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import Crowd, simulate, skills, with_copiers
from kit.crowds.labels_metrics import score


def copying(seed: int, n_tasks: int, votes: int = 5, copiers: int = 2, rate: float = 1, n_classes: int = 2) -> Crowd:
    """Five annotators who are each 80% right."""
    rates = skills(seed, 5, easy=0.8, spread=0, n_classes=n_classes)
    return with_copiers(seed, simulate(seed, rates, n_tasks, votes, hard_share=0), copiers, rate)


def experts(seed: int, n_tasks: int, hard_share: float = 0) -> Crowd:
    """Two of five are 98% right on every task, and work apart."""
    rates = skills(seed, 5, easy=0.9 if hard_share else 0.8)
    rates[:2] = 0.98
    return simulate(seed, rates, n_tasks, 5, hard_share)


SCENARIOS = {
    "two copy": copying,
    "two copy on 80% of tasks": partial(copying, rate=0.8),
    "two copy on 60% of tasks": partial(copying, rate=0.6),
    "three copy": partial(copying, copiers=3),
    "two copy, 3 votes": partial(copying, votes=3),
    "nobody copies": partial(copying, copiers=0),
    "two experts": experts,
    "two experts, hard tasks": partial(experts, hard_share=0.3),
}


def measure(crowd: Crowd) -> dict[str, float]:
    result = infer_labels(crowd.votes)
    counted = score(infer_labels(crowd.votes, "majority").probabilities, crowd.truth)["error_pct"]
    return {"reported_pct": 100 * (not result.copiers.empty), "majority": counted} | score(
        result.probabilities, crowd.truth
    )
