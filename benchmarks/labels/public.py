"""Accuracy and calibration on the public sets, beside crowd-kit."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.command import run
from crowdjury.engines.labels import ENGINES, infer_labels
from kit.crowds.labels_metrics import outcomes, score
from kit.crowds.labels_sets import BINARY, MULTI_CLASS, are_present, load
from kit.output import Output, cells, same
from kit.parts import saved

ANY_CLASSES = ("hard-easy", "dawid-skene", "majority")
PEERS = ("MajorityVote", "DawidSkene", "Wawa", "ZeroBasedSkill")
GROUPS = {"binary": BINARY, "multi-class": MULTI_CLASS}
DRAWS = 10
SCORES = {
    "Error": "{error_pct:.2f}",
    "Log-loss": "{log_loss:.3f}",
    "Sure": "{sure_pct:.1f}",
    "Sure and wrong": "{sure_wrong_pct:.1f}",
}
SLIDES = {
    "majority": 24.07,
    "er": 28.70,
    "te": 17.59,
    "pgd": 25.00,
    "er-split": 11.11,
    "te-split": 12.96,
    "pgd-split": 19.44,
}
"""The errors that the slides publish for bluebird."""


def ours(engine: str, votes: pd.DataFrame) -> pd.DataFrame:
    return infer_labels(votes, engine).probabilities


def crowd_kit(name: str, votes: pd.DataFrame) -> pd.DataFrame:
    from crowdkit import aggregation

    with warnings.catch_warnings(action="ignore"):
        model = getattr(aggregation, name)()
        if name in ("Wawa", "ZeroBasedSkill"):
            # Their predict_proba is this weighted vote, behind a check that fails with current scikit-learn.
            return aggregation.MajorityVote().fit_predict_proba(votes, model.fit(votes).skills_)
        return model.fit_predict_proba(votes)


def main(data: Path | None, out: Output) -> None:
    if not are_present(data, "the public sets"):
        return
    scores, verdicts = {}, {}
    for group, names in GROUPS.items():
        engines = ENGINES if group == "binary" else ANY_CLASSES
        methods: dict[str, Callable] = {engine: partial(ours, engine) for engine in engines}
        methods |= {f"crowd-kit {peer}": partial(crowd_kit, peer) for peer in PEERS}
        for name in names:
            votes, truth = load(data, name)
            for method, fit in methods.items():
                probabilities = saved(out.folder, f"labels, {name}, {method}", fit, votes)
                scores[group, method, name] = score(probabilities, truth)
                verdicts[group, method, name] = outcomes(probabilities, truth)
    table = pd.DataFrame(scores).T.rename_axis(["group", "method", "set"])
    table.to_csv(out / "labels-public.csv")
    means = table.groupby(["group", "method"], sort=False).mean()
    for_each = {"Method": "{method}"} | SCORES
    out.publish("labels-binary", means.xs("binary"), for_each)
    out.publish("labels-multi-class", means.xs("multi-class"), for_each)
    errors = table["error_pct"].droplevel("group").unstack("method").loc[[*BINARY, *MULTI_CLASS]]
    shown = ("hard-easy", "majority", "crowd-kit DawidSkene", "crowd-kit ZeroBasedSkill")
    out.publish("labels-errors", errors, {"Set": "{set}"} | same(shown, ".2f"))
    out.publish("labels-hard-easy", table.xs("hard-easy", level="method"), {"Set": "{set}"} | SCORES)
    slides = pd.DataFrame({"Published": SLIDES, "Ours": errors.loc["bluebird", list(SLIDES)]})
    out.publish("labels-slides", slides, {"Method": "{index}"} | same(slides, ".2f"))
    reliability_diagram(pd.concat(verdicts, names=["group", "method", "set", "task"]), out / "labels-reliability.png")
    out.publish_plot("labels-reliability.png")


def few_votes(data: Path | None, out: Output) -> None:
    """The regime of a live project, on the sets that have ten votes a task to draw from."""
    if not are_present(data, "few votes"):
        return
    scores = {}
    for name in ("bluebird", "dog_2group_hard", "rte", "sp_amt", "zencrowd_all"):
        votes, truth = load(data, name)
        for draw in range(DRAWS):
            by_task = votes.sample(frac=1, random_state=draw).groupby("task")
            kept = {str(count): by_task.head(count) for count in (1, 2, 3, 5, 7)}
            overlap = kept["3"][
                kept["3"]["task"].isin(votes["task"].drop_duplicates().sample(frac=0.1, random_state=draw))
            ]
            kept["1, and 3 on a tenth"] = pd.concat([kept["1"], overlap]).drop_duplicates()
            for count, drawn in kept.items():
                for engine in ANY_CLASSES:
                    scores[count, engine, name, draw] = score(ours(engine, drawn), truth)
    means = pd.DataFrame(scores).T.groupby(level=[0, 1]).mean().rename_axis(["votes", "engine"])
    table = cells(means, "{error_pct:.1f} / {log_loss:.3f}").unstack().join(means.xs("hard-easy", level="engine"))
    sure = {"hard-easy: sure": "{sure_pct:.1f}", "Sure and wrong": "{sure_wrong_pct:.1f}"}
    out.publish("labels-few-votes", table, {"Votes a task": "{votes}"} | same(ANY_CLASSES) | sure)


def fewer_workers(data: Path | None, out: Output) -> None:
    """How much the two sets on which methods differ most owe to the luck of who voted."""
    if not are_present(data, "fewer annotators"):
        return
    errors = {}
    for name in ("bluebird", "duck"):
        votes, truth = load(data, name)
        workers = votes["worker"].drop_duplicates()
        draws = [votes[votes["worker"].isin(workers.sample(frac=0.8, random_state=draw))] for draw in range(DRAWS)]
        for engine in ANY_CLASSES:
            each = [score(ours(engine, kept), truth)["error_pct"] for kept in draws]
            errors.setdefault(name, {})[engine] = f"{min(each):.0f} to {max(each):.0f}"
    out.publish("labels-fewer-workers", pd.DataFrame(errors).T.rename_axis("Set"))


def reliability_diagram(verdicts: pd.DataFrame, path: Path) -> None:
    """Claimed confidence against the share that was right, with every set weighing the same."""
    verdicts["weight"] = 1 / verdicts.groupby(["method", "set"])["credit"].transform("size")
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    for axes, group in zip(figure.subplots(1, 2), GROUPS, strict=True):
        floor = 0.4 if group == "binary" else 0.2
        axes.plot([floor, 1], [floor, 1], color="0.7", linestyle="--", label="perfectly calibrated")
        for method in ("hard-easy", "majority", "crowd-kit DawidSkene"):
            tasks = verdicts.xs((group, method), level=["group", "method"])
            bins = np.digitize(tasks["confidence"], [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98])
            sums = tasks[["confidence", "credit"]].mul(tasks["weight"], axis=0).groupby(bins).sum()
            weight = tasks["weight"].groupby(bins).sum()
            points = sums.div(weight, axis=0)[weight > 0.002 * weight.sum()]
            (line,) = axes.plot(points["confidence"], points["credit"], label=method)
            area = 900 * weight[points.index] / weight.sum()
            axes.scatter(points["confidence"], points["credit"], s=area, color=line.get_color(), alpha=0.6)
        axes.set(xlabel="confidence (a dot's area is its share of tasks)", ylabel="share of verdicts that are right")
        axes.set(title=f"{len(GROUPS[group])} {group} sets", xlim=(floor, 1.04), ylim=(floor, 1.04))
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    run(main, few_votes, fewer_workers)
