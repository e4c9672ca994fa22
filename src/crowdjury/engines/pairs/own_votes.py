"""Verdicts from a contest's own votes, weighted by annotator.

The score model takes margins to be Gaussian. A project whose tasks are all about equally hard is not like that, and
nor is one with true ties. So here a contest is in one of a few states (a margin, and a readiness to draw ties), and
the share of each state is learnt, from the Gaussian as a start. Both directions get equal shares: no side is favoured.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit, ndtr, softmax

from crowdjury.engines.memory import Memory
from crowdjury.engines.pairs.annotators import Annotators, keep_annotators, known_annotators
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.difficulty import hard_above
from crowdjury.engines.pairs.margins import SPREAD, TASK_RESIDUAL, Margins

MARGINS = np.array([0.15, 0.45, 0.8, 1.2, 1.7, 2.3, 3.1, 4.2, 6.0])
# The share of votes that are ties, in a contest that has a winner and in one that is a true tie.
TIE_RATES, TRUE_TIE_RATES, TRUE_TIE_MARGINS = (
    np.array([0.003, 0.03, 0.1, 0.25]),
    np.array([0.55, 0.85]),
    np.array([0.4, 1.2]),
)
PRIOR_CONTESTS = 20  # the starting shares weigh as much as this many contests
SURELY_HARD = 2 / 3  # above what a 2 to 1 split gives, so that three votes alone never make a contest hard
SAMPLE, CHUNK = 10_000, 50_000  # contests that shares are learnt from, and that are judged at once


@dataclass(frozen=True)
class OwnVerdicts:
    probability: np.ndarray  # contests by (first wins, tie, second wins)
    difficulty: np.ndarray
    hard: np.ndarray
    size: np.ndarray  # the expected absolute margin
    tie_weight: np.ndarray  # per worker, the log-odds that their tie adds to a tie verdict


@dataclass(frozen=True)
class States:
    """The second half mirrors the first."""

    margin: np.ndarray
    tie_rate: np.ndarray
    verdict: np.ndarray  # coded like an answer
    share: np.ndarray


def judge_alone(data: Comparisons, model: Margins, memory: Memory) -> OwnVerdicts:
    votes, size, margin = data.votes, len(data.gold), model.posterior
    if memory.learning:
        keep_annotators(model.annotators, data.worker_ids, memory)
    annotators = known_annotators(data.worker_ids, memory)
    margin_sd = np.sqrt(
        (np.sum(margin.mean**2 + margin.variance) + 2 * SPREAD + TASK_RESIDUAL) / (len(margin.mean) + 1)
    )
    tie_share = (np.sum(votes.answer == 0) + np.sum(data.gold == 0)) / (
        len(votes.answer) + np.sum(data.gold == 0) + 0.5
    )
    tie_share = memory.keep("tie share", tie_share)
    states = _states(margin_sd, tie_share)
    seats, seat = np.unique(2 * votes.worker + (votes.shown > 0), return_inverse=True)
    log_chance = _log_chances(states, annotators, seats // 2, 2 * (seats % 2) - 1, tie_share, memory)
    ballots = csr_array(
        (np.ones(len(seat)), (votes.contest, 3 * seat + 1 - votes.answer)), shape=(size, 3 * len(seats))
    )

    def likelihood(rows: slice) -> np.ndarray:
        log_likelihood = ballots[rows] @ log_chance.reshape(-1, len(states.share))
        gold = data.gold[rows, None]
        log_likelihood[~np.isnan(gold) & (gold != states.verdict)] = -np.inf
        return softmax(log_likelihood, axis=1)

    if memory.learning:
        share = memory.keep("shares", _learn_shares(likelihood(slice(None, None, 1 + size // SAMPLE)), states.share))
        right = np.exp(log_chance[:, 1 - states.verdict, np.arange(len(share))])
        error = 1 - (np.bincount(seat, minlength=len(seats)) @ right + expit(np.abs(states.margin))) / (len(seat) + 1)
        memory.keep("errors", (error + np.roll(error, len(error) // 2)) / 2)
    share, error = memory["shares"], memory["errors"]
    outcomes = np.column_stack(
        [states.verdict[:, None] == [1, 0, -1], error, error > hard_above(error, share), np.abs(states.margin)]
    )
    expected = np.empty((size, outcomes.shape[1]))
    for start in range(0, size, CHUNK):
        rows = slice(start, start + CHUNK)
        posterior = likelihood(rows) * share
        if data.advice is not None:
            posterior *= np.exp(data.advice[rows, 1 - states.verdict])
        expected[rows] = posterior @ outcomes / posterior.sum(axis=1, keepdims=True)

    tie_weight = np.zeros(len(data.worker_ids))
    if tie_share:
        tied, ties = states.verdict == 0, np.exp(log_chance[:, 1])
        if_tied, if_not = (np.average(ties[:, among], axis=1, weights=share[among]) for among in (tied, ~tied))
        tie_weight[seats // 2] = np.log(if_tied / if_not)
        tie_weight = memory.keep_each("tie weights", data.worker_ids, tie_weight, np.median(np.r_[tie_weight, 0]))
    probability = np.clip(expected[:, :3], 0, 1)
    return OwnVerdicts(probability, expected[:, 3], expected[:, 4] > SURELY_HARD, expected[:, 5], tie_weight)


def _states(margin_sd: float, tie_share: float) -> States:
    bounds = np.r_[0, (MARGINS[1:] + MARGINS[:-1]) / 2, np.inf]
    margin, tie_rate, share = MARGINS, np.zeros(len(MARGINS)), np.diff(ndtr(bounds / margin_sd)) + 1e-3
    verdict = np.ones(len(MARGINS), dtype=int)
    if tie_share:
        # As a start, true ties account for most of the tie votes, and the rest are spread over the other contests.
        rate_share = softmax(-2 * np.abs(np.log(TIE_RATES / (0.3 * tie_share))))
        decided = np.outer(share / share.sum(), rate_share).ravel() * (1 - tie_share)
        ties = len(TRUE_TIE_MARGINS) * len(TRUE_TIE_RATES)
        margin = np.r_[np.repeat(MARGINS, len(TIE_RATES)), np.repeat(TRUE_TIE_MARGINS, len(TRUE_TIE_RATES))]
        tie_rate = np.r_[np.tile(TIE_RATES, len(MARGINS)), np.tile(TRUE_TIE_RATES, len(TRUE_TIE_MARGINS))]
        share = np.r_[decided, np.full(ties, tie_share / ties)]
        verdict = (tie_rate < 0.5).astype(int)
    share = np.tile(share, 2)
    return States(np.r_[margin, -margin], np.tile(tie_rate, 2), np.r_[verdict, -verdict], share / share.sum())


def _log_chances(
    states: States, annotators: Annotators, worker: np.ndarray, shown: np.ndarray, tie_share: float, memory: Memory
) -> np.ndarray:
    """log P(answer), by (worker, shown) given, answer (first, tie, second) and state."""
    reliability = annotators.reliability[worker, None]
    log_odds = reliability * states.margin + (annotators.side_bias[worker] * shown)[:, None]
    tie = np.full(log_odds.shape, -np.inf)
    if tie_share:
        habit = np.log(annotators.tie[worker, None] + 1e-9)
        habit = habit - memory.keep("usual habit", np.median(habit) if len(habit) else 0)
        # Someone who answers at random calls ties at their own rate, whatever the contest.
        tie = (
            logit(tie_share) + habit + np.minimum(np.abs(reliability), 1) * (logit(states.tie_rate) - logit(tie_share))
        )
    decided = log_expit(-tie)
    chances = [decided + log_expit(log_odds), np.maximum(log_expit(tie), -100), decided + log_expit(-log_odds)]
    return np.stack(chances, axis=1)


def _learn_shares(likelihood: np.ndarray, start: np.ndarray) -> np.ndarray:
    """EM under a Dirichlet prior. The number of steps is fixed, so that one more vote cannot change where it stops."""
    half = len(start) // 2
    likelihood, start = likelihood[:, :half] + likelihood[:, half:], 2 * start[:half]
    share = start
    for _ in range(200):
        share = share * (1 / (likelihood @ share) @ likelihood) + PRIOR_CONTESTS * start
        share /= share.sum()
    return np.tile(share, 2) / 2
