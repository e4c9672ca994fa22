"""Fit the coefficients of the vote on each word, on the half of the public clips that is not held out."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.optimize import minimize

from crowdjury.engines import text
from crowdjury.engines.text import transcripts
from crowdjury.engines.text.votes import encode
from crowdjury.engines.text.words import split
from kit.crowds.texts import SPEECH, Crowd, public
from kit.output import Output

NO_GOLD = pd.Series(dtype=object)
NAMES = ["support", "likeness", "left out in a run", "no word", "nobody", "voices", "spread", "empty"]


def true_words(options: list[Counter[str]], truth: list[str]) -> list[str]:
    """What the truth has at each place, on the path through the options that needs the fewest edits."""
    paths: list[tuple[float, tuple[str, ...]]] = [(count, ()) for count in range(len(truth) + 1)]
    for offered in options:
        before, paths = paths, []
        for at, (cost, path) in enumerate(before):
            steps = [(cost + 1 / (1 + 50 * offered[""]), (*path, ""))]
            if at:
                (cost, path), word = before[at - 1], truth[at - 1]
                steps += [(cost + 1 / (1 + 50 * offered[word]), (*path, word)), (paths[-1][0] + 1, paths[-1][1])]
            paths.append(min(steps))
    return list(paths[-1][1])


def examples(crowd: Crowd) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each option, "nobody" included: its evidence, its place, and whether it is right."""
    record, votes = text.fit(crowd.votes, NO_GOLD)[0].record, encode(crowd.votes, NO_GOLD)
    places = transcripts.find_places(votes)
    weight = transcripts.weights(votes, places, record[votes.workers][votes.worker])
    offered, true = pd.Series([Counter() for _ in places.task]), np.full(len(places.task), None)
    for place, word, count in zip(places.place, places.words, np.bincount(places.option).tolist(), strict=True):
        offered.array[place][word] = count
    for task, truth in crowd.half(held_out=False).items():
        own = places.task == votes.tasks.get_loc(task)
        true[own] = true_words(offered[own].tolist(), split(truth).keys)
    right = np.array(places.words, object) == true[places.place]
    right = np.r_[right, np.bincount(places.place, right) == 0]
    known = pd.notna(true)[place := np.r_[places.place, np.arange(len(true))]]
    return block_diag(*transcripts.evidence(votes, places, weight))[known], place[known], right[known]


def fitted(data: Path) -> np.ndarray:
    crowds = [public(data, name) for name in SPEECH]
    parts = [examples(crowd.first(count)) for crowd in crowds for count in (2, 3, 5, 7)]
    # A lone vote has a record only where other tasks have more.
    mixed = [pd.Series(np.arange(len(crowd.truth)) % 7 + 1, crowd.truth.index) for crowd in crowds]
    parts += [examples(crowd.first(counts)) for crowd, counts in zip(crowds, mixed, strict=True)]
    evidence, right = (np.concatenate([part[at] for part in parts]) for at in (0, 2))
    place = pd.factorize(np.concatenate([part[1] * len(parts) + at for at, part in enumerate(parts)]))[0]

    def log_loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(evidence @ coefficients)
        chance = odds / np.bincount(place, odds)[place]
        return -np.log(chance[right]).mean(), evidence.T @ (chance - right) / right.sum()

    return minimize(log_loss, transcripts.COEFFICIENTS, jac=True).x


def constants(data: Path | None, _out: Output) -> None:
    """The votes' weights depend on the coefficients in use, so those should come back nearly unchanged."""
    if data and all((data / name).is_dir() for name in SPEECH):
        print(pd.DataFrame({"in use": transcripts.COEFFICIENTS, "fitted": fitted(data).round(2)}, NAMES))
