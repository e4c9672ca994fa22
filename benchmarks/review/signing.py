"""How many answers show that a file with 2% error is under 5%, against a plain random sample of the same file."""

import numpy as np
import pandas as pd

from crowdjury.engines.review import assess, measure_error, plan_review
from kit.crowds.review_loop import infer, real_error
from kit.crowds.review_stress import crowd

TASKS, ERROR, TARGET = 2000, 0.02, 0.05
LOOK_EVERY = 5
MOST = 600
Z = 1.645

# Crowds of three votes a task that leave under 2% error. They are then fooled together on enough tasks to make it 2%.
CROWDS = {
    "the votes show most errors": {"easy": 0.95, "hard": 0.87, "spread": 0.02},
    "the votes show half": {"easy": 0.96, "hard": 0.9, "spread": 0.02},
    "the votes show none": {"easy": 0.99, "hard": 0.99, "spread": 0.005},
}


def answers_to_sign(skill: dict[str, float], seed: int) -> dict[str, float]:
    """Both stop at the first look at which the upper end is at the target. The engine is fitted only once."""
    project, rng = crowd(seed, TASKS, **skill), np.random.default_rng([seed, 4])
    result = infer(project)
    wrong = real_error(project, result).to_numpy(copy=True)
    shown = wrong.mean()
    wrong[rng.choice(np.flatnonzero(~wrong), max(round(ERROR * TASKS) - wrong.sum(), 0), replace=False)] = True
    verdicts = result.tasks[["confidence", "label"]].assign(task=range(TASKS)).reset_index(drop=True)

    state, draws = assess(verdicts), None
    while measure_error(state).high > TARGET and len(state.draws) < MOST:
        draws = pd.concat([draws, plan_review(state, LOOK_EVERY, seed=seed, target=TARGET).assign(done=True)])
        state = assess(verdicts.assign(wrong=np.where(verdicts["task"].isin(draws["task"]), wrong, np.nan)), draws)
    return {
        "error": 100 * wrong.mean(),
        "shown": 100 * shown,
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
