"""Verdicts whose errors are known, with no engine behind them."""

import numpy as np
import pandas as pd

from crowdjury.engines.review import assess, plan_review


def world(seed, tasks=400, questions=1, hidden=0.0):
    """`truly` says which verdicts are wrong: as confidence claims, and a `hidden` share more. Questions err alike."""
    rng = np.random.default_rng(seed)
    confidence = 1 - rng.beta(0.7, 2, tasks) / 2
    truly = (rng.random(tasks) > confidence) | (rng.random(tasks) < hidden)
    table = pd.DataFrame({"task": np.arange(tasks), "confidence": confidence, "truly": truly.astype(float)})
    return table.merge(pd.DataFrame({"question": range(questions)}), how="cross")


def sheet(verdicts, size=100, seed=0):
    return plan_review(assess(verdicts), size, seed=seed).assign(done=True)


def answered(verdicts, draws, skipped=()):
    told = verdicts["task"].isin(draws["task"][draws["done"]]) & ~verdicts["task"].isin(skipped)
    return assess(verdicts.assign(wrong=verdicts["truly"].where(told)), draws)


def real_error(verdicts, review, among=slice(None)):
    return (verdicts["truly"].to_numpy() * ~review.checked)[among].mean()
