"""The crowds of `benchmarks.pairs.voices`."""

from dataclasses import replace

import numpy as np

from kit.crowds import pairs as crowds

SEEDS, TASKS = range(40), 400
KINDS = {
    "recurring": lambda rng, people: crowds.recurring(rng, people, 100, TASKS, 5),
    "one-off": lambda rng, people: crowds.one_off(rng, people, TASKS, 5),
}


def project_of(crowd: str, kind: str, seed: int) -> crowds.Project:
    """Five equal annotators answer every task. Annotator 1 copies annotator 0, or tosses coins from half-way."""
    rng = np.random.default_rng(seed)
    project = KINDS[kind](rng, crowds.Crowd(np.ones(5), np.zeros(5)))
    votes = project.votes.assign(time=project.votes["task"])
    own = votes["worker"] == 1
    if crowd == "copier":
        votes.loc[own, "winner"] = votes.loc[votes["worker"] == 0, "winner"].to_numpy()
    if crowd == "tires":
        tossed = votes["left"].where(rng.random(len(votes)) < 0.5, votes["right"])
        votes["winner"] = votes["winner"].mask(own & (votes["time"] >= TASKS / 2), tossed)
    return replace(project, votes=votes)
