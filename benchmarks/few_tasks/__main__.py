"""How near a refit the tasks come that are judged by the last full fit's parameters, on the public sets."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import run
from crowdjury import kinds
from crowdjury.kinds.engine import Verdicts
from crowdjury.model.parameters import NeedsFullFit
from kit.few_tasks import Project, project
from kit.output import Output

NEW_SHARE = 0.02
SETS = {
    "label": ("labels/rte", "labels/trec", "labels/product", "labels/web", "labels/ms"),
    "comparison": ("pairs/reading", "pairs/llmfao"),
    "rating": ("rating/movie_reviews",),
    "multilabel": ("multilabel/medical_relations",),
    "taxonomy": ("taxonomy/sonyc",),
    "order": ("order/lee_p5",),
    "spans": ("spans/oei",),
    "boxes": ("boxes/braylan",),
}


def load(kind: str, folder: Path) -> Project:
    is_csv = (folder / "votes.csv").exists()
    votes = pd.read_csv(folder / "votes.csv") if is_csv else pd.read_json(folder / "votes.jsonl", lines=True)
    if kind == "comparison":  # a task is a pair as it was shown, and another one if a worker saw that again
        turn = votes.groupby(["left", "right", "worker"]).cumcount()
        side = np.where(votes["winner"].isna(), "tie", np.where(votes["winner"] == votes["left"], "left", "right"))
        votes = votes.assign(task=votes.groupby(["left", "right", turn]).ngroup(), side=side)
    return project(kind, votes)


def gaps(some: Verdicts, full: Verdicts, tasks: np.ndarray) -> tuple[np.ndarray, pd.Series, pd.Series]:
    """By task: whether the verdicts disagree, how far apart the confidences are, and the full fit's confidence."""
    ours, theirs = some.tasks.loc[tasks], full.tasks.loc[tasks]
    agree = kinds.of(full.question).agree(full.question, ours["verdict"], theirs["verdict"])
    return ~agree, (ours["confidence"] - theirs["confidence"]).abs(), theirs["confidence"]


def measure(whole: Project) -> Iterator[tuple[str, float]]:
    refit, answers = whole.fit(), whole.ballots.answers
    new = answers.sample(frac=NEW_SHARE, random_state=0)
    tasks, before = new["task"].unique(), whole.without(new.index).fit()
    yield "changed_tasks", len(tasks)
    differs, apart, _ = gaps(whole.judge(tasks, refit), refit, tasks)
    yield from (("unchanged_differ", differs.sum()), ("unchanged_most_apart", apart.max()))
    try:
        differs, apart, confidence = gaps(whole.judge(tasks, before), refit, tasks)
    except NeedsFullFit as error:
        print(error)
        return
    yield from (("differ", differs.sum()), ("differ_sure", (differs & (confidence >= 0.9)).sum()))
    yield from (("mean_apart", apart.mean()), ("most_apart", apart.max()))


def main(data: Path | None, out: Output) -> None:
    found = {name: kind for kind, names in SETS.items() for name in names if data and (data / name).is_dir()}
    if not found:
        print("Skipped: judging a few tasks needs the public sets.")
        return
    table = pd.DataFrame({name: dict(measure(load(kind, data / name))) for name, kind in found.items()}).T
    columns = {
        "Set": "{index}",
        "Changed tasks": "{changed_tasks:,.0f}",
        "Verdicts that differ": "{differ:.0f}",
        "Of them, sure in the refit": "{differ_sure:.0f}",
        "Gap in confidence: mean": "{mean_apart:.3f}",
        "Largest": "{most_apart:.2f}",
        "With no new votes: differ, largest gap": "{unchanged_differ:.0f}, {unchanged_most_apart:.3f}",
    }
    out.publish("few-tasks", table, columns)


if __name__ == "__main__":
    run(main)
