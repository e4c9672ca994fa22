"""50,000 labels of 100 classes: from a CSV file to a file of suspects, each in a process of its own; and in memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from cleanlab.filter import find_label_issues

import crowdjury
from kit.crowds import suspects as cases
from kit.output import Output

ROUNDS = 2
CLEANLAB = """
import pandas as pd
from cleanlab.filter import find_label_issues

table = pd.read_csv("labels.csv")
probabilities = table.filter(regex="^p_")
labels = probabilities.columns.get_indexer("p_" + table["label"])
found = find_label_issues(labels, probabilities.to_numpy(), return_indices_ranked_by="self_confidence")
table.loc[found, ["task", "label"]].to_csv("suspects.csv")
"""
# A child's peak of memory starts from its parent's, so a small process starts it.
MEASURE = """
import resource, subprocess, sys

subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
"""


def speed(_: Path | None, out: Output) -> None:
    data = cases.simulate(50_000, classes=100, skill=4)
    commands = {"ours": ["-m", "crowdjury", "infer", "labels.csv", "--out", "out"], "cleanlab": ["-c", CLEANLAB]}
    with TemporaryDirectory() as folder:
        data.table().to_csv(Path(folder, "labels.csv"), index=False, float_format="%.4g")
        runs = [(name, *_process(words, folder)) for _ in range(ROUNDS) for name, words in commands.items()]
    best = pd.DataFrame(runs, columns=["name", "seconds", "MB"]).groupby("name").min()
    votes, models = data.votes(), data.models()
    calls = {
        "ours": lambda: crowdjury.infer_labels(votes, models=models).suspects,
        "cleanlab": lambda: find_label_issues(data.given, data.probabilities, n_jobs=1),
    }
    table = pd.DataFrame(
        {
            "`crowdjury infer`, with all its files": {**best["seconds"], **best["MB"].add_suffix(" MB")},
            "`infer_labels`, in memory": {
                name: min(_seconds(call) for _ in range(ROUNDS)) for name, call in calls.items()
            },
        }
    ).T
    columns = {
        "From": "{index}",
        "CPU seconds": "{ours:.1f}",
        "cleanlab's": "{cleanlab:.1f}",
        "Ratio": "{ratio:.1f}",
        "Peak, MB": "{ours MB:,.0f}",
        "cleanlab's, MB": "{cleanlab MB:,.0f}",
    }
    out.publish("suspects-speed", table.assign(ratio=table["ours"] / table["cleanlab"]), columns)


def _process(words: list[str], folder: str) -> list[float]:
    command, one_thread = [sys.executable, "-c", MEASURE, sys.executable, *words], {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=os.environ | one_thread, check=True, capture_output=True, text=True)
    return [*map(float, done.stdout.split())]


def _seconds(call) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start
