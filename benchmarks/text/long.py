"""The time and the memory that one long transcript takes, and how soon one past the limit is refused."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from crowdjury import infer_answers
from crowdjury.kinds.text.codec import MOST_WORDS
from kit.crowds.texts import Team, simulate
from kit.output import Output


def cost(team: Team) -> dict[str, object]:
    votes, start = simulate(team).votes, time.process_time()
    try:
        outcome = "judged" if len(infer_answers(votes, "text").tasks) else ""
    except ValueError:
        outcome = "refused"
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    return {"outcome": outcome, "seconds": time.process_time() - start, "MB": peak}


def long_texts(_data: Path | None, out: Output) -> None:
    """Each in a new process, since RapidFuzz allocates where Python cannot count it."""
    team, rows = Team(errors=(0.15,) * 7, tasks=1, votes=7), {}
    for length in (10_000, MOST_WORDS - 1000, MOST_WORDS + 10_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows[length] = pool.submit(cost, replace(team, length=length)).result()
    columns = {"Words": "{index:,}", "Seven answers are": "{outcome}", "CPU seconds": "{seconds:.1f}"}
    out.publish("text-long", pd.DataFrame(rows).T, columns | {"Peak MB of the process": "{MB:.0f}"})
