"""Time `crowdjury infer` on 30 rows against importing the two libraries that it cannot do without."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd

from kit.output import Output

TARGET = 2
PEER = ["-c", "import pandas, scipy.optimize"]
INFER = ["-m", "crowdjury", "infer", "votes.csv", "--out", "out"]


def starting(out: Output, rounds: int = 9) -> None:
    votes = [
        f"{task},{worker},{'yes' if task % 2 or task == worker else 'no'}" for task in range(10) for worker in range(3)
    ]
    with TemporaryDirectory() as folder:
        Path(folder, "votes.csv").write_text("\n".join(["task,worker,label", *votes]))
        _seconds(INFER, folder, folder)  # so that Python has compiled its modules
        # A first run finds no compiled templates in its temporary folder.
        runs = pd.DataFrame(
            {
                "peer": _seconds(PEER, folder, folder),
                "infer": _seconds(INFER, folder, folder),
                "infer, the first time": _seconds(INFER, folder, mkdtemp(dir=folder)),
            }
            for _ in range(rounds)
        )
    table = pd.DataFrame({"cpu_seconds": runs.median(), "ratio": runs.div(runs["peer"], axis=0).median()})
    out.publish("starting", table, {"Run": "{index}", "CPU seconds": "{cpu_seconds:.1f}", "Ratio": "{ratio:.2f}"})
    if table.at["infer", "ratio"] > TARGET:
        sys.exit(f"Missed: infer must take at most {TARGET} times the peer's time.")


def _seconds(arguments: list[str], folder: str, temporary: str) -> float:
    environment = os.environ | {"TMPDIR": temporary, "PYTHONDONTWRITEBYTECODE": ""}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
