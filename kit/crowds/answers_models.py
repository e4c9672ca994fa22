"""The crowds of `benchmarks.models.kinds`: models of every sort, on the kinds that have no classes."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.regions.geometry import BOX, SEGMENT, SPAN
from crowdjury.judge.models.weighing import learn_weights
from crowdjury.judge.standing import decide_standing
from crowdjury.model.ballots import model_table
from kit.crowds import ratings, regions, sets
from kit.few_tasks import project

TASKS = 400
EARLY = "2024-01-01 00:00:00"  # before the votes of a `project`


def _regions(shape, seed, **habits):
    careful = regions.Habits(miss=0.08, mislabel=0.04, slip=0.05, objects=1.5, votes=6, tasks=TASKS, workers=6)
    return regions.simulate(shape, replace(careful, **habits), seed)


# By name: the kind, its tolerance, and a seed's crowd with six votes a task.
CROWDS: dict[str, tuple[str, float | None, Callable]] = {
    "ratings": ("rating", 1.5, partial(ratings.simulate, n_tasks=TASKS, votes=6, levels=0.5)),
    "ratings, errors shared": ("rating", 1.5, partial(ratings.simulate, n_tasks=TASKS, votes=6, shared=0.5)),
    "several choices": ("multilabel", None, partial(sets.ticking, tasks=TASKS, votes=6, hit=0.88, false=0.01)),
    "faint options": (
        "multilabel",
        None,
        partial(sets.ticking, tasks=TASKS, votes=6, hit=0.85, false=0.005, salience=1.5),
    ),
    "taxonomy": ("taxonomy", None, partial(sets.one_path, tasks=TASKS, votes=6)),
    "orders": ("order", None, partial(sets.ordering, tasks=TASKS, votes=6, items=4, noise=0.5)),
    "spans": ("spans", None, partial(_regions, SPAN)),
    "spans, mostly empty": ("spans", None, partial(_regions, SPAN, objects=0.5, miss=0.25)),
    "boxes, with decoys": ("boxes", None, partial(_regions, BOX, lure=0.15)),
    "segments": ("segments", None, partial(_regions, SEGMENT)),
}


def outcomes(name: str, seed: int, models: Iterable[str] | None = None) -> pd.DataFrame:
    """By model and task: `votes`, `confidence`, whether the verdict is `right`, and the models' `weight`.

    A task keeps one to three votes. The fourth is the model "like a person", and the verdict of the last three is
    "like the crowd", so both share people's errors. "good" is right on 80% of the tasks, and like a person on the rest.
    "lazy" gives the commonest answer on 70%, and is good on the rest. A model that is not "undated" is dated before
    the votes.
    """
    kind, tolerance, simulate = CROWDS[name]
    crowd, rng = simulate(seed), np.random.default_rng([seed, 5])
    votes = crowd.votes.sample(frac=1, random_state=seed).sort_values("task", kind="stable")
    place = votes.groupby("task").cumcount()
    whole = project(kind, votes[place <= votes["task"] % 3].assign(time=0), tolerance=tolerance)
    right_answers = pd.DataFrame({"task": range(TASKS), "worker": 0, "answer": [crowd.truth[t] for t in range(TASKS)]})
    truth, person, first = (
        project(kind, each).ballots.answers["answer"].to_numpy(object)
        for each in (right_answers, votes[place == 3], votes[place == 0])
    )
    alone, others = whole.fit(), project(kind, votes[place >= 3], tolerance=tolerance).fit()
    verdicts, consensus = (each.tasks["verdict"].loc[range(TASKS)].to_numpy(object) for each in (alone, others))
    good, commonest = np.where(rng.random(TASKS) < 0.8, truth, person), pd.Series(first).mode()[0]
    said = {
        "perfect": [truth],
        "good": [good],
        "good, undated": [good],
        "six copies of it": [good] * 6,
        "like a person": [person],
        "like the crowd": [consensus],
        "lazy": [np.where(rng.random(TASKS) < 0.7, commonest, good)],
        "shuffled": [rng.permutation(good)],
        "constant": [[commonest] * TASKS],
        "the verdicts, undated": [verdicts],
        "the verdicts, misdated": [verdicts],
        "half the verdicts, undated": [np.where(rng.random(TASKS) < 0.5, verdicts, person)],
        "the first votes, undated": [first],
    }
    fits = {"none": alone.fit}
    for model in models or said:
        rows = [(t, f"model {n}", "answer", one[t], np.nan) for n, one in enumerate(said[model]) for t in range(TASKS)]
        table = model_table(rows).assign(stamp="" if "undated" in model else EARLY)
        evidence = decide_standing(replace(whole.ballots, models=table), whole.policy)
        fits[model] = learn_weights(alone.fit, evidence.votes["answer"])
    right = kinds.named(kind).agree(alone.question, verdicts, truth)
    return pd.concat(
        {
            model: fit.verdicts.tasks.loc[range(TASKS), ["votes", "confidence"]].assign(
                right=right, weight=sum(fit.parameters.model_weights.values())
            )
            for model, fit in fits.items()
        },
        names=["model", "task"],
    )
