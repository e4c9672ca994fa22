"""The two constants of hard-easy that matter most, each set scored with those chosen on the other sets."""

from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from crowdjury.engines.labels import hard_easy
from crowdjury.engines.labels.result import tabulate
from crowdjury.engines.labels.votes import encode
from kit.crowds.labels_metrics import score
from kit.crowds.labels_sets import BINARY, are_present, load
from kit.parts import saved

ANCHORS = (0, 0.1, 0.2, 0.3, 0.4, 0.5)
SHARED_ERRORS = (0, 0.05, 0.085, 0.12, 0.2)
SETTING = ["anchor", "shared_error"]


def by_setting(table: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    votes = encode(table, None)
    scores = {
        setting: score(tabulate(votes, hard_easy.fit(votes, *setting)[1]).probabilities, truth)
        for setting in product(ANCHORS, SHARED_ERRORS)
    }
    return pd.DataFrame(scores).T.rename_axis(SETTING)


def main(data: Path | None, out: Path) -> None:
    if not are_present(data, "the choice of constants"):
        return
    by_set = {name: saved(out, f"labels, constants, {name}", by_setting, *load(data, name)) for name in BINARY}
    grid = pd.concat(by_set, names=["set"])
    report(grid.groupby(SETTING).mean(), "Means over the binary sets, by setting", out / "labels-constants.csv")

    held_out = grid.loc[[(name, *choose(grid.drop(name, level="set"))) for name in BINARY]].reset_index(SETTING)
    held_out.loc["mean"] = held_out.mean()
    report(held_out, "Each set, with the setting chosen on the other seven", out / "labels-held-out.csv")


def choose(grid: pd.DataFrame) -> tuple[float, float]:
    """The least log-loss among the settings that are sure of at least half of the tasks."""
    means = grid.groupby(SETTING).mean()
    return means["log_loss"][means["sure_pct"] >= 50].idxmin()


if __name__ == "__main__":
    run(main)
