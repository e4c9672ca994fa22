"""Which rows and weights of a training file give the best classifier.

The votes are real. The public sets come without features, so those are simulated: a point near the true class's.
"""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.command import run
from crowdjury import infer_answers
from crowdjury.exporters.exports import export_bytes
from crowdjury.judge.pipeline import judge
from crowdjury.model.ballots import Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.source import answer_table
from kit.crowds import labels_sets, sets
from kit.output import Output
from kit.parts import saved

TASKS, VOTES, SEEDS, TESTED, FEATURES = 600, 3, range(3), 4000, 40
REGULARISATION = (0.03, 1.0)  # scikit-learn's C: a strong one, and its default
APART = 2.0  # each class's distance from the origin, in standard deviations of the noise
SCORES = {"Trained on": "{index}", "`ms`": "{ms:.1f}", "Twelve label sets": "{labels:.1f}", "`sonyc`": "{choices:.1f}"}


def file_of(judgement: Judgement, name: str) -> pd.DataFrame:
    return pd.DataFrame(map(json.loads, export_bytes(judgement, name).splitlines())).set_index("task")


def rules(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "settled tasks only": (rows["status"] == "settled").astype(float),
        "every task, unweighted": pd.Series(1.0, rows.index),
        "every task, by `confidence`": rows["confidence"],
        "every task, by `weight`": rows["weight"],
    }


def features(holds: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For tasks that hold these classes: their features, and a test set's features and classes."""
    rng = np.random.default_rng(seed)
    centres = APART * np.linalg.qr(rng.normal(size=(FEATURES, holds.shape[1])))[0].T
    tested = rng.choice(holds, TESTED)
    train, test = (each @ centres + rng.normal(size=(len(each), FEATURES)) for each in (holds, tested))
    return train, test, tested


def predicted(x: np.ndarray, y: np.ndarray, weight: np.ndarray, test: np.ndarray, c: float) -> np.ndarray:
    if len(classes := np.unique(y[weight > 0])) < 2:
        return np.full(len(test), classes[0] if len(classes) else 0)
    return LogisticRegression(C=c, max_iter=300).fit(x, y, sample_weight=weight).predict(test)


def label_scores(data: Path, name: str) -> dict[str, float]:
    votes, truth = labels_sets.load(data, name)
    truth = truth[truth.index.isin(votes["task"])].astype(str).iloc[:TASKS]
    votes = votes[votes["task"].isin(truth.index)].sample(frac=1, random_state=0).groupby("task").head(VOTES)
    votes = votes.assign(label=votes["label"].astype(str)).reset_index(drop=True)
    answers = answer_table(votes.index, task=votes["task"], worker=votes["worker"], question="q", answer=votes["label"])
    ballots = Ballots(Form((Question("q", "label", "choices"),)), {task: {} for task in truth.index}, answers)
    rows = file_of(judge(ballots, Policy()), "labels.jsonl").loc[truth.index]
    classes = pd.Index(sorted({*truth, *votes["label"]}))
    soft = pd.DataFrame(rows["probabilities"].tolist()).reindex(columns=classes, fill_value=0).to_numpy()
    majority = votes.groupby("task")["label"].agg(lambda own: own.value_counts().index[0])[truth.index]

    def trials() -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """Each has a name, and the task, the class and the weight of every example."""
        each, size = np.arange(len(rows)), len(classes)
        yield "the majority's labels", each, classes.get_indexer(majority), np.ones(len(rows))
        for rule, weight in rules(rows).items():
            yield rule, each, classes.get_indexer(rows["label"]), weight.to_numpy()
        yield "soft labels", each.repeat(size), np.tile(np.arange(size), len(rows)), soft.ravel()
        weighted = soft * rows[["weight"]].to_numpy()
        yield "soft labels, by `weight`", each.repeat(size), np.tile(np.arange(size), len(rows)), weighted.ravel()

    scores = []
    for seed, c in product(SEEDS, REGULARISATION):
        train, test, tested = features(np.eye(len(classes))[classes.get_indexer(truth)], seed)
        right = tested.argmax(axis=1)
        scores.append({rule: np.mean(predicted(train[at], y, w, test, c) == right) for rule, at, y, w in trials()})
    return (100 * pd.DataFrame(scores).mean()).to_dict()


def choice_scores(data: Path) -> dict[str, float]:
    """Micro F1, of a classifier for each option."""
    crowd = sets.public(data, "multilabel/sonyc")
    rows = file_of(infer_answers(crowd.votes, "multilabel")._judgement, "multilabel.jsonl")
    options = sorted({option for answer in crowd.truth.values() for option in answer})
    said, truth = (
        np.array([[option in answer for option in options] for answer in answers], int)
        for answers in (rows["labels"], map(crowd.truth.get, rows.index))
    )
    scores = []
    for seed, c in product(SEEDS, REGULARISATION):
        train, test, tested = features(truth, seed)
        found = {
            rule: np.column_stack([predicted(train, column, weight.to_numpy(), test, c) for column in said.T])
            for rule, weight in rules(rows).items()
        }
        scores.append({rule: f1_score(tested, each, average="micro") for rule, each in found.items()})
    return (100 * pd.DataFrame(scores).mean()).to_dict()


def weights(data: Path | None, out: Output) -> None:
    if not (data and labels_sets.are_present(data, "the weights")):
        return
    names = (*labels_sets.BINARY, *labels_sets.MULTI_CLASS)
    by_set = pd.DataFrame({name: saved(out.folder, f"weights, {name}", label_scores, data, name) for name in names})
    choices = pd.Series(saved(out.folder, "weights, choices", choice_scores, data))
    table = by_set[["ms"]].assign(labels=by_set.mean(axis=1), choices=choices)
    out.publish("weights", table, SCORES)


if __name__ == "__main__":
    run(weights)
