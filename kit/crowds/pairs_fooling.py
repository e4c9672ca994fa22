"""The crowds of `benchmarks.pairs.fooling`."""

import numpy as np

from kit.crowds import pairs as crowds

ANNOTATORS, VOTES = 5, 3
KINDS = {
    "recurring": lambda rng, people, tasks: crowds.recurring(rng, people, int(1.5 * tasks**0.6), tasks, VOTES),
    "one-off": lambda rng, people, tasks: crowds.one_off(rng, people, tasks, VOTES),
    "leaderboard": lambda rng, people, tasks: crowds.leaderboard(rng, people, 6, tasks, VOTES),
}
CROWDS = {  # skill and side bias
    "coin tosses": (0, 0),
    "always left": (0, 30),
    "90% left": (0, 2.2),
    "70% left": (0, 0.85),
    "3 of 5 always left": ([0, 0, 0, 1, 1], [30, 30, 30, 0, 0]),
    "careful": (1, 0),
}


def project_of(crowd: str, kind: str, tasks: int, seed: int) -> crowds.Project:
    people = crowds.Crowd(*(np.broadcast_to(each, ANNOTATORS) for each in CROWDS[crowd]))
    return KINDS[kind](np.random.default_rng([seed, tasks]), people, tasks)
