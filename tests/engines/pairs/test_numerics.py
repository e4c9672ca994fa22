"""Each fast routine against a plain one: CVXPY, NetworkX, dense algebra, finite differences or sampling."""

from dataclasses import replace
from itertools import combinations, permutations

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_expit
from scipy.stats import truncnorm

from crowdjury.engines.pairs import annotators, baselines, infer_ranking
from crowdjury.engines.pairs.comparisons import PairVotes
from crowdjury.engines.pairs.dag import agreeing_scores, ends, greedy_dag
from crowdjury.engines.pairs.difficulty import constrained
from crowdjury.engines.pairs.gaussians import Gaussians
from crowdjury.engines.pairs.graph import Graph
from crowdjury.engines.pairs.margins import update_sites
from crowdjury.engines.pairs.ranks import rank_intervals
from kit.crowds import pairs as crowds


def graph_of(pairs):
    first, second = np.array(sorted(pairs)).T
    return Graph(first, second, second.max() + 1)


def random_graph(rng, items, density):
    return graph_of([(a, b) for a, b in combinations(range(items), 2) if b == a + 1 or rng.random() < density])


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), items=st.integers(3, 25), noise=st.sampled_from([0.3, 1, 10]))
def test_the_fast_greedy_dag_is_the_papers_and_scores_can_agree_with_it(seed, items, noise):
    rng = np.random.default_rng(seed)
    graph, score = random_graph(rng, items, rng.random()), rng.normal(size=items)
    evidence = graph.gaps(score) + rng.normal(0, noise, graph.n_pairs)
    fixed = rng.choice([-1, 0, 1], graph.n_pairs, p=[0.03, 0.94, 0.03])
    direction = greedy_dag(graph, evidence, fixed, score)
    assert direction.tolist() == baselines.break_cycles(graph, evidence, fixed).tolist()
    winner, loser = ends(graph, direction)
    agreeing = agreeing_scores(graph, direction, score)
    assert (agreeing[winner] > agreeing[loser]).all()


@pytest.mark.parametrize("density", [0.4, 1])
def test_the_fast_m_step_maximises_the_likelihood_as_cvxpy_does(density):
    rng = np.random.default_rng(0)
    graph = random_graph(rng, 10, density)
    high, low = graph.first, graph.second
    votes = rng.integers(3, 15, graph.n_pairs)
    wrong = rng.integers(1, votes)
    # On a complete graph the reference has every nested pair, to show that those which share an item imply the rest.
    easier, harder = np.array(
        [
            (a, b)
            for a, b in permutations(range(graph.n_pairs), 2)
            if high[a] <= high[b] and low[b] <= low[a] and (density == 1 or high[a] == high[b] or low[a] == low[b])
        ]
    ).T
    d = cp.Variable(graph.n_pairs)
    cp.Problem(cp.Maximize(wrong @ cp.log(d) + (votes - wrong) @ cp.log(1 - d)), [d[easier] <= d[harder]]).solve()
    fast, converged = constrained(wrong / votes, votes, high, low)
    assert converged
    np.testing.assert_allclose(fast, d.value, atol=2e-3)
    assert (fast[easier] <= fast[harder] + 1e-8).all()


def test_a_basis_cycle_makes_its_long_edge_the_easiest():
    square = graph_of([(0, 1), (0, 3), (1, 2), (2, 3)])
    basis = baselines.cycle_basis(square)
    assert sorted(baselines.cycle_constraints(basis, np.array([1, 1, 1, 1])).tolist()) == [[1, 0], [1, 2], [1, 3]]
    # 0 > 1 > 2 and 0 > 3 > 2: neither path is a single edge.
    assert len(baselines.cycle_constraints(basis, np.array([1, 1, 1, -1]))) == 0


def test_the_papers_constraint_pools_a_long_edge_with_an_easier_short_one():
    rows = [(w, "a", "b", "a") for w in range(10)]
    rows += [(w, *pair, pair[(w + shift) % 10 < 3]) for shift, pair in ((0, "bc"), (5, "ac")) for w in range(10)]
    votes = pd.DataFrame(rows, columns=["worker", "left", "right", "winner"])
    free, tied = (infer_ranking(votes, engine).pairs["difficulty"] for engine in ("graph-em", "cgem-paper"))
    assert free.tolist() == pytest.approx([0.5 / 11.5, 3.5 / 11.5, 3.5 / 11.5])
    assert tied.tolist() == pytest.approx([4 / 23, 4 / 23, 3.5 / 11.5], abs=1e-3)


def test_the_papers_abilities_maximise_their_posterior():
    rng = np.random.default_rng(1)
    worker, difficulty = np.repeat([0, 1, 2], 60), rng.choice([0.1, 0.25, 0.4], 180)
    wrong = rng.random(180) < difficulty ** np.array([0.4, 1, 2])[worker]

    def loss(ability):
        error = difficulty ** ability[worker]
        prior = np.sum((ability - 1) ** 2) / (2 * baselines.ABILITY_SD**2)
        return prior - np.log(np.where(wrong, error, 1 - error)).sum()

    expected = minimize(loss, np.ones(3), bounds=[(0.05, None)] * 3).x
    np.testing.assert_allclose(baselines.solve_abilities(worker, wrong, difficulty, 3), expected, atol=1e-3)


