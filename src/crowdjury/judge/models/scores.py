"""Score each model against people's blind votes, whatever the kind, and say whether it could replace an annotator."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pandas as pd

from crowdjury import kinds
from crowdjury.engines.alt_test import compare_with_people, scored_answers
from crowdjury.judge.models.evidence import is_measured
from crowdjury.model.judgement import ModelScore
from crowdjury.model.parameters import Parameters
from crowdjury.model.questions import Question

# So many more tasks with a lone vote than the random share leads us to expect show that models have settled tasks.
STEERED_LONE_VOTES = 20


def score_models(
    models: pd.DataFrame, answers: pd.DataFrame, questions: Sequence[Question], parameters: Mapping[str, Parameters]
) -> Iterator[ModelScore]:
    for question in questions:
        if (own := models[models["question"] == question.name]).empty:
            continue
        cast = answers[(answers["question"] == question.name) & (answers["reason"] == "") & ~answers["gold"]]
        blind = cast[~cast["prefilled"] & cast["task"].isin(own["task"])].drop_duplicates(["task", "worker"])
        votes, said = (table.assign(answer=table["value"]) for table in (_fair_sample(blind), own))
        table = compare_with_people(votes, said, partial(kinds.of(question).agree, question))
        scored = pd.concat(scored_answers(votes, each) for _, each in own.groupby("model"))
        shared = scored["task"].isin(votes.loc[votes.duplicated("task"), "task"])
        table = table.assign(
            question=question.name,
            tasks=shared.groupby(scored["model"]).sum(),
            weight=pd.Series(parameters[question.name].model_weights, dtype=float),
            used=own.groupby("model")["used"].any(),
        )
        table = table.sort_values("agreement", ascending=False, kind="stable").reset_index()
        for row in table.to_dict("records"):
            yield ModelScore._make(None if pd.isna(row[name]) else row[name] for name in ModelScore._fields)


def _fair_sample(votes: pd.DataFrame) -> pd.DataFrame:
    """The votes that can be compared with a model without prejudice.

    Where models settle tasks, a second vote is mostly asked for when the first contradicts them, so on tasks with two
    votes they would look far worse than they are. Then only the first two votes in the random share are fair.
    """
    lone = votes["task"].value_counts() == 1
    measured = is_measured(lone.index.tolist())
    if not measured.any():
        return votes
    expected = lone[measured].mean() * (~measured).sum()
    if lone[~measured].sum() < 2 * expected + STEERED_LONE_VOTES:
        return votes
    return votes[votes["task"].isin(lone.index[measured])].groupby("task", sort=False).head(2)
