"""Let models check labels that have no second vote. `engines/labels/label_check.py` has the maths.

The check takes the models at their word, and gives each label its chance of being wrong. That finds the suspects, and
decides which tasks are worth a vote. A model that has seen the labels would confirm them all, so the check may change
a verdict, but makes none surer than people and the trusted answers do (`weighing.py`).
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdjury.engines import models as maths
from crowdjury.engines.labels import label_check
from crowdjury.engines.labels.votes import LabelVotes
from crowdjury.engines.leaks import only_suspects_were_asked_again
from crowdjury.engines.lookup import Lookup
from crowdjury.kinds.engine import Fit, Votes

# Once second votes have gone to the suspects, people's engine has learnt from the worst labels, and misjudges the rest.
# This is about the confidence that it gives a lone vote while it knows nothing.
UNKNOWN_VOTER = 0.65
SUREST_SCORE = 0.9999
FEWEST_CHECKED = 30  # tasks with a second vote or gold, under which people's engine has little but its prior

_NO_SURER = (
    "Models checked the single labels on {!r}. If they were not trained on these labels, the suspects are nearly all "
    "the wrong ones. We cannot tell, so they settle none of the others. A review measures how many are left."
)


@dataclass(frozen=True)
class Check:
    learnt: label_check.CheckParameters
    models: list[str]  # in the order of its parameters
    floors: list[float]  # by model: what a probability of 0 stands for, given its rounding
    scores_are_chances: Lookup  # by model: its scores are all from 0 to 1
    only_trusted: bool  # one that repeats the labels would outweigh those that have not seen them
    decides: bool  # verdicts follow it. Otherwise it only finds suspects
    steered: bool  # second votes went to the suspects


def learn_check(votes: Votes, people: LabelVotes, answers: maths.ModelAnswers, before: np.ndarray) -> Check | None:
    """None unless most tasks came with one label, and a model knows something of them."""
    imported = votes.answers.loc[votes.answers.get("imported", pd.Series(False, votes.answers.index)), "task"]
    half = np.count_nonzero(people.per_task) / 2
    were_imported = bool(len(imported.drop_duplicates(keep=False)) > half)
    if people.n_classes < 2 or not (were_imported or (people.per_task == 1).sum() > half):
        return None
    trusted, unclear = maths.trusted_and_unclear(answers)
    has_chances = answers.chances is not None
    useful = maths.are_useful(before, people, answers, trusted)
    only_trusted = bool((useful[answers.model] & trusted).sum() > half)
    if only_trusted and not (has_chances or were_imported):
        return None
    if not only_trusted:
        useful = maths.are_useful(before, people, answers, trusted | unclear)
    if not useful.any():
        return None
    scores = pd.Series(answers.score).groupby(answers.model).agg(["min", "max"]).reindex(range(len(useful)))
    in_range = Lookup.of(answers.models, ((scores["min"] >= 0) & (scores["max"] <= 1)).to_numpy(bool), False)
    names, floors = answers.models[useful].tolist(), [_floor(answers, at) for at in np.flatnonzero(useful).tolist()]
    log_chances = _log_chances(names, floors, in_range, only_trusted, people, answers)
    learnt = label_check.fit(people, log_chances, know_shares=has_chances)
    hit = log_chances.sum(axis=0).argmax(axis=1)[people.task] == people.label
    steered = only_suspects_were_asked_again(pd.DataFrame({"task": people.task, "worker": people.worker, "hit": hit}))
    return Check(learnt, names, floors, in_range, only_trusted, has_chances or were_imported, steered)


def run_check(check: Check, people: LabelVotes, answers: maths.ModelAnswers) -> tuple[np.ndarray, np.ndarray]:
    """Which tasks the models have answered, and for each of those the classes' probabilities."""
    logs = _log_chances(check.models, check.floors, check.scores_are_chances, check.only_trusted, people, answers)
    answered = np.asarray(logs.any(axis=(0, 2)))
    found = label_check.predict(check.learnt, people, logs)
    return answered, found if answered.all() else found[answered]


