"""Simulated crowds that mark regions and answer about each, and how well we and a plain peer do on them."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import infer_answers, kinds
from crowdjury.engines.regions.geometry import BOX, SEGMENT, Region
from crowdjury.kinds.parts.places import INDEX, ItemsCodec, same_places, unlabelled
from kit.crowds import labels_sets, regions, texts
from kit.crowds.regions import Crowd, Habits

PER = {BOX.name: "boxes", SEGMENT.name: "segments", ItemsCodec.shape.name: "items"}
OPTIONS = "abcde"
Rng = np.random.Generator


def _choice(rng: Rng, truth: Any = None, error: float = 0) -> str:
    return str(rng.choice([*OPTIONS[:3]])) if truth is None or rng.random() < 1.5 * error else truth


def _ticks(rng: Rng, truth: Any = None, error: float = 0) -> list[str]:
    if truth is None:
        return [each for each in OPTIONS if rng.random() < 0.25]
    return [each for each in OPTIONS if rng.random() < (1 - error if each in truth else error / 8)]


def _words(count: int) -> Callable[..., str]:
    """A word is misread as one of its two look-alikes, so that people sometimes err together."""

    def typed(rng: Rng, truth: Any = None, error: float = 0) -> str:
        if truth is None:
            return " ".join(f"w{rng.integers(5000)}{'abc'[rng.integers(3)]}" for _ in range(1 + rng.poisson(count - 1)))
        words = truth.split()
        return " ".join(word[:-1] + "abc"[rng.integers(3)] if rng.random() < 1.5 * error else word for word in words)

    return typed


# The inner kind, what makes a true answer or a worker's, the shape, and how regions are marked.
CAREFUL = Habits(miss=0.05, slip=0.07, stray=0.02, objects=4, votes=3, tasks=200, workers=6)
SCENARIOS = {
    "a choice for each box": ("label", _choice, BOX, CAREFUL),
    "the same, careless, five votes": ("label", _choice, BOX, Habits()),
    "several choices for each box": ("multilabel", _ticks, BOX, CAREFUL),
    "OCR": ("text", _words(2), BOX, CAREFUL),
    "transcripts by segment": ("text", _words(8), SEGMENT, CAREFUL),
}


def simulate(name: str, seed: int, error: float = 0.1) -> Crowd:
    """Workers' errors run from half to one and a half times `error`, and on a fifth of the regions are doubled."""
    _, answer, shape, habits = SCENARIOS[name]
    drawn, rng = regions.simulate(shape, habits, seed), np.random.default_rng(seed)
    errors = {worker: error * rng.uniform(0.5, 1.5) for worker in sorted({*drawn.votes["worker"]})}
    truth = {task: [each | {"label": answer(rng)} for each in own] for task, own in drawn.truth.items()}
    hardness = {task: rng.choice([0.75, 2], len(own), p=[0.8, 0.2]) for task, own in truth.items()}
    answers = []
    for task, worker, marks in drawn.votes.itertuples(index=False):
        seen = same_places(shape, marks, truth[task])
        said = [
            answer(rng, truth[task][seen[at]]["label"], errors[worker] * hardness[task][seen[at]])
            if at in seen
            else answer(rng)
            for at in range(len(marks))
        ]
        answers.append([mark | {"label": each} for mark, each in zip(marks, said, strict=True) if each])
    truth = {task: [each for each in own if each["label"]] for task, own in truth.items()}
    return Crowd(shape, drawn.votes.assign(answer=answers), truth)


