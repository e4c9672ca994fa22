"""Confidence in simulated crowds that err independently, and that confuse classes together. The tests use these too."""

from pathlib import Path

import pandas as pd

from benchmarks.command import run
from kit.crowds.labels_dependence import confused, independent, measure
from kit.output import Output

SEEDS = 20
CROWDS = {
    "six independent annotators, 80% right": independent,
    "seven votes, two pairs of look-alike classes": confused,
}


def main(_data: Path | None, out: Output) -> None:
    means = {
        (name, n_tasks): pd.DataFrame(measure(draw(seed, n_tasks)) for seed in range(SEEDS)).mean()
        for name, draw in CROWDS.items()
        for n_tasks in (100, 1000)
    }
    table = pd.DataFrame(means).T.rename(columns={"below_0.9_pct": "below", "wrong_at_0.9_pct": "wrong"})
    columns = {
        "Crowd": "{crowd}",
        "Tasks": "{tasks:,}",
        "Log-loss": "{log_loss:.3f}",
        "Majority's": "{majority_log_loss:.3f}",
        "Below 0.9, %": "{below:.0f}",
        "Wrong at 0.9 or more, %": "{wrong:.1f}",
    }
    out.publish("labels-dependence", table.rename_axis(["crowd", "tasks"]), columns)


if __name__ == "__main__":
    run(main)
