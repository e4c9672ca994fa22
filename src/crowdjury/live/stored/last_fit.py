"""What a large project's last full fit leaves in Redis, so that a few tasks can be judged without the others."""

import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from redis.client import Pipeline
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdjury.judge.context import Context
from crowdjury.live.judgement.team import Team
from crowdjury.live.stored.store import Commands, Store
from crowdjury.model.judgement import Judgement
from crowdjury.model.parameters import FittedState, Parameters
from crowdjury.model.standing import QuestionFacts
from crowdjury.model.tasks import Id
from crowdjury.readmodel.changes import Listed, Listing, listed, listing_of
from crowdjury.readmodel.result import Result

KEY = "last_fit"  # a hash: the LastFit, pages of entries, and the lists of tasks that are judged together
PAGE = 128  # task ids


class Entry(NamedTuple):
    """One task, as it was last judged."""

    listed: Listed
    spent: int
    wanted: int
    gold: bool
    together: int | None  # a number for the tasks that share verdicts with it, if any do
    cells: tuple[tuple[Any, ...], ...]  # its row of each question's `Parameters.by_task`


class LastFit(msgspec.Struct):
    label_config: str
    policy: dict[str, Any]
    team: Team
    shared: dict[str, Any]  # each question's `Parameters.shared`
    columns: dict[str, list[str]]  # of each question's `Parameters.by_task`
    model_weights: dict[str, dict[str, float]]
    models: dict[str, Any]  # each question's `Parameters.models`
    leak_checks: dict[str, dict[str, str]]
    calibrator: dict[str, float]
    target_met: bool
    facts: dict[str, QuestionFacts]
    listing: Listing
    spent: int
    wanted: int
    judged_to: float  # the mirror's changes up to this time have been judged and written
    outdated: bool = False  # one of them calls for a full fit

    def context(self, entries: Mapping[Id, Entry]) -> Context:
        """For judging these tasks alone."""
        parameters = {}
        for at, (name, columns) in enumerate(self.columns.items()):
            rows = {task: entry.cells[at] for task, entry in entries.items()}
            rows = {task: cells for task, cells in rows.items() if any(cell is not None for cell in cells)}
            by_task = pd.DataFrame(list(rows.values()), pd.Index(list(rows), object, name="task"), columns)
            parameters[name] = Parameters(
                self.shared[name], by_task, self.model_weights[name], models=self.models[name]
            )
        spent = self.spent + self.wanted - sum(entry.spent + entry.wanted for entry in entries.values())
        fitted = FittedState(parameters, self.facts, self.leak_checks, self.calibrator, self.target_met)
        return Context(last_fit=fitted, other_tasks=self.listing.tasks - len(entries), spent_elsewhere=spent)


def saving(store: Store, judgement: Judgement, result: Result, label_config: str, team: Team, at: float) -> Commands:
    """Replace the last fit. An engine that cannot judge a few tasks leaves none."""
    fitted, parameters = judgement.fitted, judgement.fitted.parameters
    if not parameters or any(each.whole_only for each in parameters.values()):
        return removing(store)
    statuses = judgement.statuses
    last = LastFit(
        label_config=label_config,
        policy=judgement.policy.model_dump(mode="json"),
        team=team,
        shared={name: each.shared for name, each in parameters.items()},
        columns={name: list(each.by_task.columns) for name, each in parameters.items()},
        model_weights={name: dict(each.model_weights) for name, each in parameters.items()},
        models={name: each.models for name, each in parameters.items()},
        leak_checks={name: dict(checks) for name, checks in fitted.leak_checks.items()},
        calibrator=fitted.calibrator,
        target_met=fitted.target_met,
        facts=dict(fitted.facts),
        listing=listing_of(result),
        spent=judgement.spent,
        wanted=int(statuses["wanted"].sum()),
        judged_to=at,
    )
    together = _together(judgement)
    members = defaultdict(list)
    for task, number in zip(statuses.index, together, strict=True):
        if number is not None:
            members[f"together:{number}"].append(task)
    entries = zip(
        listed(result),
        statuses["spent"].tolist(),
        statuses["wanted"].tolist(),
        np.logical_or.reduce(_by_question(judgement, "gold")).tolist(),
        together,
        zip(*(_cells(each.by_task, statuses.index) for each in parameters.values()), strict=True),
        strict=True,
    )
    fields = {name: _encode(value) for name, value in {"fit": last, **members}.items()}
    page: dict[Id, Any] = {}
    ids = statuses.index.tolist()
    for task, following, entry in zip(ids, [*ids[1:], None], entries, strict=True):  # in order of id
        page[task] = entry
        if following is None or following // PAGE != task // PAGE:
            fields[_page_of(task)], page = _encode(page), {}

    def commands(pipeline: Pipeline) -> None:
        pipeline.unlink(store.key(KEY))
        pipeline.hset(store.key(KEY), mapping=fields)

    return commands