def test_the_papers_annotator_model_gives_a_random_annotator_the_least_weight():
    rng = np.random.default_rng(2)
    votes = crowds.recurring(rng, crowds.crowd(rng, 7, random=0.15), items=12, tasks=60, votes=7, sd=3).votes
    assert infer_ranking(votes, "cgem-paper").weights.groupby("worker")["weight"].mean().idxmin() == 0


def test_the_bradley_terry_gradient_matches_finite_differences_and_vanishes_at_the_fit():
    rng = np.random.default_rng(3)
    graph, at = random_graph(rng, 8, 0.5), rng.normal(size=8)
    games = rng.integers(1, 9, graph.n_pairs)
    wins = rng.integers(0, games + 1)

    def log_posterior(score):
        gap = graph.gaps(score)
        return wins @ log_expit(gap) + (games - wins) @ log_expit(-gap) - baselines.RIDGE * score @ score / 2

    slope, _ = baselines.derivatives(graph, at, wins, games)
    np.testing.assert_allclose(slope, approx_fprime(at, log_posterior), atol=1e-5)
    fitted, *_ = baselines.fit_scores(graph, wins, games)
    np.testing.assert_allclose(approx_fprime(fitted, log_posterior), 0, atol=1e-4)


VOTES = PairVotes(np.zeros(4, int), np.arange(4), np.array([1, -1, 0, 1]), np.array([1, 1, -1, -1]), np.zeros(4, int))
PEOPLE = annotators.Annotators(np.array([1.2, 0.6, 1, -0.5]), np.array([0.3, -0.2, 0, 0.5]), np.full(4, 0.4), 0.0)


def test_the_side_bias_gradient_matches_finite_differences():
    margin, people = (
        Gaussians(np.array([0.5, -1, 2, 0.3]), np.full(4, 0.7)),
        replace(PEOPLE, reliability=np.full(4, 0.8)),
    )

    def log_likelihood(bias):
        return next(annotators.log_likelihoods(replace(people, side_bias=bias), VOTES, margin, np.array([0.8]))).sum()

    surprise, _, flatten = annotators.derivatives(people, VOTES, margin)
    np.testing.assert_allclose(
        surprise * flatten * VOTES.shown, approx_fprime(people.side_bias, log_likelihood), atol=1e-6
    )


def test_a_contests_site_and_posterior_match_brute_force_integration():
    prior, site = Gaussians(np.array([0.4]), np.array([2.0])), np.zeros((2, 1))
    for _ in range(20):
        site, posterior, *_ = update_sites(VOTES, PEOPLE, prior.times(*site), site)

    margin = np.linspace(-10, 10, 4001)
    half = (PEOPLE.reliability * margin[:, None] + PEOPLE.side_bias * VOTES.shown) / 2
    log_likelihood = (VOTES.answer * half - np.log(2 * np.cosh(half) + PEOPLE.tie)).sum(axis=1)
    mass = np.exp(log_likelihood - (margin - 0.4) ** 2 / 4)
    mean = np.average(margin, weights=mass)
    assert posterior.ravel() == pytest.approx([mean, np.average((margin - mean) ** 2, weights=mass)], abs=0.02)
    assert prior.times(*site).mean[0] == pytest.approx(mean, abs=0.01)
    curvature = -np.gradient(np.gradient(log_likelihood, margin), margin)
    assert site[0, 0] == pytest.approx(np.average(curvature, weights=mass), abs=0.01)


def test_an_experts_site_truncates_the_margin():
    belief = Gaussians(np.array([1.0]), np.array([4.0]))
    known = belief.times(*belief.sign_site(np.array([-1])))
    assert (known.mean[0], known.variance[0]) == pytest.approx(truncnorm.stats(-np.inf, -0.5, loc=1, scale=2))


@pytest.mark.parametrize(("density", "tolerance"), [(0, 1e-6), (0.3, 0.1)], ids=["a tree", "with loops"])
def test_solves_and_gap_variances_match_dense_algebra(density, tolerance):
    rng = np.random.default_rng(4)
    graph = random_graph(rng, 6 if density == 0 else 40, density)
    weight, force = rng.uniform(0.2, 2, graph.n_pairs), rng.normal(size=graph.n_items)
    incidence = graph.gaps(np.eye(graph.n_items))
    covariance = np.linalg.inv(incidence.T * weight @ incidence + 0.5 * np.eye(graph.n_items))
    np.testing.assert_allclose(graph.solve(weight, 0.5, force, tolerance=1e-10), covariance @ force, atol=1e-8)
    _, gap_variance = graph.variances(weight, 0.5, np.zeros(graph.n_items, int))
    np.testing.assert_allclose(gap_variance, np.diag(incidence @ covariance @ incidence.T), rtol=tolerance)


def test_rank_intervals_match_sampling_within_each_group():
    rng = np.random.default_rng(5)
    score, sd, group = rng.normal(size=80), rng.uniform(0.1, 0.4, 80), np.arange(80) % 2
    low, high = rank_intervals(score, sd, group)
    for members in (group == 0, group == 1):
        draws = rng.normal(score[members], sd[members], (4000, 40))
        sampled = np.quantile((-draws).argsort(axis=1).argsort(axis=1) + 1, [0.05, 0.95], axis=0)
        np.testing.assert_allclose([low[members], high[members]], sampled, atol=1.5)
