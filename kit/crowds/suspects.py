"""Simulated lone labels with a model's probabilities, and a simulated team that checks them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from crowdjury.engines.chances import as_cells
from crowdjury.judge.context import Context, Earlier
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.model.ballots import Ballots, model_table
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.source import answer_table

TEAM = (0.92, 0.9, 0.85)  # each one's accuracy


@dataclass(frozen=True)
class Labelled:
    """Classes are numbers."""

    probabilities: np.ndarray
    given: np.ndarray
    truth: np.ndarray

    @property
    def wrong(self):
        return self.given != self.truth

    @property
    def classes(self):
        return [f"c{number}" for number in range(self.probabilities.shape[1])]

    def votes(self):
        return pd.DataFrame({"task": np.arange(len(self.given)), "worker": "given", "label": self.given})

    def models(self, name="model"):
        task, label = np.indices(self.probabilities.shape).reshape(2, -1)
        return pd.DataFrame({"task": task, "model": name, "label": label, "probability": self.probabilities.ravel()})

    def table(self):
        """As a user would save it."""
        labels = pd.DataFrame({"task": np.arange(len(self.given)), "label": np.take(self.classes, self.given)})
        return labels.join(pd.DataFrame(self.probabilities, columns=self.classes).add_prefix("p_"))


def simulate(size=2000, classes=10, skill=3.0, noise=0.1, seed=0, mixed_up=False):
    """A calibrated model. With a skill of 3 it is right on nine tasks in ten, of ten classes; with 1.2, on four.

    Wrong labels are any other class, or if `mixed_up`, all in the first third of the classes, and each the next class.
    """
    random = np.random.default_rng(seed)
    truth, signal = random.integers(classes, size=size), random.normal(size=(size, classes))
    signal[np.arange(size), truth] += skill
    affected = max(classes // 3, 1)
    slips = random.random(size) < (noise * classes / affected * (truth < affected) if mixed_up else noise)
    shift = 1 if mixed_up else random.integers(1, classes, size)
    return Labelled(softmax(skill * signal, axis=1), (truth + slips * shift) % classes, truth)


def cifar10h(data):
    """The public set, or None."""
    if data is None or not (folder := data / "relabel" / "cifar10h").is_dir():
        print("Skipping cifar10h: --data has no relabel/cifar10h.")
        return None
    table, truth = (pd.read_csv(folder / name, index_col="task") for name in ("labels.csv", "truth.csv"))
    probabilities = table.filter(regex="^p_")
    classes = probabilities.columns.str.removeprefix("p_")
    given, true = (classes.get_indexer(each["label"][table.index]) for each in (table, truth))
    return Labelled(probabilities.to_numpy(), given, true)


def overconfident(data, factor=3):
    return replace(data, probabilities=softmax(factor * np.log(data.probabilities + 1e-30), axis=1))


def trained_on_labels(data, share=1.0, seed=0):
    """The model has learnt this share of the labels by heart."""
    learnt = np.random.default_rng(seed).random(len(data.given)) < share
    recited = 0.02 * data.probabilities + 0.98 * np.eye(len(data.classes))[data.given]
    return replace(data, probabilities=np.where(learnt[:, None], recited, data.probabilities))


def p_wrong(suspects, size):
    """By task. A label that is not listed has none."""
    return suspects.set_index("task")["p_wrong"].reindex(range(size), fill_value=0).to_numpy()


def average_precision(wrong, score):
    """Wrong labels that score 0 count as never found."""
    order = np.argsort(-score, kind="stable")
    precision = np.cumsum(wrong[order]) / np.arange(1, len(order) + 1)
    return precision[wrong[order] & (score[order] > 0)].sum() / wrong.sum() if wrong.any() else np.nan


def as_project(data, with_probabilities=True):
    """The labels as imports, and the model's answers as predictions."""
    classes, tasks = data.classes, pd.RangeIndex(len(data.given))
    cells = as_cells(classes, data.probabilities) if with_probabilities else [None] * len(tasks)
    best, scores = np.take(classes, data.probabilities.argmax(axis=1)).tolist(), data.probabilities.max(axis=1)
    said = zip(tasks, best, scores, cells, strict=True)
    return Ballots(
        Form((Question("label", "label", "choices", choices=tuple(classes)),)),
        {task: {} for task in tasks},
        _answers(data, tasks, "importer", data.given, 0).assign(imported=True),
        models=model_table((task, "model", "label", label, score, "", cell) for task, label, score, cell in said),
    )


def check_by_team(data, policy, batch=200, with_probabilities=True, accuracy=TEAM, seed=0):
    """Yield each judgement. In between, up to `batch` of the votes that it wants are cast, the most valuable first."""
    random, ballots, earlier = np.random.default_rng(seed), as_project(data, with_probabilities), {}
    has_voted = np.zeros((len(data.given), len(accuracy)), bool)
    while True:
        yield (judgement := judge(ballots, policy, Context(range(len(accuracy)), earlier)))
        statuses = judgement.statuses[(judgement.statuses["wanted"] > 0) & ~has_voted.all(axis=1)]
        if not len(tasks := statuses["priority"].nlargest(batch).index.to_numpy(int)):
            return
        worker = (random.random((len(tasks), len(accuracy))) - has_voted[tasks]).argmax(axis=1)
        has_voted[tasks, worker] = True
        slips = (random.random(len(tasks)) > np.take(accuracy, worker)) * random.integers(
            1, len(data.classes), len(tasks)
        )
        votes = _answers(data, tasks, worker, (data.truth[tasks] + slips) % len(data.classes), len(ballots.answers))
        ballots = replace(ballots, answers=pd.concat([ballots.answers, votes], ignore_index=True))
        last = judgement.tasks[["task", "question", "status", "votes", "label"]].itertuples(index=False)
        earlier = {(task, question): Earlier(*rest) for task, question, *rest in last}


def reviewed(data, ballots, judgement, size):
    """The judgement after an expert, who is always right, has answered `size` tasks."""
    draws = next_reviews(judgement, size, queued=False).assign(done=True)
    tasks = draws["task"].unique().astype(int)
    return judge(add_review(ballots, draws, _answers(data, tasks, "expert", data.truth[tasks], 0)), judgement.policy)


def left_wrong(data, judgement):
    """Wrong labels after the check. One that only the model has changed counts as it was given."""
    tasks = judgement.tasks
    verdicts = tasks["verdict"].map(data.classes.index).to_numpy(int)
    return int((np.where(tasks["model_labelled"], data.given, verdicts) != data.truth).sum())


def _answers(data, tasks, worker, labels, earlier):
    rows = pd.RangeIndex(len(tasks))
    given = {"task": list(map(int, tasks)), "worker": np.broadcast_to(worker, len(rows)).tolist()}
    answer = np.take(data.classes, labels).tolist()
    return answer_table(rows, **given, question="label", answer=answer, annotation=earlier + 1 + rows.to_numpy())
