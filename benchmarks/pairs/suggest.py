"""How many suggested comparisons match 2,000 random ones: 100 items, 20 simulated annotators, batches of 100."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import command
from benchmarks.pairs.output import save
from benchmarks.pairs.public import tau
from crowdjury.engines.pairs import infer_ranking
from crowdjury.kinds.comparison.next_pairs import next_pairs
from kit.crowds import pairs as crowds
from kit.output import Output
from kit.parts import saved

ITEMS, BATCH, BATCHES, SEEDS, TOP = 100, 100, 20, range(20), 10
POLICIES = ("random", "suggested", "suggested for the top 10")


def campaign(sd: float, policy: str, seed: int) -> list[dict[str, float]]:
    """From no votes at all, one vote a comparison. A seed has the same items and annotators under every policy."""
    rng = np.random.default_rng(seed)
    people, score = crowds.crowd(rng), rng.normal(0, sd, ITEMS)
    best = np.argsort(-score)[:TOP]
    result, votes, rows = infer_ranking(pd.DataFrame()), [], []
    for batch in range(1, BATCHES + 1):
        if policy == "random":
            left, right = crowds.random_pairs(rng, ITEMS, BATCH)
        else:
            top = None if policy == "suggested" else TOP
            asked = next_pairs(result.items, result.pairs, BATCH, top=top, new_items=range(ITEMS), seed=batch)
            left, right = asked["left"].to_numpy(int), asked["right"].to_numpy(int)
        votes.append(crowds.cast(rng, people, score, left, right, score[left] - score[right], 1).votes)
        result = infer_ranking(pd.concat(votes).drop(columns="task"))
        found = result.items["score"].nlargest(TOP).index.isin(best).mean()
        rows.append(
            {"comparisons": batch * BATCH, "tau": tau(result.items["score"], pd.Series(score)), "top 10": found}
        )
    return rows


def mean_curve(sd: float, policy: str) -> pd.DataFrame:
    return pd.DataFrame(row for seed in SEEDS for row in campaign(sd, policy, seed)).groupby("comparisons").mean()


def run(data: Path | None, out: Output) -> None:
    figure, summary = Figure(figsize=(13, 3.4), layout="constrained"), {}
    panels = iter(figure.subplots(1, 4))
    for sd in (2, 1):
        curves = {
            policy: saved(out.folder, f"pairs, suggest, {sd}, {policy}", mean_curve, sd, policy) for policy in POLICIES
        }
        for metric in ("tau", "top 10"):
            axes, goal = next(panels), curves["random"][metric].iloc[-1]
            summary[sd, metric] = {f"Random, at {BATCH * BATCHES:,}": f"{goal:.3f}"}
            for policy, curve in curves.items():
                axes.plot(curve[metric].iloc[2:], label=policy)
                if policy != "random":
                    count = np.interp(goal, curve[metric].cummax(), curve.index, right=np.inf)
                    needed = f"{count:,.0f}" if np.isfinite(count) else f"over {curve.index[-1]:,}"
                    summary[sd, metric][policy.capitalize()] = needed
            axes.axhline(goal, color="0.75", lw=1)
            axes.set(
                title=f"{'tau' if metric == 'tau' else 'share of top 10 found'}, score sd {sd}", xlabel="comparisons"
            )
    table = pd.DataFrame(summary).T.rename_axis(["Score sd", "Measure"])
    out.publish("pairs-suggest", table.rename(index={"top 10": "share of the top 10 found"}))
    figure.axes[0].legend(frameon=False)
    save(figure, out, "suggest")


if __name__ == "__main__":
    command.run(run)
