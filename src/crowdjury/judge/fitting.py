"""The stages that run each question's engine: `fit` learns its parameters, and `predict` gives verdicts by them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.judge.earlier.changes import still_believed
from crowdjury.judge.earlier.joining import with_earlier, without_earlier
from crowdjury.judge.lone_votes import are_assumed
from crowdjury.judge.models.evidence import without_model_verdicts
from crowdjury.judge.models.origins import with_checks
from crowdjury.judge.models.weighing import learn_weights, weigh
from crowdjury.judge.practice.marking import starting_skill
from crowdjury.judge.standing import Evidence
from crowdjury.kinds.engine import Fit, Verdicts, Votes
from crowdjury.model.earlier import EarlierTask
from crowdjury.model.judgement import TASK_TYPES
from crowdjury.model.parameters import Parameters
from crowdjury.model.questions import Question


@dataclass(frozen=True)
class Predicted:
    questions: tuple[Question, ...]  # with the fields that are known once they have been judged
    parameters: Mapping[str, Parameters]  # by question, as are the probabilities
    tasks: pd.DataFrame  # `Judgement.tasks`, less the columns of the later stages
    answers: pd.DataFrame  # with each vote's `weight`, and a reason on those that the engine could not use
    probabilities: Mapping[str, pd.DataFrame]
    scored_models: pd.DataFrame  # these two are the evidence's, with what the engines found out about each model
    weighed_models: pd.DataFrame
    checked: Mapping[str, pd.DataFrame]  # by question, where models have checked lone labels


def fit(evidence: Evidence) -> dict[str, Fit]:
    earlier = evidence.ballots.earlier
    return {
        name: fit_question(votes, [*starting_skill(evidence, votes.question), *earlier.get(name, ())])
        for name, votes in evidence.votes.items()
    }


def fit_question(votes: Votes, earlier: Sequence[EarlierTask] = ()) -> Fit:
    """The engine's fit, with its verdicts, and with the models weighed."""
    engine, both, worse = kinds.of(votes.question).engine, votes, pd.DataFrame()
    with _naming(votes.question):
        if earlier and votes.policy.engine in (None, *engine.names[:1]):  # a baseline stays as it was published
            earlier, worse = still_believed(votes, earlier, engine.fit)
            both = with_earlier(votes, earlier)
        found = engine.fit(both)
        verdicts = found.verdicts or engine.predict(found.parameters, both)
        found = replace(found, verdicts=verdicts, earlier=earlier, worse_than_earlier=worse)
        found = without_earlier(found, votes) if both.earlier else found
        if len(votes.models) and found.models is None:
            found = learn_weights(found, votes, (verdicts, both))
    if are_assumed(found, both):
        return replace(found, parameters=replace(found.parameters, lone_votes_assumed=True))
    return found


def predict_question(parameters: Parameters, votes: Votes) -> Verdicts:
    with _naming(votes.question):
        return weigh(parameters, kinds.of(votes.question).engine.predict(parameters, votes), votes)


def predict(
    evidence: Evidence, parameters: Mapping[str, Parameters], known: Mapping[str, Verdicts | None]
) -> Predicted:
    """Verdicts that are `known` from fitting this very evidence are not worked out again."""
    answers, found = evidence.answers.assign(weight=np.nan), []
    for name, votes in evidence.votes.items():
        verdicts = known.get(name) or predict_question(parameters[name], votes)
        answers.loc[votes.answers.index, "weight"] = _weights(votes, verdicts)
        for reason, rows in verdicts.set_aside.items():
            answers.loc[rows, ["reason", "gold"]] = [reason, False]
        if not evidence.keeps_model_verdicts:
            verdicts = without_model_verdicts(verdicts, votes, evidence.policy)
        found.append(verdicts)
    checks = {name: each.model_checks for name, each in parameters.items()}
    tables = [_task_table(evidence, answers, each, parameters[each.question.name]) for each in found]
    return Predicted(
        tuple(each.question for each in found),
        parameters,
        stack(tables, TASK_TYPES).astype(TASK_TYPES),
        answers,
        {each.question.name: each.probabilities for each in found if each.probabilities is not None},
        with_checks(evidence.scored_models, checks),
        with_checks(evidence.weighed_models, checks),
        {each.question.name: each.checked for each in found if each.checked is not None},
    )


def stack(tables: Sequence[pd.DataFrame], columns: Iterable[str]) -> pd.DataFrame:
    """The questions' tables as one, with `columns` first, and then the kinds' own."""
    filled = [table for table in tables if len(table)]
    stacked = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    return stacked.reindex(columns=list(dict.fromkeys([*columns, *stacked.columns])))


@contextmanager
def _naming(question: Question) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(f"Question {question.name!r}: {error}") from error


def _weights(votes: Votes, verdicts: Verdicts) -> np.ndarray:
    keys = ["task", "worker"]
    weights = verdicts.weights.astype(dict.fromkeys(keys, object))
    return votes.answers[keys].astype(object).merge(weights, how="left", on=keys)["weight"].to_numpy(float)


def _task_table(evidence: Evidence, answers: pd.DataFrame, verdicts: Verdicts, parameters: Parameters) -> pd.DataFrame:
    question, gold = verdicts.question, answers[answers["gold"]]
    table = verdicts.tasks.reindex(pd.Index(list(evidence.ballots.data), dtype=object, name="task"))
    is_gold = table.index.isin(gold.loc[gold["question"] == question.name, "task"])
    return table.assign(
        question=question.name,
        votes=table["votes"].fillna(0),
        gold=is_gold,
        untempered=table["confidence"],
        confidence=np.where(is_gold, 1.0, table["confidence"].to_numpy(float)),
        confidence_assumed=(table["votes"] == 1) & ~is_gold & parameters.lone_votes_assumed,
        unit=table.get("unit", np.arange(len(table))),
        mirrored=table.get("mirrored", False),
        least=0,
        model_labelled=False,
        unasked=pd.Series(evidence.unasked[question.name], dtype=object),
        outdated=table.index.isin(evidence.outdated[question.name]),
    ).reset_index()
