"""Error beside the plain mean, and how often intervals and confidences hold."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from kit.crowds.ratings import SCENARIOS, Crowd, public_set, score
from kit.crowds.ratings_stress import STRESS, any_crowd
from kit.output import Output

SEEDS, DRAWN = range(100, 110), range(3000, 3600)
PUBLIC = {"movie_reviews": (1, (5, 3, 2, 1)), "snow_joy": (10, (10, 5, 3, 2))}  # the tolerance, and the votes a task
COLUMNS = {
    "Crowd": "{index}",
    "RMSE": "{rmse:.2f}",
    "The mean's": "{rmse_of_mean:.2f}",
    "Cover": "{cover_pct:.0f}",
    "Mean confidence": "{confidence_pct:.0f}",
    "Right": "{right_pct:.0f}",
    "Sure": "{sure_pct:.0f}",
    "Right when sure": "{sure_right_pct:.0f}",
}


def _summary(crowds: Iterable[Crowd], tolerance: float = 1) -> pd.Series:
    scores = pd.DataFrame(score(crowd, tolerance) for crowd in crowds)
    summary = scores.mean()
    summary["worst_ratio"] = (scores["rmse"] / scores["rmse_of_mean"]).max()
    if sure := scores["sure_pct"].sum():
        summary["sure_right_pct"] = (scores["sure_right_pct"] * scores["sure_pct"]).sum() / sure
    return summary


def _over_seeds(scenarios: dict[str, Callable[[int], Crowd]]) -> pd.DataFrame:
    return pd.DataFrame({name: _summary(map(draw, SEEDS)) for name, draw in scenarios.items()}).T


def simulated(_data: Path | None, out: Output) -> None:
    out.publish("ratings-simulated", _over_seeds(SCENARIOS), COLUMNS)


def stress(_data: Path | None, out: Output) -> None:
    out.publish("ratings-stress", _over_seeds(STRESS), COLUMNS)


def drawn(_data: Path | None, out: Output) -> None:
    scores = pd.DataFrame(
        {"habit": name, "held_by": "most" if share > 0.5 else "a minority"} | score(crowd)
        for name, share, crowd in map(any_crowd, DRAWN)
    )
    ratio = scores["rmse"] / scores["rmse_of_mean"]
    groups = scores.assign(ratio=ratio, over=ratio > 1.05).groupby(["habit", "held_by"])
    table = groups.agg(
        crowds=("ratio", "size"),
        ratio=("ratio", "mean"),
        worst_ratio=("ratio", "max"),
        over_5_pct_worse=("over", "sum"),
        cover_pct=("cover_pct", "mean"),
    )
    columns = {
        "Habit": "{habit}",
        "Held by": "{held_by}",
        "Over 5% worse": "{over_5_pct_worse} of {crowds}",
        "Worst ratio": "{worst_ratio:.2f}",
        "Cover": "{cover_pct:.0f}",
    }
    out.publish("ratings-drawn", table, columns)


def public(data: Path | None, out: Output) -> None:
    if data is None or not all((data / "rating" / name).is_dir() for name in PUBLIC):
        print(f"Skipping real ratings: --data needs {', '.join(PUBLIC)}. docs/benchmarks.md gives the sources.")
        return
    rows = {}
    for name, (tolerance, counts) in PUBLIC.items():
        crowd = public_set(data, name)
        for count in counts:
            rows[f"{name}, {count} a task"] = _summary((crowd.with_votes(count, seed) for seed in SEEDS), tolerance)
    out.publish("ratings-public", pd.DataFrame(rows).T, COLUMNS)


if __name__ == "__main__":
    run(public, simulated, stress, drawn)
