"""Whether practice tells a poor newcomer from a good one, and how often its finding is wrong."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.optimize import brentq
from scipy.special import expit

from benchmarks.command import run
from crowdjury.engines.practice import WELL_BEHIND, is_level
from crowdjury.judge.practice.choosing import choose
from crowdjury.labelstudio.record import Record
from crowdjury.model.practice import BEHIND, LEVEL, TASKS
from crowdjury.model.tasks import Task
from kit import practice
from kit.crowds.labels_sets import are_present, load
from kit.output import Output, same

PROJECTS, NEWCOMERS, FIRST_NEWCOMER = 12, 100, 1000
POOR, MIDDLING, GOOD = 0.6, 0.75, 0.9
SETS = ("rte", "trec", "product", "sp_amt", "zencrowd_all", "dog", "web", "ms")
HELD_OUT, FEWEST_TASKS, MOST_TASKS = 10, 100, 300  # the busiest annotators of a set, and their tasks


class Crowd(NamedTuple):
    classes: int = 3
    team: tuple[float, ...] = (GOOD,) * 4
    hard: float = 0  # the share of the tasks on which everybody's log-odds are lower by 2.5
    tasks: int = 300
    expert_first: bool = False  # the expert answers the first tasks in the project, and nobody else does


CROWDS = {
    "3 classes": Crowd(),
    "2 classes": Crowd(classes=2),
    "10 classes": Crowd(classes=10),
    "a quarter of the tasks are hard": Crowd(hard=0.25),
    "a team of 80% to 98%": Crowd(team=(0.8, 0.88, 0.94, 0.98)),
    "100 tasks": Crowd(tasks=100),
    "the expert came first": Crowd(expert_first=True),
}


def prepare(tasks: Sequence[Task], config: str, truth: Mapping[int, Any], seed: int) -> tuple[Record, list[int]]:
    """The usual review, and then the audit that `practice` advises if that is too short. Gives the practice's tasks."""
    record = Record()
    judgement = practice.judged(tasks, config, record, max_votes=3)
    size, chosen = 0 if judgement.tasks["gold"].any() else judgement.review.answers_left, choose([judgement])
    for audit in (False, True):
        if size:
            record = replace(
                record, **practice.with_draws(record, judgement, truth, size, seed=seed, random_only=audit)
            )
            chosen = choose([judgement := practice.judged(tasks, config, record, max_votes=3)])
        size = 2 * (TASKS - len(chosen))
    return record, chosen


def with_tie_break(number: int, votes: Sequence[tuple[int, Any]]) -> Task:
    return practice.task(number, votes[: 2 if len({label for _, label in votes[:2]}) == 1 else 3])


def simulate(crowd: Crowd, seed: int) -> Iterator[dict[str, Any]]:
    """A row for each newcomer."""
    rng, config = np.random.default_rng(seed), practice.config(range(crowd.classes))
    truth, ease = rng.integers(crowd.classes, size=crowd.tasks), -2.5 * (rng.random(crowd.tasks) < crowd.hard)

    def labels(accuracy: float, people: int) -> np.ndarray:
        skill = brentq(lambda skill: expit(skill + ease).mean() - accuracy, -9, 9)
        wrong = rng.random((people, crowd.tasks)) > expit(skill + ease)
        return (truth + wrong * rng.integers(1, crowd.classes, wrong.shape)) % crowd.classes

    votes = [labels(accuracy, 1)[0] for accuracy in crowd.team]
    tasks = [
        practice.task(n, [(practice.EXPERT, truth[n])])
        if crowd.expert_first and n < TASKS
        else with_tie_break(n, [(who + 1, votes[who][n]) for who in rng.permutation(len(votes)).tolist()])
        for n in range(crowd.tasks)
    ]
    record, chosen = prepare(tasks, config, dict(enumerate(truth)), seed)
    accuracies = np.repeat([POOR, MIDDLING, GOOD], NEWCOMERS)
    given = np.concatenate([labels(each, NEWCOMERS) for each in (POOR, MIDDLING, GOOD)])[:, chosen]
    copies = practice.practised(chosen, dict(enumerate(given.tolist(), FIRST_NEWCOMER)))
    for score in practice.judged(tasks, config, replace(record, copies=copies), max_votes=3).practice.scores:
        at = score.worker - FIRST_NEWCOMER
        so_far = np.cumsum(given[at] == truth[chosen]).tolist()
        looks = [is_level(right, answered, score.team) for answered, right in enumerate(so_far, 1)]
        yield {
            "accuracy": accuracies[at],
            "expert": len(record.answers) or TASKS,
            "tasks": len(chosen),
            "finding": score.finding,
            "ever wrong": (accuracies[at] == POOR) in looks,
            "first": next((answered for answered, look in enumerate(looks, 1) if look is not None), TASKS),
        }


