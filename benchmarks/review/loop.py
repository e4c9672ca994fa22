"""A review from start to end, with the truth playing the expert."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdjury.engines.labels import infer_labels
from crowdjury.engines.pairs import infer_ranking
from crowdjury.engines.review import Review, assess, cross_fit, measure_error, plan_review

Engine = Callable[[pd.DataFrame, pd.Series], pd.DataFrame]
"""From votes and gold to a `label` and a `confidence` by task."""
ANSWERS = 100
QUEUE = 10
SETTLED = 0.9


def labels(votes: pd.DataFrame, gold: pd.Series) -> pd.DataFrame:
    return infer_labels(votes, gold=gold).tasks[["label", "confidence"]]


def comparisons(votes: pd.DataFrame, gold: pd.Series, per_task: bool = False) -> pd.DataFrame:
    """The truth, and so the label, is the side that wins."""
    shown = votes.drop_duplicates("task").set_index("task").loc[gold.index, ["left", "right"]]
    answers = shown.assign(side=gold).reset_index(names="task") if len(gold) else None
    tasks = infer_ranking(votes, gold=answers, per_task=per_task).tasks
    return tasks[["side", "confidence"]].rename(columns={"side": "label"})


@dataclass(frozen=True)
class Project:
    votes: pd.DataFrame
    truth: pd.Series
    engine: Engine = labels


@dataclass(frozen=True)
class Result:
    shipped: pd.DataFrame
    held_out: pd.DataFrame
    review: Review


def infer(project: Project, sheet: pd.DataFrame | None = None) -> Result:
    """The engine and the review, tied together. `sheet` has `task`, `draw`, `done` and the expert's `label`."""
    answers = project.truth[:0] if sheet is None else sheet.dropna(subset="label").set_index("task")["label"]
    answers = answers.astype(project.truth.dtype)

    def fit(hidden: list) -> pd.DataFrame:
        tasks = project.engine(project.votes, answers.drop(hidden, errors="ignore"))
        wrong = (tasks["label"][answers.index] != answers).astype(float)
        return tasks.assign(task=tasks.index, arrived=tasks.index, wrong=wrong)

    shipped = fit([])
    held_out = shipped if sheet is None else cross_fit(shipped, sheet, fit)
    return Result(shipped, held_out, assess(held_out, sheet))


def draw(project: Project, result: Result, size: int, seed: int) -> pd.DataFrame:
    """A sheet, which the expert has filled in."""
    sheet = plan_review(result.review, size, seed=seed, voters=project.votes)
    return sheet.assign(label=sheet["task"].map(project.truth), done=True)


def looks(project: Project, seed: int) -> Iterator[Result]:
    """The result after each answer. To save time, the engine is fitted and the queue planned every QUEUE answers."""
    result, sheet = infer(project), None
    for _ in range(ANSWERS // QUEUE):
        new = draw(project, result, QUEUE, seed)
        shipped, held_out = result.shipped.copy(), result.held_out.copy()
        for count, (task, answer) in enumerate(zip(new["task"][:-1], new["label"][:-1], strict=True), 1):
            held_out.loc[task, "wrong"] = float(held_out.loc[task, "label"] != answer)
            shipped.loc[task, "label"] = answer
            yield Result(shipped, held_out, assess(held_out, pd.concat([sheet, new[:count]])))
        sheet = pd.concat([sheet, new])
        result = infer(project, sheet)
        yield result


def real_error(project: Project, result: Result) -> np.ndarray:
    """Whether each verdict is wrong."""
    label = result.shipped["label"]
    return label.to_numpy() != project.truth[label.index].to_numpy()


def score(project: Project, result: Result) -> dict[str, float]:
    """In percent: of all verdicts, of a training file of the settled ones, and of the commonest class."""
    review, label = result.review, result.shipped["label"]
    wrong = real_error(project, result)
    settled, common = review.confidence >= SETTLED, label.mode()[0]
    sets = {
        "": (np.ones(len(wrong), bool), None),
        "settled ": (settled | review.checked, settled),
        "class ": ((label == common).to_numpy(), result.held_out["label"] == common),
    }
    excess = np.mean(wrong - (1 - review.confidence) * ~review.checked)
    scores = {"gap": abs(excess), "overconfidence": excess}
    for name, (rows, among) in sets.items():
        error, real = measure_error(review, among, rows.sum()), wrong[rows].sum() / max(rows.sum(), 1)
        if name and not (error.measured and error.high > 0):
            continue
        scores |= {f"{name}held": error.low <= real <= error.high, f"{name}width": error.high - error.low}
        if not name:
            scores |= {"error": real, "estimate": error.estimate, "high": error.high, "above": real > error.high}
    return {name: 100 * float(value) for name, value in scores.items()}
