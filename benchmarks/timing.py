"""What calls cost, for ratios that hold on a machine whose speed drifts."""

import time
import tracemalloc
from collections.abc import Callable, Mapping

import pandas as pd


def costs(calls: Mapping[str, Callable[[], object]], rounds: int) -> pd.DataFrame:
    """Each call's best CPU time, and the peak of what it allocates. They take turns, so a slow spell hits them all."""
    seconds = pd.DataFrame([{name: _seconds(call) for name, call in calls.items()} for _ in range(rounds)])
    return pd.DataFrame({"seconds": seconds.min(), "MB": {name: _megabytes(call) for name, call in calls.items()}})


def _seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def _megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6
