"""ContestVerdicts from a contest's own votes, weighted by annotator.

The score model takes margins to be Gaussian. A project whose tasks are all about equally hard is not like that, and
nor is one with true ties. So here a contest is in one of a few states (a margin, and a readiness to draw ties), and
the share of each state is learnt, from the Gaussian as a start. Both directions get equal shares: no side is favoured.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit, ndtr, softmax

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.pairs.annotators import Annotators, look_up_annotators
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


@dataclass(frozen=True)
class States:
    """The second half mirrors the first."""

    margin: np.ndarray
    tie_rate: np.ndarray
    verdict: np.ndarray  # coded like an answer
    share: np.ndarray


@dataclass(frozen=True)
class OwnVoteParameters:
    annotators: Lookup  # from `store_annotators`
    states: States
    error: np.ndarray  # per state, the chance that a vote is wrong
    tie_share: float  # of all votes and gold
    usual_tie_log_odds: float  # the median annotator's
    tie_weights: Lookup  # per annotator, the log-odds that their tie adds to a tie verdict


def fit_own_votes(data: Comparisons, model: Margins) -> OwnVoteParameters:
    votes, margin, gold_ties = data.votes, model.posterior, np.sum(data.gold == 0)
    mean_square = (np.sum(margin.mean**2 + margin.variance) + 2 * SPREAD + TASK_RESIDUAL) / (len(margin.mean) + 1)
    tie_share = float((np.sum(votes.answer == 0) + gold_ties) / (len(votes.answer) + gold_ties + 0.5))
    states = _states(np.sqrt(mean_square), tie_share)
    worker, shown, counts = _count_answers(data)
    usual_tie = float(np.median(np.log(model.annotators.tie[worker] + 1e-9))) if len(worker) else 0.0
    log_chance = _log_chances(states, model.annotators, worker, shown, tie_share, usual_tie)
    sample = slice(None, None, 1 + len(data.gold) // SAMPLE)
    share = _learn_shares(_likelihood(states, log_chance, counts[sample], data.gold[sample]), states.share)

    right = np.exp(log_chance[:, 1 - states.verdict, np.arange(len(share))])
    cast = counts.sum(axis=0).reshape(-1, 3).sum(axis=1)
    error = 1 - (cast @ right + expit(np.abs(states.margin))) / (len(votes.answer) + 1)
    tie_weight = np.zeros(len(data.worker_ids))
    if tie_share:
        tied, ties = states.verdict == 0, np.exp(log_chance[:, 1])
        if_tied, if_not = (np.average(ties[:, among], axis=1, weights=share[among]) for among in (tied, ~tied))
        tie_weight[worker] = np.log(if_tied / if_not)
    return OwnVoteParameters(
        annotators=model.parameters.annotators,
        states=replace(states, share=share),
        error=(error + np.roll(error, len(error) // 2)) / 2,
        tie_share=tie_share,
        usual_tie_log_odds=usual_tie,
        tie_weights=Lookup.of(data.worker_ids, tie_weight, np.median(np.r_[tie_weight, 0])),
    )


def predict_own_votes(parameters: OwnVoteParameters, data: Comparisons) -> OwnVerdicts:
    states, error = parameters.states, parameters.error
    annotators = look_up_annotators(parameters.annotators, data.worker_ids)
    worker, shown, counts = _count_answers(data)
    log_chance = _log_chances(states, annotators, worker, shown, parameters.tie_share, parameters.usual_tie_log_odds)
    outcomes = np.column_stack(
        [states.verdict[:, None] == [1, 0, -1], error, error > hard_above(error, states.share), np.abs(states.margin)]
    )
    expected = np.empty((len(data.gold), outcomes.shape[1]))
    for start in range(0, len(data.gold), CHUNK):
        rows = slice(start, start + CHUNK)
        posterior = _likelihood(states, log_chance, counts[rows], data.gold[rows]) * states.share
        if data.model_evidence is not None:
            posterior *= np.exp(data.model_evidence[rows, 1 - states.verdict])
        expected[rows] = posterior @ outcomes / posterior.sum(axis=1, keepdims=True)
    return OwnVerdicts(np.clip(expected[:, :3], 0, 1), expected[:, 3], expected[:, 4] > SURELY_HARD, expected[:, 5])


def _count_answers(data: Comparisons) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """Each (worker, shown) that occurs, and per contest how often each of those gave each of the three answers."""
    votes = data.votes
    key = 2 * votes.worker + (votes.shown > 0)
    occurs = np.bincount(key) > 0
    keys, column = np.flatnonzero(occurs), 3 * (np.cumsum(occurs) - 1)[key] + 1 - votes.answer
    counts = csr_array((np.ones(len(key)), (votes.contest, column)), shape=(len(data.gold), 3 * len(keys)))
    return keys // 2, 2 * (keys % 2) - 1, counts


def _likelihood(states: States, log_chance: np.ndarray, counts: csr_array, gold: np.ndarray) -> np.ndarray:
    """Contests by states, scaled to sum to 1 for each contest."""
    log_likelihood = counts @ log_chance.reshape(-1, len(states.share))
    log_likelihood[~np.isnan(gold[:, None]) & (gold[:, None] != states.verdict)] = -np.inf
    return softmax(log_likelihood, axis=1)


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
    states: States, annotators: Annotators, worker: np.ndarray, shown: np.ndarray, tie_share: float, usual_tie: float
) -> np.ndarray:
    """log P(answer), by (worker, shown) given, answer (first, tie, second) and state."""
    reliability = annotators.reliability[worker, None]
    log_odds = reliability * states.margin + (annotators.side_bias[worker] * shown)[:, None]
    tie = np.full(log_odds.shape, -np.inf)
    if tie_share:
        habit = np.log(annotators.tie[worker, None] + 1e-9) - usual_tie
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
