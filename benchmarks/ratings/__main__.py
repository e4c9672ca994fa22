"""Error beside the plain mean, and how often intervals and confidences hold."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from kit.crowds.ratings import SCENARIOS, Crowd, public_set, score
from kit.crowds.ratings_stress import STRESS, any_crowd

SEEDS, DRAWN = range(100, 110), range(3000, 3600)
PUBLIC = {"movie_reviews": (1, (5, 3, 2, 1)), "snow_joy": (10, (10, 5, 3, 2))}  # the tolerance, and the votes a task


def _summary(crowds: Iterable[Crowd], tolerance: float = 1) -> pd.Series:
    scores = pd.DataFrame(score(crowd, tolerance) for crowd in crowds)
    summary = scores.mean()
    summary["worst_ratio"] = (scores["rmse"] / scores["rmse_of_mean"]).max()
    summary["sure_right_pct"] = (scores["sure_right_pct"] * scores["sure_pct"]).sum() / (scores["sure_pct"].sum() or 1)
    return summary


def simulated(_data: Path | None, out: Path) -> None:
    means = {name: _summary(map(draw, SEEDS)) for name, draw in (SCENARIOS | STRESS).items()}
    report(pd.DataFrame(means).T, f"Simulated ratings, mean of {len(SEEDS)} seeds", out / "ratings-simulated.csv")


def drawn(_data: Path | None, out: Path) -> None:
    scores = pd.DataFrame(
        {"habit": name, "held_by": "most" if share > 0.5 else "some"} | score(crowd)
        for name, share, crowd in map(any_crowd, DRAWN)
    )
    ratio = scores["rmse"] / scores["rmse_of_mean"]
    groups = scores.assign(ratio=ratio, over=ratio > 1.05).groupby(["held_by", "habit"])
    table = groups.agg(
        crowds=("ratio", "size"),
        ratio=("ratio", "mean"),
        worst_ratio=("ratio", "max"),
        over_5_pct_worse=("over", "sum"),
        cover_pct=("cover_pct", "mean"),
    )
    report(table, "Crowds drawn at random", out / "ratings-drawn.csv")


def public(data: Path | None, out: Path) -> None:
    for name, (tolerance, counts) in PUBLIC.items():
        if data is None or not (data / "rating" / name).is_dir():
            print(f"Skipping real ratings: --data has no rating/{name}. docs/benchmarks.md gives the source.")
            continue
        crowd = public_set(data, name)
        scores = {count: _summary((crowd.with_votes(count, seed) for seed in SEEDS), tolerance) for count in counts}
        report(pd.DataFrame(scores).T.rename_axis("votes"), name, out / f"ratings-{name}.csv")


if __name__ == "__main__":
    run(public, simulated, drawn)
