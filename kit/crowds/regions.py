"""Simulated and public crowds that mark regions, and how well the engine and the majority do on them."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.regions import infer_regions
from crowdjury.engines.regions.geometry import BOX, SPAN, Region, Shape, distance, partners
from crowdjury.engines.regions.matching import match
from crowdjury.engines.regions.votes import encode

LABELS = ("a", "b", "c")
PUBLIC = {"spans/conll_ner": SPAN, "spans/oei": SPAN, "boxes/braylan": BOX}


@dataclass(frozen=True)
class Crowd:
    shape: Shape
    votes: pd.DataFrame
    truth: dict[object, list[Region]]


@dataclass(frozen=True)
class Habits:
    """The crowd's mean rates. Each worker's are from half to one and a half times these."""

    miss: float = 0.15
    mislabel: float = 0.08
    slip: float = 0.1  # the share of spans with a wrong end, and the noise of a box's edges as a share of its size
    stray: float = 0.05  # false marks for each object, each in a place of its own
    lure: float = 0.0  # the chance of marking a decoy; a task has as many as it has objects, the same for everyone
    objects: float = 5
    votes: int = 5
    tasks: int = 200
    workers: int = 12


SCENARIOS = {
    "usual": Habits(),
    "two votes": Habits(votes=2),
    "misses half": Habits(miss=0.5, stray=0.02),
    "over-marks at random": Habits(miss=0.05, stray=0.8),
    "over-marks the same decoys": Habits(miss=0.05, lure=0.25),
    "over-marks the same decoys, three votes": Habits(miss=0.1, lure=0.25, votes=3),
    "careful, 30 objects": Habits(miss=0.05, mislabel=0.03, slip=0.04, stray=0.02, objects=30, votes=3, tasks=60),
    "mostly empty": Habits(objects=0.4, votes=3),
    "mostly empty, 2,000 tasks": Habits(objects=0.4, votes=3, tasks=2000),
}


def simulate(shape: Shape, habits: Habits, seed: int = 0) -> Crowd:
    rng = np.random.default_rng(seed)
    rates = rng.uniform(0.5, 1.5, (habits.workers, 5))
    rates *= habits.miss, habits.mislabel, habits.slip, habits.stray, habits.lure
    rows, truth = [], {}
    for task in range(habits.tasks):
        count = rng.poisson(habits.objects)
        slots = rng.permutation(22 * count + 20)
        things = [(_in_cell(shape, cell, rng), rng.integers(3)) for cell in slots[: 2 * count]]
        truth[task] = [_region(shape, corners, LABELS[label]) for corners, label in things[:count]]
        for worker in rng.choice(habits.workers, habits.votes, replace=False):
            miss, mislabel, slip, stray, lure = rates[worker]
            seen = rng.random(2 * count) < np.repeat([1 - miss, lure], count)
            strays = rng.choice(slots[2 * count :], rng.poisson(stray * habits.objects), replace=False)
            marks = [thing for thing, is_seen in zip(things, seen, strict=True) if is_seen]
            marks += [(_in_cell(shape, cell, rng), rng.integers(3)) for cell in strays]
            answer = [
                _region(
                    shape,
                    _slipped(shape, corners, slip, rng),
                    LABELS[(label + (rng.random() < mislabel) * rng.integers(1, 3)) % 3],
                )
                for corners, label in marks
            ]
            rows.append((task, f"w{worker}", answer))
    return Crowd(shape, pd.DataFrame(rows, columns=["task", "worker", "answer"]), truth)


def _region(shape: Shape, corners: Any, label: str) -> Region:
    """A segment is on the first channel."""
    return shape.region([corners[0], 0, corners[1], 1] if shape.optional else corners, label)


def _in_cell(shape: Shape, cell: int, rng: np.random.Generator) -> np.ndarray:
    """Spans keep apart. Boxes and segments in neighbouring cells may overlap."""
    if shape.exact:
        return 40 * cell + np.array([10, 10 + rng.integers(6, 20)])
    if len(shape.fields) == 2:
        return 50.0 * cell + np.array([0, rng.uniform(30, 80)])
    corner = 50.0 * np.array(divmod(cell, 12))
    return np.concatenate([corner, corner + rng.uniform(30, 80, 2)])


def _slipped(shape: Shape, corners: np.ndarray, slip: float, rng: np.random.Generator) -> list[float]:
    if shape.exact:
        return (corners + (rng.random() < slip) * rng.permutation([0, rng.choice([-5, -3, 3, 5])])).tolist()
    low, high = np.split(corners, 2)
    return (corners + np.tile(high - low, 2) * rng.normal(0, 0.7 * slip, len(corners)).clip(-0.45, 0.45)).tolist()


def public(data: Path, name: str) -> Crowd:
    votes, truth = (
        [json.loads(line) for line in (data / name / file).read_text("utf-8").splitlines()]
        for file in ("votes.jsonl", "truth.jsonl")
    )
    return Crowd(PUBLIC[name], pd.DataFrame(votes), {row["task"]: row["answer"] for row in truth})


def first_votes(crowd: Crowd, count: int | pd.Series) -> Crowd:
    """So many of each task's votes, always in the same random order."""
    votes = crowd.votes.sample(frac=1, random_state=0)
    limit = votes["task"].map(count) if isinstance(count, pd.Series) else count
    return replace(crowd, votes=votes[votes.groupby("task").cumcount() < limit])


