"""Fit one question in full, or judge some of its tasks by an earlier fit's parameters."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.judge.fitting import fit_question, predict_question
from crowdjury.judge.models.origins import leak_checks
from crowdjury.judge.standing import decide_standing
from crowdjury.kinds.engine import Fit, Verdicts
from crowdjury.live.stored import last_fit
from crowdjury.model.ballots import GOLD_WORKER, Ballots, model_table
from crowdjury.model.parameters import FittedState, Parameters
from crowdjury.model.policy import Policy, make_policy
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.source import answer_table


@dataclass(frozen=True)
class Judged(Verdicts):
    state: FittedState | None = None
    fit: Fit | None = None  # only of all the tasks

    @property
    def parameters(self) -> Parameters:
        return self.state.parameters[self.question.name]


@dataclass(frozen=True)
class Project:
    ballots: Ballots
    policy: Policy

    def fit(self, last: FittedState | None = None) -> Judged:
        evidence = decide_standing(self.ballots, self.policy, last)
        (question,) = evidence.ballots.form.questions
        votes, name = evidence.votes[question.name], question.name
        fit = None if last else fit_question(votes, self.ballots.earlier.get(name, ()))
        state = last or FittedState({name: fit.parameters}, evidence.facts, leak_checks(evidence.scored_models))
        verdicts = fit.verdicts if fit else predict_question(state.parameters[name], votes)
        return Judged(**vars(verdicts), state=state, fit=fit)

    def judge(self, tasks: Collection[Any], full: Judged) -> Judged:
        """These tasks and those that share their units, by what `full` learnt."""
        if "unit" in full.tasks:
            unit = full.tasks["unit"]
            tasks = [*tasks, *unit.index[unit.isin(unit[unit.index.isin(tasks)])]]
        wanted, ballots = set(tasks), self.ballots
        some = replace(
            ballots,
            data={task: data for task, data in ballots.data.items() if task in wanted},
            answers=ballots.answers[ballots.answers["task"].isin(wanted)],
            models=ballots.models[ballots.models["task"].isin(wanted)],
        )
        by_task = full.parameters.by_task
        parameters = replace(
            full.parameters,
            shared=stored(full.parameters.shared),
            models=stored(full.parameters.models),
            by_task=by_task[by_task.index.isin(wanted)],
        )
        return Project(some, self.policy).fit(replace(full.state, parameters={full.question.name: parameters}))

    def without(self, rows: Iterable[int]) -> "Project":
        return replace(self, ballots=replace(self.ballots, answers=self.ballots.answers.drop(rows)))


def stored(shared: Any) -> Any:
    """As a large project reads it back from Redis."""
    return msgspec.msgpack.decode(last_fit._encode(shared), ext_hook=last_fit._array)


def project(
    kind: str,
    votes: pd.DataFrame,
    gold: Mapping[Any, Any] | None = None,
    models: pd.DataFrame | None = None,
    **policy: Any,
) -> Project:
    """From the tables that the kind's engine takes. Comparisons need a `task` and a `side`."""
    own, data = kinds.named(kind), {}
    question = Question("answer", kind, own.codec.types[0])
    column = next(name for name in ("label", "side", "answer") if name in votes)
    if kind == "comparison":
        fields = [name for name in ("left", "right", "group") if name in votes]
        data = votes.drop_duplicates("task").set_index("task")[fields].astype(str).to_dict("index")
        policy |= {"left_item": "left", "right_item": "right", "group": "group" if "group" in votes else None}

    def as_text(answer: Any) -> str | None:
        if not own.codec.json_answers:
            return str(answer)
        return own.codec.tables.read(
            question, msgspec.json.encode(answer, enc_hook=lambda x: np.asarray(x).tolist()).decode()
        )

    known = pd.DataFrame(
        [(task, GOLD_WORKER, each) for task, each in (gold or {}).items()], None, ["task", "worker", column]
    )
    rows = pd.concat([votes, known], ignore_index=True) if gold else votes.reset_index(drop=True)
    stamp = (pd.Timestamp("2025") + pd.to_timedelta(rows["time"].fillna(0), "s")).astype(str) if "time" in rows else ""
    answers = answer_table(
        rows.index,
        task=rows["task"],
        worker=rows["worker"],
        question="answer",
        answer=rows[column].map(as_text),
        stamp=stamp,
    )
    said = [] if models is None else models.reindex(columns=["task", "model", column, "score"]).to_numpy(object)
    said = model_table((task, model, "answer", as_text(answer), score) for task, model, answer, score in said)
    data = {task: data.get(task, {}) for task in (*answers["task"], *said["task"])}
    return Project(
        Ballots(Form((question,)), data, answers, models=said), make_policy({"questions": {"answer": policy}})
    )


def assert_alike(some: Judged, full: Judged, within: float = 1e-3) -> None:
    """The fit of some tasks says of them what the full fit does."""
    assert some.question == full.question
    ours, theirs = some.tasks, full.tasks.loc[some.tasks.index]
    assert list(ours) == list(theirs)
    for name in ("confidence", "difficulty"):
        assert np.allclose(
            *(each[name].to_numpy(float, na_value=np.nan) for each in (ours, theirs)), 0, within, True
        ), name
    for name in ours.columns.intersection(
        ["verdict", "label", "hard", "votes", "winner", "group", "mirrored", "left_rank"]
    ):
        assert ours[name].dropna().to_dict() == theirs[name].dropna().to_dict(), name
    ours, theirs = (each.weights.set_index(["task", "worker"])["weight"].to_dict() for each in (some, full))
    assert ours.keys() == {key for key in theirs if key[0] in some.tasks.index}
    assert np.allclose([*ours.values()], [theirs[key] for key in ours], 10 * within, 10 * within)
    if full.probabilities is not None:
        assert np.allclose(some.probabilities, full.probabilities.loc[some.probabilities.index], 0, within)
