"""Simulated crowds that click on points of an image or instants of a series, and a plain way to merge their clicks."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fclusterdata

from crowdjury.engines.regions import infer_regions
from crowdjury.engines.regions.geometry import Region, Shape, distance, partners
from crowdjury.engines.regions.points import POINT, STRETCH, with_reach
from kit.crowds.regions import Crowd, f1

SIDE = 1000  # pixels, or samples
RADIUS = 20  # both methods are scored by what lies this near the truth
PEER_RADII = (10, 20, 30, 50)


@dataclass(frozen=True)
class Clicks:
    """The crowd's mean rates. Each worker's are from half to one and a half times these."""

    noise: float = 6  # the standard deviation of a click. It also varies by label and by task
    shared: float = 0.3  # that of the error that all make on a point, as a share of the noise
    miss: float = 0.1
    mislabel: float = 0.05
    stray: float = 0.03  # false clicks for each point
    careless: float = 0  # the share of workers with four times the noise
    points: float = 8
    is_pose: bool = False  # each label comes once
    votes: int = 3
    tasks: int = 200
    shape: Shape = POINT


SCENARIOS = {
    "a pose of 12 joints": Clicks(points=12, is_pose=True),
    "a pose, five votes": Clicks(points=12, is_pose=True, votes=5),
    "a pose, two votes": Clicks(points=12, is_pose=True, votes=2),
    "a pose, a third of the crowd careless": Clicks(points=12, is_pose=True, careless=1 / 3),
    "a pose, all off in the same way": Clicks(points=12, is_pose=True, shared=1),
    "100 cells": Clicks(points=100, noise=4, tasks=30),
    "8 things, a crowd that misses 40%": Clicks(miss=0.4),
    "mostly empty": Clicks(points=0.4, tasks=1000),
    "3 instants of a series": Clicks(points=3, shape=STRETCH),
}


def simulate(clicks: Clicks, seed: int = 0, workers: int = 12) -> Crowd:
    rng, shape = np.random.default_rng(seed), clicks.shape
    labels, axes = int(clicks.points) if clicks.is_pose else 3, 2 if shape == POINT else 1
    rates = rng.uniform(0.5, 1.5, (workers, 4)) * (clicks.noise, clicks.miss, clicks.mislabel, clicks.stray)
    rates[: round(clicks.careless * workers), 0] *= 4
    by_label, rows, truth = rng.lognormal(0, 0.3, labels), [], {}
    for task in range(clicks.tasks):
        label = np.arange(labels) if clicks.is_pose else rng.integers(labels, size=rng.poisson(clicks.points))
        place = rng.uniform(0.3, 0.7, (labels, axes)) if clicks.is_pose else rng.random((len(label), axes))
        truth[task] = _regions(shape, SIDE * place, label)
        blur = (by_label[label] * rng.lognormal(0, 0.3))[:, None]
        seen_at = SIDE * place + rng.normal(size=place.shape) * blur * clicks.shared * clicks.noise
        for worker in rng.choice(workers, clicks.votes, replace=False):
            noise, miss, mislabel, stray = rates[worker]
            clicked, seen = seen_at + rng.normal(size=place.shape) * blur * noise, rng.random(len(label)) > miss
            said = (label + (rng.random(len(label)) < mislabel) * rng.integers(1, labels, len(label))) % labels
            strays = rng.poisson(stray * clicks.points)
            answer = _regions(shape, clicked[seen], said[seen])
            answer += _regions(shape, SIDE * rng.random((strays, axes)), rng.integers(labels, size=strays))
            rows.append((task, f"w{worker}", answer))
    return Crowd(with_reach(shape, RADIUS), pd.DataFrame(rows, columns=["task", "worker", "answer"]), truth)


def _regions(shape: Shape, places: np.ndarray, labels: np.ndarray) -> list[Region]:
    ends = zip(places[:, [0, -1]].round(1).tolist(), labels.tolist(), strict=True)
    return [dict(zip(shape.fields, place, strict=True)) | {"label": f"l{label}"} for place, label in ends]


def _places(shape: Shape, regions: list[Region]) -> np.ndarray:
    return shape.rows(regions)[:, : 2 if "x" in shape.fields else 1]


def peer(crowd: Crowd, radius: float) -> dict[object, list[Region]]:
    """Cluster the clicks of each label, and keep the median of each cluster in which more than half clicked."""
    answers: dict[object, list[Region]] = {}
    for task, votes in crowd.votes.groupby("task")["answer"]:
        marks, answers[task] = [each for answer in votes for each in answer], []
        for label, count in Counter(each["label"] for each in marks).items():
            places = _places(crowd.shape, [each for each in marks if each["label"] == label])
            group = fclusterdata(places, radius, "distance", method="average") if count > 1 else np.ones(1, int)
            for kept in np.flatnonzero(2 * np.bincount(group) > len(votes)):
                middle = np.median(places[group == kept], axis=0)[[0, -1]]
                answers[task].append(dict(zip(crowd.shape.fields, middle, strict=True)) | {"label": label})
    return answers


def score(crowd: Crowd) -> dict[str, float]:
    """The peer has its best radius in hindsight. Our confidences are checked at the reach for which they are given."""
    result = infer_regions(crowd.votes, replace(crowd.shape, reach=0))
    tasks, own = result.tasks, with_reach(crowd.shape, result.reach)
    ours = tasks["answer"].to_dict()
    theirs = max((peer(crowd, radius) for radius in PEER_RADII), key=lambda answers: f1(crowd, answers))
    hits = sum(len(partners(own, ours[task], truth)) for task, truth in crowd.truth.items())
    right = np.array([distance(own, ours[task], crowd.truth[task]) for task in tasks.index]) <= result.tolerance + 1e-9
    sure = (tasks["confidence"] >= 0.9).to_numpy()
    return {
        "F1": f1(crowd, ours),
        "peer": f1(crowd, theirs),
        "reach": result.reach,
        "regions_claimed": np.concatenate(tasks["region_confidence"].tolist()).mean(),
        "regions_right": hits / sum(map(len, ours.values())),
        "claimed": tasks["confidence"].mean(),
        "right": right.mean(),
        "sure": sure.mean(),
        "sure_right": right[sure].mean() if sure.any() else np.nan,
        "F1_claimed": 1 - tasks["loss"].sum() / tasks["size"].sum(),
        "F1_at_reach": f1(replace(crowd, shape=own), ours),
    }