def simulated(data: Path | None, out: Output) -> None:
    rows = {}
    for name, crowd in CROWDS.items():
        found = pd.DataFrame([row for seed in range(PROJECTS) for row in simulate(crowd, seed)])
        poor, middling, good = (found[found["accuracy"] == each] for each in (POOR, MIDDLING, GOOD))
        both = pd.concat([poor, good])
        shares = {
            "poor": poor["finding"] == BEHIND,
            "good": good["finding"] == LEVEL,
            "wrong": pd.concat([poor["finding"] == LEVEL, good["finding"] == BEHIND]),
            "ever": both["ever wrong"],
            "level": middling["finding"] == LEVEL,
            "behind": middling["finding"] == BEHIND,
        }
        rows[name] = {key: 100 * each.mean() for key, each in shares.items()}
        rows[name] |= {
            "expert": found["expert"].mean(),
            "tasks": found["tasks"].mean(),
            "first": both["first"].median(),
        }
    columns = {
        "Project": "{index}",
        "Expert's answers": "{expert:.0f}",
        "Practice tasks": "{tasks:.1f}",
        "60% called behind, %": "{poor:.1f}",
        "90% called in line, %": "{good:.1f}",
        "Wrong at the end, %": "{wrong:.1f}",
        "Wrong at any look, %": "{ever:.1f}",
        "Answers to a first finding": "{first:.0f}",
        "75% called in line / behind, %": "{level:.0f} / {behind:.0f}",
    }
    out.publish("practice", pd.DataFrame.from_dict(rows, orient="index"), columns)


def held_out(votes: pd.DataFrame, truth: pd.Series, worker: Any, seed: int) -> dict[str, Any]:
    """One annotator as the newcomer, in a project of their tasks with the others' votes."""
    own = votes[votes["worker"] == worker].set_index("task")["label"].iloc[:MOST_TASKS]
    others = votes[(votes["worker"] != worker) & votes["task"].isin(own.index)]
    tasks = [
        with_tie_break(n, each[["worker", "label"]].to_numpy(object).tolist()) for n, each in others.groupby("task")
    ]
    config = practice.config(sorted({*votes["label"], *truth}))
    record, chosen = prepare(tasks, config, truth.to_dict(), seed)
    copies = practice.practised(chosen, {worker: own[chosen].tolist()})
    [score] = practice.judged(tasks, config, replace(record, copies=copies), max_votes=3).practice.scores
    first = others.groupby("task").head(2)
    team = (first["label"] == first["task"].map(truth)).mean()
    return {"ratio": (own == truth[own.index]).mean() / team, "finding": score.finding}


def public(data: Path | None, out: Output) -> None:
    if not are_present(data, "practice on real votes"):
        return
    rows = []
    for name in SETS:
        votes, truth = load(data, name)
        votes = (
            votes[votes["task"].isin(truth.index)].drop_duplicates(["task", "worker"]).sample(frac=1, random_state=0)
        )
        votes = votes.assign(task=truth.index.get_indexer(votes["task"]), worker=pd.factorize(votes["worker"])[0] + 1)
        busy = votes["worker"].value_counts()[lambda counts: counts >= FEWEST_TASKS].index[:HELD_OUT].tolist()
        rows += [held_out(votes, truth.reset_index(drop=True), who, seed) for seed, who in enumerate(busy)]
    found = pd.DataFrame(rows)
    names = [
        "two thirds of the team's, or less",
        "two thirds to five sixths",
        "five sixths to all",
        "the team's, or more",
    ]
    band = pd.cut(found["ratio"], [0, WELL_BEHIND, (1 + WELL_BEHIND) / 2, 1, np.inf], labels=names)
    called = found["finding"].map({LEVEL: "In line", BEHIND: "Well behind"}).fillna("No finding")
    table = pd.crosstab(band, called).reindex(columns=["In line", "No finding", "Well behind"], fill_value=0)
    out.publish("practice-public", table, {"Their real accuracy": "{ratio}", **same(table.columns)})


if __name__ == "__main__":
    run(simulated, public)
