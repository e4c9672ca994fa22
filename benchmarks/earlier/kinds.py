"""The other kinds, on simulated teams of five at two votes a task: 100 new tasks, after 300."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.regions.geometry import BOX, SPAN
from crowdjury.model.judgement import Judgement
from kit.crowds import pairs, ratings, regions, second_week, sets
from kit.few_tasks import Project, project
from kit.output import Output

SEEDS, TASKS, TEAM = 5, 400, 5
Made = tuple[pd.DataFrame, dict]  # the votes, and the truth by task


def compared(make: Callable[..., pairs.Project], *sizes: int) -> Callable[[int], Made]:
    def made(seed: int) -> Made:
        rng = np.random.default_rng(seed)
        crowd = make(rng, pairs.crowd(rng, TEAM, random=0.2), *sizes, TASKS, 2)
        side = np.where(crowd.votes["winner"] == crowd.votes["left"], "left", "right")
        return crowd.votes.assign(side=side), dict(enumerate(np.where(crowd.margin > 0, "left", "right")))

    return made


def answered(make: Callable[[int], object]) -> Callable[[int], Made]:
    return lambda seed: ((crowd := make(seed)).votes, dict(crowd.truth))


SMALL = {"tasks": TASKS, "votes": 2, "workers": TEAM}
CROWDS: dict[str, tuple[str, Callable[[int], Made]]] = {
    "pairs": ("comparison", compared(pairs.one_off)),
    "a ranking": ("comparison", compared(pairs.recurring, 40)),
    "ratings": ("rating", answered(lambda seed: ratings.simulate(seed, TASKS, TEAM, 2, offsets=0.7, noises=0.5))),
    "several choices": ("multilabel", answered(lambda seed: sets.ticking(seed, spammers=1, **SMALL))),
    "a taxonomy": ("taxonomy", answered(lambda seed: sets.one_path(seed, **SMALL))),
    "orders": ("order", answered(lambda seed: sets.ordering(seed, spammers=1, **SMALL))),
    "spans": ("spans", answered(lambda seed: regions.simulate(SPAN, regions.Habits(objects=2, **SMALL), seed))),
    "boxes": ("boxes", answered(lambda seed: regions.simulate(BOX, regions.Habits(objects=2, **SMALL), seed))),
}


def scored(judgement: Judgement, truth: Project) -> dict[str, float]:
    (question,), tasks = judgement.questions, judgement.tasks.set_index("task")
    right = truth.ballots.answers.set_index("task")["answer"]
    agrees = kinds.of(question).agree(question, tasks.loc[right.index, "verdict"], right)
    return {"error": 100 * (1 - agrees.mean()), "claimed": 100 * (1 - tasks["confidence"].mean())}


def one(name: str, seed: int) -> Iterator[dict[str, object]]:
    kind, make = CROWDS[name]
    (votes, truth), policy = make(seed), {"tolerance": 1} if kind == "rating" else {}
    column = "side" if kind == "comparison" else "answer"
    now, before = (votes[(votes["task"] < second_week.THIS_WEEK) == is_new] for is_new in (True, False))
    known = now.drop_duplicates("task")
    known = project(kind, known.assign(**{column: [truth[task] for task in known["task"]]}))
    earlier = second_week.judged(project(kind, before, **policy))
    spoilt = second_week.guessing(now, earlier.workers["worker"].iloc[0], column, seed)
    for case, own in (("", now), ("guess_", spoilt)):
        afresh = project(kind, own, **policy)
        carried = replace(afresh, ballots=replace(afresh.ballots, earlier=earlier.to_hand_on))
        for run, each in (("afresh", afresh), ("earlier", carried)):
            yield {"name": name, "run": case + run} | scored(second_week.judged(each), known)


def main(data: Path | None, out: Output) -> None:
    rows = pd.DataFrame(row for case in product(CROWDS, range(SEEDS)) for row in one(*case))
    table = rows.groupby(["name", "run"], sort=False).mean().unstack("run", sort=False)
    table.columns = [f"{run}_{figure}" for figure, run in table.columns]
    runs = {"Afresh": "afresh", "From the earlier": "earlier"}
    runs |= {f"The best guesses: {title.lower()}": f"guess_{run}" for title, run in runs.items()}
    columns = {title: f"{{{run}_error:.1f}} ({{{run}_claimed:.1f}})" for title, run in runs.items()}
    out.publish("earlier-kinds", table, {"Kind": "{name}"} | columns)
