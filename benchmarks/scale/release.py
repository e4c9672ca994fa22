"""The last release's costs beside ours. The two take turns, so that a slow spell of the machine hits both."""

import io
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from kit.processes import ROOT
from kit.redis_server import RedisServer

RELEASE, ROUNDS = "5ae593f", 3

# These run in either commit's tree, so they use only what both have.
STEP = """
import json, resource, sys
from benchmarks.scale import steps
cost = steps.{step}(*{arguments!r})
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
print(json.dumps([cost["seconds"] if isinstance(cost, dict) else cost, peak]))
"""
LABELS = """
import json
from benchmarks.timing import costs
from kit.crowds.labels import simulate, skills
from {module} import infer_labels
votes = simulate(0, skills(0, 1000, spread=0.1), {tasks}, 5).votes
print(json.dumps(costs({{"": lambda: infer_labels(votes)}}, rounds=2).iloc[0].tolist()))
"""


def live(tasks: int) -> pd.DataFrame:
    """Each commit fills its own database, with its own steps of this benchmark."""
    with _trees() as (scratch, trees), RedisServer(scratch) as redis:
        urls = {name: f"{redis.url.removesuffix('0')}{number}" for number, name in enumerate(trees)}
        for name, tree in trees.items():
            _run(tree, scratch / name, STEP.format(step="fill", arguments=(urls[name], tasks)))
        costs = [
            (f"{work} at {tasks:,} tasks", name, *_run(tree, scratch / name, code))
            for work, step in (("A full fit", "full_fit"), ("A vote", "vote"))
            for _ in range(ROUNDS)
            for name, tree in trees.items()
            for code in [STEP.format(step=step, arguments=(urls[name], 0))]
        ]
    return _compared(costs)


def labels(votes: int) -> pd.DataFrame:
    calls = {"`hard-easy`": "crowdjury.engines.labels", "`crowdjury.infer_labels`": "crowdjury"}
    with _trees() as (scratch, trees):
        costs = [
            (f"{work} on {votes:,} votes", name, *_run(tree, scratch, LABELS.format(module=module, tasks=votes // 5)))
            for work, module in calls.items()
            for _ in range(ROUNDS)
            for name, tree in trees.items()
        ]
    return _compared(costs)


@contextmanager
def _trees() -> Iterator[tuple[Path, dict[str, Path]]]:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(Path(scratch, "tree"), filter="data")
        yield Path(scratch), {"now": ROOT, "then": Path(scratch, "tree")}


def _run(tree: Path, state: Path, code: str) -> list[float]:
    """Seconds and MB, from a process of its own."""
    environment = {"PYTHONPATH": f"{tree / 'src'}{os.pathsep}{tree}", "CROWDJURY_STATE_DIR": str(state)}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=tree, env=os.environ | environment))


def _compared(costs: list[tuple[str, str, float, float]]) -> pd.DataFrame:
    rounds = pd.DataFrame(costs, columns=["work", "commit", "seconds", "mb"])
    print(rounds.round(3).to_string(index=False), flush=True)
    best = rounds.groupby(["commit", "work"], sort=False).min()
    now, then = best.loc["now"], best.loc["then"]
    return pd.concat([now, then.add_suffix("_then"), (now / then).add_suffix("_ratio")], axis=1)
