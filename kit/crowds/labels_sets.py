"""The public vote sets: which there are, and how to read them."""

from pathlib import Path

import pandas as pd

BINARY = ("bluebird", "duck", "rte", "trec", "product", "sp_amt", "zencrowd_all", "dog_2group_hard")
MULTI_CLASS = ("dog", "web", "ms", "cf")


def load(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A set's votes, and its true labels by task."""
    folder = data / "labels" / name
    return pd.read_csv(folder / "votes.csv"), pd.read_csv(folder / "truth.csv", index_col="task")["label"]


def cut(votes: pd.DataFrame, most: int, seed: int = 0) -> pd.DataFrame:
    """At most so many votes on each task, drawn at random."""
    return votes.sample(frac=1, random_state=seed).groupby("task").head(most)


def are_present(data: Path | None, benchmark: str) -> bool:
    """Whether every set is in the folder. If not, says that the benchmark is skipped."""
    absent = [name for name in BINARY + MULTI_CLASS if data is None or not (data / "labels" / name).is_dir()]
    if absent:
        print(f"Skipping {benchmark}: --data has no labels/{absent[0]}. docs/benchmarks.md lists the sources.")
    return not absent
