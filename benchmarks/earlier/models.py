"""A model that last week's project trusted: the votes that it saves at once, and what it cannot get away with."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.earlier.labels import both_starts, counts, in_percent
from crowdjury import infer_labels
from crowdjury.judge.replay import Replay
from kit.crowds import labels_models, leaks, second_week
from kit.few_tasks import Project, project
from kit.output import Output

SEEDS, WAVES = 4, 5
TEAM = np.array([0.97, 0.95, 0.93, 0.9, 0.85])
# A simulated model's accuracy last week, and this week.
SIMULATED = {"90% right": (0.9, 0.9), "75% right": (0.75, 0.75), "90% right, and now guesses": (0.9, 1 / 3)}
Week = tuple[pd.DataFrame, pd.DataFrame]  # votes and models' answers


def dated(week: Week, **policy: object) -> Project:
    """The models answered before anybody voted, as a live project's predictions do."""
    made = project("label", week[0].assign(time=1), models=week[1], **policy)
    return replace(made, ballots=replace(made.ballots, models=made.ballots.models.assign(stamp="2024-01-01")))


def simulated(name: str, seed: int) -> tuple[Week, Week, pd.Series]:
    sizes = {"n_tasks": second_week.LAST_WEEK, "votes": 2}, {"votes": 5}
    crowds = [second_week.this_week(2 * seed + at, 3, TEAM, hard_share=0.15, **each) for at, each in enumerate(sizes)]
    before, now = (
        (crowd.votes, labels_models.model(2 * seed + at, crowd, SIMULATED[name][at]).assign(score=np.nan))
        for at, crowd in enumerate(crowds)
    )
    return before, now, pd.Series(crowds[1].truth)


def real(data: Path, name: str, seed: int) -> tuple[Week, Week, pd.Series]:
    votes, models, truth = labels_models.load(data, name)
    new, old = np.split(np.random.default_rng(seed).permutation(votes["task"].unique()), [second_week.THIS_WEEK])
    before, now = (
        (votes[votes["task"].isin(each)], models[models["task"].isin(each)])
        for each in (old[: second_week.LAST_WEEK], new)
    )
    return before, now, truth


def played(name: str, seed: int, before: Week, now: Week, truth: pd.Series) -> Iterator[dict[str, object]]:
    known = pd.DataFrame({"task": truth.index, "question": "answer", "verdict": truth.astype(str).to_numpy()})
    afresh = dated(now)
    runs = {"none": project("label", now[0]), "afresh": afresh, "earlier": second_week.after(dated(before), afresh)}
    for run, each in runs.items():
        replay = Replay(each.ballots, each.policy, known)
        replay.deal(seed)
        row = replay.outcome(run, np.nan, *replay.play(each.policy, WAVES if len(each.ballots.models) else 1))
        yield {"name": name, "run": run} | {key: row[key] for key in ("votes_per_task", "error_pct")}


def saving(data: Path | None, out: Output) -> None:
    cases = [(name, seed, *simulated(name, seed)) for name, seed in product(SIMULATED, range(SEEDS))]
    sets = [name for name in labels_models.SETS if data and (data / "models" / name).is_dir()]
    cases += [(name, seed, *real(data, name, seed)) for name, seed in product(sets, range(SEEDS))]
    rows = pd.DataFrame(row for case in cases for row in played(*case))
    table = rows.groupby(["name", "run"], sort=False).mean().unstack("run", sort=False)
    table.columns = [f"{run}_{figure}" for figure, run in table.columns]
    runs = {"No model": "none", "Afresh": "afresh", "From the earlier": "earlier"}
    columns = {title: f"{{{run}_votes_per_task:.2f}} ({{{run}_error_pct:.1f}})" for title, run in runs.items()}
    out.publish("earlier-models", table, {"Model": "{name}"} | columns)


def leaked(name: str, votes: str, seed: int) -> Iterator[dict[str, object]]:
    """Last week it was honest, and 85% right. This week's answers have no dates."""
    before = leaks.team(100 + seed, 2)
    honest = labels_models.model(100 + seed, before, 0.85).drop(columns="score")
    earlier = infer_labels(before.votes.assign(time=1), models=honest.assign(time=0))
    now = leaks.team(seed, {"1 vote": 1, "1 to 3 votes": (1, 3)}[votes], tasks=second_week.THIS_WEEK)
    for run, start in (("afresh", None), ("earlier", earlier)):
        found = infer_labels(now.votes, models=leaks.LEAKY[name](seed, now), earlier=start)
        trusted = {"trusted": float(found.models["weight"].iloc[0] > 0)}
        yield {"name": f"{name}; {votes}", "run": run} | counts(found.probabilities, now.truth) | trusted


def leaking(data: Path | None, out: Output) -> None:
    cases = product(("majority", "first vote", "trained"), ("1 vote", "1 to 3 votes"), range(10))
    table = in_percent(pd.DataFrame(row for case in cases for row in leaked(*case)), "name")
    columns = {"It repeats": "{name}", "Has weight, % of runs: afresh": "{afresh_trusted:.0f}"}
    out.publish("earlier-leaks", table, columns | {"From the earlier": "{earlier_trusted:.0f}"} | both_starts())
