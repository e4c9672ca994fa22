"""The crowds of `benchmarks.pairs.paper`."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

from crowdjury.engines.pairs import infer_ranking

SIZES, REPEATS, VOTES = (5, 7, 10, 16, 25, 40), 30, 11
METRICS = ("edge accuracy", "cross-entropy", "difficulty MSE", "acyclic")


def simulate(rng: np.random.Generator, items: int) -> tuple[pd.DataFrame, pd.Series]:
    """Votes, and the true difficulty of each (better, worse) pair."""
    place = rng.random(items)
    every = np.array(list(combinations(np.argsort(place), 2)))
    edges = rng.permutation(every)[: round(52 / 16 * items)]
    edges = edges[np.argsort(place[edges[:, 0]] - place[edges[:, 1]])]
    misleading = round(len(edges) / 10)
    difficulty = np.sort(np.r_[rng.uniform(0, 0.5, len(edges) - misleading), rng.uniform(0.5, 0.8, misleading)])
    cast = np.repeat(edges, VOTES, axis=0)
    wrong = rng.random(len(cast)) < np.repeat(difficulty, VOTES)
    left, right = rng.permuted(cast, axis=1).T
    worker, winner = np.tile(np.arange(VOTES), len(edges)), np.where(wrong, cast[:, 1], cast[:, 0])
    votes = pd.DataFrame({"worker": worker, "left": left, "right": right, "winner": winner})
    return votes, pd.Series(difficulty, index=pd.MultiIndex.from_arrays(edges.T))


def measure(votes: pd.DataFrame, truth: pd.Series, engine: str) -> dict[str, float]:
    pairs = infer_ranking(votes, engine).pairs
    edges = list(zip(pairs["winner"], pairs["loser"], strict=True))
    right = np.array([edge in truth.index for edge in edges])
    difficulty = truth[[edge if is_right else edge[::-1] for edge, is_right in zip(edges, right, strict=True)]]
    chance = np.where(right, pairs["confidence"], 1 - pairs["confidence"])
    figures = (
        right.mean(),
        -np.log(np.maximum(chance, 1e-6)).mean(),
        np.mean((pairs["difficulty"].to_numpy() - difficulty.to_numpy()) ** 2),
        nx.is_directed_acyclic_graph(nx.DiGraph(edges)),
    )
    return dict(zip(METRICS, map(float, figures), strict=True))
