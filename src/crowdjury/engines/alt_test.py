"""Can a model replace the annotators? For any kind of answer, given how well two answers agree.

This is the alternative annotator test of Calderon, Reichart and Dror, "The Alternative Annotator Test for
LLM-as-a-Judge" (2025). Each annotator in turn is left out, and they and the model compete to agree with the others. We
depart from it in two ways. Annotators with too few tasks for a t-test are pooled as one, where the paper drops them.
And failing the test is a no only if the model is clearly worse than people; otherwise we say how many more votes would
decide.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from crowdjury.engines.leaks import UNCLEAR, Agreement, are_trusted

ALLOWANCE = 0.1
"""The paper's epsilon, at its strictest: a model is cheaper, so it may lose this share more of tasks than it wins."""
FALSE_DISCOVERY_RATE = 0.05
CLEARLY_WORSE = 0.01
"""The p-value below which people are clearly better than a model."""
FEWEST_TASKS = 30
GROWTH = np.geomspace(1, 100, 60)[1:]
"""The multiples of today's votes at which we ask whether the test would decide."""
COLUMNS = {
    "answers": int,
    "agreement": float,
    "people_agreement": float,
    "can_replace": "boolean",
    "votes_needed": "Int64",
    "leak_check": object,
}


def compare_with_people(votes: pd.DataFrame, models: pd.DataFrame, agreement: Agreement = np.equal) -> pd.DataFrame:
    """Score each model against people, beside how well people agree with each other.

    Args:
        votes: People's blind votes: `task`, `worker` and `answer`, one row for each task and worker.
        models: `task`, `model` and `answer`, one row for each task and model. With `fair` and `check`, as `leaks`
            gives them, only the answers that cannot have come from the votes can earn a yes.
        agreement: From two arrays of answers, how alike each pair is, from 0 to 1.

    Returns:
        By model: the number of its `answers`; its mean `agreement` with a person, and `people_agreement` with each
        other, both on its tasks that have two votes or more (with no such task, `agreement` is on the lone votes);
        `can_replace`; and, where that is missing, `votes_needed`: roughly how many more votes, each on a task that
        has one already, would decide. It is missing too if a hundred times the votes would not. `leak_check` is
        the model's `check`, unless all its answers are fair and trusted.
    """
    votes = votes[["task", "worker", "answer"]].reset_index(drop=True)
    pairs = votes[["task"]].reset_index().merge(votes[["task"]].reset_index(), on="task")
    own, other = pairs.loc[pairs["index_x"] != pairs["index_y"], ["index_x", "index_y"]].to_numpy(dtype=int).T
    answers = votes["answer"].to_numpy()
    others = np.bincount(own, minlength=len(votes))
    alike = np.bincount(own, agreement(answers[own], answers[other]), len(votes))
    votes = votes.assign(others=others, person=alike / np.maximum(others, 1))
    rows = {name: _score(votes, given, agreement) for name, given in models.groupby("model", observed=True)}
    index = pd.Index(list(rows), name="model", tupleize_cols=False)
    return pd.DataFrame(list(rows.values()), index=index, columns=list(COLUMNS)).astype(COLUMNS)


def scored_answers(votes: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """One model's trusted answers, or all of them while too few of those have met a vote."""
    trusted = model[are_trusted(model)]
    return trusted if trusted["task"].isin(votes["task"]).sum() >= FEWEST_TASKS else model


def _score(votes: pd.DataFrame, model: pd.DataFrame, agreement: Agreement) -> tuple[Any, ...]:
    if "check" not in model:
        return len(model), *_compare(votes, model, agreement), None
    scored = scored_answers(votes, model)
    alike, people, verdict, needed = _compare(votes, scored, agreement)
    # Seeing the votes can only flatter a model, so a no stands.
    if not are_trusted(scored).all() and (verdict or model["check"].iloc[0] != UNCLEAR):
        verdict, needed = None if verdict else verdict, None
    check = None if (model["fair"] & are_trusted(model)).all() else model["check"].iloc[0]
    return len(model), alike, people, verdict, needed, check


def _compare(votes: pd.DataFrame, model: pd.DataFrame, agreement: Agreement) -> tuple[Any, ...]:
    met = votes.merge(model[["task", "answer"]], on="task", suffixes=("", "_of_model"))
    met["alike"] = np.asarray(agreement(met["answer_of_model"].to_numpy(), met["answer"].to_numpy()), dtype=float)
    shared = met[met["others"] > 0]
    if shared.empty:
        return met["alike"].mean(), np.nan, None, FEWEST_TASKS
    with_others = (shared.groupby("task")["alike"].transform("sum") - shared["alike"]) / shared["others"]
    lead = np.sign((shared["person"] - with_others).round(9))

    worker = pd.Series(pd.factorize(shared["worker"])[0], index=shared.index)
    rival = worker.where(worker.groupby(worker).transform("size") >= FEWEST_TASKS, -1)
    leads = lead.groupby([rival, shared["task"]]).mean().groupby(level=0).agg(["size", "mean", "var"]).fillna(0)
    if (leads["size"] >= FEWEST_TASKS).any():
        leads = leads[leads["size"] >= FEWEST_TASKS]
    overall = lead.groupby(shared["task"]).mean()
    verdict, needed = _verdict(leads, overall, 1), None
    if verdict is None:
        enough = next((growth for growth in GROWTH if _verdict(leads, overall, growth) is not None), None)
        needed = None if enough is None else int(np.ceil((enough - 1) * shared["task"].nunique()))
    return shared["alike"].mean(), shared["person"].mean(), verdict, needed


def _verdict(leads: pd.DataFrame, overall: pd.Series, growth: float) -> bool | None:
    """Yes if the model beats half of the annotators. No if people lead clearly, and by more than the allowance.

    A lead is 1 on a task where the annotator agrees better with the others, and -1 where the model does. `leads` sums
    them up by annotator, and `overall` is their mean by task.
    """
    tasks = leads["size"].to_numpy() * growth
    if tasks.min() < FEWEST_TASKS:
        return None
    if _discoveries(_p_below(leads["mean"].to_numpy() - ALLOWANCE, leads["var"].to_numpy(), tasks)) >= len(tasks) / 2:
        return True
    is_clear = _p_below(-overall.mean(), np.var(overall), len(overall) * growth) < CLEARLY_WORSE
    return False if is_clear and overall.mean() > ALLOWANCE else None


def _p_below(mean: np.ndarray | float, variance: np.ndarray | float, size: np.ndarray | float) -> np.ndarray:
    """A t-test that the mean is below 0. One imagined disagreement keeps a record of ties from being certain."""
    return stdtr(size - 1, mean / np.sqrt((variance + 1 / size) / size))


def _discoveries(p_values: np.ndarray) -> int:
    """How many hypotheses the Benjamini-Yekutieli procedure rejects."""
    rank = np.arange(1, len(p_values) + 1)
    return int(rank[np.sort(p_values) <= FALSE_DISCOVERY_RATE * rank / len(rank) / (1 / rank).sum()].max(initial=0))
