"""Let a project's votes overrule what it started from.

A trial fit measures each person's accuracy twice: on their earlier votes, and on those here. If the two differ, the
earlier votes count as a stranger's. A small difference is enough, as misplaced trust costs more than a fresh start.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from crowdjury import kinds
from crowdjury.judge.earlier.joining import with_earlier
from crowdjury.judge.earlier.keeping import as_given, latest_tasks
from crowdjury.kinds.engine import Fit, Votes
from crowdjury.model.earlier import EarlierTask, earlier_selves, renamed, voters
from crowdjury.model.judgement import Z_90
from crowdjury.model.tasks import Id

# These three lines are in standard errors.
FELL, ROSE, MODEL_FELL = 1.0, 1.6, 1.5
TEAM_FELL = 1.5  # if the median vote's author fell this far, the work itself has changed, and nothing is kept
CLEARLY_FELL, BEYOND_TEAM = 3.0, 2.0  # the lead is told, unless the whole team has fallen nearly as far
FEWEST_VOTES = 8  # votes beside another answer that it takes to show a change
PRIOR_VOTES = 5  # an engine draws a person's accuracy toward the team's, by about this many votes
SHARE_MOVED, SHARE_TASKS = 0.25, 30  # the shift in an answer's share that counts, and the tasks needed to see it
SAME_TASKS = 0.95  # this share of equal answers shows that tasks with the same ids are the same tasks


def still_believed(
    votes: Votes, tasks: Sequence[EarlierTask], fit: Callable[[Votes], Fit]
) -> tuple[list[EarlierTask], pd.DataFrame]:
    """The earlier tasks, with other names for the people who have changed, and without the models that have got worse.

    The table has the people who have clearly got worse: index worker; their accuracy `before` and `now`.
    """
    cast = votes.answers[~votes.answers["gold"]]
    tasks = _fewer_if_shares_moved(votes, cast, _without_repeats(votes, cast, tasks))
    selves = earlier_selves(voters(tasks).intersection(cast["worker"].unique().tolist()), tasks)
    trial = with_earlier(_latest(votes), renamed(tasks, selves))
    found = pd.DataFrame(columns=["before", "now", "change"], dtype=float)
    if selves and trial.earlier:
        found = _compare(fit(replace(trial, models=trial.models[:0])), trial.answers, selves)
    changed = {*found.index[(found["change"] < -FELL) | (found["change"] > ROSE)]}
    others = (found["change"].sum() - found["change"]) / max(found["change"].count() - 1, 1)
    worse = found.loc[found["change"] < np.minimum(-CLEARLY_FELL, others - BEYOND_TEAM), ["before", "now"]]
    if cast["worker"].astype(object).map(found["change"]).fillna(0).median() < -TEAM_FELL:
        return [], worse
    if "imported" in cast:  # whoever imports labels need not have made them
        changed |= {*cast.loc[cast["imported"], "worker"].unique().tolist()}
    tasks = renamed(tasks, {worker: name for worker, name in selves.items() if worker in changed})
    return _without_models(tasks, _worse_models(trial)), worse


def _without_repeats(votes: Votes, cast: pd.DataFrame, tasks: Sequence[EarlierTask]) -> Sequence[EarlierTask]:
    """A file may still hold last week's tasks, whose votes must not count twice. Or it may only use their ids again."""
    cast = cast[cast["task"].isin([task.id for task in tasks])]
    if cast.empty:
        return tasks
    here = dict(zip(zip(cast["task"], cast["worker"], strict=True), as_given(votes, cast), strict=True))
    alike = defaultdict[int, list[bool]](list)
    for task in tasks:
        alike[task.age] += [here[task.id, who] == answer for who, answer in task.votes if (task.id, who) in here]
    repeated, ids = {age for age, own in alike.items() if own and np.mean(own) >= SAME_TASKS}, set(cast["task"])
    return [task for task in tasks if not (task.age in repeated and task.id in ids)]


