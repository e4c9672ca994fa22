"""CPU time and memory on simulated votes, as ratios to crowd-kit's Dawid-Skene in the same run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import run
from benchmarks.labels.public import crowd_kit
from benchmarks.timing import costs
from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import simulate, skills
from kit.output import Output, cells, same
from kit.parts import saved

PEER = "crowd-kit DawidSkene"
METHODS: dict[str, Callable] = {
    "hard-easy": infer_labels,
    "dawid-skene": partial(infer_labels, engine="dawid-skene"),
    PEER: partial(crowd_kit, "DawidSkene"),
}
SIZES = ((2_000, 4, 20), (20_000, 5, 100), (200_000, 5, 1_000))
"""Tasks, votes a task, and workers."""


def steadiness(n_tasks: int, new_votes: int = 50) -> dict[str, float]:
    """Add votes one at a time, and see how far each moves the confidence of the other tasks."""
    votes = simulate(0, skills(0, 20), n_tasks, votes=4).votes.sample(frac=1, random_state=0)
    counts = range(len(votes) - new_votes, len(votes) + 1)
    fits = [infer_labels(votes[:count]).probabilities[0] for count in counts]
    voted = votes["task"][-new_votes:]
    moves = [(new - old).drop(task).abs().max() for old, new, task in zip(fits[:-1], fits[1:], voted, strict=True)]
    return {"median": np.median(moves), "worst": max(moves)}


def main(_data: Path | None, out: Output) -> None:
    by_size = {}
    for n_tasks, per_task, n_workers in SIZES:
        votes = simulate(0, skills(0, n_workers, spread=0.1), n_tasks, per_task).votes
        calls = {name: partial(fit, votes) for name, fit in METHODS.items()}
        by_size[len(votes), n_workers] = saved(out.folder, f"labels, speed, {len(votes)} votes", costs, calls, 9)
    table = pd.concat(by_size, names=["Votes", "Annotators", "method"])
    seconds = table["seconds"].unstack()
    shown = cells(table, "{seconds:.3f} s, {MB:.1f} MB").unstack().assign(ratio=seconds["hard-easy"] / seconds[PEER])
    columns = same(shown.index.names, ",") | same(METHODS) | {"Time against crowd-kit": "{ratio:.2f}"}
    out.publish("labels-speed", shown, columns)


def steady(_data: Path | None, out: Output) -> None:
    moves = pd.DataFrame({n_tasks: steadiness(n_tasks) for n_tasks in (200, 2000)}).T.rename_axis("tasks")
    out.publish("labels-steadiness", moves, {"Tasks": "{tasks:,}", "Median": "{median:.3f}", "Worst": "{worst:.3f}"})


if __name__ == "__main__":
    run(main, steady)
