"""The crowds of `benchmarks.labels.simulations`."""

from collections.abc import Callable

import numpy as np

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import Crowd, simulate, skills, spoil
from kit.crowds.labels_metrics import auc, f1, score

Scenario = Callable[[int], Crowd]
TWO_TYPES: dict[str, Scenario] = {
    "5 votes": lambda seed: simulate(seed, skills(seed)),
    "5 votes, 30% random": lambda seed: simulate(seed, spoil(skills(seed), "random")),
    "5 votes, 30% inverted": lambda seed: simulate(seed, spoil(skills(seed), "inverted")),
    "20 votes": lambda seed: simulate(seed, skills(seed), votes=20),
    "20 votes, 30% random": lambda seed: simulate(seed, spoil(skills(seed), "random"), votes=20),
    "20 votes, 30% inverted": lambda seed: simulate(seed, spoil(skills(seed), "inverted"), votes=20),
    "3 to 7 votes, 3,000 tasks": lambda seed: simulate(seed, skills(seed), 3000, votes=(3, 7)),
    "5 votes, 4 classes": lambda seed: simulate(seed, skills(seed, n_classes=4)),
}
ONE_TYPE: dict[str, Scenario] = {
    "5 votes": lambda seed: simulate(seed, skills(seed, easy=0.8), 2000, hard_share=0),
    "20 votes": lambda seed: simulate(seed, skills(seed, easy=0.8), 2000, votes=20, hard_share=0),
    "2 to 10 votes": lambda seed: simulate(seed, skills(seed, easy=0.8), 2000, votes=(2, 10), hard_share=0),
    "uneven annotators": lambda seed: simulate(seed, skills(seed, easy=0.75, spread=0.23), 2000, hard_share=0),
    "better on one class": lambda seed: simulate(
        seed, skills(seed, easy=0.8) + np.array([0.13, -0.13]), 2000, hard_share=0
    ),
}


def rare_positives(seed: int, accuracy: float, votes: int) -> Crowd:
    """5% positives, and three of ten annotators who always say no."""
    return simulate(seed, spoil(skills(seed, 10, easy=accuracy), "no"), 2000, votes, 0, class_shares=(0.95, 0.05))


def types_and_intervals(crowd: Crowd) -> dict[str, float]:
    result = infer_labels(crowd.votes)
    flagged = result.tasks["hard"].to_numpy(dtype=bool)
    workers = result.workers.sort_index()
    covered = (workers["accuracy_low"] <= crowd.accuracy) & (crowd.accuracy <= workers["accuracy_high"])
    figures = {"flagged_pct": 100 * flagged.mean(), "interval_cover_pct": 100 * covered.mean()}
    if crowd.hard.any():
        figures |= {
            "auc": auc(result.tasks["difficulty"].to_numpy(), crowd.hard),
            "oracle_auc": auc(crowd.oracle()[:, 1].sum(axis=1), crowd.hard),
            "recall": flagged[crowd.hard].mean(),
            "precision": crowd.hard[flagged].mean() if flagged.any() else np.nan,
        }
    return figures


def rare_class_f1(crowd: Crowd) -> dict[str, float]:
    engines = ("hard-easy", "dawid-skene", "te", "majority")
    labels = {engine: infer_labels(crowd.votes, engine).tasks["label"].to_numpy() for engine in engines}
    return {engine: f1(label == 1, crowd.truth == 1) for engine, label in labels.items()}


def spoilt_crowd(crowd: Crowd) -> dict[str, float]:
    results = {engine: infer_labels(crowd.votes, engine) for engine in ("hard-easy", "dawid-skene", "majority")}
    figures = {engine: score(result.probabilities, crowd.truth)["error_pct"] for engine, result in results.items()}
    spoilt = np.flatnonzero(crowd.accuracy < 0.6)
    if len(spoilt):
        figures["spoilt_last_pct"] = 100 * results["hard-easy"].workers.index[-len(spoilt) :].isin(spoilt).mean()
    return figures
