"""Real and simulated crowds that tick options or put items in order."""

import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

PUBLIC = ("multilabel/sonyc", "multilabel/medical_relations", "taxonomy/sonyc", "order/lee_p5")


class Crowd(NamedTuple):
    kind: str
    votes: pd.DataFrame
    truth: dict
    shown: dict | None = None


def public(data: Path, name: str) -> Crowd:
    votes, truth = (
        [json.loads(line) for line in (data / name / file).read_text().splitlines()]
        for file in ("votes.jsonl", "truth.jsonl")
    )
    return Crowd(name.split("/")[0], pd.DataFrame(votes), {row["task"]: row["answer"] for row in truth})


def ticking(seed, *, hit=0.8, false=0.02, salience=0.0, options=8, tasks=300, votes=3, workers=8, spammers=0) -> Crowd:
    """Workers differ around `hit` and `false`. A spammer ticks half the options at random."""
    rng = np.random.default_rng(seed)
    truth = rng.random((tasks, options)) < rng.uniform(0.4, 3, options) / options
    odds = logit([false, hit]) + rng.normal(0, 0.5, (workers, 2))
    odds[:spammers] = 0
    rows = []
    for task, applies in enumerate(truth):
        shared = salience * rng.normal(size=options)
        for worker in rng.choice(workers, votes, replace=False):
            ticked = rng.random(options) < expit(odds[worker, applies.astype(int)] + shared)
            rows.append((task, worker, np.flatnonzero(ticked).tolist()))
    return _crowd("multilabel", rows, [np.flatnonzero(each).tolist() for each in truth])


def one_path(seed, *, tasks=300, votes=3, workers=8) -> Crowd:
    """One path in a tree of three levels. At each level a worker may stray, and below the top may stop."""
    rng = np.random.default_rng(seed)
    truth, skill = rng.integers(4, size=(tasks, 3)), rng.uniform(0.75, 0.97, workers)
    rows = []
    for task, path in enumerate(truth):
        for worker in rng.choice(workers, votes, replace=False):
            on_track = np.cumprod(rng.random(3) < skill[worker])
            given = np.where(on_track, path, rng.integers(4, size=3))[: rng.choice([1, 2, 3], p=[0.05, 0.1, 0.85])]
            rows.append((task, worker, [given.tolist()]))
    return _crowd("taxonomy", rows, [[path] for path in truth.tolist()])


def ordering(seed, *, items=5, noise=0.6, tasks=300, votes=3, workers=8, spammers=0, idle=0) -> Crowd:
    """Workers sort noisy worths. A spammer shuffles; an idle worker submits the order shown four times in five."""
    rng = np.random.default_rng(seed)
    worth, spread = rng.normal(size=(tasks, items)), noise * rng.lognormal(0, 0.4, workers)
    spread[:spammers] = 100
    rows = []
    for task in range(tasks):
        for worker in rng.choice(workers, votes, replace=False):
            order = np.argsort(-worth[task] + spread[worker] * rng.normal(size=items)).tolist()
            rows.append((task, worker, list(range(items)) if worker < idle and rng.random() < 0.8 else order))
    crowd = _crowd("order", rows, np.argsort(-worth).tolist())
    return crowd._replace(shown={task: list(range(items)) for task in range(tasks)})


def _crowd(kind, rows, truth) -> Crowd:
    return Crowd(kind, pd.DataFrame(rows, columns=["task", "worker", "answer"]), dict(enumerate(truth)))


SCENARIOS = {
    "careful": partial(ticking, hit=0.9, false=0.01),
    "misses": partial(ticking, hit=0.55, false=0.01),
    "faint options": partial(ticking, hit=0.65, false=0.005, salience=1.5),
    "over-marks": partial(ticking, hit=0.92, false=0.2),
    "over-marks, 5 votes": partial(ticking, hit=0.92, false=0.3, votes=5),
    "over-marks, 40 tasks": partial(ticking, hit=0.92, false=0.2, tasks=40),
    "two spammers": partial(ticking, spammers=2),
    "one path": one_path,
    "3 items": partial(ordering, items=3),
    "5 items": ordering,
    "10 items": partial(ordering, items=10),
    "5 items, two spammers": partial(ordering, spammers=2),
    "5 items, three idle": partial(ordering, idle=3),
}
