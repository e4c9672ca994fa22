"""Free writing, where many answers are right: tell it from transcripts, and choose each task's most central answer."""

from collections import Counter
from itertools import combinations
from zlib import crc32

import numpy as np
import pandas as pd
from rapidfuzz.distance import LCSseq, Levenshtein

from crowdjury.engines.skill import PRIOR_VOTES
from crowdjury.engines.text.votes import Judged, TextVotes
from crowdjury.engines.text.words import apart, edits, split

# The sample that tells free writing from transcripts: its tasks, the answers to each, and the characters of each.
FEWEST_TASKS, MOST_TASKS, MOST_ANSWERS, START = 5, 300, 12, 250
FAR, MOVED = 0.25, 0.03
"""Writing is free if even the closest quarter of the pairs of answers differ in this share of their characters; or if,
in similar answers, this share of the words that both have is in another order. Listeners seldom change the order."""
BY_CHANCE = 0.1
"""Two free answers agree if they are closer than all but this share of the answers to different tasks."""


def sample(votes: TextVotes) -> list[list[list[str]]]:
    """The first words of the answers to some tasks that have several. The choice depends only on the texts."""
    several = [texts for own in votes.by_task if len(texts := votes.texts[own]) > 1]
    several.sort(key=lambda texts: crc32("".join(texts).encode(errors="replace")))
    return [[split(text[:START]).keys for text in _spread(texts)] for texts in several[:MOST_TASKS]]


def _spread(texts: list[str]) -> list[str]:
    return texts[:: -(-len(texts) // MOST_ANSWERS)]


def is_free(tasks: list[list[list[str]]]) -> bool:
    if len(tasks) < FEWEST_TASKS:
        return False
    distances, shared, in_order = [], 0, 0
    for one, other in (pair for texts in tasks for pair in combinations(texts, 2)):
        distances.append(Levenshtein.normalized_distance(" ".join(one), " ".join(other)))
        if distances[-1] < 2 * FAR:
            shared += (Counter(one) & Counter(other)).total()
            in_order += LCSseq.similarity(one, other)
    moved = shared - in_order
    return bool(np.quantile(distances, 0.25) > FAR or moved - 2 * moved**0.5 > MOVED * shared)


def usual_tolerance(tasks: list[list[list[str]]]) -> float:
    unrelated = [apart(tasks[at - 1][0], texts[-1]) for at, texts in enumerate(tasks)]
    return round(float(np.clip(np.quantile(unrelated, BY_CHANCE), 0.1, 0.9)), 2)


def compare(votes: TextVotes, tolerance: float) -> pd.DataFrame:
    """Each vote against the `others` of its task. `edits`, `error` (at most 1 each) and `agrees` are summed."""
    rows = []
    for own in votes.by_task:
        texts = [split(text).keys for text in votes.texts[own]]
        size = np.array([*map(len, texts)])
        count = np.zeros((len(texts), len(texts)))
        for one, other in combinations(range(len(texts)), 2):
            count[one, other] = count[other, one] = edits(texts[one], texts[other])
        agrees = (count <= tolerance * (1 + 1e-9) * np.maximum.outer(size, size)).sum(axis=1) - 1
        sums = (count / size).sum(axis=1), np.minimum(count / size, 1).sum(axis=1), agrees
        rows.append(np.column_stack([np.full(len(size), len(size) - 1), *sums, np.full(len(size), size.mean())]))
    return pd.DataFrame(np.vstack(rows or [np.empty((0, 5))]), columns=["others", "edits", "error", "agrees", "size"])


def own_error(compared: pd.DataFrame) -> np.ndarray:
    return (compared["error"] / compared["others"].clip(lower=1)).to_numpy()


def judge(votes: TextVotes, compared: pd.DataFrame, record: np.ndarray, agreement: float) -> Judged:
    """The answer that is expected to be nearest to one more person's. `agreement` is the usual share of that."""
    others = compared["others"].to_numpy()
    expected = ((compared["edits"] + PRIOR_VOTES * record) / (others + PRIOR_VOTES)).round(9)
    best = expected.groupby(votes.task).idxmin().to_numpy(int)
    own, count = compared.iloc[best].reset_index(drop=True), others[best] + PRIOR_VOTES
    tasks = pd.DataFrame(
        {
            "answer": pd.Series([votes.texts[at] for at in best], dtype=object),
            "doubtful_words": pd.Series([[] for _ in best], dtype=object),
            "confidence": (own["agrees"] + PRIOR_VOTES * agreement) / count,
            "loss": own["size"] * (own["error"] + PRIOR_VOTES * record[best]) / count,
            "size": own["size"],
        }
    )
    return Judged(tasks, np.where(others > 0, own_error(compared), record), 1 - record)
