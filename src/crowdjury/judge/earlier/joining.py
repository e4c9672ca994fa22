"""Put earlier tasks beside a question's own, and take them out of what the engine found."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.chances import Chances
from crowdjury.kinds.engine import Fit, Verdicts, Votes
from crowdjury.model.ballots import GOLD_WORKER
from crowdjury.model.earlier import EarlierPrediction, EarlierTask
from crowdjury.model.tasks import Id


def with_earlier(votes: Votes, tasks: Sequence[EarlierTask]) -> Votes:
    """A task is left out if one of its answers no longer fits the question, as when a class is gone."""
    if not tasks:
        return votes
    by_id = dict(zip(_unused_ids(votes, len(tasks)), tasks, strict=True))
    rows = [
        (id_, worker, answer, worker in task.mirrored, worker == GOLD_WORKER)
        for id_, task in by_id.items()
        for worker, answer in (*task.votes, *([(GOLD_WORKER, task.gold)] if task.gold else []))
    ]
    answers = _interpreted(votes, pd.DataFrame(rows, columns=["task", "worker", "answer", "mirrored", "gold"]))
    misfits, codec = answers["reason"] != "", kinds.of(votes.question).codec
    if not (votes.question.from_config or votes.question.choices or codec.json_answers or codec.typed_answers):
        # Only the votes say which classes there are.
        misfits |= ~answers["value"].isin(votes.answers["value"].unique())
    answers = answers[~answers["task"].isin(answers.loc[misfits, "task"])]
    if answers.empty:
        return votes
    earlier = {id_: by_id[id_] for id_ in answers["task"].unique().tolist()}
    blank = {"stamp": "", "created": "", "prefilled": False, "imported": False}
    return replace(
        votes,
        answers=_stacked(votes.answers, answers.assign(**blank)),
        models=_stacked(votes.models, _predictions(votes, earlier)),
        data=ChainMap({id_: {} for id_ in earlier}, votes.data),  # type: ignore[arg-type]
        earlier=earlier,
    )


def without_earlier(fit: Fit, votes: Votes) -> Fit:
    """The fit's tables, with only the tasks and the people of these `votes`. Its parameters still know the others."""
    assert fit.verdicts
    cast = votes.answers.loc[~votes.answers["gold"], "worker"].astype(object).value_counts()
    workers = fit.workers[fit.workers.index.isin(cast.index)]
    copiers = fit.copiers
    if len(copiers):
        copiers = copiers[copiers["worker"].isin(cast.index) & copiers["other"].isin(cast.index)]
    workers = workers.assign(votes=cast.reindex(workers.index))
    return replace(fit, workers=workers, copiers=copiers, verdicts=_own_verdicts(fit.verdicts, votes))


def _own_verdicts(verdicts: Verdicts, votes: Votes) -> Verdicts:
    own = np.array([task in votes.data for task in verdicts.tasks.index.tolist()], bool)
    return replace(
        verdicts,
        tasks=verdicts.tasks[own],
        weights=verdicts.weights[~verdicts.weights["task"].isin(verdicts.tasks.index[~own])].reset_index(drop=True),
        probabilities=None if verdicts.probabilities is None else verdicts.probabilities[own],
        set_aside={reason: rows.intersection(votes.answers.index) for reason, rows in verdicts.set_aside.items()},
        temperature=None if verdicts.temperature is None else verdicts.temperature[own],
    )


def _unused_ids(votes: Votes, count: int) -> list[Id]:
    """Of the same type as the project's, because engines are slow to sort a mixture."""
    if all(isinstance(task, int) for task in votes.data):
        return list(range((lowest := min(votes.data, default=0)) - count, lowest))  # type: ignore[operator, arg-type]
    return [f"(earlier task {number})" for number in range(count)]


def _interpreted(votes: Votes, answers: pd.DataFrame) -> pd.DataFrame:
    answers = answers.astype({"answer": object})
    answers = answers.assign(value=answers["answer"], reason=pd.Series("", answers.index, object))
    answers = answers.assign(question=votes.question.name)
    return kinds.of(votes.question).codec.interpret(votes.question, votes.policy, answers)


def _predictions(votes: Votes, earlier: dict[Id, EarlierTask]) -> pd.DataFrame:
    """Of the models that answer here too. They are `fair`, but vouch for no answer here: each keeps its own `check`."""
    if votes.models.empty:
        return votes.models
    checks = votes.models.drop_duplicates("model").set_index("model")["check"].to_dict()
    shared = cache(lambda classes: classes)

    def chances(said: EarlierPrediction) -> Chances | None:
        values = np.array([*said.chances.values()], np.float32)
        return Chances(shared(tuple(said.chances)), values) if said.chances else None

    rows: list[tuple[Any, ...]] = [
        (id_, said.model, said.answer, said.score, chances(said), checks[said.model])
        for id_, task in earlier.items()
        for said in task.models
        if said.model in checks
    ]
    table = pd.DataFrame(rows, columns=["task", "model", "answer", "score", "chances", "check"])
    if table.empty:
        return table
    table = _interpreted(votes, table.astype({"score": float}).assign(mirrored=False, fair=True, stamp=""))
    return table[table["reason"] == ""]


def _stacked(own: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """The project's rows keep their index, and their columns' types where they can."""
    if earlier.empty:
        return own
    earlier = earlier.filter(own.columns).set_axis(pd.RangeIndex(-len(earlier), 0))
    as_objects = {name: object for name in earlier if own[name].dtype == object}
    return pd.concat([own, earlier.astype(as_objects)])
