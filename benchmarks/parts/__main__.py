"""Choices that differ from task to task, and answers about regions: how often right, and how often confidence holds."""

from pathlib import Path

import pandas as pd

from benchmarks.command import run
from kit.crowds import labels_sets, picks
from kit.output import Output

SEEDS = range(1, 4)
SURE = {"Sure": "{sure:.0%}", "Right when sure": "{sure_right:.0%}"}


def task_choices(data: Path | None, out: Output) -> None:
    if data is None or not labels_sets.are_present(data, "choices that differ from task to task"):
        return
    rows = {
        f"simulated: {name}": pd.DataFrame(picks.score(picks.simulate(habits, seed)) for seed in SEEDS).mean()
        for name, habits in picks.SCENARIOS.items()
    }
    rows |= {f"{name}, shuffled": picks.score(picks.shuffled(data, name, 3)) for name in labels_sets.MULTI_CLASS}
    columns = {"Crowd": "{index}", "Right": "{right:.1%}", "Majority": "{majority:.1%}", "Claimed": "{claimed:.1%}"}
    out.publish("task-choices", pd.DataFrame(rows).T, columns | SURE)


if __name__ == "__main__":
    run(task_choices)