def with_findings(fit: Fit, check: Check, people: LabelVotes) -> Fit:
    """The fit with a note for the lead, and with accuracies that asking only about suspects has not bent."""
    assert fit.verdicts and fit.verdicts.checked is not None
    checked = fit.verdicts.checked
    if check.decides and not check.only_trusted:
        fit = replace(fit, notes=(*fit.notes, _NO_SURER.format(fit.verdicts.question.name)))
    if check.decides and check.steered and not check.only_trusted:  # each has UNKNOWN_VOTER for its ceiling
        fit = replace(fit, parameters=replace(fit.parameters, lone_votes_assumed=True))
    knows_better = check.steered or (check.only_trusted and people.checked.sum() < FEWEST_CHECKED)
    if not (check.decides and knows_better):
        return fit
    task = checked.index.get_indexer(people.tasks)[people.task]
    right = pd.Series(checked.to_numpy()[task, people.label]).where(task >= 0)
    accuracy = right.groupby(people.worker).mean().set_axis(people.workers)
    # The check has no intervals, and people's engine's are around its own figures.
    unknown = dict.fromkeys(fit.workers.filter(like="accuracy_"), np.nan)
    workers = fit.workers.assign(accuracy=accuracy, **unknown)
    return replace(fit, workers=workers.sort_values("accuracy", ascending=False, kind="stable"))


def ceilings(check: Check, people: LabelVotes, by_people: np.ndarray, with_trusted: np.ndarray) -> np.ndarray:
    """By task: the most confidence that the check may give."""
    ceiling = np.maximum(by_people.max(axis=1), with_trusted.max(axis=1))
    if not check.steered:
        return ceiling
    return np.where(
        (people.per_task == 1) & (not check.only_trusted), UNKNOWN_VOTER, np.maximum(ceiling, UNKNOWN_VOTER)
    )


def no_surer_than(ceiling: np.ndarray, checked: np.ndarray) -> np.ndarray:
    """Mix each row with even chances, so that certainty would come to its ceiling. The order of the classes stays."""
    even = 1 / checked.shape[1]
    kept = np.clip((ceiling - even) / (1 - even), maths.TIE_BREAK, 1)[:, None]
    mixed = checked * kept
    mixed += (1 - kept) * even
    return mixed


def chance_all_wrong(checked: np.ndarray, answered: np.ndarray, people: LabelVotes) -> np.ndarray:
    """By task: the chance that the likeliest of the classes that people chose is wrong. NaN if it was not checked."""
    best, own = np.zeros(people.n_tasks), answered[people.task]
    np.maximum.at(best, people.task[own], checked[(np.cumsum(answered) - 1)[people.task[own]], people.label[own]])
    return np.where(answered & (people.per_task > 0), 1 - best, np.nan)


def _floor(answers: maths.ModelAnswers, model: int) -> float:
    if answers.chances is None:
        return 0.0
    own = answers.chances[answers.model == model]
    return max(float(own.min(where=own > 0, initial=1e-2)) / 2, 1e-30)


def _log_chances(
    models: list[str],
    floors: list[float],
    scores_are_chances: Lookup,
    only_trusted: bool,
    people: LabelVotes,
    answers: maths.ModelAnswers,
) -> np.ndarray:
    """By model, task and class. Without probabilities, an answer's class gets its score, or else its score's rank."""
    trusted, unclear = maths.trusted_and_unclear(answers)
    n_classes, chosen = people.n_classes, trusted if only_trusted else trusted | unclear
    as_given = scores_are_chances[answers.models][answers.model] & ~np.isnan(answers.score)
    score = np.where(as_given, answers.score, 0.5 + answers.rank / 2).clip(1.01 / n_classes, SUREST_SCORE)
    stated = np.zeros(len(score), bool) if answers.chances is None else answers.chances.any(axis=1)
    logs = np.zeros((len(models), people.n_tasks, n_classes), np.float32)
    for own, at, floor in zip(logs, answers.models.get_indexer(models), floors, strict=True):
        rows = chosen & (answers.model == at) & ~stated & (answers.label >= 0)
        own[answers.task[rows], answers.label[rows]] = np.log(score[rows] / (1 - score[rows]) * (n_classes - 1))
        if answers.chances is not None:
            rows = chosen & (answers.model == at) & stated
            own[answers.task[rows]] = np.log(np.maximum(answers.chances[rows], floor or 1e-6))
    return logs