def removing(store: Store) -> Commands:
    return lambda pipeline: pipeline.unlink(store.key(KEY))


def load(store: Store) -> LastFit | None:
    try:
        return msgspec.msgpack.decode(store.redis.hget(store.key(KEY), "fit") or b"", type=LastFit, ext_hook=_array)
    except msgspec.DecodeError:  # there is none, or another version saved it
        return None


class Entries:
    """The last fit's entries, for one job. Each page of them is read once."""

    def __init__(self, store: Store) -> None:
        self.store, self._pages = store, dict[str, dict[Id, Entry]]()

    def of(self, tasks: Collection[Id]) -> dict[Id, Entry]:
        """Of those among `tasks` that the fit knows, and of all that must be judged together with them."""
        found = self._read(tasks)
        if lists := {f"together:{entry.together}" for entry in found.values() if entry.together is not None}:
            members = map(msgspec.msgpack.decode, self.store.redis.hmget(self.store.key(KEY), list(lists)))
            found |= self._read({task for each in members for task in each})
        return found

    def updating(self, last: LastFit, entries: Mapping[Id, Entry]) -> Commands:
        """Save `last`, and new entries in place of some that were read."""
        for task, entry in entries.items():
            self._pages[_page_of(task)][task] = entry
        pages = {name: self._pages[name] for name in map(_page_of, entries)}
        fields: dict[Any, bytes] = {name: _encode(value) for name, value in {"fit": last, **pages}.items()}
        return lambda pipeline: pipeline.hset(self.store.key(KEY), mapping=fields)

    def _read(self, tasks: Collection[Id]) -> dict[Id, Entry]:
        if names := list({_page_of(task) for task in tasks} - self._pages.keys()):
            for name, page in zip(names, self.store.redis.hmget(self.store.key(KEY), names), strict=True):
                self._pages[name] = msgspec.msgpack.decode(page, type=dict[Id, Entry]) if page else {}
        return {task: entry for task in tasks if (entry := self._pages[_page_of(task)].get(task))}


def _page_of(task: Id) -> str:
    return f"page:{int(task) // PAGE}"


def _by_question(judgement: Judgement, column: str) -> np.ndarray:
    return judgement.tasks[column].to_numpy().reshape(len(judgement.questions), len(judgement.statuses))


def _together(judgement: Judgement) -> list[int | None]:
    """Tasks that are linked by a chain of shared units, in any of the questions, get one number."""
    units = _by_question(judgement, "unit")
    questions, size = units.shape
    task = np.tile(np.arange(size), questions)
    unit = (units + size * np.arange(1, questions + 1)[:, None]).ravel()
    links = coo_array((np.ones(len(task), bool), (task, unit)), shape=[size * (questions + 1)] * 2)
    number = connected_components(links, directed=False)[1][:size]
    shared = np.bincount(number) > 1
    return [each if shared[each] else None for each in number.tolist()]


def _cells(by_task: pd.DataFrame, tasks: pd.Index) -> Iterable[tuple[Any, ...]]:
    if by_task.columns.empty:
        return repeat((), len(tasks))
    rows = by_task.astype(object).reindex(tasks)
    return zip(*(column.to_numpy(object, na_value=None).tolist() for _, column in rows.items()), strict=True)


def _pack(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    np.save(file := io.BytesIO(), value, allow_pickle=False)
    return msgspec.msgpack.Ext(0, file.getvalue())


def _array(code: int, data: memoryview) -> np.ndarray:
    return np.load(io.BytesIO(data), allow_pickle=False)


_encode = msgspec.msgpack.Encoder(enc_hook=_pack).encode
