"""The crowds of `benchmarks.labels.drift`."""

from dataclasses import replace
from functools import partial

import numpy as np

from kit.crowds.labels import Crowd, simulate, skills


def drifting(seed: int, n_tasks: int, votes: int = 3, who: int = 1, later: float = 0.55, n_classes: int = 2) -> Crowd:
    """Five annotators are 80% right. Halfway through the tasks, the first few become right at the `later` rate."""
    crowd = simulate(seed, skills(seed, 5, easy=0.8, spread=0, n_classes=n_classes), n_tasks, votes, hard_share=0)
    table, rng = crowd.votes, np.random.default_rng([seed, 7])
    miss = np.where(rng.random(len(table)) < later, 0, rng.integers(1, n_classes, len(table)))
    has_changed = (table["worker"] < who) & (table["task"] >= n_tasks // 2)
    label = table["label"].mask(has_changed, (crowd.truth[table["task"]] + miss) % n_classes)
    return replace(crowd, votes=table.assign(label=label, time=table["task"]))


def tie_breaks_last(seed: int, n_tasks: int) -> Crowd:
    """Nobody changes, but once every task has two votes, the rest of the project is third votes on the split ones."""
    crowd = drifting(seed, n_tasks, who=0)
    table = crowd.votes
    is_third = table.groupby("task").cumcount() == 2
    is_split = table["task"].map(table[~is_third].groupby("task")["label"].nunique() > 1)
    return replace(crowd, votes=table.assign(time=table["time"] + n_tasks * is_third)[~is_third | is_split])


SCENARIOS = {
    "one falls to 55%": drifting,
    "one falls to 55%, 5 votes": partial(drifting, votes=5),
    "one falls to 55%, 2 votes": partial(drifting, votes=2),
    "one falls to 55%, 4 classes": partial(drifting, n_classes=4),
    "one falls to 20%": partial(drifting, later=0.2),
    "nobody changes": partial(drifting, who=0),
    "tasks get harder for all": partial(drifting, who=5, later=0.65),
    "tie-breaks come last": tie_breaks_last,
}
