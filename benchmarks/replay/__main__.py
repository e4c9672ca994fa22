"""What adaptive overlap saves on public votes: python -m benchmarks.replay --data DIR --out DIR"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import parse
from crowdjury.importers.gold import read_truth
from crowdjury.importers.reading import read_votes
from crowdjury.judge.replay import Replay, mean_table
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import Policy
from crowdjury.report.replay_plot import replay_plot
from crowdjury.sheets.options import InputOptions
from kit.parts import saved

SETS = ("bluebird", "dog_2group_hard", "rte", "sp_amt", "zencrowd_all")
APART = "duck"  # its crowd is wrong together, so it is shown beside the mean and not in it
CONFIDENCES = (0.8, 0.85, 0.88, 0.9, 0.93, 0.95)
TEN = Policy(max_votes=10)
FIGURES = ["votes_per_task", "error_pct", "settled_error_pct", "expert_pct"]


def load(folder: Path) -> tuple[Ballots, pd.DataFrame]:
    ballots, _ = read_votes([folder / "votes.csv"], InputOptions())
    return ballots, read_truth(folder / "truth.csv", ballots, TEN, InputOptions())[0]


def curves(ballots: Ballots, truth: pd.DataFrame, orders: int) -> pd.DataFrame:
    dealt, rows = Replay(ballots, TEN, truth), []
    for seed in range(orders):
        dealt.deal(seed)
        rows += [*map(dealt.adaptive, CONFIDENCES), *map(dealt.lead, (2, 3, 4))]
        rows += [dealt.fixed(votes, engine) for engine in ("majority", "dawid-skene") for votes in (3, 5, 7, 10)]
    return mean_table(rows)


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
        best = ours.loc[ours.loc[ours["votes_per_task"] <= cost, "error_pct"].idxmin()]
        print(
            f"{'met' if best['error_pct'] <= error else 'MISSED'}: {what} ({error:.2f}%) "
            f"with {cost:.2f} votes or fewer. "
            f"Confidence {best['setting']:g} has {best['error_pct']:.2f}% at {best['votes_per_task']:.2f}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10)
    flags = parse(parser)
    if not (flags.data and (flags.data / "labels").is_dir()):
        print("Skipped the replay: --data has no public vote sets (docs/benchmarks.md).")
        return
    sets = {name: load(flags.data / "labels" / name) for name in (*SETS, APART)}

    def by_set(section: str, work: Callable, *arguments: object) -> dict:
        return {
            name: saved(
                flags.out, f"replay, {section}, {name}, {flags.orders} orders", work, *votes, flags.orders, *arguments
            )
            for name, votes in sets.items()
        }

    tables = by_set("curves", curves)
    mean = mean_table(pd.concat(tables[name] for name in SETS).to_dict("records"))
    pd.concat(tables | {"mean": mean}, names=["set", None]).droplevel(1).to_csv(flags.out / "replay.csv")
    (flags.out / "replay.png").write_bytes(replay_plot(mean, "wrong verdicts, % (mean of five sets)"))
    print(mean.join(tables[APART][FIGURES[:2]].add_suffix(f"_{APART}")).round(2).to_string(index=False), flush=True)
    targets(mean)

    for team, policy in ((None, Policy()), (3, Policy()), (5, Policy()), (None, Policy(confidence=0.85))):
        who = f"teams of {team}" if team else "the whole crowd"
        table = pd.DataFrame(by_set(f"{who} at {policy.confidence:g}", outcome, team, policy)).T
        table.loc["mean of five"] = table.loc[list(SETS)].mean()
        print(f"\n3 to 7 votes, confidence {policy.confidence:g}, {who}\n{table.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
