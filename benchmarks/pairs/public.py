"""Rankings of public votes against their truth, beside choix and crowd-kit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import choix
import numpy as np
import pandas as pd
from crowdkit.aggregation import BradleyTerry
from scipy.stats import kendalltau

from benchmarks import command
from crowdjury.engines.pairs import ENGINES, infer_ranking
from kit.output import Output
from kit.parts import saved

WITH_TRUTH = ("reading", "population", "rank_presidents", "rank_nfl", "rank_us_cities")
WITHOUT_TRUTH = ("convarg_all", "llmfao", "lightfield_car", "tmo")
DRAWS = 10


def load(data: Path | None, names: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    """The votes of each set; nothing, with a message, unless all are there."""
    files = {name: data / "pairs" / name / "votes.csv" for name in names} if data else {}
    if not files or not all(file.is_file() for file in files.values()):
        print(f"\nskipped: pass --data a folder with pairs/NAME/votes.csv for {', '.join(names)}")
        return {}
    return {name: pd.read_csv(file) for name, file in files.items()}


def truth_of(data: Path, name: str) -> pd.Series:
    return pd.read_csv(data / "pairs" / name / "truth.csv", index_col="item")["score"]


def tau(score: pd.Series, truth: pd.Series) -> float:
    """Kendall's tau-b, over the items that have both."""
    return kendalltau(score, truth.reindex(score.index), nan_policy="omit").statistic


def tenths(votes: pd.DataFrame) -> list[pd.DataFrame]:
    return [votes.sample(frac=0.1, random_state=draw) for draw in range(DRAWS)]


def ours(votes: pd.DataFrame, engine: str = "cgem") -> pd.Series:
    return infer_ranking(votes, engine).items["score"]


def choix_input(votes: pd.DataFrame) -> tuple[pd.Index, list[tuple[int, int]]]:
    votes = votes.dropna(subset="winner")
    loser = votes["left"].where(votes["winner"] != votes["left"], votes["right"])
    codes, items = pd.factorize(pd.concat([votes["winner"], loser]))
    return items, list(zip(codes[: len(votes)].tolist(), codes[len(votes) :].tolist(), strict=True))


def choix_ilsr(votes: pd.DataFrame) -> pd.Series:
    items, games = choix_input(votes)
    return pd.Series(choix.ilsr_pairwise(len(items), games, alpha=0.01, max_iter=1000), index=items)


def crowd_kit(votes: pd.DataFrame) -> pd.Series:
    return BradleyTerry(n_iter=100).fit_predict(votes.dropna(subset="winner").rename(columns={"winner": "label"}))


PEERS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {"choix": choix_ilsr, "crowd-kit": crowd_kit}
FAST = {"cgem": ours, "bradley-terry": partial(ours, engine="bradley-terry"), **PEERS}


def held_out_accuracy(votes: pd.DataFrame, method: Callable[[pd.DataFrame], pd.Series]) -> float:
    """Of five folds of decisive votes, the share that went to the item that the other folds score higher."""
    fold, right = np.random.default_rng(0).integers(5, size=len(votes)), []
    for held in range(5):
        score, test = method(votes[fold != held]), votes[fold == held].dropna(subset="winner")
        gap = score.reindex(test["left"]).to_numpy() - score.reindex(test["right"]).to_numpy()
        right += list(np.where(test["winner"] == test["left"], gap > 0, gap < 0))
    return float(np.mean(right))


def edge_calibration(votes: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    pairs = infer_ranking(votes).pairs
    lead = truth.reindex(pairs["winner"]).to_numpy() - truth.reindex(pairs["loser"]).to_numpy()
    confidence, right = pairs["confidence"][np.abs(lead) > 0], lead[np.abs(lead) > 0] > 0
    sure = (confidence >= 0.9).to_numpy()
    return {
        "confidence": confidence.mean(),
        "right": right.mean(),
        "sure": sure.mean(),
        "right if sure": right[sure].mean(),
    }


def with_mean(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(rows).T.rename_axis("Method")
    return table.assign(Mean=table.mean(axis=1)).map("{:.3f}".format)


def run(data: Path | None, out: Output) -> None:
    if not (sets := load(data, WITH_TRUTH)):
        return
    truth = {name: truth_of(data, name) for name in sets}
    methods = {engine: partial(ours, engine=engine) for engine in ENGINES} | PEERS
    whole = {
        label: {
            name: tau(saved(out.folder, f"pairs, {name}, {label}", fit, votes), truth[name])
            for name, votes in sets.items()
        }
        for label, fit in methods.items()
    }
    out.publish("pairs-tau", with_mean(whole))
    tenth = {
        label: {name: np.mean([tau(fit(some), truth[name]) for some in tenths(votes)]) for name, votes in sets.items()}
        for label, fit in FAST.items()
    }
    out.publish("pairs-tau-tenth", with_mean(tenth))
    edges = pd.DataFrame({name: edge_calibration(votes, truth[name]) for name, votes in sets.items()}).T
    columns = {"Set": "{index}", "Mean confidence": "{confidence:.3f}", "Edges right": "{right:.3f}"}
    out.publish("pairs-edges", edges, columns | {"Right at 0.9 or more": "{right if sure:.3f}"})


def held_out(data: Path | None, out: Output) -> None:
    if others := load(data, WITHOUT_TRUTH):
        held = {
            label: {
                name: saved(out.folder, f"pairs, {name}, {label}", held_out_accuracy, votes, fit)
                for name, votes in others.items()
            }
            for label, fit in FAST.items()
        }
        out.publish("pairs-held-out", with_mean(held).drop(columns="Mean"))


if __name__ == "__main__":
    command.run(run, held_out)
