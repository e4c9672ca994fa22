"""Lay a judgement out so that any page of it is a few rows, found by number.

The tables are the judgement's own, with more columns. `tasks` has row `q * len(statuses) + t` for question q of
task t, and `people` and `mistakes` likewise for each annotator. `answers` is in order of task. A listing is a list of
row numbers: there is one for each filter and sort that a page offers.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.model.ballots import EXCLUDED, GOLD_WORKER
from crowdjury.model.columns import Table, length, natural_places, objects, places, table_of, take
from crowdjury.model.judgement import Judgement
from crowdjury.model.statuses import COLLECTING, NEEDS_EXPERT, NEEDS_VOTES, SETTLED
from crowdjury.model.tasks import Id
from crowdjury.readmodel import annotators
from crowdjury.readmodel.summary import Summary, summarise, summarise_question

BY_NEED = (NEEDS_EXPERT, NEEDS_VOTES, COLLECTING, SETTLED)
TRAITS = ("unsure", "hard", "overturned")
TASK_SORTS = ("status", "task", "confidence", "difficulty", "votes")
PEOPLE_SORTS = ("accuracy", "name", "votes", "skips", "seconds")
Z_90 = 1.645  # standard deviations to each end of a 90% interval

Row = dict[str, Any]


class Extent(NamedTuple):
    size: int
    sorted: int  # the rest lack the value that is sorted by, and come last in either direction


class Result(Protocol):
    """A digest, wherever it is kept. A row has its `row` number, and None for a gap."""

    summary: Summary
    extents: Mapping[str, Extent]  # of every table and listing

    def rows(self, table: str, numbers: Iterable[int]) -> list[Row]: ...
    def listed(self, listing: str, positions: Sequence[int]) -> list[int]: ...
    def data(self, tasks: Iterable[Id]) -> Mapping[Id, Mapping[str, Any]]: ...


@dataclass(frozen=True)
class Digest:
    summary: Summary
    tables: dict[str, Table]
    listings: dict[str, np.ndarray]
    extents: dict[str, Extent]


def task_listing(status: str = "", trait: str = "", sort: str = "status") -> str:
    return f"tasks/{status}/{trait}/{sort}"


def people_listing(question: int, trait: str = "", sort: str = "accuracy") -> str:
    return f"people/{question}/{trait}/{sort}"


def group_listing(question: int) -> str:
    return f"groups/{question}"


def frames_of(judgement: Judgement) -> dict[str, pd.DataFrame]:
    """The judgement's tables by name, each with a plain index."""
    frames = {name: getattr(judgement, name) for name in ("tasks", "workers", "ranking", "pairs", "answers")}
    frames["statuses"] = judgement.statuses.rename_axis("task").reset_index()
    for number, question in enumerate(judgement.questions):
        if (shares := judgement.probabilities.get(question.name)) is not None:
            # A class may be called anything, even "task".
            named = shares.set_axis([f"p:{name}" for name in shares.columns], axis=1)
            frames[f"probabilities/{number}"] = named.rename_axis("task").reset_index()
    return frames


def digest(judgement: Judgement, frames: Mapping[str, pd.DataFrame] | None = None) -> Digest:
    """`frames` spares a second call of `frames_of`."""
    tables = {name: table_of(frame) for name, frame in (frames or frames_of(judgement)).items()}
    ids, size = tables["statuses"]["task"], length(tables["statuses"])
    answers, workers = _by_task(tables["answers"], ids)
    everyone = _people(judgement, workers) | annotators.pace_and_skips(answers, len(workers))
    usable = answers["reason"] == ""
    asked = places(objects([question.name for question in judgement.questions]), answers["question"])
    answers["verdict_row"] = asked * size + answers["task_row"]
    tasks, ranking, pairs = tables["tasks"], tables["ranking"], tables["pairs"]
    tasks |= {"pair": np.full(length(tasks), -1), "overturned": np.zeros(length(tasks), bool)}
    for kind in dict.fromkeys(map(kinds.of, judgement.questions)):
        kind.view.add_columns(tables | {"answers": answers})
    groups = _groups(ranking)

    tasks["shares_row"] = np.full(length(tasks), -1)
    summaries, described = [], []
    listings: dict[str, tuple[np.ndarray, int]] = {}
    cast = {column: answers[column] for column in ("person", "task_row", "value", "gold", "row", "reason")}
    cast["mirrored"] = answers.get("mirrored", np.zeros(len(usable))).astype(bool)
    for number, question in enumerate(judgement.questions):
        name, own = question.name, take(tasks, slice(number * size, (number + 1) * size))
        if question.per_task:  # the ranking may overturn a pair of models, but never one of their tasks
            own["overturned"][:] = False
        if shares := tables.get(f"probabilities/{number}"):
            own["shares_row"][:] = places(shares["task"], ids)
        given = take(cast, (usable | (answers["reason"] == EXCLUDED)) & (answers["question"] == name))
        fitted = take(tables["workers"], tables["workers"]["question"] == name)
        people, team = annotators.describe(question, everyone, given, own, fitted)
        described.append(people)
        counted = take(given, (given["reason"] == "") & ~given["gold"].astype(bool))
        summaries.append(summarise_question(question, team, own, counted, people))
        listings |= _people_listings(number, people)
        mine = np.flatnonzero(groups["question"] == name)
        listings[group_listing(number)] = mine[np.argsort(-groups["size"][mine], kind="stable")], len(mine)

    statuses = _statuses(judgement, tables["statuses"], tasks, answers)
    listings |= _task_listings(statuses)
    columns = dict.fromkeys(column for people in described for column in people)
    gaps = np.full(len(workers), np.nan)
    tables |= {"tasks": tasks, "ranking": ranking, "pairs": pairs, "groups": groups, "statuses": statuses}
    tables["people"] = {
        column: np.concatenate([people.get(column, gaps) for people in described]) for column in columns
    }
    # These are bulky, and only an annotator's own page needs them.
    tables["mistakes"] = {name: tables["people"].pop(name) for name in ("confusion", "disputes") if described}
    tables["answers"] = {column: cells for column, cells in answers.items() if column != "row"}
    extents = {name: Extent(length(table), length(table)) for name, table in tables.items()}
    return Digest(
        summary=summarise(judgement, summaries, tasks, statuses, answers, everyone),
        tables=tables,
        listings={name: rows for name, (rows, _) in listings.items()},
        extents=extents | {name: Extent(len(rows), valued) for name, (rows, valued) in listings.items()},
    )