def majority(crowd: Crowd) -> dict[object, list[Region]]:
    """What more than half marked, with its most frequent label, and its most frequent ends or median corners."""
    votes = encode(crowd.votes, None, crowd.shape)
    candidates, voters = match(votes), np.bincount(votes.task)
    answers: dict[object, list[Region]] = {task: [] for task in votes.tasks}
    for marks in pd.Series(candidates.of_mark).groupby(candidates.of_mark).indices.values():
        if 2 * len(marks) > voters[task := votes.mark_task[marks[0]]]:
            drawn = votes.corners[marks]
            corners = Counter(map(tuple, drawn)).most_common(1)[0][0] if crowd.shape.exact else np.median(drawn, axis=0)
            label = votes.labels[Counter(votes.mark_label[marks]).most_common(1)[0][0]]
            answers[votes.tasks[task]].append(crowd.shape.region(corners, label))
    return answers


def f1(crowd: Crowd, answers: dict[object, list[Region]]) -> float:
    hits = sum(len(partners(crowd.shape, answers[task], truth)) for task, truth in crowd.truth.items())
    return 2 * hits / sum(len(answers[task]) + len(truth) for task, truth in crowd.truth.items())


def score(crowd: Crowd) -> dict[str, float]:
    result = infer_regions(crowd.votes, crowd.shape)
    tasks, shape = result.tasks.loc[list(crowd.truth)], crowd.shape
    paired = [partners(shape, answer, crowd.truth[task]) for task, answer in tasks["answer"].items()]
    hit = np.array(
        [at in found for found, answer in zip(paired, tasks["answer"], strict=True) for at in range(len(answer))]
    )
    right = pd.Series({task: distance(shape, tasks["answer"][task], truth) for task, truth in crowd.truth.items()})
    right, sure = right <= result.tolerance + 1e-9, tasks["confidence"] >= 0.9
    apart = [distance(shape, answer, crowd.truth[task]) for task, answer in crowd.votes[["task", "answer"]].to_numpy()]
    accuracy = 1 - pd.Series(apart).groupby(crowd.votes["worker"].to_numpy()).mean()[result.workers.index]
    return {
        "F1": f1(crowd, tasks["answer"].to_dict()),
        "majority": f1(crowd, majority(crowd)),
        "regions: confidence": np.concatenate(tasks["region_confidence"].tolist()).mean(),
        "regions: right": hit.mean(),
        "tasks: confidence": tasks["confidence"].mean(),
        "tasks: right": right.mean(),
        "at 0.9": sure.mean(),
        "at 0.9: right": right[sure].mean(),
        "workers in interval": accuracy.between(result.workers["accuracy_low"], result.workers["accuracy_high"]).mean(),
    }


def adaptive(crowd: Crowd, confidence: float = 0.9) -> dict[str, float]:
    """Start with two votes a task, and give one more to each task that is below the confidence."""
    have = crowd.votes.groupby("task").size()
    count = have.clip(upper=2)
    while True:
        tasks = infer_regions(first_votes(crowd, count).votes, crowd.shape).tasks
        if not (more := (tasks["confidence"] < confidence) & (count < have)).any():
            return {"votes saved": 1 - count.sum() / have.sum(), "F1 then": f1(crowd, tasks["answer"].to_dict())}
        count += more
