"""Labels at two votes a task: 100 new tasks, after up to 600."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import infer_labels
from kit.crowds import labels_sets, second_week
from kit.crowds.labels_metrics import outcomes
from kit.output import Output

SEEDS = 10
SURE = 0.9
START = {"afresh": "Afresh", "earlier": "From the earlier"}


def counts(probabilities: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    tasks = outcomes(probabilities, truth)
    wrong, sure = 1 - tasks["credit"], tasks["confidence"] >= SURE
    claimed = 1 - tasks["confidence"].mean()
    return {"error": wrong.mean(), "claimed": claimed, "sure": sure.mean(), "sure_wrong": (wrong * sure).mean()}


def in_percent(rows: pd.DataFrame, by: str, mean: str = "") -> pd.DataFrame:
    """A row for each `by`, and a column for each figure of each `run`. `sure_wrong` becomes a share of the sure."""
    table = 100 * rows.groupby([by, "run"], sort=False).mean().unstack("run", sort=False)
    table.columns = [f"{run}_{figure}" for figure, run in table.columns]
    if mean:
        table.loc[mean] = table.mean()
    for run in rows["run"].unique():
        table[f"{run}_sure_wrong"] *= 100 / table[f"{run}_sure"]
    return table


def honesty(run: str) -> str:
    return f"{{{run}_error:.1f}} ({{{run}_claimed:.1f}})"


def sure(run: str) -> str:
    return f"{{{run}_sure:.0f}} ({{{run}_sure_wrong:.1f}})"


def one_set(data: Path, name: str, seed: int) -> Iterator[dict[str, object]]:
    votes, truth = labels_sets.load(data, name)
    votes = labels_sets.cut(votes[votes["task"].isin(truth.index)], 2, seed).astype({"label": "category"})
    tasks = np.random.default_rng(seed).permutation(votes["task"].unique())
    new, old = np.split(tasks, [min(second_week.THIS_WEEK, len(tasks) // 2)])
    now, before = (votes[votes["task"].isin(each)] for each in (new, old[: second_week.LAST_WEEK]))
    earlier = infer_labels(before)
    # The most accurate of the five who vote most this week. In a large crowd, the very best may cast one vote.
    busiest = earlier.workers.index.isin(now["worker"].value_counts().index[:5])
    spoilt = second_week.guessing(now, earlier.workers.index[busiest.argmax()], "label", seed)
    runs = {
        "afresh": infer_labels(now),
        "earlier": infer_labels(now, earlier=earlier),
        "together": infer_labels(pd.concat([before, now])),
        "guess_afresh": infer_labels(spoilt),
        "guess_earlier": infer_labels(spoilt, earlier=earlier),
    }
    for run, result in runs.items():
        yield {"set": name, "run": run} | counts(result.probabilities, truth.loc[new])


def public(data: Path | None, out: Output) -> None:
    if not labels_sets.are_present(data, "starting from an earlier project"):
        return
    cases = product(labels_sets.BINARY + labels_sets.MULTI_CLASS, range(SEEDS))
    table = in_percent(pd.DataFrame(row for case in cases for row in one_set(data, *case)), "set", "Mean")
    mean = table.loc["Mean"]
    kept = (mean["afresh_error"] - mean["earlier_error"]) / (mean["afresh_error"] - mean["together_error"])
    print(f"Share of the gain from fitting both together: {kept:.0%}")
    errors = {"Set": "{set}", "Afresh": "{afresh_error:.1f}", "From the earlier": "{earlier_error:.1f}"}
    errors |= {"Both fitted together": "{together_error:.1f}", "The best guesses: afresh": "{guess_afresh_error:.1f}"}
    out.publish("earlier-errors", table, errors | {"The best guesses: from the earlier": "{guess_earlier_error:.1f}"})
    out.publish("earlier-confidence", table, {"Set": "{set}"} | both_starts())


def both_starts() -> dict[str, str]:
    columns = {f"{title}: error (claimed)": honesty(run) for run, title in START.items()}
    return columns | {f"{title}: 90% sure (wrong)": sure(run) for run, title in START.items()}


def one_change(change: str, seed: int) -> Iterator[dict[str, object]]:
    before, now = second_week.CHANGES[change](seed, 4 if seed % 2 else 2)
    for run, earlier in (("afresh", None), ("earlier", infer_labels(before.votes))):
        found = infer_labels(now.votes, earlier=earlier)
        yield {"change": change, "run": run} | counts(found.probabilities, now.truth)


def changes(data: Path | None, out: Output) -> None:
    rows = pd.DataFrame(row for case in product(second_week.CHANGES, range(3 * SEEDS)) for row in one_change(*case))
    out.publish("earlier-changes", in_percent(rows, "change"), {"What has changed": "{change}"} | both_starts())
