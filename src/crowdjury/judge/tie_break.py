"""The rule that savings are stated against: two votes a task, and a third where they differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

TYPICAL_TIES = 0.37  # how often the first two votes differ in the public label sets


def first_two_differ(judgement: Judgement, questions: Sequence[Question] = ()) -> pd.Series:
    """By task: 1 if its first two votes differ on any of the questions, by default all; else 0; NaN without two."""
    answers, differ = judgement.answers, np.full(len(judgement.statuses), np.nan)
    cast = answers.loc[(answers["reason"] == "") & ~answers["gold"], ["question", "task", "annotation", "value"]]
    for question in questions or judgement.questions:
        own = cast[cast["question"] == question.name].sort_values("annotation", kind="stable")
        row = judgement.statuses.index.get_indexer(own["task"])
        turn, values = pd.Series(row).groupby(row).cumcount().to_numpy(), own["value"].to_numpy(object)
        first = np.empty(len(differ), object)
        first[row[turn == 0]] = values[turn == 0]
        second = row[turn == 1]
        differ[second] = np.fmax(differ[second], ~kinds.of(question).agree(question, first[second], values[turn == 1]))
    return pd.Series(differ, judgement.statuses.index)


def tie_break_votes(judgement: Judgement) -> np.ndarray:
    """What the rule takes for each task. One without two votes is taken to tie as often as the others."""
    differ = first_two_differ(judgement)
    return 2 + differ.fillna((differ.sum() + TYPICAL_TIES) / (differ.count() + 1)).to_numpy()
