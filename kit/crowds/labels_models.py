"""The crowds of `benchmarks.labels.models`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import infer_labels
from kit.crowds.labels import Crowd, simulate, skills
from kit.crowds.labels_metrics import score

SETS = ("cebab_aspects", "framing", "wax")


def load(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    votes, models, truth = (
        pd.read_csv(data / "models" / name / f"{part}.csv") for part in ("votes", "models", "truth")
    )
    return votes, models, truth.set_index("task")["label"]


def second_votes_where_doubtful(votes: pd.DataFrame, models: pd.DataFrame | None, share: float = 0.3) -> pd.DataFrame:
    """One vote on every task, and the second on the share of tasks that are least sure after it."""
    is_first = ~votes["task"].duplicated()
    confidence = infer_labels(votes[is_first], models=models).tasks["confidence"].round(9)
    doubtful = confidence.sample(frac=1, random_state=0).nsmallest(round(share * len(confidence))).index
    return votes[is_first | votes["task"].isin(doubtful)]


def real(data: Path, name: str) -> pd.DataFrame:
    votes, models, truth = load(data, name)
    votes = votes.astype({"label": "category"})
    first = votes.drop_duplicates("task")
    settings = {
        "1 vote": (first, None),
        "2 votes": (votes, None),
        "1 vote and models": (first, models),
        "1.3 votes and models": (second_votes_where_doubtful(votes, models), models),
        "2 votes and models": (votes, models),
    }
    return pd.DataFrame(
        {key: score(infer_labels(v, models=m).probabilities, truth) for key, (v, m) in settings.items()}
    ).T


def model(seed: int, crowd: Crowd, accuracy: float | np.ndarray, name: str = "model") -> pd.DataFrame:
    """A model that errs independently of people. Its `accuracy` may differ by task, and is its score."""
    rng, n_tasks, n_classes = np.random.default_rng([seed, 3]), len(crowd.truth), crowd.shares.shape[1]
    miss = np.where(rng.random(n_tasks) < accuracy, 0, rng.integers(1, n_classes, n_tasks))
    label = (crowd.truth + miss) % n_classes
    return pd.DataFrame({"task": np.arange(n_tasks), "model": name, "label": label, "score": accuracy})


def team(seed: int, votes: int | tuple[int, int] = 2, n_tasks: int = 600, accuracy: float = 0.85) -> Crowd:
    return simulate(seed, skills(seed, 5, easy=accuracy), n_tasks, votes, hard_share=0)


MODELS: dict[str, Callable[[int, Crowd], pd.DataFrame | None]] = {
    "none": lambda seed, crowd: None,
    "random": lambda seed, crowd: model(seed, crowd, 0.5),
    "70% right": lambda seed, crowd: model(seed, crowd, 0.7),
    "85% right": lambda seed, crowd: model(seed, crowd, 0.85),
    "six copies of it": lambda seed, crowd: pd.concat(model(seed, crowd, 0.85, f"copy {n}") for n in range(6)),
    "85% right, with scores": lambda seed, crowd: model(
        seed, crowd, 1 - np.random.default_rng([seed, 4]).random(len(crowd.truth)) ** (7 / 3) / 2
    ),
}