def _fewer_if_shares_moved(votes: Votes, cast: pd.DataFrame, tasks: Sequence[EarlierTask]) -> Sequence[EarlierTask]:
    """Beside many tasks where a class was rare, those who now choose it often would be taken for biased."""
    before = pd.Series([answer for task in tasks if not task.gold for _, answer in task.votes], dtype=object)
    if before.empty or (size := cast["task"].nunique()) < SHARE_TASKS:
        return tasks
    now = pd.Series(as_given(votes, cast), dtype=object).value_counts(normalize=True)
    if now.sub(before.value_counts(normalize=True), fill_value=0).abs().max() < SHARE_MOVED:
        return tasks
    return [task for at, task in enumerate(tasks) if at < size / 2 or task.gold]


def _latest(votes: Votes) -> Votes:
    """The latest tasks' votes, without times: with them, the engine would run its own search for changes."""
    tasks = latest_tasks(votes.answers)
    answers, models = (table[table["task"].isin(tasks)] for table in (votes.answers, votes.models))
    answers = answers.drop(columns="time", errors="ignore").assign(stamp="")
    return replace(votes, answers=answers, models=models, data={task: votes.data[task] for task in tasks})


def _compare(trial: Fit, answers: pd.DataFrame, selves: dict[Id, str]) -> pd.DataFrame:
    """By worker: their accuracy `before` and `now`, and the `change` in standard errors."""
    workers = trial.workers.reindex(columns=["accuracy", "accuracy_low", "accuracy_high"]).astype(float)
    now = workers.reindex(pd.Index(list(selves), dtype=object))
    before = workers.reindex(pd.Index(list(selves.values()), dtype=object)).set_axis(now.index)
    # Each interval counts on the side that faces the other.
    if_fell, if_rose = (
        np.hypot(lower["accuracy_high"] - lower["accuracy"], higher["accuracy"] - higher["accuracy_low"])
        for lower, higher in ((now, before), (before, now))
    )
    # Nothing contradicts a lone vote, so somebody who has cast little else looks average, however good they still are.
    is_checked = answers["task"].duplicated(keep=False) | bool(trial.verdicts and not trial.verdicts.question.per_task)
    checked = answers.loc[is_checked, "worker"].astype(object).value_counts().reindex(now.index, fill_value=0)
    usual = answers["worker"].astype(object).map(workers["accuracy"]).astype(float).mean()
    gap = now["accuracy"] - (checked * before["accuracy"] + PRIOR_VOTES * usual) / (checked + PRIOR_VOTES)
    change = (gap * Z_90 / np.where(gap < 0, if_fell, if_rose)).where(checked >= FEWEST_VOTES, 0)
    return pd.DataFrame({"before": before["accuracy"], "now": now["accuracy"], "change": change})


def _worse_models(votes: Votes) -> set[str]:
    """Models are compared with first votes only, because whether a task gets a second may depend on the model."""
    first = votes.answers[~votes.answers["gold"]].drop_duplicates("task").set_index("task")["value"]
    if (said := votes.models[votes.models["task"].isin(first.index)]).empty:
        return set()
    apart = kinds.of(votes.question).distance(votes.question, said["value"], first.loc[said["task"]])
    is_earlier, worse = said["task"].isin(votes.earlier).to_numpy(), set()
    for name, rows in said.groupby("model").indices.items():
        before, now = apart[rows][is_earlier[rows]], apart[rows][~is_earlier[rows]]
        if len(before) and len(now):
            error = apart[rows].std() * np.sqrt(1 / len(before) + 1 / len(now))
            worse |= {str(name)} if now.mean() - before.mean() > MODEL_FELL * error else set()
    return worse


def _without_models(tasks: list[EarlierTask], models: Collection[str]) -> list[EarlierTask]:
    if not models:
        return tasks
    return [
        structs.replace(task, models=tuple(said for said in task.models if said.model not in models)) for task in tasks
    ]
