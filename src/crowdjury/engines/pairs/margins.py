"""The score model behind `cgem`.

    score of an item    ~ Normal(0, spread)
    margin of a contest = first score - second score + Normal(0, residual)
    vote                ~ its annotator's view of that margin (`annotators.py`)

A residual is what the scores cannot explain: one pair that misleads everyone, or one prompt on which the weaker model
does better. Both variances are learnt, and they decide how far the rest of the graph may outweigh a pair's own votes.
Models' answers move the means of both (see `ModelForecast`).

The fit is expectation propagation. Each round sums up a contest's votes as one Gaussian site, solves a sparse linear
system for the scores, and steps the annotators and the variances. Its cost is linear in the votes.
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.pairs.annotators import (
    Annotators,
    annotator_items,
    first_guess,
    learn,
    look_up_annotators,
    store_annotators,
)
from crowdjury.engines.pairs.comparisons import Comparisons, PairVotes
from crowdjury.engines.pairs.context import PairContext
from crowdjury.engines.pairs.crowd_check import one_sided_biases
from crowdjury.engines.pairs.gaussians import NODE_WEIGHTS, Gaussians, moments

# Where the variances start, in squared log-odds. With these, one vote in a new project is right 3 times in 4.
SPREAD, PAIR_RESIDUAL, TASK_RESIDUAL = 1.0, 0.5, 2.0
PRIOR_ITEMS = 4  # the starting spread counts as this many well-measured items
GOLD_TIE_PRECISION = 16.0  # an expert's tie puts the margin within about 0.25 of zero
TOLERANCE = 1e-3  # on the change, in one round, of any contest's chance of a vote for its first item
UNDAMPED_ROUNDS = 20  # rounds; a fit that takes longer may be swinging between two states, so its steps are halved
MAX_ROUNDS = 200
FORECAST_PRECISION = 0.25  # of the prior on each multiple, whose mean is 1
FORECAST_DAMPING = 0.5  # the two multiples step at once, and where each pair appears once they mean the same


@dataclass(frozen=True)
class ScoreParameters:
    annotators: Lookup  # from `store_annotators`
    spread: float
    residual: float
    design_effect: float  # see `annotators.learn`


@dataclass(frozen=True)
class Margins:
    gaps: Gaussians  # per pair
    prior: Gaussians  # each contest's margin as the rest of the graph sees it
    posterior: Gaussians  # and with its own votes and gold
    site: np.ndarray  # per contest, the precision and the pull that stand for its votes
    annotators: Annotators
    parameters: ScoreParameters


@dataclass(frozen=True)
class ScoreFit(Margins):
    scores: Gaussians  # per item, about its group's mean
    shift: np.ndarray  # per contest, what models add to its gap
    wide_variance: np.ndarray  # per pair, of its gap as the other pairs see it, allowing for the design effect
    converged: bool


def fit_scores(data: Comparisons) -> ScoreFit:
    graph, votes, pair, size = data.graph, data.ranking_votes, data.pair, len(data.pair)
    annotators, design_effect = first_guess(votes, data.gold, one_sided_biases(data)), 1.0
    annotator_item = annotator_items(data)
    usual_residual = TASK_RESIDUAL if data.per_task else PAIR_RESIDUAL
    spread, residual = SPREAD, usual_residual
    forecast = _first_forecast(data)
    score, cavities = forecast.score, None
    prior = Gaussians(np.zeros(size), np.full(size, 2 * spread + residual))
    site, blocks = _first_site(votes, annotators, size), votes.blocks(size)
    chance = np.full(size, np.inf)

    for step in range(MAX_ROUNDS):
        precision, pull = _with_gold(prior, site, data.gold[:size])
        shift = forecast.residual
        on_gap = pull - precision * shift
        # A residual could explain a contest's votes too, so only this share of their evidence bears on the scores.
        kept = 1 / (1 + precision * residual)
        weight = np.bincount(pair, kept * precision, graph.n_pairs)
        force = np.bincount(pair, kept * on_gap, graph.n_pairs) - weight * graph.gaps(score)
        force = graph.totals(force, -force) - (score - forecast.score) / spread
        score = score + graph.solve(weight, 1 / spread, force, tolerance=0.05)
        cavities = graph.cavities(weight, 1 / spread, cavities, sweeps=1)
        gaps = Gaussians(graph.gaps(score), 1 / (weight + 1 / (cavities[0] + cavities[1])))
        without = gaps[pair].times(-kept * precision, -kept * on_gap)
        prior = Gaussians(without.mean + shift, without.variance + residual)

        site, posterior, others, tie_chance = _update_blocks(
            blocks, annotators, prior.times(precision, pull), site, step
        )
        before, chance = chance, np.tanh(posterior.mean / 2) / 2
        converged = step > 3 and np.abs(chance - before).max(initial=0) < TOLERANCE
        if converged:
            break
        if step > 0:
            annotators, design_effect = learn(annotators, votes, others, tie_chance, annotator_item)
            # MacKay's updates: each variance is a sum of squares over the effective number of parameters.
            residuals = residual * (posterior.mean - prior.mean) / prior.variance
            pinned = residual * np.sum((prior.variance - posterior.variance) / prior.variance**2)
            # The residual's prior is exponential, so that it can vanish where scores explain everything.
            residual = (residuals @ residuals + 2 * residual) / (max(pinned, 0) + 2 * residual / usual_residual)
            # The prior weakens as the spread falls, or random votes on equal items would look like an order.
            prior_items = PRIOR_ITEMS * min(spread / SPREAD, 1)
            # A forecast that was trained on some of the votes would explain their noise, and the spread would vanish.
            unforeseen = score - forecast.score if data.models_came_first else score
            if data.model_evidence is not None:
                forecast = forecast.learn(score, graph.totals(weight, weight), spread, prior, posterior)
            spread = (unforeseen @ unforeseen + prior_items * SPREAD) / (weight @ gaps.variance + prior_items)

    # One annotator's votes on one item are correlated, so the design effect widens the variances.
    variance, gap_variance = graph.variances(weight / design_effect, 1 / spread, data.group)
    gaps = Gaussians(gaps.mean, gap_variance)
    posterior = _widened(gaps[pair], shift, residual, precision / design_effect, pull / design_effect)
    wide = gap_variance / (1 - gap_variance * weight / design_effect)
    stored = store_annotators(annotators, data.worker_ids)
    parameters = ScoreParameters(stored, float(spread), float(residual), design_effect)
    scores = Gaussians(score, variance)
    return ScoreFit(gaps, prior, posterior, site, annotators, parameters, scores, shift, wide, converged)


def predict_margins(parameters: ScoreParameters, data: Comparisons, context: PairContext) -> Margins:
    """The same rounds for a few pairs, each one contest, with the annotators and the rest of the graph held fixed."""
    votes, size = data.ranking_votes, len(data.pair)
    annotators = look_up_annotators(parameters.annotators, data.worker_ids)
    residual, design_effect = parameters.residual, parameters.design_effect
    shift, without = context.shift, Gaussians(context.gap, context.variance)
    prior = Gaussians(without.mean + shift, without.variance + residual)
    site, blocks, chance = _first_site(votes, annotators, size), votes.blocks(size), np.full(size, np.inf)
    for step in range(MAX_ROUNDS):
        precision, pull = _with_gold(prior, site, data.gold[:size])
        site, posterior, *_ = _update_blocks(blocks, annotators, prior.times(precision, pull), site, step)
        before, chance = chance, np.tanh(posterior.mean / 2) / 2
        if np.abs(chance - before).max(initial=0) < TOLERANCE / 100:
            break
    kept = 1 / (1 + precision * residual)
    weight, force = kept * precision, kept * (pull - precision * shift)
    gaps = Gaussians(without.times(weight, force).mean, 1 / (weight / design_effect + 1 / context.wide_variance))
    posterior = _widened(gaps, shift, residual, precision / design_effect, pull / design_effect)
    return Margins(gaps, prior, posterior, site, annotators, parameters)


def _first_site(votes: PairVotes, annotators: Annotators, size: int) -> np.ndarray:
    reliability = annotators.reliability[votes.worker]
    return np.array(
        [np.bincount(votes.contest, each, size) for each in (reliability**2 / 4, reliability * votes.answer / 2)]
    )


def _update_blocks(
    blocks: list[tuple[slice, PairVotes]], annotators: Annotators, guess: Gaussians, site: np.ndarray, step: int
) -> tuple[np.ndarray, Gaussians, Gaussians, np.ndarray]:
    """`update_sites`, for every block of contests."""
    parts = [update_sites(some, annotators, guess[rows], site[:, rows]) for rows, some in blocks]
    new_site, margins, others, tie_chance = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
    return (
        new_site if step < UNDAMPED_ROUNDS else (site + new_site) / 2,
        Gaussians(*margins),
        Gaussians(*others),
        tie_chance,
    )


def _widened(gaps: Gaussians, shift: np.ndarray, residual: float, precision: np.ndarray, pull: np.ndarray) -> Gaussians:
    """Each contest's margin, given its site and the doubt about its gap."""
    margin = Gaussians(gaps.mean + shift, np.full(len(shift), residual)).times(precision, pull)
    return Gaussians(margin.mean, margin.variance + (margin.variance / residual) ** 2 * gaps.variance)


