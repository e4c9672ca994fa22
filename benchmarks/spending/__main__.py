"""Votes against quality, under each way of spending, and how well both are forecast."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import run
from benchmarks.spending import crowds
from benchmarks.spending.crowds import Project
from crowdjury.judge.forecast import forecast
from crowdjury.judge.replay import Replay
from crowdjury.model.policy import PRICES, Policy
from kit.crowds.labels_sets import BINARY, MULTI_CLASS, are_present
from kit.output import Output
from kit.parts import saved

SETS = (*BINARY, *MULTI_CLASS)
OTHER_KINDS = ("spans/conll_ner", "spans/oei", "boxes/braylan", "multilabel/medical_relations")
SEEDS = (2, 3, 4)  # seeds 0 and 1 were in view when the prices were chosen
PILOT = 100  # tasks that have two votes when the forecast is made
RULE = "two, and a third on a tie"
VOTES, ERROR = "votes_per_task", "error_pct"


def dealt(project: Project, seed: int) -> Replay:
    replay = Replay(project.ballots, Policy(), project.truth)
    replay.deal(seed)
    return replay


def levels(replay: Replay) -> list[dict]:
    """Each way of spending, with what was forecast for it before any vote and after the pilot."""
    rows = [replay.spending(name) for name in PRICES]
    for when, tasks in (("blind", 0), ("pilot", PILOT)):
        begun = replay.begun(tasks)
        for row in rows:
            votes, figures = forecast(begun, row["policy"])
            row[f"{when}_votes"] = (begun.spent + votes) / len(begun.statuses)
            row[f"{when}_figure"] = next(iter(figures.values()), np.nan)
    return rows


def one_set(data: Path, name: str, seed: int) -> list[dict]:
    replay = dealt(crowds.label_set(data, name, seed), seed)
    until_sure = replay.outcome("until sure", 0.9, *replay.play(Policy(min_votes=3, confidence=0.9)))
    rows = [replay.tie_break(), replay.fixed(5, "majority"), *levels(replay), until_sure]
    return [row | {"set": name} for row in rows]


def label_sets(data: Path | None, out: Output) -> None:
    if not (data and are_present(data, "spending on labels")):
        return
    runs = [
        saved(out.folder, f"spending, {name}, {seed}", one_set, data, name, seed) for name in SETS for seed in SEEDS
    ]
    by_set = pd.DataFrame([row for rows in runs for row in rows]).groupby(["policy", "set"], sort=False).mean()
    mean = by_set.groupby("policy", sort=False).mean()
    names = {"tie-break": RULE, "majority": "a majority of five", "until sure": "`min_votes` 3, `confidence` 0.9"}
    columns = {"Policy": "{policy}", "Votes a task": "{votes_per_task:.2f}", "Error, %": "{error_pct:.1f}"}
    columns |= {"Doubtful, %": "{doubtful_pct:.0f}", "Error if settled, %": "{settled_error_pct:.1f}"}
    out.publish("spending-labels", mean.rename(names | {name: f"`{name}`" for name in PRICES}), columns)
    shown = {"Tie-break": "tie-break", "Majority of five": "majority"} | {f"`{name}`": name for name in PRICES}
    wide = by_set[[VOTES, ERROR]].unstack("policy").loc[list(SETS)]
    wide.columns = [f"{policy} {figure}" for figure, policy in wide.columns]
    pairs = {title: f"{{{name} {VOTES}:.2f}}, {{{name} {ERROR}:.1f}}" for title, name in shown.items()}
    out.publish("spending-sets", wide, {"Set": "{set}"} | pairs)
    _publish_forecasts(pd.DataFrame([row for rows in runs for row in rows if row["policy"] in PRICES]), out)

    votes, error = mean[VOTES], mean[ERROR]
    _target("thrifty's votes, within 2% of the rule's", votes["thrifty"] <= 1.02 * votes["tie-break"])
    _target("thrifty's error", error["thrifty"] <= error["tie-break"] - 2)
    _target("usual", votes["usual"] <= 3.1 and error["usual"] < error["majority"])
    _target("careful", votes["careful"] <= 4 and error["careful"] <= 18.7)


def _publish_forecasts(runs: pd.DataFrame, out: Output) -> None:
    rows = {}
    for title, when in {"before any vote": "blind", f"after {PILOT} tasks with two votes": "pilot"}.items():
        votes, error = (runs[f"{when}_votes"] / runs[VOTES] - 1).abs(), 100 * runs[f"{when}_figure"] - runs[ERROR]
        rows[title] = {"votes": votes.median(), "most": votes.quantile(0.9)}
        rows[title] |= {"bias": error.mean(), "error": error.abs().median(), "worst": error.abs().quantile(0.9)}
    columns = {"Forecast": "{index}", "Votes are off by": "{votes:.0%}, {most:.0%}"}
    columns |= {"Error is off by, in points": "{error:.1f}, {worst:.1f}", "Error: forecast less real": "{bias:+.1f}"}
    out.publish("spending-forecast", pd.DataFrame(rows).T, columns)


def beside_rule(project: Project, seed: int, waves: int = 1) -> dict[str, float]:
    replay = dealt(project, seed)
    rule, ours = replay.tie_break(), replay.outcome("usual", 0, *replay.play(Policy(), waves))
    return {"rule_votes": rule[VOTES], "rule_error": rule[ERROR], "votes": ours[VOTES], "error": ours[ERROR]}


def real_team(data: Path, size: int) -> pd.Series:
    rows = []
    for name in SETS:
        for seed in SEEDS:
            if project := crowds.label_set(data, name, seed, size):
                rows.append(beside_rule(project, seed) | {"set": name})
    by_set = pd.DataFrame(rows).groupby("set").mean()
    return pd.concat([by_set.mean(), pd.Series({"sets": len(by_set)})])


def simulated_team(crowd: str, size: int, tasks: int) -> pd.Series:
    """A small project is begun a quarter at a time, so its first tasks are decided knowing nothing of the team."""
    seeds, waves = (range(2, 4), 1) if tasks > 100 else (range(2, 8), 4)
    return pd.DataFrame(beside_rule(crowds.simulated(crowd, size, tasks, seed), seed, waves) for seed in seeds).mean()


def teams(data: Path | None, out: Output) -> None:
    rows = {}
    for size in (3, 4, 6):
        if data and are_present(data, "real teams"):
            found = saved(out.folder, f"spending, real team of {size}", real_team, data, size)
            rows[size, f"real, from {found['sets']:.0f} sets"] = found
        for crowd in crowds.SIMULATED:
            for tasks in (600, 40):
                name = f"{crowd}, {tasks} tasks"
                rows[size, name] = saved(out.folder, f"spending, {size}, {name}", simulated_team, crowd, size, tasks)
    table = pd.DataFrame(rows).T.rename_axis(["team", "crowd"])
    table["more"] = table["votes"] / table["rule_votes"] - 1
    columns = {"Team": "{team}", "Crowd": "{crowd}", "Tie-break: votes, error": "{rule_votes:.2f}, {rule_error:.1f}"}
    out.publish("spending-teams", table, columns | {"`usual`": "{votes:.2f}, {error:.1f}", "Votes": "{more:+.0%}"})
    three = table.loc[3]
    _target("a team of three's votes", (three["more"] <= 0.05).all())
    _target("a team of three's error", three["error"].iloc[0] < three["rule_error"].iloc[0])  # the real ones, if any


def one_kind(data: Path, name: str, seed: int) -> list[dict]:
    replay = dealt(crowds.other_kind(data, name), seed)
    flat = [replay.fixed(votes, "fixed") | {"policy": f"flat {votes}"} for votes in (2, 3)]
    return [*flat, *levels(replay)]


def other_kinds(data: Path | None, out: Output) -> None:
    if data is None or not all((data / name).is_dir() for name in OTHER_KINDS):
        print(f"Skipping spending on other kinds: --data needs {', '.join(OTHER_KINDS)}.")
        return
    rows = {}
    for name in OTHER_KINDS:
        runs = [saved(out.folder, f"spending, {name}, {seed}", one_kind, data, name, seed) for seed in SEEDS]
        mean = pd.DataFrame([row for each in runs for row in each]).groupby("policy", sort=False).mean()
        ours = mean.drop("flat 3")  # two votes a task are what the highest price buys
        rows[name] = {f"{policy} {key}": mean.at[policy, key] for policy in mean.index for key in (VOTES, "score")}
        rows[name]["equal"] = np.interp(mean.at["flat 3", VOTES], ours[VOTES], ours["score"])
        rows[name] |= mean.loc["usual", ["pilot_votes", "pilot_figure"]].to_dict()
    table = pd.DataFrame(rows).T
    columns = {"Set": "{index}", "Flat three": "{flat 3 score:.3f}", "Ours, at those votes": "{equal:.3f}"}
    columns |= {f"`{name}`": f"{{{name} {VOTES}:.2f}}, {{{name} score:.3f}}" for name in PRICES}
    out.publish("spending-kinds", table, columns | {"`usual`, as forecast": "{pilot_votes:.2f}, {pilot_figure:.2f}"})
    _target("F1 at the votes of a flat three", (table["equal"] > table["flat 3 score"]).all())


def _target(name: str, met: bool) -> None:
    print(f"{'met' if met else 'MISSED'}: {name}")


if __name__ == "__main__":
    run(label_sets, teams, other_kinds)
