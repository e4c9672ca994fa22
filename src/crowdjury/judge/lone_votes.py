"""Tell what the votes have shown from what the engine only assumes.

Nothing contradicts a lone vote. Where most tasks have one, and little has been checked, its confidence is the engine's
prior for an unknown annotator, whether 2% of the labels are wrong or 40%. That still ranks the rows, and keeps them
from settling. But no error, accuracy or forecast that rests on it is shown.
"""

import pandas as pd

from crowdjury.judge.models.checking import FEWEST_CHECKED
from crowdjury.kinds.engine import Fit, Votes


def are_assumed(fit: Fit, votes: Votes) -> bool:
    """Whether this question's lone votes have only that prior."""
    assert fit.verdicts
    if fit.verdicts.probabilities is None or any(weight > 0 for weight in fit.parameters.model_weights.values()):
        return False
    counts, gold = fit.verdicts.tasks["votes"], votes.answers.loc[votes.answers["gold"], "task"]
    checked = (counts > 1) | ((counts > 0) & counts.index.isin(gold))
    return bool(checked.sum() + _checked_earlier(votes) < min(FEWEST_CHECKED, (counts > 0).sum() / 2))


def _checked_earlier(votes: Votes) -> int:
    """The earlier tasks that checked this project's voters. None count if most of its votes are by strangers."""
    if not votes.earlier:
        return 0
    answers, is_earlier = votes.answers, votes.answers["task"].isin(votes.earlier)
    checked = answers[is_earlier & answers["task"].duplicated(keep=False)]
    voters = answers.loc[~is_earlier & ~answers["gold"], "worker"]
    are_known = voters.isin(checked["worker"]).mean() > 1 / 2
    return checked.loc[checked["worker"].isin(voters), "task"].nunique() if are_known else 0


def assumed(tasks: pd.DataFrame) -> pd.Series:
    """For each row of `Judgement.tasks`. A result that an earlier version saved has no such column."""
    return tasks["confidence_assumed"] if "confidence_assumed" in tasks else pd.Series(False, tasks.index)


def without_assumed_accuracy(workers: pd.DataFrame, tasks: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Somebody who was the only voter on each of their tasks has no accuracy yet."""
    workers = workers.copy()
    for question, own in tasks[assumed(tasks)].groupby("question")["task"]:
        cast = answers[(answers["question"] == question) & (answers["reason"] == "")]
        known = workers["worker"].isin(cast.loc[~cast["task"].isin(own), "worker"])
        workers.loc[(workers["question"] == question) & ~known, workers.columns.str.startswith("accuracy")] = None
    return workers
