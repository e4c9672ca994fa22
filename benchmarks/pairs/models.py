"""What simulated models' answers add to simulated votes, and whether confidence stays honest."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.crowds.pairs_models import KINDS, answers_of
from kit.output import Output, cells

SEEDS = range(4)
MODELS = {"useless": {"noise": 1e6}, "weak": {"noise": 3}, "good": {"noise": 1}, "good, scored": {"scored": True}}


def run(data: Path | None, out: Output) -> None:
    rows = []
    for kind, votes, seed, model in product(KINDS, (1, 2), SEEDS, MODELS):
        rng = np.random.default_rng(seed)
        project = KINDS[kind](rng, crowds.crowd(rng, 5), votes)
        models = answers_of(rng, project, **MODELS[model]).assign(time=0)
        both = infer_ranking(project.votes.assign(time=1), per_task=project.per_task, models=models)
        for name, result in (("none", both.without_models), (model, both)):
            right, confidence = result.tasks["side"] == project.side, result.tasks["confidence"]
            measures = {
                "right": right.mean(),
                "excess": confidence.mean() - right.mean(),
                "sure": (confidence >= 0.9).mean(),
                "wrong if sure": 1 - right[confidence >= 0.9].mean(),
                "tau": np.nan if kind == "one-off" else result.items["score"].corr(pd.Series(project.score), "kendall"),
                "converged": result.converged,
            }
            rows.append({"kind": kind, "votes": votes, "model": name, **measures})
    means = pd.DataFrame(rows).groupby(["kind", "votes", "model"], sort=False).mean()
    means.to_csv(out / "pairs-models-measures.csv")
    table = (cells(means, "{right:.3f}") + cells(means, " ({tau:.3f})")).unstack().loc[list(KINDS)]
    columns = {"Project": "{kind}", "Votes a task": "{votes}", "No model": "{none}"}
    out.publish("pairs-models", table, columns | {name.capitalize(): f"{{{name}}}" for name in MODELS})


if __name__ == "__main__":
    command.run(run)
