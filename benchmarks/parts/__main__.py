"""Choices that differ from task to task, and answers about regions: how often right, and how often confidence holds."""

from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.command import run
from kit.crowds import labels_sets, parts, picks
from kit.output import Output

SEEDS = range(1, 4)
GROUPED = ("bluebird", "duck", "rte", "zencrowd_all", "ms")  # the sets in which one team labelled many tasks
SPEECH = ("speech_clean", "speech_noisy")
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


def answers_about_parts(data: Path | None, out: Output) -> None:
    if data is None or not labels_sets.are_present(data, "answers about parts"):
        return
    rows: dict[str, Any] = {
        f"simulated: {name}": pd.DataFrame(parts.score(parts.simulate(name, seed), kind) for seed in SEEDS).mean()
        for name, (kind, *_) in parts.SCENARIOS.items()
    }
    rows |= {f"{name}, in fours": parts.score(parts.grouped(data, name), "label") for name in GROUPED}
    rows |= {f"{name}, in fours": parts.score(parts.clips(data, f"text/{name}"), "text") for name in SPEECH}
    columns = {
        "Crowd": "{index}",
        "F1": "{F1:.3f}",
        "Majority": "{majority:.3f}",
        "File: claimed, true": "{file_claimed:.2f}, {file_true:.2f}",
        "Tasks: claimed, right": "{claimed:.0%}, {right:.0%}",
    }
    out.publish("parts", pd.DataFrame(rows).T, columns | SURE)


if __name__ == "__main__":
    run(task_choices, answers_about_parts)
