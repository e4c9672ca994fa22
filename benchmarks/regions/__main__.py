"""F1 beside the majority, how often confidences hold, the votes that adaptive overlap saves, and speed."""

import time
import tracemalloc
from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from crowdjury.engines.regions import infer_regions
from crowdjury.engines.regions.geometry import BOX, SEGMENT, SPAN
from kit.crowds import regions
from kit.crowds.regions import PUBLIC, SCENARIOS, Habits, adaptive, first_votes, majority, score, simulate

SEEDS = 3
WITH_SEGMENTS = ("usual", "misses half", "over-marks the same decoys")


def public(data: Path | None, out: Path) -> None:
    if data is None or not all((data / name).is_dir() for name in PUBLIC):
        print(f"Skipping real regions: --data needs {', '.join(PUBLIC)}. docs/benchmarks.md gives the sources.")
        return
    rows = {}
    for name in PUBLIC:
        crowd = regions.public(data, name)
        rows[name] = score(crowd) | adaptive(crowd)
        rows[f"{name}, two votes"] = score(first_votes(crowd, 2))
    report(pd.DataFrame(rows).T, "Real spans and boxes", out / "regions-public.csv")


def simulated(_data: Path | None, out: Path) -> None:
    rows = {}
    for name, habits in SCENARIOS.items():
        for shape in (SPAN, BOX, SEGMENT) if name in WITH_SEGMENTS else (SPAN, BOX):
            drawn = [simulate(shape, habits, seed) for seed in range(1, SEEDS + 1)]
            rows[f"{shape.name}: {name}"] = pd.DataFrame(map(score, drawn)).mean().to_dict() | adaptive(drawn[0])
    report(pd.DataFrame(rows).T, f"Simulated spans and boxes, mean of {SEEDS} seeds", out / "regions-simulated.csv")


def speed(_data: Path | None, out: Path) -> None:
    rows = {}
    for shape in (SPAN, BOX):
        for habits in (Habits(objects=1, votes=3, tasks=38_000), Habits(objects=100, tasks=225)):
            crowd = simulate(shape, habits)
            start = time.process_time()
            majority(crowd)
            middle = time.process_time()
            infer_regions(crowd.votes, shape)
            seconds = time.process_time() - middle
            tracemalloc.start()
            infer_regions(crowd.votes, shape)
            rows[f"{shape.name}, {habits.tasks} tasks"] = {
                "regions": crowd.votes["answer"].map(len).sum(),
                "CPU seconds": seconds,
                "times the majority": seconds / (middle - start),
                "peak MB": tracemalloc.get_traced_memory()[1] / 1e6,
            }
            tracemalloc.stop()
    report(pd.DataFrame(rows).T, "100,000 regions", out / "regions-speed.csv")


if __name__ == "__main__":
    run(public, simulated, speed)
