"""Whether wrong labels come first and `p_wrong` holds: on real labels, on crowds, and on cases built to break it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores

import crowdjury
from kit.crowds import labels_sets
from kit.crowds import suspects as cases
from kit.output import Output

SIZE, VOTES_A_TASK = 5000, 3
COLUMNS = {
    "Labels": "{index}",
    "Wrong": "{wrong:,.0f}",
    "Sum of `p_wrong`": "{claimed:,.0f}",
    "cleanlab's count": "{cleanlab count:,.0f}",
    "Average precision": "{precision:.3f}",
    "cleanlab's": "{cleanlab precision:.3f}",
    "Over 0.5: answers": "{likely:,.0f}",
    "Claimed wrong, %": "{likely claimed:.0f}",
    "Really, %": "{likely wrong:.0f}",
}


def lone_labels(data: Path | None, out: Output) -> None:
    usual = cases.simulate(SIZE)
    sets = {
        "simulated: a calibrated model, 90% right": usual,
        "two classes": cases.simulate(SIZE, classes=2, skill=2),
        "100 classes": cases.simulate(SIZE, classes=100, skill=4),
        "300 tasks": cases.simulate(300),
        "an overconfident model": cases.overconfident(usual),
        "a weak model, 40% right": cases.simulate(SIZE, skill=1.2),
        "wrong labels in three classes only": cases.simulate(SIZE, mixed_up=True),
        "a model that has learnt half of the labels": cases.trained_on_labels(usual, 0.5),
        "one that has learnt them all": cases.trained_on_labels(usual),
        "no wrong labels": cases.simulate(SIZE, noise=0),
        "none, and an overconfident model": cases.overconfident(cases.simulate(SIZE, noise=0)),
        "none, and a weak model": cases.simulate(SIZE, noise=0, skill=1.2),
    }
    if real := cases.cifar10h(data):
        sets = {"cifar10h": real, "cifar10h's true labels": replace(real, given=real.truth)} | sets
    out.publish("suspects-lone", pd.DataFrame({name: _lone(each) for name, each in sets.items()}).T, COLUMNS)


def _lone(data: cases.Labelled) -> dict[str, float]:
    found = crowdjury.infer_labels(data.votes(), models=data.models())
    quality = get_label_quality_scores(data.given, data.probabilities)
    return _figures(data.wrong, cases.p_wrong(found.suspects, len(data.given))) | {
        "cleanlab count": find_label_issues(data.given, data.probabilities, n_jobs=1).sum(),
        "cleanlab precision": cases.average_precision(data.wrong, 2 - quality),
    }


def crowds(data: Path | None, out: Output) -> None:
    if not labels_sets.are_present(data, "suspects in crowds"):
        return
    rows = {}
    for name in labels_sets.BINARY + labels_sets.MULTI_CLASS:
        votes, truth = labels_sets.load(data, name)
        votes = votes.sample(frac=1, random_state=0).groupby("task").head(VOTES_A_TASK)
        judged = votes.merge(crowdjury.infer_labels(votes).suspects, "left", ["task", "worker"])
        judged = judged[judged["task"].isin(truth.index)]
        wrong = (judged["label"] != judged["task"].map(truth)).to_numpy()
        listed = judged[judged["p_wrong"].notna()]
        rows[name] = {
            "listed": len(listed),
            "claimed": 100 * listed["p_wrong"].mean(),
            "really": 100 * wrong[judged["p_wrong"].notna()].mean(),
            "suggested": 100 * (listed["suggested"] == listed["task"].map(truth)).mean(),
            "found": 100 * judged["p_wrong"].notna()[wrong].mean(),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.drop(columns="listed").mean()
    columns = {
        "Set": "{index}",
        "Suspects": "{listed:,.0f}",
        "Claimed wrong, %": "{claimed:.0f}",
        "Really, %": "{really:.0f}",
        "Suggestion is right, %": "{suggested:.0f}",
        "Share of all wrong votes, %": "{found:.0f}",
    }
    out.publish("suspects-crowds", table, columns)


def _figures(wrong: np.ndarray, p_wrong: np.ndarray) -> dict[str, float]:
    likely = pd.DataFrame({"likely claimed": p_wrong, "likely wrong": wrong})[p_wrong > 0.5]
    counts = {"wrong": wrong.sum(), "claimed": p_wrong.sum(), "likely": len(likely)}
    return counts | {"precision": cases.average_precision(wrong, p_wrong)} | (100 * likely.mean()).to_dict()
