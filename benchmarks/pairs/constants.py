"""How much the public result owes to the one constant that was chosen on it: choose on four sets, score the fifth."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.pairs.public import WITH_TRUTH, load, ours, tau, tenths, truth_of
from crowdjury.engines.pairs import annotators
from kit.output import Output

CHOICES = (0.2, 0.3, 0.5, 0.7, 1.0)


def run(data: Path | None, out: Output) -> None:
    if not (sets := load(data, WITH_TRUTH)):
        return
    whole, tenth = pd.DataFrame(), pd.DataFrame()
    for sd in CHOICES:
        with patch.object(annotators, "RELIABILITY_SD", sd):
            for name, votes in sets.items():
                truth = truth_of(data, name)
                whole.loc[sd, name] = tau(ours(votes), truth)
                tenth.loc[sd, name] = np.mean([tau(ours(some), truth) for some in tenths(votes)])
    chosen = {name: (whole + tenth).drop(columns=name).mean(axis=1).idxmax() for name in sets}
    left_out = pd.DataFrame([(whole.loc[sd, name], tenth.loc[sd, name]) for name, sd in chosen.items()])
    table = pd.DataFrame({"whole": whole.mean(axis=1), "tenth": tenth.mean(axis=1)})
    table.loc["chosen with the set left out"] = left_out.mean().to_numpy()
    columns = {"Spread": "{index}", "Mean tau": "{whole:.3f}", "From 10% of the votes": "{tenth:.3f}"}
    out.publish("pairs-constants", table, columns)


if __name__ == "__main__":
    command.run(run)
