"""Error, calibration and cost with hundreds of classes, on simulated votes."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from benchmarks.timing import costs
from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import simulate, skills, with_look_alikes
from kit.crowds.labels_metrics import score
from kit.output import Output, same
from kit.parts import saved

SIZES = ((100, 30, 3_000, 3), (500, 30, 3_000, 3), (1_000, 100, 20_000, 5), (1_000, 100, 50_000, 2))
"""Classes, workers, tasks, and votes a task."""
DAWID_SKENE_CLASSES = 100
"""Beyond this, its matrices take gigabytes."""


def main(_data: Path | None, out: Output) -> None:
    figures = {}
    for n_classes, n_workers, n_tasks, per_task in SIZES:
        crowd = simulate(0, skills(0, n_workers, spread=0.1, n_classes=n_classes), n_tasks, per_task)
        crowd = with_look_alikes(0, crowd, share=0.7)
        engines = ["hard-easy", "majority"] + ["dawid-skene"] * (n_classes <= DAWID_SKENE_CLASSES)
        fits = {engine: partial(infer_labels, crowd.votes, engine) for engine in engines}
        for engine, cost in saved(
            out.folder, f"labels, {n_classes} classes, {n_tasks} tasks", partial(costs, fits, rounds=3)
        ).iterrows():
            scores = score(fits[engine]().probabilities, crowd.truth)
            figures[n_classes, n_workers, n_tasks, n_tasks * per_task, engine] = scores | cost.to_dict()
    table = pd.DataFrame(figures).T.rename_axis(["Classes", "Annotators", "Tasks", "Votes", "engine"])
    table.to_csv(out / "labels-many-classes-engines.csv")
    ours, majority = (table.xs(engine, level="engine") for engine in ("hard-easy", "majority"))
    columns = same(ours.index.names, ",") | {
        "Error": "{error_pct:.1f} / {majority_error_pct:.1f}",
        "Log-loss": "{log_loss:.2f} / {majority_log_loss:.2f}",
        "Sure and wrong": "{sure_wrong_pct:.1f}",
        "Time": "{seconds:.2f} s",
        "Memory": "{MB:.0f} MB",
    }
    out.publish("labels-many-classes", ours.join(majority.add_prefix("majority_")), columns)


if __name__ == "__main__":
    run(main)
