"""How many answers show that a file with 2% error is under 5%, against a plain random sample of the same file."""

from functools import partial

import numpy as np
import pandas as pd

from crowdjury.engines.review import assess, measure_error, plan_review
from kit.crowds.review_loop import infer, real_error
from kit.crowds.review_stress import crowd

TASKS, TARGET = 2000, 0.05
LOOK_EVERY = 10
MOST = 500
Z = 1.645


def answers_to_sign(skill: dict[str, float], error: float, seed: int) -> dict[str, float]:
    """Both stop at the first look at which the upper end is at the target. The engine is fitted only once.

    A crowd with this `skill` gives three votes a task, and is then fooled together until the file has this `error`.
    """
    project, rng = crowd(seed, TASKS, **skill), np.random.default_rng([seed, 4])
    result = infer(project)
    wrong = real_error(project, result).to_numpy(copy=True)
    wrong[rng.choice(np.flatnonzero(~wrong), max(round(error * TASKS) - wrong.sum(), 0), replace=False)] = True
    verdicts = result.tasks[["confidence", "label"]].assign(task=range(TASKS)).reset_index(drop=True)

    state, draws = assess(verdicts), None
    while measure_error(state).high > TARGET and len(state.draws) < MOST:
        draws = pd.concat([draws, plan_review(state, LOOK_EVERY, seed=seed, target=TARGET).assign(done=True)])
        state = assess(verdicts.assign(wrong=np.where(verdicts["task"].isin(draws["task"]), wrong, np.nan)), draws)
    return {
        "error": 100 * wrong.mean(),
        "wrongly": 100.0 * (measure_error(state).high <= TARGET < wrong[~state.checked].sum() / TASKS),
        "ours": len(state.draws),
        "picks": (state.draws["chance"] == 0).sum(),
        "plain": np.mean([_plain(rng.permutation(wrong)) for _ in range(100)]),
    }


def _plain(wrong: np.ndarray) -> int:
    """By Wilson's 90% interval, for tasks in this order."""
    answers = np.arange(LOOK_EVERY, MOST + 1, LOOK_EVERY)
    errors = wrong.cumsum()[answers - 1]
    high = (errors + Z**2 / 2 + Z * np.sqrt(errors * (1 - errors / answers) + Z**2 / 4)) / (answers + Z**2)
    return int(answers[high <= TARGET].min(initial=MOST))


FAIR, GOOD, FLAWLESS = (
    {"easy": easy, "hard": hard, "spread": 0.01} for easy, hard in ((0.95, 0.87), (0.96, 0.9), (0.99, 0.99))
)
RUNS = {
    "the votes show nearly all errors": partial(answers_to_sign, FAIR, 0.02),
    "the votes show over half": partial(answers_to_sign, GOOD, 0.02),
    "the votes show none": partial(answers_to_sign, FLAWLESS, 0.02),
    "one that is over the target": partial(answers_to_sign, GOOD, 0.06),
}