def grouped(data: Path, name: str, items: int = 4, votes: int = 3) -> Crowd:
    """Real votes on labels. Tasks that the same people labelled are put together, as the items of one."""
    given, labels = labels_sets.load(data, name)
    given, rng = given[given["task"].isin(labels.index)].drop_duplicates(["task", "worker"]), np.random.default_rng(0)
    said = given.set_index(["task", "worker"])["label"].astype(str).to_dict()
    teams = given.groupby("task")["worker"].agg(lambda workers: tuple(sorted(workers)))
    rows, truth = [], {}
    for team, own in teams.groupby(teams).groups.items():
        for start in range(0, (len(own) - items + 1) * (len(team) >= votes), items):
            tasks = list(enumerate(own[start : start + items]))
            truth[number := len(truth)] = [{INDEX: at, "label": str(labels[task])} for at, task in tasks]
            for worker in rng.choice(team, votes, replace=False).tolist():
                rows.append((number, worker, [{INDEX: at, "label": said[task, worker]} for at, task in tasks]))
    return Crowd(ItemsCodec.shape, pd.DataFrame(rows, columns=["task", "worker", "answer"]), truth)


def clips(data: Path, name: str, items: int = 4, votes: int = 3) -> Crowd:
    """Real transcripts, as the items of one task. Other people heard each clip, and case and punctuation are gone."""
    heard = texts.public(data, name)
    at = {clip: divmod(number, items) for number, clip in enumerate(heard.truth.index)}

    def part(clip: Any, text: str) -> Region:
        return {INDEX: at[clip][1], "label": " ".join(texts.words(text))}

    truth, said = defaultdict[Any, list[Region]](list), defaultdict[Any, list[Region]](list)
    for clip, text in heard.truth.items():
        truth[at[clip][0]].append(part(clip, text))
    for clip, worker, text in labels_sets.cut(heard.votes, votes)[["task", "worker", "answer"]].to_numpy():
        said[at[clip][0], worker] += [part(clip, text)] if texts.words(text) else []
    rows = [(*key, answer) for key, answer in said.items() if answer]
    return Crowd(ItemsCodec.shape, pd.DataFrame(rows, columns=["task", "worker", "answer"]), dict(truth))


def majority(crowd: Crowd) -> dict[Any, list[Region]]:
    """Every item, or the regions that more than half answered about, each with its most frequent answer."""
    bare = Crowd(crowd.shape, crowd.votes.assign(answer=crowd.votes["answer"].map(unlabelled)), {})
    places, answers = crowd.truth if crowd.shape is ItemsCodec.shape else regions.majority(bare), {}
    for task, given in crowd.votes.groupby("task")["answer"]:
        said: list[list[Any]] = [[] for _ in places[task]]
        for marks in given:
            for at, to in same_places(crowd.shape, marks, places[task]).items():
                said[to].append(marks[at]["label"])
        answers[task] = [
            place | {"label": max(own, key=own.count)} for place, own in zip(places[task], said, strict=True) if own
        ]
    return answers


def _as_texts(answers: Any) -> dict[object, list[Region]]:
    return {task: [each | {"label": str(each["label"])} for each in own] for task, own in answers.items()}


def score(crowd: Crowd, kind: str) -> dict[str, float]:
    """F1 asks for exactly the true answer. A task is right as its confidence has it: within the tolerances."""
    result = infer_answers(crowd.votes, kind, per=PER[crowd.shape.name])
    tasks, question = result.tasks.loc[list(crowd.truth)], result._judgement.questions[0]

    def f1(answers: Any) -> float:
        return regions.f1(replace(crowd, truth=_as_texts(crowd.truth)), _as_texts(answers))

    own = kinds.of(question)
    ours, true = (
        [own.codec.tables.read(question, json.dumps(each)) for each in side]
        for side in (tasks["answer"], crowd.truth.values())
    )
    right, sure = own.agree(question, ours, true), (tasks["confidence"] >= 0.9).to_numpy()
    assert result.quality
    return {
        "F1": f1(tasks["answer"]),
        "majority": f1(majority(crowd)),
        "file_claimed": result.quality.claimed,
        "file_true": own.distance.measure.figure(*own.distance.losses(question, ours, true)),
        "claimed": tasks["confidence"].mean(),
        "right": right.mean(),
        "sure": sure.mean(),
        "sure_right": right[sure].mean() if sure.any() else np.nan,
    }
