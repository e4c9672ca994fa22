"""Each vote's chance of being wrong, where the classes have probabilities, and the votes that are suspect."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from crowdjury.model.judgement import Judgement

COLUMNS = ["task", "worker", "given", "suggested", "p_wrong"]
# A label that models have checked is listed if some other class has this chance. Between them, the labels below it
# hold only a few percent of the wrong ones.
WORTH_A_LOOK = 0.005


def with_doubts(
    answers: pd.DataFrame, probabilities: Mapping[str, pd.DataFrame], checked: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """The answers with `p_wrong`, and for a suspect the class that is `suggested`. Both tables are by question.

    A vote is suspect if another class is as likely as its own. A lone label has no rival of that sort, so where models
    have `checked` the labels, any real doubt is enough.
    """
    p_wrong, suggested = np.full(len(answers), np.nan), np.full(len(answers), None)
    is_vote = ((answers["reason"] == "") & ~answers["gold"]).to_numpy(bool)
    for tables, enough in ((probabilities, 1.0), (checked, WORTH_A_LOOK)):
        for question, table in tables.items():
            rows = np.flatnonzero(is_vote & (answers["question"] == question).to_numpy(bool))
            task, given = (
                pd.Index(known, dtype=object).get_indexer(answers[column].iloc[rows].to_numpy(object))
                for known, column in ((table.index, "task"), (table.columns, "value"))
            )
            rows, task, given = (each[(task >= 0) & (given >= 0)] for each in (rows, task, given))
            if len(rows) and table.shape[1] > 1:
                values = table.to_numpy(float)
                rival, own = _rivals(values, task, given), values[task, given]
                is_suspect = values[task, rival] >= np.minimum(own - 1e-9, enough)
                p_wrong[rows] = np.clip(1 - own, 0, 1)
                suggested[rows] = np.where(is_suspect, table.columns.to_numpy(object)[rival], None)
    return answers.assign(p_wrong=p_wrong, suggested=pd.Series(suggested, answers.index, object))


def suspects_of(answers: pd.DataFrame) -> pd.DataFrame:
    """Those of the answers that are suspect, the worst first, with their class as `given`."""
    found = answers[answers["suggested"].notna()] if "suggested" in answers else answers[:0]
    found = found.reindex(columns=["task", "worker", "question", "value", "suggested", "p_wrong"])
    return found.rename(columns={"value": "given"}).sort_values("p_wrong", ascending=False, kind="stable")


def suspect_lines(judgement: Judgement) -> Iterator[str]:
    if len(chances := suspects_of(judgement.answers)["p_wrong"]):
        yield (
            f"Answers that are probably wrong: {(chances > 0.5).sum():,}. "
            f"suspects.csv lists {len(chances):,}, of which about {chances.sum():,.0f} should be wrong."
        )


def _rivals(values: np.ndarray, task: np.ndarray, given: np.ndarray) -> np.ndarray:
    """For each vote, its task's likeliest other class."""
    first = values.argmax(axis=1)
    second = np.where(np.arange(values.shape[1]) == first[:, None], -1, values).argmax(axis=1)
    return np.where(given == first[task], second[task], first[task])
