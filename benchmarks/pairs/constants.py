"""How much the public result owes to the one constant that was chosen on it: choose on four sets, score the fifth."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.pairs.output import show
from benchmarks.pairs.public import WITH_TRUTH, load, ours, tau, tenths, truth_of
from crowdjury.engines.pairs import annotators

CHOICES = (0.2, 0.3, 0.5, 0.7, 1.0)


def run(data: Path | None, out: Path) -> None:
    if not (sets := load(data, WITH_TRUTH)):
        return
    whole, tenth = pd.DataFrame(), pd.DataFrame()
    for sd in CHOICES:
        with patch.object(annotators, "RELIABILITY_SD", sd):
            for name, votes in sets.items():
                truth = truth_of(data, name)
                whole.loc[sd, name] = tau(ours(votes), truth)
                tenth.loc[sd, name] = np.mean([tau(ours(some), truth) for some in tenths(votes)])
    show(
        whole.assign(mean=whole.mean(axis=1), tenth=tenth.mean(axis=1)).rename_axis("reliability sd"), out, "constants"
    )
    chosen = {name: (whole + tenth).drop(columns=name).mean(axis=1).idxmax() for name in sets}
    left_out = pd.DataFrame(
        {name: {"sd": sd, "tau": whole.loc[sd, name], "tenth": tenth.loc[sd, name]} for name, sd in chosen.items()}
    )
    show(left_out.assign(mean=left_out.mean(axis=1)), out, "left-out")


if __name__ == "__main__":
    command.run(run)
