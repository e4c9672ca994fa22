"""Do the votes depend on what was compared at all? A crowd may toss coins, or click one side whatever it shows.

The score model takes for granted that most annotators try, and so finds an order in any votes. Here that is put to the
test, and what doubt remains sets a ceiling on every confidence. Evidence is a log Bayes factor, for votes that follow
their contests and items against votes that do not. The two start at even odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, logsumexp, softmax

from crowdjury.engines.pairs.comparisons import Comparisons, PairVotes

ALL_WRONG = 0.005  # the chance that a contest's votes, however many and however alike, say nothing about it
FEW_TASKS = 10  # so few may all go to one side without suspicion, or a small unanimous project could never settle
FAIR_SIDES = 3.0  # the log-odds, before any vote, that either side wins as often as the other
CLEAR = 5.0  # evidence that chance gives less than one time in a hundred
ONE_SIDED = 2.7  # the log-odds of one side, for somebody who keeps to it: 94% of many votes, or 7 of 7
FEWEST_SLIPS, MOST_SLIPS = 0.05, 0.35  # how often honest people go against their own crowd's order
# A vote that follows its group with some strength is right with probability (1 + strength) / 2. Each row of `MIXES` is
# one kind of project: its shares of groups at each strength.
STRENGTHS = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 0.98])
MIXES = softmax(-np.abs(np.arange(len(STRENGTHS)) - np.arange(1, len(STRENGTHS))[:, None]) * 1.5, axis=1)


@dataclass(frozen=True)
class CrowdCheck:
    """What was found about the crowd as a whole.

    Attributes:
        left_share: Of the votes that chose a side, the share that chose the left.
        one_sided: One side wins far more tasks than it would if sides were drawn at random. Either the better answer
            tends to be there, or people favour it.
        doubt: "side" if the side alone could explain the votes, "chance" if they look like coin tosses, or None.
        max_confidence: No verdict but gold or a tie is surer than this. It is low in a project with very few votes too.
    """

    left_share: float
    one_sided: bool
    doubt: str | None
    max_confidence: float

    @property
    def trust(self) -> float:
        """The share of its weight that a vote keeps."""
        return 1.0 if self.doubt is None else 2 * self.max_confidence - 1


def check_crowd(data: Comparisons, reliability: np.ndarray, direction: np.ndarray) -> CrowdCheck:
    """`reliability` per annotator and `direction` per pair are what the fit made of these votes."""
    votes = data.votes[data.votes.answer != 0]
    left = votes.answer * votes.shown
    unbiased = _without_side_bias(votes, len(reliability))
    # If some annotators answer backwards, the rest may cancel them out. Assuming so costs evidence for each one.
    backwards = reliability < 0
    if_backwards = -np.inf
    if backwards.any():
        price = betaln(1 + backwards.sum(), 10 + (~backwards).sum()) - betaln(1, 10)
        if_backwards = _evidence(data, votes, np.where(backwards[votes.worker], -unbiased, unbiased)) + price
    gold = _gold_evidence(data, votes, reliability)
    not_chance = expit(max(_evidence(data, votes, votes.answer), if_backwards) + gold)

    one_sided, not_side = _one_sided(votes), 1.0
    if one_sided > 1e-3 and not _sides_follow_the_order(data, direction):
        # With the better answer always on one side, nothing but the side explains the votes either. So finding no
        # more counts for nothing, and the odds stay even until gold decides.
        not_side = 1 - one_sided * expit(-max(_evidence(data, votes, unbiased), if_backwards, 0) - gold)
    doubt = "side" if one_sided > 0.5 and min(not_side, not_chance) < 0.8 else "chance" if not_chance < 0.2 else None
    ceiling = (1 + not_chance * not_side * (1 - ALL_WRONG)) / 2
    return CrowdCheck(float(np.mean(left > 0)) if len(left) else np.nan, bool(one_sided > 0.5), doubt, float(ceiling))


def capped(probability: np.ndarray, check: CrowdCheck) -> np.ndarray:
    """ContestVerdicts with neither item's chance above the ceiling. What one loses goes to the other."""
    first, tie, second = probability.T
    moved = ALL_WRONG * (first - second) / 2
    moved += np.maximum(first - moved - check.max_confidence, 0) - np.maximum(second + moved - check.max_confidence, 0)
    return np.column_stack([first - moved, tie, second + moved])


def one_sided_biases(data: Comparisons) -> np.ndarray:
    """Per annotator, their bias if they keep to one side while the others use both and agree; otherwise 0.

    Such people agree perfectly with each other, so if they are many, the fit would take them for the careful ones.
    """
    votes, size = data.votes[data.votes.answer != 0], len(data.worker_ids)
    biases = left_log_odds(votes, size)
    is_one_sided = np.abs(biases) > ONE_SIDED
    if is_one_sided.any() and len((rest := votes[~is_one_sided[votes.worker]]).answer):
        uses_both = abs(np.mean(rest.answer * rest.shown)) < 0.3
        if uses_both and _evidence(data, rest, _without_side_bias(rest, size)) > 1:
            return biases * is_one_sided
    return np.zeros(size)


