"""The two constants of hard-easy that matter most, each set scored with those chosen on the other sets."""

from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from benchmarks.labels.public import SCORES
from crowdjury.engines.labels import hard_easy
from crowdjury.engines.labels.result import tabulate
from crowdjury.engines.labels.votes import encode
from kit.crowds.labels_metrics import score
from kit.crowds.labels_sets import BINARY, are_present, load
from kit.output import Output
from kit.parts import saved

ANCHORS = (0, 0.1, 0.2, 0.3, 0.4, 0.5)
SHARED_ERRORS = (0, 0.05, 0.085, 0.12, 0.2)
SETTING = ["anchor", "shared_error"]
SHOWN = {
    "the defaults: anchor 0.3, shared error 0.085": (0.3, 0.085),
    "no anchor": (0, 0.085),
    "anchor 0.5": (0.5, 0.085),
    "no shared error": (0.3, 0),
    "shared error 0.12": (0.3, 0.12),
}


def by_setting(table: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    votes = encode(table, None)
    scores = {
        setting: score(tabulate(votes, hard_easy.fit(votes, *setting)[1]).probabilities, truth)
        for setting in product(ANCHORS, SHARED_ERRORS)
    }
    return pd.DataFrame(scores).T.rename_axis(SETTING)


def main(data: Path | None, out: Output) -> None:
    if not are_present(data, "the choice of constants"):
        return
    by_set = {name: saved(out.folder, f"labels, constants, {name}", by_setting, *load(data, name)) for name in BINARY}
    grid = pd.concat(by_set, names=["set"])
    means = grid.groupby(SETTING).mean()
    means.to_csv(out / "labels-constants-grid.csv")
    held_out = grid.loc[[(name, *choose(grid.drop(name, level="set"))) for name in BINARY]]
    rows = {"chosen with the set left out": held_out.mean()} | {name: means.loc[at] for name, at in SHOWN.items()}
    out.publish("labels-constants", pd.DataFrame(rows).T, {"Setting": "{index}"} | SCORES)


def choose(grid: pd.DataFrame) -> tuple[float, float]:
    return grid.groupby(SETTING)["log_loss"].mean().idxmin()


if __name__ == "__main__":
    run(main)
