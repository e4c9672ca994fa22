"""Pick the tasks that a project hands on to the next: its latest, and then those that it started from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from crowdjury import kinds
from crowdjury.engines.chances import Chances
from crowdjury.engines.labels.votes import read_times
from crowdjury.engines.leaks import are_trusted
from crowdjury.engines.models import LIKELY_CLASSES
from crowdjury.kinds.engine import Fit, Verdicts, Votes
from crowdjury.model.ballots import GOLD_WORKER
from crowdjury.model.earlier import EarlierPrediction, EarlierTask, earlier_selves, is_earlier_self, renamed
from crowdjury.model.tasks import Id

LATEST_TASKS = 600
EACH_PERSON = 50  # older tasks are kept for whoever has fewer votes than this among the latest
MOST_TASKS, MOST_CHARACTERS = 1000, 400_000  # every fit reads them all, and the record holds them


def to_hand_on(votes: Votes, fit: Fit) -> list[EarlierTask]:
    """Only blind votes show what somebody can do, so a task with an import or a pre-fill is left out."""
    assert fit.verdicts
    answers = votes.answers
    not_blind = answers.filter(["imported", "prefilled"]).any(axis=1) & ~answers["gold"]
    cast = answers[~answers["gold"] & ~answers["task"].isin(answers.loc[not_blind, "task"])]
    tasks = latest_tasks(cast)
    answers = answers[answers["task"].isin(tasks)].astype({"worker": object})

    # Somebody whose accuracy has changed is known by their votes since.
    since = dict(zip(fit.changes.get("worker", ()), fit.changes.get("since", ()), strict=True))
    selves = earlier_selves(since, fit.earlier)
    if since and (time := votes.time) is not None:
        time = read_times(time[answers.index])
        for worker, name in selves.items():
            answers.loc[(answers["worker"] == worker) & ~(time >= since[worker]), "worker"] = name
    own = _as_tasks(votes, fit, answers, tasks)
    older = (structs.replace(task, age=task.age + 1) for task in renamed(fit.earlier, selves))
    return list(_within_limits(chain(own, older)))


def latest_tasks(answers: pd.DataFrame) -> list[Id]:
    """The latest first, and then each person's own latest."""
    backwards = answers[["task", "worker"]][::-1]
    everyones = backwards["task"].drop_duplicates().iloc[:LATEST_TASKS]
    each_persons = backwards.groupby("worker", observed=True, sort=False).head(EACH_PERSON)["task"]
    return pd.concat([everyones, each_persons]).drop_duplicates().iloc[:MOST_TASKS].tolist()


def _within_limits(tasks: Iterable[EarlierTask]) -> Iterator[EarlierTask]:
    seen, kept, size = Counter[Id](), 0, 0
    for task in tasks:
        people = [worker for worker, _ in task.votes if not is_earlier_self(worker)]
        if kept < LATEST_TASKS or any(seen[worker] < EACH_PERSON for worker in people):
            length = sum(len(each[1]) for each in task.votes) + sum(len(each.answer) for each in task.models)
            if kept < MOST_TASKS and size + length + len(task.gold) <= MOST_CHARACTERS:
                seen.update(people)
                kept, size = kept + 1, size + length + len(task.gold)
                yield task


def _as_tasks(votes: Votes, fit: Fit, answers: pd.DataFrame, tasks: list[Id]) -> Iterator[EarlierTask]:
    assert fit.verdicts
    cast, mirrored, gold = defaultdict(list), defaultdict(list), {}
    turned = answers["mirrored"].tolist() if "mirrored" in answers else [False] * len(answers)
    columns = answers["task"].tolist(), answers["worker"].tolist(), as_given(votes, answers), answers["gold"].tolist()
    for task, worker, answer, is_gold, is_mirrored in zip(*columns, turned, strict=True):
        if is_gold:
            gold[task] = answer
        else:
            cast[task].append((worker, answer))
        if is_mirrored:
            mirrored[task].append(GOLD_WORKER if is_gold else worker)
    said, items = _predictions(votes, fit, tasks), _items(fit.verdicts, tasks, fit.earlier)
    shares = not fit.verdicts.question.per_task
    for task in tasks:
        known = tuple(cast[task]), gold.get(task, ""), tuple(said[task]), task, 0
        yield EarlierTask(*known, items.get(task, ()), shares, tuple(mirrored[task]))


def as_given(votes: Votes, table: pd.DataFrame) -> list[str]:
    """The answers as they were before `interpret`, which the next project runs again under its own policy."""
    value = table["value"].to_numpy(object)
    answer = table["answer"].to_numpy(object) if "answer" in table else value
    turned = table["mirrored"].to_numpy(bool) & (answer == value) if "mirrored" in table else False
    return list(kinds.of(votes.question).codec.mirror(answer, turned))


def _predictions(votes: Votes, fit: Fit, tasks: list[Id]) -> dict[Id, list[EarlierPrediction]]:
    """Only those that cannot have come from the votes."""
    found, said = defaultdict[Id, list[EarlierPrediction]](list), votes.models[votes.models["task"].isin(tasks)]
    if said.empty:
        return found
    stricter = said["model"].map(fit.parameters.model_checks).astype(object)
    said = said[are_trusted(said.assign(check=stricter.fillna(said["check"])))]
    if "answer" in said:  # a choice's words would name the wrong side
        said = said[~said["mirrored"] | (said["answer"] == said["value"])]
    rows = said.reindex(columns=["task", "model", "score", "chances"]).to_numpy(object).tolist()
    for (task, model, score, chances), answer in zip(rows, said.get("answer", said["value"]), strict=True):
        score = float(score) if np.isfinite(score) else None
        found[task].append(EarlierPrediction(model, answer, score, _likeliest(chances)))
    return found


def _likeliest(chances: Any) -> dict[str, float]:
    if not isinstance(chances, Chances):
        return {}
    top = np.sort(np.argsort(-chances.values, kind="stable")[:LIKELY_CLASSES])
    return {chances.classes[at]: round(float(chances.values[at]), 5) for at in top if chances.values[at] >= 0}


def _items(verdicts: Verdicts, tasks: list[Id], earlier: Iterable[EarlierTask]) -> dict[Id, tuple[int, ...]]:
    """Numbers for each task's two items, after those that the earlier tasks use."""
    if not {"left", "right"} <= set(verdicts.tasks):
        return {}
    sides = verdicts.tasks.reindex(tasks, columns=["left", "right", "group"]).dropna(subset=["left", "right"])
    start, numbers = 1 + max((item for task in earlier for item in task.items), default=-1), dict[Any, int]()
    return {
        task: tuple(numbers.setdefault((str(group), item), start + len(numbers)) for item in both)
        for task, (*both, group) in zip(sides.index.tolist(), sides.to_numpy(object).tolist(), strict=True)
    }
