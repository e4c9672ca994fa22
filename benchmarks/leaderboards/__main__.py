"""Leaderboards of simulated models that answer 60 prompts before five simulated annotators, and one real one."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import kendalltau

from benchmarks import command
from crowdjury import infer_ranking
from crowdjury.engines import pairs
from crowdjury.engines.leaderboard.judges import forecasts
from crowdjury.engines.leaderboard.regression import regress
from crowdjury.engines.leaderboard.stopping import Gaps, Goal, is_decided, is_resolved
from crowdjury.model.judgement import Z_90
from kit.crowds import pairs as crowds
from kit.crowds.evaluations import World, planned, world
from kit.output import Output, same

EIGHT = {
    "drawn at random, sd 2": lambda rng: rng.normal(0, 2, 8),
    "the best leads by 1.5, the rest 0.5 apart": lambda rng: np.r_[1.5, -0.5 * np.arange(7)],
}


def equal_models(data: Path | None, out: Output) -> None:
    rows = []
    for size, prompts, tasks, each, runs in (
        (4, 60, 360, 3, 200),
        (4, 60, 180, 1, 200),
        (8, 60, 840, 1, 50),
        (4, 12, 72, 3, 100),
    ):
        rng, sure = np.random.default_rng(0), []
        for _ in range(runs):
            made = world(rng, [0] * size, prompts=prompts)
            votes = made.votes(rng, made.every_task(rng)[:tasks], each)
            results = infer_ranking(votes, per_task=True), pairs.infer_ranking(votes, per_task=True)
            sure.append([(result.pairs["confidence"] >= 0.95).mean() for result in results])
        ours, independent = np.mean(sure, axis=0)
        rows.append((size, prompts, tasks, each, runs, ours, independent))
    sizes = ["Models", "Prompts", "Tasks", "Votes each", "Runs"]
    shares = ["Pairs that reach 95%", "With tasks taken as independent"]
    out.publish("leaderboards-equal", pd.DataFrame(rows, columns=sizes + shares), same(sizes) | same(shares, ".1%"))


def is_answered(gaps: Gaps, goal: Goal) -> bool:
    asked = gaps.asked(goal)
    return bool(is_resolved(gaps.lead[asked], gaps.variance[asked], goal.margin).all())


def stopping(data: Path | None, out: Output) -> None:
    """The planner asks, and we look after every vote, until the goal is answered or the prompts run out."""
    rows = {}
    for name, strength, goal, runs in (
        ("2 equal models", [0, 0], Goal(), 200),
        ("4 equal models, the whole order", [0] * 4, Goal(), 40),
        ("the best 2 of 4 are equal, the best model", [0, 0, -1.5, -1.5], Goal(top=1), 500),
    ):
        rng, found = np.random.default_rng(0), []
        equal = np.triu(np.equal.outer(strength, strength) & np.equal(strength, 0), 1)
        for _ in range(runs):
            ever_sure, ever_decided = np.zeros((2, equal.sum()), bool)
            for gaps in planned(rng, world(rng, strength), goal):
                sure = np.abs(gaps.lead[equal]) > Z_90 * np.sqrt(gaps.variance[equal])
                ever_sure |= sure
                ever_decided |= is_decided(gaps.lead[equal], gaps.variance[equal])
                if is_answered(gaps, goal):
                    break
            found.append([sure.mean(), ever_decided.mean(), ever_sure.mean()])
        rows[name] = [runs, *np.mean(found, axis=0)]
    shares = ["Equal pairs at 95% in the end", "Ever called decided", "Ever at 95%"]
    table = pd.DataFrame.from_dict(rows, "index", columns=["Runs", *shares]).rename_axis("Project")
    out.publish("leaderboards-stopping", table, same(["Project", "Runs"]) | same(shares, ".1%"))


def wordy_model(data: Path | None, out: Output) -> None:
    rows = []
    for pull, tasks, each in ((3, 360, 3), (3, 180, 1), (0, 180, 1)):
        rng, found = np.random.default_rng(0), []
        for _ in range(100):
            made = world(rng, [1.5, 0.75, 0, -0.75], wordy=2, pull=pull)
            result = infer_ranking(made.votes(rng, made.every_task(rng)[:tasks], each), per_task=True)
            plain, controlled = result.items[["score", "controlled_score"]].idxmax()
            found.append([result.sways.at[0, "longer_wins"], plain == "m2", controlled == "m2", controlled == "m0"])
        rows.append(("likes long answers" if pull else "ignores length", tasks, each, *np.mean(found, axis=0)))
    sizes = ["The crowd", "Tasks", "Votes each"]
    shares = [
        "The longer wins",
        "Wordy first, plain",
        "Wordy first, length held equal",
        "Best first, length held equal",
    ]
    out.publish("leaderboards-length", pd.DataFrame(rows, columns=sizes + shares), same(sizes) | same(shares, ".0%"))


def at_random(rng: np.random.Generator, made: World, counts: np.ndarray) -> list[tuple[int, Gaps]]:
    """The leaderboard after each count of votes, on random tasks at three votes each, until the best is decided."""
    shown, size, found = made.every_task(rng), len(made.strength), []
    for_left = sum(1 * made.vote(rng, shown, (np.arange(len(shown)) + turn) % 5) for turn in range(3))
    tasks = made.tasks(shown, for_left, np.full(len(shown), 3))
    for count in counts:
        scores = regress(tasks[np.arange(count // 3)], size)
        found.append((count, Gaps(pd.RangeIndex(size), scores.gap, scores.gap_variance)))
        if is_answered(found[-1][1], Goal(top=1)):
            break
    return found


def best_of_eight(data: Path | None, out: Output) -> None:
    counts, rows, goal = 3 * np.unique(np.geomspace(5, 1680, 150).round().astype(int)), [], Goal(top=1)
    for name, strengths in EIGHT.items():
        runs: dict[str, list[list[float]]] = {"planned": [], "random pairs, three votes each": []}
        for seed in range(80):
            rng = np.random.default_rng(seed)
            made, ours = world(rng, strengths(rng)), []
            for count, gaps in enumerate(planned(rng, made, goal), 1):
                ours.append((count, gaps))
                if is_answered(gaps, goal):
                    break
            for found, looks in zip(runs.values(), (ours, at_random(rng, made, counts)), strict=True):
                right = np.array([gaps.order[0] == made.strength.argmax() for _, gaps in looks])
                latest = np.searchsorted([count for count, _ in looks], counts, "right") - 1
                decided = is_answered(looks[-1][1], goal)
                found.append([looks[-1][0], decided, decided and not right[-1], *right[latest]])
        both = np.all([np.array(found)[:, 1] for found in runs.values()], axis=0)
        for policy, found in runs.items():
            votes, decided, wrong, *right = np.array(found).T
            found_in_most = np.minimum.accumulate(np.mean(right, axis=1)[::-1])[::-1] >= 0.8
            to_lead = counts[found_in_most.argmax()] if found_in_most.any() else np.nan
            rows.append((name, policy, votes[both].mean(), votes.mean(), to_lead, decided.mean(), wrong.mean()))
    names, shares = ["Strengths", "Tasks"], ["Decided", "Decided wrongly"]
    votes = ["Votes to decide, where both do", "Votes until it stops or runs out", "Votes until the best leads in 80%"]
    table = pd.DataFrame(rows, columns=names + votes + shares)
    out.publish("leaderboards-best", table, same(names) | same(votes, ",.0f") | same(shares, ".0%"))


def judges(data: Path | None, out: Output) -> None:
    """The judge answers every task, and people some of them, once each."""
    rows = []
    for judge, size, count, answer_sd in (
        ("likes long answers", 4, 120, 1.75),
        ("likes long answers", 8, 240, 1.75),
        ("always picks one model", 8, 240, 1.75),
        ("tosses a coin", 8, 240, 1.75),
        ("as good as a person", 8, 120, 1.75),
        ("as good as a person", 8, 240, 1.75),
        ("as good as a person", 4, 60, 1.75),
        ("as good as a person", 2, 30, 1.75),
        ("as good as a person, who is noisier", 8, 120, 1.0),
        ("knows each vote's chances", 8, 120, 1.75),
    ):
        rng, found, upper = np.random.default_rng(0), [], np.triu_indices(size, 1)
        for _ in range(200):
            made = world(rng, np.linspace(0.75, -0.75, size), wordy=min(2, size - 1), answer_sd=answer_sd)
            shown = made.every_task(rng)
            said = 1.0 * made.judge(rng, shown, pull=3 * judge.startswith("likes"))
            if judge.startswith("always"):
                said = np.where((shown[:, 1:] == size - 1).any(axis=1), shown[:, 1] == size - 1, said)
            said = {"tosses": rng.permutation(said), "knows": made.chance(shown, 1, 0)}.get(judge.split()[0], said)
            for_left = made.vote(rng, shown)
            some, *more = (made.tasks(shown, for_left, 1 * (np.arange(len(shown)) < count * k)) for k in (1, 1.4, 1.8))
            fits = [
                regress(some, size, forecasts=forecasts(some, size, said)),
                *(regress(t, size) for t in (some, *more)),
            ]
            sd = [np.sqrt(fit.gap_variance[upper]) for fit in fits]
            holds = np.abs(fits[0].gap - logit(made.win_rates()))[upper] < Z_90 * sd[0]
            found.append([holds.mean(), (sd[0] > sd[1]).mean(), *np.mean(sd, axis=1)])
        holds, wider, helped, *alone = np.mean(found, axis=0)
        saved = 1 - 1 / np.interp(helped**-2, np.array(alone) ** -2, [1, 1.4, 1.8])
        rows.append((judge, size, count, holds, wider, 1 - helped / alone[0], saved))
    names, shares = (
        ["The judge", "Models", "Votes"],
        ["Wider than without", "Narrower by", "Votes saved at equal width"],
    )
    table = pd.DataFrame(rows, columns=[*names, "Intervals that hold", *shares])
    out.publish("leaderboards-judges", table, same(names) | same(["Intervals that hold"], ".1%") | same(shares, ".0%"))


def spoilt_crowds(data: Path | None, out: Output) -> None:
    rows = {}
    for name, faults in {"careful": {}, "30% random": {"random": 0.3}, "30% backwards": {"inverted": 0.3}}.items():
        rng, found = np.random.default_rng(0), []
        for _ in range(20):
            project = crowds.leaderboard(rng, crowds.crowd(rng, **faults), 30, 1000, 3)
            ours, theirs = (infer(project.votes, per_task=True).items for infer in (infer_ranking, pairs.infer_ranking))
            rank = pd.Series(project.score).rank(ascending=False)[ours.index]
            taus = [kendalltau(each["score"], project.score[each.index]).statistic for each in (ours, theirs)]
            found.append([*taus, rank.between(ours["rank_low"], ours["rank_high"]).mean()])
        rows[name] = np.mean(found, axis=0)
    taus, holds = ["Tau", "C-GEM's tau"], ["Rank intervals that hold"]
    table = pd.DataFrame.from_dict(rows, "index", columns=taus + holds).rename_axis("The crowd")
    out.publish("leaderboards-crowds", table, same(["The crowd"]) | same(taus, ".3f") | same(holds, ".0%"))


def llmfao(data: Path | None, out: Output) -> None:
    if not data or not (folder := data / "evals" / "llmfao").is_dir():
        print("Skipped: evals/llmfao is not in the --data folder.")
        return
    votes, said = (pd.read_csv(folder / name) for name in ("votes.csv", "models.csv"))
    tasks = votes.drop_duplicates("task").drop(columns=["worker", "winner"])
    voters = {"people": votes} | {name: own.merge(tasks).assign(worker=name) for name, own in said.groupby("model")}
    rows = {}
    for name, own in voters.items():
        result = infer_ranking(own, per_task=True)
        tau = kendalltau(result.items["score"], result.items["controlled_score"]).statistic
        rows[name] = [*result.sways.loc[0, ["longer_wins", "twice_as_long_wins", "left_wins"]], tau]
    shares, tau = ["The longer wins", "Twice as long, between equals", "The left wins"], "Tau between the two orders"
    table = pd.DataFrame.from_dict(rows, "index", columns=[*shares, tau]).rename_axis("Votes of")
    out.publish("leaderboards-llmfao", table, same(["Votes of"]) | same(shares, ".0%") | same([tau], ".3f"))

    rng, holds = np.random.default_rng(0), []
    for _ in range(20):
        chosen = votes["prompt"].isin(rng.choice(votes["prompt"].unique(), 6, replace=False))
        one, other = (infer_ranking(half, per_task=True).items for half in (votes[chosen], votes[~chosen]))
        apart = (one["score"] - other["score"]).abs() / np.hypot(one["score_sd"], other["score_sd"])
        holds.append((apart.dropna() < Z_90).mean())
    halves = pd.DataFrame({"Splits": [len(holds)], "Scores that agree": np.mean(holds)})
    out.publish("leaderboards-halves", halves, same(["Splits"]) | same(["Scores that agree"], ".1%"))


if __name__ == "__main__":
    command.run(llmfao, judges, wordy_model, equal_models, spoilt_crowds, best_of_eight, stopping)