def left_log_odds(votes: PairVotes, size: int) -> np.ndarray:
    """Per annotator, the log-odds of their choosing the left."""
    left, right = (np.bincount(votes.worker, votes.answer * votes.shown == side, size) for side in (1, -1))
    return np.log((left + 0.5) / (right + 0.5))


def _without_side_bias(votes: PairVotes, size: int) -> np.ndarray:
    """Each answer less what its annotator's lean foretells, scaled to lie between -1 and 1."""
    left = votes.answer * votes.shown
    lean = np.bincount(votes.worker, left, size) + 2 * left.sum() / max(len(left), 1)
    lean = (lean / (np.bincount(votes.worker, minlength=size) + 2))[votes.worker]
    return votes.shown * (left - lean) / (1 + np.abs(lean))


def _evidence(data: Comparisons, votes: PairVotes, answer: np.ndarray) -> float:
    """That answers agree within a contest, contests within a pair, pairs about an item, and people with models."""
    if (evidence := _agreement_evidence(answer, votes.contest)) > 4 * CLEAR:  # nothing below could undo that
        return evidence
    by_contest = _means(answer, votes.contest, len(data.gold))
    if data.model_evidence is not None:
        evidence += _agreement_evidence(by_contest * np.sign(data.model_log_odds), np.zeros(len(by_contest), dtype=int))
    by_contest = by_contest[: len(data.pair)]
    by_pair = _means(by_contest, data.pair, data.graph.n_pairs)
    evidence += _agreement_evidence(by_contest, data.pair)
    return evidence + _agreement_evidence(np.r_[by_pair, -by_pair], np.r_[data.graph.first, data.graph.second])


def _agreement_evidence(answer: np.ndarray, group: np.ndarray) -> float:
    """The evidence that answers in one group, each from -1 to 1, lean the same way.

    Where they are independent with mean 0, the Bayes factor's mean is 1: it reaches k at most one time in k.
    """
    up, down = (
        np.array([np.bincount(group, np.log1p(sign * strength * answer)) for strength in STRENGTHS]) for sign in (1, -1)
    )
    by_strength = np.logaddexp(up, down) - np.log(2)
    top = by_strength.max(axis=0)
    by_mix = (np.log(MIXES @ np.exp(by_strength - top)) + top).sum(axis=1)
    # An honest crowd may show nothing here, as when all items are equally good but their tasks are not.
    return float(np.logaddexp(np.log(0.9 / len(MIXES)) + logsumexp(by_mix), np.log(0.1)))


def _gold_evidence(data: Comparisons, votes: PairVotes, reliability: np.ndarray) -> float:
    """Experts are often sent what the crowd found hardest, so their dissent counts only so far."""
    lead = np.bincount(votes.contest, votes.answer * reliability[votes.worker], len(data.gold))
    agrees = np.sign(lead.round(9)) * np.nan_to_num(data.gold)
    by_strength = np.log1p(np.outer(STRENGTHS[2:], agrees[agrees != 0])).sum(axis=1)
    return max(float(logsumexp(by_strength) - np.log(len(by_strength))), -2)


def _one_sided(votes: PairVotes) -> float:
    """The chance that one side wins more than half of all tasks. Without tasks, a pair shown one way round is one."""
    task = np.where(votes.task >= 0, votes.task, 2 * votes.contest + (votes.shown > 0))
    lead = np.bincount(task, votes.answer * votes.shown)
    left, right = np.sum(lead > 0), np.sum(lead < 0)
    if left + right <= FEW_TASKS:
        return 0.0
    return float(expit(betaln(left + 1, right + 1) + (left + right) * np.log(2) - FAIR_SIDES))


def _sides_follow_the_order(data: Comparisons, direction: np.ndarray) -> bool:
    """Whether the file lists the winner first, or the better item, so that one side wins for a good reason.

    The same items must keep to that side, and there must be slips: votes without any are those of a crowd that clicks
    one side of a sorted list.
    """
    if data.per_task:
        return False
    votes = data.ranking_votes[data.ranking_votes.answer != 0]
    # Votes that all saw a task the same way round are one draw of sides. If they did not, each is its own.
    _, first, task = np.unique(np.where(votes.task >= 0, votes.task, votes.contest), True, True)
    is_draw = np.abs(_means(votes.shown, task, len(first)))[task] < 1
    if len(first) > data.graph.n_pairs and is_draw.mean() > 0.1:  # tasks are not just pairs, and still have both ways
        is_draw[:] = True
    is_draw[first] = True
    if _evidence(data, votes[is_draw], votes.shown[is_draw]) < CLEAR:
        return False
    slips, side = np.mean(votes.answer != direction[votes.contest]), votes.answer * votes.shown
    return bool((0 if (side == side[0]).all() else FEWEST_SLIPS) < slips < MOST_SLIPS)


def _means(values: np.ndarray, group: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(group, values, size) / np.maximum(np.bincount(group, minlength=size), 1)
