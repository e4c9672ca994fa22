"""What adaptive overlap saves on public votes: python -m benchmarks.replay --data DIR --out DIR"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import parse, run_named
from crowdjury.importers.gold import read_truth
from crowdjury.importers.reading import read_votes
from crowdjury.judge.replay import Replay, mean_table
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import Policy
from crowdjury.report.replay_plot import replay_plot
from crowdjury.sheets.options import InputOptions
from kit.output import Output, same
from kit.parts import saved

SETS = ("bluebird", "dog_2group_hard", "rte", "sp_amt", "zencrowd_all")
APART = "duck"  # its crowd is wrong together, so it is shown beside the mean and not in it
CONFIDENCES = (0.8, 0.85, 0.88, 0.9, 0.93, 0.95)
TEN = Policy(max_votes=10)
FIGURES = ["votes_per_task", "error_pct", "settled_error_pct", "expert_pct"]
COLUMNS = {
    "Votes a task": "{votes_per_task:.1f}",
    "Error": "{error_pct:.1f}",
    "Error if settled": "{settled_error_pct:.1f}",
    "Need an expert, %": "{expert_pct:.1f}",
}
SHOWN = (
    {("crowdjury", level): f"crowdjury, `confidence` {level}" for level in (0.8, 0.85, 0.9, 0.95)}
    | {("lead", 3): "stop at a lead of 3"}
    | {(engine, votes): f"{engine}, overlap {votes}" for engine in ("majority", "dawid-skene") for votes in (5, 10)}
)


def load(folder: Path) -> tuple[Ballots, pd.DataFrame]:
    ballots, _ = read_votes([folder / "votes.csv"], InputOptions())
    return ballots, read_truth(folder / "truth.csv", ballots, TEN, InputOptions())[0]


def curves(ballots: Ballots, truth: pd.DataFrame, seed: int) -> list[dict]:
    dealt = Replay(ballots, TEN, truth)
    dealt.deal(seed)
    rows = [*map(dealt.adaptive, CONFIDENCES), *map(dealt.lead, (2, 3, 4))]
    return rows + [dealt.fixed(votes, engine) for engine in ("majority", "dawid-skene") for votes in (3, 5, 7, 10)]


def outcome(ballots: Ballots, truth: pd.DataFrame, orders: int, team: int | None, policy: Policy) -> pd.Series:
    rows, dealt = [], Replay(ballots, policy, truth)
    for seed in range(orders):
        tasks = len(ballots.data)
        if team:
            small = small_team(ballots, team, seed)
            dealt, tasks = Replay(small, policy, truth), small.answers["task"].nunique()
        dealt.deal(seed)
        rows.append(dealt.adaptive(policy.confidence) | {"tasks": tasks})
    return pd.DataFrame(rows)[["tasks", *FIGURES]].mean()


def small_team(ballots: Ballots, size: int, seed: int) -> Ballots:
    """Real annotators, and the tasks that all of them voted on. Each is drawn from those who share the most."""
    rng, rows, team = np.random.default_rng(seed), ballots.answers, []
    for _ in range(size):
        shared = rows.loc[~rows["worker"].isin(team), "worker"].value_counts().sort_index()
        team.append(rng.choice(shared.index[shared >= shared.max() / 2]))
        rows = rows[rows["task"].isin(rows.loc[rows["worker"] == team[-1], "task"])]
    return replace(ballots, answers=rows[rows["worker"].isin(team)])


def targets(mean: pd.DataFrame) -> None:
    ours, row = mean[mean["policy"] == "crowdjury"], mean.set_index(["policy", "setting"]).loc
    for what, error, cost in (
        ("the error of majority at 10 votes", row["majority", 10]["error_pct"], 4.5),
        ("within 0.5 of Dawid-Skene at 10 votes", row["dawid-skene", 10]["error_pct"] + 0.5, 6.5),
        ("a point below a lead of 3", row["lead", 3]["error_pct"] - 1, row["lead", 3]["votes_per_task"]),
    ):
        least = ours.loc[ours["votes_per_task"] <= cost, "error_pct"].min()
        found = "No confidence takes so few." if pd.isna(least) else f"The best confidence has {least:.2f}%."
        print(f"{'met' if least <= error else 'MISSED'}: {what} ({error:.2f}%) with {cost:.2f} votes or fewer. {found}")


def by_set(data: Path, out: Output, name: str, work: Callable, *arguments: object) -> dict:
    return {
        each: saved(out.folder, f"{name}, {each}", work, *load(data / "labels" / each), *arguments)
        for each in (*SETS, APART)
    }


def policies(data: Path, out: Output, orders: int) -> None:
    dealt = [by_set(data, out, f"replay, curves, order {seed}", curves, seed) for seed in range(orders)]
    tables = {name: mean_table([row for order in dealt for row in order[name]]) for name in (*SETS, APART)}
    mean = mean_table(pd.concat(tables[name] for name in SETS).to_dict("records"))
    pd.concat(tables | {"mean": mean}, names=["set", None]).droplevel(1).to_csv(out / "replay.csv")
    (out / "replay.png").write_bytes(replay_plot(mean, "wrong verdicts, % (mean of five sets)"))
    out.publish_plot("replay.png")
    table = mean.join(tables[APART][FIGURES].add_prefix("apart_")).set_index(["policy", "setting"]).loc[list(SHOWN)]
    apart = {f"`{APART}`: votes": "{apart_votes_per_task:.1f}", f"`{APART}`: error": "{apart_error_pct:.1f}"}
    out.publish("replay-policies", table.set_axis(list(SHOWN.values())), {"Policy": "{index}"} | COLUMNS | apart)
    targets(mean)


def default_policy(data: Path, out: Output, orders: int) -> None:
    table, lower = (outcomes(data, out, orders, None, policy) for policy in (Policy(), Policy(confidence=0.85)))
    at_lower = {
        "At 0.85: error if settled": "{lower_settled_error_pct:.1f}",
        "At 0.85: need an expert, %": "{lower_expert_pct:.1f}",
    }
    out.publish("replay-default", table.join(lower.add_prefix("lower_")), {"Set": "{index}"} | COLUMNS | at_lower)


def small_teams(data: Path, out: Output, orders: int) -> None:
    table = pd.concat({team: outcomes(data, out, orders, team, Policy()) for team in (3, 5)}, names=["Team", "Set"])
    columns = {
        "Tasks": "{tasks:.0f}",
        "Error if settled": "{settled_error_pct:.1f}",
        "Need an expert, %": "{expert_pct:.1f}",
    }
    out.publish("replay-teams", table, same(table.index.names) | columns)


def outcomes(data: Path, out: Output, orders: int, team: int | None, policy: Policy) -> pd.DataFrame:
    name = f"replay, team of {team or 'all'} at {policy.confidence:g}, {orders} orders"
    table = pd.DataFrame(by_set(data, out, name, outcome, orders, team, policy)).T
    table.loc["mean"] = table.loc[list(SETS), FIGURES].mean()
    return table.loc[[*SETS, "mean", APART]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10)
    flags = parse(parser)
    if not (flags.data and (flags.data / "labels").is_dir()):
        print("Skipped the replay: --data has no public vote sets (docs/benchmarks.md).")
        return
    parts = {
        f"replay.{part.__name__}, {flags.orders} orders": partial(part, flags.data, flags.out, flags.orders)
        for part in (policies, default_policy, small_teams)
    }
    run_named(parts, flags.out)


if __name__ == "__main__":
    main()
