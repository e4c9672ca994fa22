"""Claimed against real error of a ranking, beside undated models that were trained on its votes, and honest ones."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.crowds.pairs_models import KINDS, answers_of, trained_on
from kit.output import Output

SEEDS = range(5)
MODELS = {
    "none": lambda rng, project: None,
    "honest, good": answers_of,
    "honest, very good": lambda rng, project: answers_of(rng, project, noise=0.3),
    "trained": trained_on,
    "trained, noisy": lambda rng, project: trained_on(rng, project, noise=0.3),
    "trained on half": lambda rng, project: trained_on(rng, project, share=0.5),
}


def run(data: Path | None, out: Output) -> None:
    rows = []
    for kind, votes, seed, model in product(("recurring", "leaderboard"), (2, 3), SEEDS, MODELS):
        rng = np.random.default_rng(seed)
        project = KINDS[kind](rng, crowds.crowd(rng, 5), votes)
        result = infer_ranking(project.votes, per_task=project.per_task, models=MODELS[model](rng, project))
        items, confidence = result.items.sort_index(), result.tasks["confidence"]
        true_rank = pd.Series(-project.score).rank()[items.index]
        measures = {
            "has weight": (result.models["weight"] > 0).any(),
            "claimed if sure": 1 - confidence[confidence >= 0.9].mean(),
            "wrong if sure": (result.tasks["side"] != project.side)[confidence >= 0.9].mean(),
            "ranks covered": true_rank.between(items["rank_low"], items["rank_high"]).mean(),
        }
        rows.append({"kind": kind, "votes": votes, "model": model, **measures})
    means = pd.DataFrame(rows).groupby(["kind", "votes", "model"], sort=False).mean()
    means.to_csv(out / "pairs-leaks-measures.csv")
    columns = {
        "Project": "{kind}",
        "Model": "{model}",
        "Seeds with weight": "{has weight:.0%}",
        "Claimed error": "{claimed if sure:.1%}",
        "Real error": "{wrong if sure:.1%}",
        "Ranks within their 90% interval": "{ranks covered:.0%}",
    }
    out.publish("pairs-leaks", means.xs(2, level="votes"), columns)


if __name__ == "__main__":
    command.run(run)