def _by_task(answers: Table, ids: np.ndarray) -> tuple[Table, np.ndarray]:
    person, workers = pd.factorize(answers["worker"].astype(object))
    task_row = places(ids, answers["task"])
    order = np.argsort(task_row, kind="stable")
    more = {"position": order, "row": np.arange(len(order))}
    return take(answers | {"person": person, "task_row": task_row}, order) | more, workers


def _people(judgement: Judgement, workers: np.ndarray) -> Table:
    """`label` tells namesakes apart. A gold file, and the stand-ins of votes that name nobody, are not `listed`."""
    ids = workers.tolist()
    names = [str(judgement.names.get(worker) or worker) for worker in ids]
    shared = pd.Index([" ".join(name.casefold().split()) for name in names], dtype=object).duplicated(keep=False)
    labels = [f"{name} (id {worker})" if twin else name for worker, name, twin in zip(ids, names, shared, strict=True)]
    unnamed = (workers != GOLD_WORKER) & judgement.anonymous
    return {
        "worker": workers,
        "name": objects(names),
        "named": np.array([worker in judgement.names for worker in ids], bool),
        "label": np.where(unnamed, "Unnamed", objects(labels)),
        "place": natural_places(objects(labels)),
        "listed": (workers != GOLD_WORKER) & ~unnamed,
    }


def _groups(ranking: Table) -> Table:
    """Each group's first row of the ranking, its size, and the ends of a scale for its scores' intervals."""
    question, group = ranking["question"], ranking["group"]
    score, margin = ranking["score"].astype(float), Z_90 * ranking["score_sd"].astype(float)
    ranking |= {"score_low": score - margin, "score_high": score + margin}
    changes = (question[1:] != question[:-1]) | (group[1:] != group[:-1])
    first = np.flatnonzero(np.append(True, changes)[: len(group)])
    return {
        "question": question[first],
        "group": group[first],
        "first": first,
        "size": np.diff(first, append=len(group)),
        "low": np.minimum.reduceat(np.fmin(score, score - margin), first),
        "high": np.maximum.reduceat(np.fmax(score, score + margin), first),
    }


def _statuses(judgement: Judgement, statuses: Table, tasks: Table, answers: Table) -> Table:
    size = length(statuses)
    shape = (len(judgement.questions), size)
    bounds = np.searchsorted(answers["task_row"], np.arange(size + 1))
    return statuses | {
        "difficulty": np.fmax.reduce(tasks["difficulty"].reshape(shape), initial=np.nan),
        "overturned": tasks["overturned"].reshape(shape).any(axis=0),
        "unsure": statuses["confidence"] < judgement.policy.confidence,
        "place": natural_places(statuses["task"]),
        "answers_from": bounds[:-1],
        "answers_to": bounds[1:],
    }


def _task_listings(statuses: Table) -> dict[str, tuple[np.ndarray, int]]:
    need, confidence = places(objects(BY_NEED), statuses["status"]), statuses["confidence"].astype(float)
    keys = {name: statuses[name].astype(float) for name in ("confidence", "difficulty", "votes")}
    keys |= {"status": 2 * need + np.nan_to_num(confidence, nan=1.5), "task": statuses["place"].astype(float)}
    everything = np.ones(len(need), bool)
    by_status = {"": everything} | {status: need == number for number, status in enumerate(BY_NEED)}
    by_trait = {"": everything} | {trait: statuses[trait].astype(bool) for trait in TRAITS}
    orders = {sort: np.argsort(keys[sort], kind="stable") for sort in TASK_SORTS}
    return {
        task_listing(status, trait, sort): _listing(order, keys[sort], has_status & has_trait)
        for status, has_status in by_status.items()
        for trait, has_trait in by_trait.items()
        for sort, order in orders.items()
    }


def _people_listings(question: int, people: Table) -> dict[str, tuple[np.ndarray, int]]:
    size = length(people)
    keys = {name: people[name].astype(float) for name in ("accuracy", "votes", "skips", "seconds")}
    keys["name"] = people["place"].astype(float)
    filters = {"": people["listed"], "flagged": people["flagged"]}
    listings = {}
    for sort in PEOPLE_SORTS:
        for trait, wanted in filters.items():
            rows, valued = _listing(np.argsort(keys[sort], kind="stable"), keys[sort], wanted)
            listings[people_listing(question, trait, sort)] = rows + question * size, valued
    return listings


def _listing(order: np.ndarray, key: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, int]:
    rows = order[wanted[order]]
    return rows, int((~np.isnan(key[rows])).sum())
