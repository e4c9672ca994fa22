"""The docs' tables, from each part's means by set."""

import pandas as pd

from benchmarks.review.projects import TEN
from kit.output import Output

INTERVAL = {"Interval holds": "{held:.1f}", "Width": "{width:.1f}"}
LEAST = {"On the worst set": "{least held:.1f}"}
SUMMARY = {"Error": "{error:.1f}"} | INTERVAL | LEAST | {"Gap": "{gap:.1f}"}


def sheet(means: pd.DataFrame, out: Output) -> None:
    least = means.loc[list(TEN), "held"].idxmin()
    table = pd.concat([_mean(means), means.loc[[least, "barzan"]].rename({least: f"{least}, where it holds least"})])
    errors = {"Sets": "{index}", "Error before": "{error before:.1f}", "Error after": "{error:.1f}"}
    out.publish("review-sheet", table, errors | INTERVAL | {"Gap before": "{gap before:.1f}", "Gap after": "{gap:.1f}"})


def file(means: pd.DataFrame, out: Output) -> None:
    columns = {
        "Sets": "{index}",
        "Tasks in the file": "{tasks in the file:.0f}",
        "Its error": "{error:.1f}",
        "Runs with an interval": "{with an interval:.1f}",
    }
    out.publish("review-file", pd.concat([_mean(means), means.loc[["barzan"]]]), columns | INTERVAL | LEAST)


def sequential(means: pd.DataFrame, out: Output) -> None:
    mean = _mean(means)
    out.publish("review-rounds", mean, SUMMARY)
    columns = {
        "Interval holds at the stop": "{held at stop:.0f}",
        "Stops at a target with a real error over it": "{over:.1f}",
        "Runs with the real error above the upper end at some look": "{ever above:.0f}",
    }
    out.publish("review-stopping", mean.assign(over=100 * mean["stopped over target"] / mean["stopped"]), columns)


def pairs(means: pd.DataFrame, out: Output) -> None:
    out.publish("review-pairs", _mean(means), SUMMARY)


def stress(means: pd.DataFrame, out: Output) -> None:
    out.publish(
        "review-stress",
        _mean(means).assign(crowds=len(means)),
        {"Simulations": "{crowds}"} | INTERVAL | {"Where it holds least": "{least}", "There": "{least held:.1f}"},
    )


def one_vote(means: pd.DataFrame, out: Output) -> None:
    out.publish("review-one-vote", means, {"Votes": "{index}", "Error": "{error:.1f}"} | INTERVAL)


def kinds(means: pd.DataFrame, out: Output) -> None:
    columns = {
        "Set": "{index}",
        "Before: claimed, real": "{claimed before:.2f}, {real before:.2f}",
        "After: measured, real": "{measured:.2f}, {real:.2f}",
        "Mean gap": "{gap:.3f}",
        "Runs within 0.05, %": "{close:.0f}",
        "Interval holds, %": "{held:.0f}",
        "Width": "{width:.2f}",
    }
    out.publish("review-kinds", means, columns)


def signing(means: pd.DataFrame, out: Output) -> None:
    columns = {
        "File": "{index}",
        "Error, %": "{error:.1f}",
        "Our answers": "{ours:.0f}",
        "Of them, picks": "{picks:.0f}",
        "A plain sample's": "{plain:.0f}",
        "Ratio": "{ratio:.2f}",
        "Shown to be under 5% while over it, %": "{wrongly:.0f}",
    }
    out.publish("review-signing", means.assign(ratio=means["ours"] / means["plain"]), columns)


def _mean(means: pd.DataFrame) -> pd.DataFrame:
    """One row. barzan is in no mean."""
    means = means.drop("barzan", errors="ignore")
    least = {"least": means["held"].idxmin(), "least held": means["held"].min()}
    return pd.DataFrame([means.mean().to_dict() | least], ["mean of the ten"])
