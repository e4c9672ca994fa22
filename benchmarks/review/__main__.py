"""The review's error, coverage, width and calibration, in percent. See docs/benchmarks.md."""

import argparse
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import parse, run_named
from benchmarks.review import kinds, signing, tables
from benchmarks.review.projects import TEN, Maker, comparison_sets, label_sets
from benchmarks.review.training_file import training_file
from crowdjury.engines.review import forecast
from kit.crowds import review_stress as stress
from kit.crowds.review_loop import ANSWERS, draw, infer, looks, review_state, score
from kit.output import Output
from kit.parts import saved

TARGETS = np.array([0.05, 0.1, 0.15, 0.2, 0.25, 0.3])
Run = Callable[[int], dict[str, float]]


def one_sheet(make: Maker, seed: int) -> dict[str, float]:
    project = make(seed)
    before = infer(project)
    scores = score(project, infer(project, draw(project, before, ANSWERS, seed)))
    return {f"{name} before": score(project, before)[name] for name in ("error", "gap", "overconfidence")} | scores


def sequential(make: Maker, seed: int) -> dict[str, float]:
    """Also for a lead who stops as soon as the upper end is at a target, or else at the last answer."""
    project, path = make(seed), []
    for count, (*look, result) in enumerate(looks(project, seed), 1):
        path.append(look)
        if count == ANSWERS // 2:
            curve = forecast(review_state(result))
    low, real, high = np.array(path).T
    met = high <= TARGETS[:, None]
    stop = np.where(met.any(axis=1), met.argmax(axis=1), -1)
    held = ((low <= real) & (real <= high))[stop]
    scores = {
        "held at stop": held.mean(),
        "stopped": met.any(axis=1).mean(),
        "stopped and held": (met.any(axis=1) & held).mean(),
        "stopped over target": (met.any(axis=1) & (real[stop] > TARGETS)).mean(),
        "ever above": (real > high).any(),
        "error foreseen halfway": curve.error[ANSWERS // 2],
        "high foreseen halfway": curve.high[ANSWERS // 2],
    }
    return score(project, result) | {name: 100 * float(value) for name, value in scores.items()}


def mean_of(run: Run, name: str, count: int) -> pd.Series:
    """No two sets share a seed."""
    return pd.DataFrame([run(zlib.crc32(f"{name} {number}".encode())) for number in range(count)]).mean()


def table(part: str, runs: dict[str, Run], count: int, out: Output) -> pd.DataFrame:
    means = pd.DataFrame(
        {
            name: saved(out.folder, f"review, {part}, {name}, {count} runs", mean_of, run, name, count)
            for name, run in runs.items()
        }
    ).T
    means.to_csv(out / f"review-{part}-sets.csv")
    return means


def main() -> None:
    parts = {
        "sheet": (40, lambda data: {name: partial(one_sheet, make) for name, make in label_sets(data).items()}),
        "file": (20, lambda data: {name: partial(training_file, make) for name, make in label_sets(data).items()}),
        "sequential": (10, lambda data: {name: partial(sequential, make) for name, make in label_sets(data).items()}),
        "pairs": (30, lambda data: {name: partial(one_sheet, make) for name, make in comparison_sets(data).items()}),
        "stress": (40, lambda _: {name: partial(_stressed, case) for name, case in stress.CASES.items()}),
        "one_vote": (100, _one_vote),
        "kinds": (20, kinds.runs),
        "signing": (40, lambda _: signing.RUNS),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--runs", type=int, help="for each set, in place of each part's own number")
    flags = parse(parser)

    def part(name: str) -> None:
        count, runs = flags.runs or parts[name][0], parts[name][1](flags.data)
        if runs:
            getattr(tables, name)(table(name, runs, count, flags.out), flags.out)

    run_named(
        {f"review, {name}, {flags.runs or parts[name][0]} runs": partial(part, name) for name in flags.only}, flags.out
    )


def _one_vote(data: Path | None) -> dict[str, Run]:
    """A real set is chosen by the seed, so that the ten take no longer than the simulation."""
    runs: dict[str, Run] = {"simulated": partial(_stressed, stress.CASES["one vote a task"])}
    if sets := label_sets(data, votes=1):
        runs["the ten sets"] = lambda seed: one_sheet(sets[TEN[seed % len(TEN)]], seed)
    return runs


def _stressed(case: Callable, seed: int) -> dict[str, float]:
    return score(*case(seed))


if __name__ == "__main__":
    main()
