"""How often a confidence of 0.95 holds, on real votes and on crowds built to break it, and what softening adds."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.command import run
from crowdjury.engines.labels import hard_easy, tempering
from crowdjury.engines.labels.result import tabulate_verdicts
from crowdjury.engines.labels.votes import encode
from kit.crowds import labels_models
from kit.crowds.labels_dependence import BUILT_TO_BREAK
from kit.crowds.labels_metrics import SURE, outcomes
from kit.crowds.labels_sets import BINARY, MULTI_CLASS, are_present, cut, load
from kit.output import Output, cells, same
from kit.parts import saved

DRAWS = 3
CUTS = {"All votes": None, "3 votes": 3, "2 votes": 2}
OURS, PLAIN, MIXED = f"softened, shape {tempering.TRUST_SHAPE}", "not softened", "20% of the vote shares mixed in"
SHAPES = {PLAIN: 1e6, "softened, shape 3": 3, OURS: tempering.TRUST_SHAPE, "softened, shape 10": 10}
RATINGS = {"movie_reviews": (4, 6, 7), "snow_joy": (10, 40)}
"""Where each scale is cut into classes."""


def by_method(table: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    """Shares of all tasks, so that they can be averaged over draws in which few tasks are sure."""
    votes = encode(table, None)
    parameters, _ = hard_easy.fit(votes)
    found = {}
    for name, shape in SHAPES.items():
        with patch.object(tempering, "TRUST_SHAPE", shape):
            found[name] = tabulate_verdicts(votes, hard_easy.predict(parameters, votes)).probabilities
    found[MIXED] = 0.8 * found[PLAIN] + 0.2 * (votes.tally + 1 / votes.n_classes) / (votes.per_task[:, None] + 1)
    scores = {}
    for name, probabilities in found.items():
        tasks = outcomes(probabilities, truth)
        sure = tasks["confidence"] >= SURE
        scores[name] = {
            "log_loss": -np.log(tasks["chance"].clip(lower=1e-6)).mean(),
            "sure": 100 * sure.mean(),
            "missed": 100 * (sure * (1 - tasks["credit"])).mean(),
        }
    return pd.DataFrame(scores).T.rename_axis("method")


def by_cut(draws: list[tuple[pd.DataFrame, pd.Series]]) -> pd.DataFrame:
    """A real set is the same in every draw, so all its votes are judged once."""
    scores = {
        (name, seed): by_method(cut(votes, most, seed) if most else votes, truth)
        for name, most in CUTS.items()
        for seed, (votes, truth) in enumerate(draws)
        if most or not seed or votes is not draws[0][0]
    }
    return pd.concat(scores, names=["cut", "seed"]).groupby(["cut", "method"], sort=False).mean()


def as_classes(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    votes, truth = (pd.read_json(data / "rating" / name / f"{part}.jsonl", lines=True) for part in ("votes", "truth"))
    votes, truth = (each.assign(label=np.digitize(each["answer"], RATINGS[name])) for each in (votes, truth))
    return votes, truth.set_index("task")["label"]


def mean_of(scores: pd.DataFrame, *levels: str) -> pd.DataFrame:
    means = scores.groupby(list(levels), sort=False).mean()
    shown = cells(means.assign(wrong=100 * means["missed"] / means["sure"]), "{sure:.1f} / {wrong:.1f}")
    return means.assign(shown=shown.where(means["sure"] >= 1, "few"))


def by_name(scores: pd.DataFrame) -> pd.DataFrame:
    shown = mean_of(scores, "method", "name", "cut")["shown"].unstack("cut", sort=False)
    return shown.xs(OURS).assign(**{"All votes, not softened": shown.xs(PLAIN)["All votes"]})


def real(data: Path | None, out: Output) -> None:
    if not are_present(data, "confidence") or not all((data / kind).is_dir() for kind in ("models", "rating")):
        print("Confidence on real votes needs the folders labels, models and rating.")
        return
    sets = {("binary", name): load(data, name) for name in BINARY}
    sets |= {("multi-class", name): load(data, name) for name in MULTI_CLASS}
    sets["others", "barzan"] = load(data, "barzan")
    sets |= {("others", name): labels_models.load(data, name)[::2] for name in labels_models.SETS}
    sets |= {("others", name): as_classes(data, name) for name in RATINGS}
    scores = {
        key: saved(out.folder, f"labels, confidence, {key}", by_cut, [each] * DRAWS) for key, each in sets.items()
    }
    table = pd.concat(scores, names=["group", "name"])
    means = cells(mean_of(table, "group", "method", "cut"), "{log_loss:.3f} / {shown}")
    out.publish(
        "labels-softening", means.unstack("cut", sort=False), {"Sets": "{group}", "Method": "{method}"} | same(CUTS)
    )
    out.publish("labels-sure", by_name(table).rename_axis("Set"))


def simulated(_data: Path | None, out: Output) -> None:
    scores = {}
    for name, draw in BUILT_TO_BREAK.items():
        draws = [(crowd.votes, pd.Series(crowd.truth)) for crowd in map(draw, range(DRAWS))]
        scores[name] = saved(out.folder, f"labels, confidence, {name}", by_cut, draws)
    out.publish("labels-sure-simulated", by_name(pd.concat(scores, names=["name"])).rename_axis("Crowd"))


if __name__ == "__main__":
    run(real, simulated)
