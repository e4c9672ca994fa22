"""F1 beside the majority, how often confidences hold, the votes that adaptive overlap saves, and speed."""

import time
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from benchmarks.timing import costs
from crowdjury.engines.regions import infer_regions
from crowdjury.engines.regions.geometry import BOX, SEGMENT, SPAN, Shape
from kit.crowds import points, regions
from kit.crowds.regions import PUBLIC, SCENARIOS, Habits, adaptive, first_votes, majority, score, simulate
from kit.output import Output
from kit.parts import saved

SEEDS = 3
WITH_SEGMENTS = ("usual", "misses half", "over-marks the same decoys")
FIELDS = {
    "regions: confidence": "regions_claimed",
    "regions: right": "regions_right",
    "tasks: confidence": "claimed",
    "tasks: right": "right",
    "at 0.9": "sure",
    "at 0.9: right": "sure_right",
}
"""A template's fields cannot have a colon or a dot."""
COLUMNS = {
    "Crowd": "{index}",
    "F1": "{F1:.3f}",
    "Majority": "{majority:.3f}",
    "Regions: claimed, right": "{regions_claimed:.0%}, {regions_right:.0%}",
    "Tasks: claimed, right": "{claimed:.0%}, {right:.0%}",
    "Sure": "{sure:.0%}",
    "Right when sure": "{sure_right:.0%}",
    "Votes saved, and F1 then": "{votes saved:.0%}, {F1 then:.3f}",
}


def public(data: Path | None, out: Output) -> None:
    if data is None or not all((data / name).is_dir() for name in PUBLIC):
        print(f"Skipping real regions: --data needs {', '.join(PUBLIC)}. docs/benchmarks.md gives the sources.")
        return
    rows = {}
    for name in PUBLIC:
        crowd = regions.public(data, name)
        rows[name] = score(crowd) | adaptive(crowd)
        rows[f"{name}, two votes"] = score(first_votes(crowd, 2))
    out.publish("regions-public", pd.DataFrame(rows).T.rename(columns=FIELDS), COLUMNS)


def simulated(_data: Path | None, out: Output) -> None:
    rows = {}
    for name, habits in SCENARIOS.items():
        for shape in (SPAN, BOX, SEGMENT) if name in WITH_SEGMENTS else (SPAN, BOX):
            drawn = [simulate(shape, habits, seed) for seed in range(1, SEEDS + 1)]
            rows[f"{shape.name}: {name}"] = pd.DataFrame(map(score, drawn)).mean().to_dict() | adaptive(drawn[0])
    out.publish("regions-simulated", pd.DataFrame(rows).T.rename(columns=FIELDS), COLUMNS)


def clicked(_data: Path | None, out: Output) -> None:
    rows = {
        name: pd.DataFrame([points.score(points.simulate(clicks, seed)) for seed in range(2, SEEDS + 2)]).mean()
        for name, clicks in points.SCENARIOS.items()
    }
    columns = {"Crowd": "{index}", "F1": "{F1:.3f}", "Clustering": "{peer:.3f}", "Reach": "{reach:.0f}"}
    columns |= {"F1 at the reach: claimed, real": "{F1_claimed:.3f}, {F1_at_reach:.3f}"}
    columns |= {name: COLUMNS[name] for name in list(COLUMNS)[3:-1]}
    out.publish("regions-points", pd.DataFrame(rows).T, columns)


def cost(shape: Shape, habits: Habits) -> dict[str, float]:
    crowd = simulate(shape, habits)
    ours = costs({"ours": partial(infer_regions, crowd.votes, shape)}, rounds=1).loc["ours"]
    start = time.process_time()
    majority(crowd)
    return {
        "regions": crowd.votes["answer"].map(len).sum(),
        "CPU seconds": ours["seconds"],
        "times the majority": ours["seconds"] / (time.process_time() - start),
        "peak MB": ours["MB"],
    }


def speed(_data: Path | None, out: Output) -> None:
    rows = {}
    for shape in (SPAN, BOX):
        for habits in (Habits(objects=1, votes=3, tasks=38_000), Habits(objects=100, tasks=225)):
            name = f"{shape.name}, {habits.tasks:,} tasks"
            rows[name] = saved(out.folder, f"regions, speed, {name}", cost, shape, habits)
    columns = {
        "Project": "{index}",
        "Regions": "{regions:,.0f}",
        "CPU seconds": "{CPU seconds:.1f}",
        "Against the majority": "{times the majority:.1f}",
        "Peak MB": "{peak MB:.0f}",
    }
    out.publish("regions-speed", pd.DataFrame(rows).T, columns)


if __name__ == "__main__":
    run(public, simulated, clicked, speed)