def update_sites(
    votes: PairVotes, annotators: Annotators, guess: Gaussians, site: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Swap the site in `guess` for the votes' true likelihood, by quadrature.

    The results are per contest a new site (precision, pull) and the margin (mean, variance), and per vote the margin
    without that vote (mean, variance) and its chance of having been a tie.
    """
    precision, pull = site
    size, nodes = len(precision), guess.nodes()
    at = nodes.take(votes.contest, axis=1)
    reliability, tie = annotators.reliability[votes.worker], annotators.tie[votes.worker]
    half = np.clip(reliability / 2 * at + annotators.side_bias[votes.worker] * votes.shown / 2, -30, 30)
    first = np.exp(half)
    second = 1 / first
    total = first + second + tie
    log_likelihood = votes.answer * half - np.log(total)

    log_mass = np.array([np.bincount(votes.contest, row, size) for row in log_likelihood])
    log_mass = log_mass - nodes * (pull - precision * nodes / 2)
    # The floor keeps a poor guess from collapsing onto one node, whose variance would be zero.
    mass = np.exp(np.maximum(log_mass - log_mass.max(axis=0), -20)) * NODE_WEIGHTS
    mass /= mass.sum(axis=0)
    posterior = moments(nodes, mass)

    # Expected slope and curvature, not matched moments: this site's precision is never negative.
    mass = mass.take(votes.contest, axis=1)
    lean = (first - second) / total
    tie_chance = tie * np.einsum("kv,kv->v", mass, 1 / total)
    curvature = np.maximum(1 - tie_chance - np.einsum("kv,kv,kv->v", mass, lean, lean), 0)
    slope = votes.answer - np.einsum("kv,kv->v", mass, lean)
    precision = np.bincount(votes.contest, reliability**2 / 4 * curvature, size)
    pull = np.bincount(votes.contest, reliability / 2 * slope, size) + precision * posterior[0]

    mass *= np.exp(-log_likelihood)
    return np.array([precision, pull]), posterior, moments(at, mass / mass.sum(axis=0)), tie_chance


def _with_gold(prior: Gaussians, site: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """The votes' site and the expert's together. An expert gives a margin's sign, and nothing of its size."""
    site, decided = site.astype(float), np.flatnonzero(np.abs(gold) == 1)
    site[:, decided] += prior[decided].times(*site[:, decided]).sign_site(gold[decided])
    site[0, gold == 0] += GOLD_TIE_PRECISION
    return site


@dataclass(frozen=True)
class ModelForecast:
    """Models' answers enter the score model as a forecast, and never as more votes.

    A model that misjudges an item misjudges it in every pair, so its answers must not add up as people's do. They are
    split into a score for each item and a remainder for each contest, and each shifts a prior by a multiple that
    people's votes decide. The spread and the residual then measure what the models miss, however many answers they
    gave. But a model that answered after the first vote may have learnt the items from the votes, so it cannot narrow
    the spread.
    """

    of_items: np.ndarray
    of_contests: np.ndarray
    multiples: np.ndarray

    @property
    def score(self) -> np.ndarray:
        return self.multiples[0] * self.of_items

    @property
    def residual(self) -> np.ndarray:
        return self.multiples[1] * self.of_contests

    def learn(
        self, score: np.ndarray, weight: np.ndarray, spread: float, prior: Gaussians, posterior: Gaussians
    ) -> "ModelForecast":
        """A Newton step. `weight` is the precision of the votes about each item; the Gaussians are of the margins."""
        items, contests = self.of_items, self.of_contests
        slope = [items @ (score - self.score) / spread, contests @ ((posterior.mean - prior.mean) / prior.variance)]
        pinned = np.maximum(prior.variance - posterior.variance, 0) / prior.variance**2
        curvature = np.array([items**2 @ (weight / (1 + weight * spread)), contests**2 @ pinned])
        step = (slope - FORECAST_PRECISION * (self.multiples - 1)) / (curvature + FORECAST_PRECISION)
        return replace(self, multiples=np.maximum(self.multiples + FORECAST_DAMPING * np.clip(step, -1, 1), 0))


def _first_forecast(data: Comparisons) -> ModelForecast:
    """All zero without models."""
    graph, pair, lean = data.graph, data.pair, data.model_log_odds[: len(data.pair)]
    if not lean.any():
        return ModelForecast(np.zeros(graph.n_items), lean, np.ones(2))
    answered, force = np.bincount(pair, lean != 0, graph.n_pairs), np.bincount(pair, lean, graph.n_pairs)
    score = graph.solve(answered, 1, graph.totals(force, -force), tolerance=1e-8)
    return ModelForecast(score, (lean != 0) * (lean - graph.gaps(score)[pair]), np.ones(2))
