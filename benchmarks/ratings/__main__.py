"""Error beside the plain mean, and how often intervals and confidences hold."""

from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from kit.crowds.ratings import SCENARIOS, Crowd, public_set, score

SEEDS = 10


def simulated(_data: Path | None, out: Path) -> None:
    means = {name: pd.DataFrame(score(draw(seed)) for seed in range(SEEDS)).mean() for name, draw in SCENARIOS.items()}
    report(pd.DataFrame(means).T, f"Simulated ratings, mean of {SEEDS} seeds", out / "ratings-simulated.csv")


def public(data: Path | None, out: Path) -> None:
    if data is None or not (data / "rating" / "movie_reviews").is_dir():
        print("Skipping real ratings: --data has no rating/movie_reviews. docs/methods-ratings.md gives the source.")
        return
    crowd = public_set(data, "movie_reviews")
    by_task = crowd.votes.sample(frac=1, random_state=0).groupby("task")
    scores = {count: score(Crowd(by_task.head(count), crowd.truth)) for count in (5, 3, 2, 1)}
    report(pd.DataFrame(scores).T.rename_axis("votes"), "movie_reviews", out / "ratings-public.csv")


run(public, simulated)
