"""Which candidates make up each task's answer, and the chance that the answer as a whole is right."""

from functools import cache

import numpy as np
from scipy.special import ndtri, pdtr

from crowdjury.engines.regions.matching import Candidates, runs
from crowdjury.engines.regions.votes import MAX_REGIONS, RegionVotes

DRAWS = 500
FAR_RARER = 2
TASK_CORRELATION = 0.15
"""Of the errors in one task's regions. A confusing text or image misleads about several at once."""


def find_rivals(votes: RegionVotes, candidates: Candidates, corners: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The spans that overlap a likelier one, in tasks where no answer has spans that overlap."""
    is_rival = np.zeros(len(confidence), bool)
    if not votes.shape.exact:
        return is_rival
    same_answer = (np.diff(votes.mark_vote) == 0) & (np.diff(votes.mark_task) == 0)
    nested = set(votes.mark_task[1:][same_answer & (votes.corners[1:, 0] < votes.corners[:-1, 1])].tolist())
    for rows in runs(candidates.task):
        if rows.stop - rows.start == 1 or candidates.task[rows.start] in nested:
            continue
        (start, end), lost = corners[rows].T, is_rival[rows]
        overlap = (start[:, None] < end) & (start < end[:, None])
        np.fill_diagonal(overlap, False)
        for span in np.lexsort((end, start, -confidence[rows].round(9))):
            if not lost[span]:
                lost |= overlap[span]
    return is_rival


def rarity_of_empty(task: np.ndarray, real: np.ndarray, n_tasks: int) -> float:
    """How much rarer tasks without an object are than if objects fell on tasks at random; 1 unless they are far rarer.

    Where each image shows one thing, three people who outline three different things have not all imagined it.
    """
    found = (_chance_of_none(task, real, n_tasks).sum() + 1) / (n_tasks + 2)
    at_random = np.exp(-(real.sum() + 1) / (n_tasks + 1))
    return float(found / max(at_random / FAR_RARER, found))


def given_rarity(task: np.ndarray, real: np.ndarray, rarity: float) -> np.ndarray:
    """Each candidate's chance of being real, by Bayes' rule, if tasks without an object are this much rarer."""
    return (real / (1 - (1 - rarity) * _chance_of_none(task, real, 0)[task])).clip(0, 1)


def _chance_of_none(task: np.ndarray, real: np.ndarray, n_tasks: int) -> np.ndarray:
    return np.exp(np.bincount(task, np.log(np.maximum(1 - real, 1e-12)), n_tasks))


def best_cut(confidence: np.ndarray, objects: float) -> float:
    """The confidence above which a region raises the expected F1: half of that F1 (Lipton et al., 2014)."""
    hits = np.cumsum(np.sort(confidence)[::-1])
    return float((hits / (np.arange(1, len(hits) + 1) + objects)).max(initial=0))


def chance_within(
    task: np.ndarray, kept: np.ndarray, real: np.ndarray, right: np.ndarray, unseen: np.ndarray, tolerance: float
) -> np.ndarray:
    """By task, the chance that 1 - F1 of the kept candidates against the truth is at most the tolerance.

    With K kept, of which W are wrong, and M objects missing, that is (W + M) / (2K - W + M). The candidates are drawn
    from a fixed table, so the same votes always give the same figure; the unseen objects are Poisson.
    """
    chance = np.exp(-unseen)
    is_real, is_right = ndtri(real.clip(0, 1))[:, None], ndtri(right.clip(0, 1))[:, None]
    for rows in runs(task):
        order = rows.start + np.argsort(right[rows], kind="stable")
        draws = _draws()[: len(order)]
        hits = (draws < is_right[order])[kept[order]].sum(axis=0)
        count, missing = kept[rows].sum(), (draws < is_real[order]).sum(axis=0) - hits
        spare = (tolerance * (count + hits) - (count - hits)) / (1 - tolerance) - missing
        share = np.bincount(np.floor(spare[spare > -1e-9] + 1e-9).astype(int)) / DRAWS
        chance[task[rows.start]] = share @ pdtr(np.arange(len(share)), unseen[task[rows.start]])
    return chance.clip(0, 1)


@cache
def _draws() -> np.ndarray:
    """Correlated normal draws, a row for each region. Every row holds the same evenly spaced quantiles."""
    quantiles = ndtri((np.arange(DRAWS) + 0.5) / DRAWS)
    own = np.random.default_rng(0).standard_normal((MAX_REGIONS, DRAWS))
    mixed = np.sqrt(TASK_CORRELATION) * quantiles + np.sqrt(1 - TASK_CORRELATION) * own
    return quantiles[mixed.argsort(axis=1).argsort(axis=1)]
