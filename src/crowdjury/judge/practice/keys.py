"""What the expert and the team said to the tasks that practice can use."""

from collections.abc import Collection, Sequence

import pandas as pd

from crowdjury import kinds
from crowdjury.model.practice import Key
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

# Only so many of a task's votes stand for the team. A task gets more where these differ, which would count it twice.
FIRST_VOTES = 2
LATEST_TASKS = 500  # enough to know a team, and quick for any kind


def first_votes(answers: pd.DataFrame, question: Question) -> pd.DataFrame:
    """`answers` are a judgement's."""
    votes = answers[(answers["question"] == question.name) & (answers["reason"] == "") & ~answers["gold"]]
    return votes.groupby("task", sort=False).head(FIRST_VOTES)


def latest_pairs(answers: pd.DataFrame, question: Question) -> pd.DataFrame:
    """The first two votes on the latest tasks that have two: index task; `one` and `other`."""
    values = first_votes(answers, question).set_index("task")["value"]
    again = values.index.duplicated()
    other = values[again].iloc[-LATEST_TASKS:]
    return pd.DataFrame({"one": values[~again].reindex(other.index), "other": other})


def keys_of(answers: pd.DataFrame, questions: Sequence[Question], tasks: Collection[Id]) -> dict[Id, dict[str, Key]]:
    """For those of the tasks that an expert has answered."""
    keys: dict[Id, dict[str, Key]] = {}
    answers = answers[answers["task"].isin(tasks)]
    for question in questions:
        gold = answers[answers["gold"] & (answers["question"] == question.name)].set_index("task")
        votes = first_votes(answers[answers["task"].isin(gold.index)], question)
        right = kinds.of(question).agree(question, votes["value"], gold.loc[votes["task"], "value"])
        cast = list(zip(votes["task"].tolist(), votes["worker"].tolist(), right.tolist(), strict=True))
        for task, answer in gold["answer"].items():
            team = tuple((worker, agrees) for on, worker, agrees in cast if on == task)
            keys.setdefault(task, {})[question.name] = Key(answer, team)
    return keys
