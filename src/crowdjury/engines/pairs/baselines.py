"""The baseline ranking engines: plain Bradley-Terry, and the three methods of the C-GEM paper.

The paper is "Holistic Crowd-Powered Sorting via AID" (Rajpal and Parameswaran, 2018).

Each pair is an edge with a direction and a difficulty d, and a vote on it is wrong with probability d. `em` alternates
the most probable directions and the most probable difficulties. `graph-em` also breaks cycles after each E-step.
`cgem-paper` also constrains the difficulties around each cycle of a basis, and has the paper's annotator model, in
which annotator k is wrong with probability d^a_k. Ties are ignored, as the paper has none.

Departures: d is the chance of a wrong vote throughout (section 2.1.1 has it the other way up); d has a weak prior, or a
unanimous edge would have d = 0; and a_k may exceed 1, with a prior at 1, or nobody could do better than d. The paper
gives a partial order and no scores, so ours only pick one order among those that the DAG allows.
"""

import warnings
from typing import Any

import numpy as np
from scipy.special import betainc, expit, ndtr

from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.dag import agreeing_scores, ends, greedy_dag, preferences
from crowdjury.engines.pairs.estimates import ContestVerdicts, Edges, RankingFit
from crowdjury.engines.pairs.graph import Graph

MAX_ROUNDS = 20  # of the paper's EM
PRIOR_WRONG, PRIOR_RIGHT = 0.5, 1.0  # votes added to every edge: an even split leaves its difficulty just under 1/2
ABILITY_SD = 0.5
RIDGE = 1 / 3**2  # a prior sd of 3 log-odds: two typical items differ by odds of 30 to 1
MAX_STEPS = 100  # of Newton's method, for Bradley-Terry


def em(data: Comparisons) -> RankingFit:
    return _paper_em(data, acyclic=False, constrain=False)


def graph_em(data: Comparisons) -> RankingFit:
    return _paper_em(data, acyclic=True, constrain=False)


def cgem_paper(data: Comparisons) -> RankingFit:
    return _paper_em(data, acyclic=True, constrain=True)


def _paper_em(data: Comparisons, acyclic: bool, constrain: bool) -> RankingFit:
    graph, fixed, votes = data.graph, data.pair_gold, data.ranking_votes
    votes = votes[votes.answer != 0]
    edge, size = data.pair[votes.contest], graph.n_pairs
    difficulty = np.full(size, PRIOR_WRONG / (PRIOR_WRONG + PRIOR_RIGHT))
    ability = np.ones(len(data.worker_ids))
    basis = cycle_basis(graph) if constrain else []
    seen: set[bytes] = set()
    solved = True
    for _ in range(MAX_ROUNDS):
        log_odds = np.bincount(edge, votes.answer * _weights(difficulty[edge], ability[votes.worker]), size)
        direction = break_cycles(graph, log_odds, fixed) if acyclic else preferences(log_odds, fixed)[0]
        # The directions are all that the M-step sees of the E-step, so once they recur nothing new will come.
        if converged := direction.tobytes() in seen:
            break
        seen.add(direction.tobytes())
        wrong = votes.answer != direction[edge]
        difficulty = (np.bincount(edge, wrong, size) + PRIOR_WRONG) / (
            np.bincount(edge, minlength=size) + PRIOR_WRONG + PRIOR_RIGHT
        )
        if constrain and len(edge):
            constraints = cycle_constraints(basis, direction)
            found = solve_difficulties(edge, wrong, ability[votes.worker], constraints, size)
            difficulty = difficulty if found is None else found
            learnt = solve_abilities(votes.worker, wrong, difficulty[edge], len(ability))
            ability = ability if learnt is None else learnt
            solved = found is not None and learnt is not None

    score = graph.totals(direction, -direction) / (graph.totals(np.ones(size), np.ones(size)) + 1)
    if acyclic:
        score = agreeing_scores(graph, direction, score)
    confidence = np.where(direction == fixed, 1, np.maximum(expit(log_odds * direction), 0.5))
    edges = Edges(direction, confidence, difficulty, can_overturn=acyclic)
    weight = None
    if not data.per_task:
        weight, between = np.full(len(data.votes.answer), np.nan), data.ranking_votes
        weight[: len(between.answer)] = np.abs(between.answer) * _weights(
            difficulty[between.contest], ability[between.worker]
        )
    return RankingFit(_counted_verdicts(data, edges, weight), edges, score, converged and solved)


def _weights(difficulty: np.ndarray, ability: np.ndarray) -> np.ndarray:
    """The log-odds of a right vote."""
    log_wrong = ability * np.log(difficulty)
    return np.log(-np.expm1(log_wrong)) - log_wrong


def break_cycles(graph: Graph, log_odds: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Section 3.1.1: add edges from the surest down, and add the reverse of each one that would close a cycle."""
    import networkx as nx

    direction, queue = preferences(log_odds, fixed)
    winner, loser = (each.tolist() for each in ends(graph, direction))
    # Only an edge within a strongly connected component can be on a cycle.
    components = nx.strongly_connected_components(nx.DiGraph(zip(winner, loser, strict=True)))
    component = {item: number for number, items in enumerate(components) for item in items}
    dag = nx.empty_graph(graph.n_items, create_using=nx.DiGraph)
    for edge in queue.tolist():
        high, low = winner[edge], loser[edge]
        if component[high] == component[low]:
            if nx.has_path(dag, low, high):
                direction[edge] *= -1
                high, low = low, high
            dag.add_edge(high, low)
    return direction


def cycle_basis(graph: Graph) -> list[tuple[np.ndarray, np.ndarray]]:
    """Section 3.2.1: the cycle that each edge outside a spanning tree closes.

    A cycle is its edges, and for each +1 if the way round leads from its first item to its second, else -1.
    """
    import networkx as nx

    number = {pair: edge for edge, pair in enumerate(zip(graph.first.tolist(), graph.second.tolist(), strict=True))}
    tree = nx.minimum_spanning_tree(nx.Graph(list(number)))
    cycles = []
    for first, second in number:
        if not tree.has_edge(first, second):
            steps = list(nx.utils.pairwise(nx.shortest_path(tree, first, second), cyclic=True))
            edges = [number[min(step), max(step)] for step in steps]
            cycles.append((np.array(edges), np.array([1 if start < end else -1 for start, end in steps])))
    return cycles


def cycle_constraints(basis: list[tuple[np.ndarray, np.ndarray]], direction: np.ndarray) -> np.ndarray:
    """Rows of (easier edge, harder edge).

    Where one edge runs from a cycle's source to its sink, it is no harder than any edge on the other path; the
    pseudo-edges of Figure 1b reduce to that. Any other cycle constrains only pseudo-edges.
    """
    rows: list[tuple[int, int]] = []
    for edges, way in basis:
        along = direction[edges] == way
        for single in (along, ~along):
            if single.sum() == 1:
                rows += [(edges[single][0], other) for other in edges[~single]]
    return np.array(rows, dtype=int).reshape(-1, 2)


def solve_difficulties(
    edge: np.ndarray, wrong: np.ndarray, ability: np.ndarray, constraints: np.ndarray, size: int
) -> np.ndarray | None:
    """The most probable difficulties, from each vote's edge, error and ability. None if the solver fails.

    A vote is wrong with probability d^a = exp(a log d). The log-likelihood is concave in log d for fixed abilities, and
    in the abilities for fixed difficulties, and the order constraints hold for log d just as for d. So the M-step
    alternates between this and `solve_abilities`.
    """
    import cvxpy as cp

    log_d = cp.Variable(size)
    prior = cp.sum(PRIOR_WRONG * log_d + PRIOR_RIGHT * cp.log(1 - cp.exp(log_d)))
    ordered = [log_d[constraints[:, 0]] <= log_d[constraints[:, 1]]] if len(constraints) else []
    found = _maximise(_log_likelihood(log_d, edge, ability, wrong) + prior, log_d, ordered)
    return None if found is None else np.exp(np.minimum(found, -1e-6))


def solve_abilities(worker: np.ndarray, wrong: np.ndarray, difficulty: np.ndarray, size: int) -> np.ndarray | None:
    """The most probable abilities, from each vote's worker, error and difficulty. None if the solver fails."""
    import cvxpy as cp

    ability = cp.Variable(size)
    prior = -cp.sum_squares(ability - 1) / (2 * ABILITY_SD**2)
    # At zero an annotator would be always wrong, and their votes would count infinitely.
    return _maximise(_log_likelihood(ability, worker, np.log(difficulty), wrong) + prior, ability, [ability >= 0.05])


def _log_likelihood(variable: Any, index: np.ndarray, factor: np.ndarray, wrong: np.ndarray) -> Any:
    """Of votes that are wrong with probability exp(factor * variable[index])."""
    import cvxpy as cp

    total = np.bincount(index[wrong], factor[wrong], variable.size) @ variable
    if wrong.all():
        return total
    # Each distinct term costs the solver two cones, so right votes whose factors agree to about 1% share one.
    index, factor = index[~wrong], factor[~wrong]
    kinds = np.column_stack([index, np.round(100 * np.log(np.abs(factor)))])
    _, example, kind, count = np.unique(kinds, axis=0, return_index=True, return_inverse=True, return_counts=True)
    factor = np.bincount(kind.ravel(), factor) / count
    return total + count @ cp.log(1 - cp.exp(cp.multiply(factor, variable[index[example]])))


def _maximise(objective: Any, variable: Any, constraints: list[Any]) -> np.ndarray | None:
    import cvxpy as cp

    problem = cp.Problem(cp.Maximize(objective), constraints)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(solver=cp.CLARABEL)
        except cp.SolverError:
            return None
    return variable.value if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE) else None


def bradley_terry(data: Comparisons) -> RankingFit:
    """P(a beats b) = sigmoid(score_a - score_b), the same for every annotator.

    A tie is half a win for each side. A wide Gaussian prior keeps scores finite when an item never wins or never loses.
    The fit is Newton's method with sparse solves, and uncertainty is the Laplace approximation.
    """
    graph, tally, fixed = data.graph, data.pair_tally(), data.pair_gold
    # An expert's answer counts as one more vote here; below, it also fixes its edge.
    known = np.flatnonzero(~np.isnan(data.gold[: len(data.pair)]))
    np.add.at(tally, (data.pair[known], 1 - data.gold[known].astype(int)), 1)
    score, weight, converged = fit_scores(graph, tally[:, 0] + tally[:, 1] / 2, tally.sum(axis=1))
    variance, gap_variance = graph.variances(weight, RIDGE, data.group)
    score = score.round(9)
    z = graph.gaps(score) / np.sqrt(gap_variance)
    direction = np.where(z >= 0, 1, -1)
    if fixed.any():
        direction = greedy_dag(graph, z, fixed, score)
        score = agreeing_scores(graph, direction, score)
    edges = Edges(direction, np.where(direction == fixed, 1.0, np.maximum(ndtr(z * direction), 0.5)))
    return RankingFit(_counted_verdicts(data, edges), edges, score, converged, score_sd=np.sqrt(variance))


def fit_scores(graph: Graph, wins: np.ndarray, games: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The most probable scores, each pair's curvature there, and whether Newton's method converged."""
    score = np.zeros(graph.n_items)
    for _ in range(MAX_STEPS):
        slope, weight = derivatives(graph, score, wins, games)
        step = graph.solve(weight, RIDGE, slope, tolerance=1e-3)
        longest = np.abs(graph.gaps(step)).max(initial=0)
        # The logistic curvature changes by at most e^longest along a step, so this damping never overshoots.
        score = score + step * (np.log1p(longest) / longest if longest > 0.5 else 1)
        if longest < 1e-4:
            return score, weight, True
    return score, weight, False


def derivatives(graph: Graph, score: np.ndarray, wins: np.ndarray, games: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-posterior's gradient per item, and its curvature per pair."""
    chance = expit(graph.gaps(score))
    surprise = wins - games * chance
    return graph.totals(surprise, -surprise) - RIDGE * score, games * chance * (1 - chance)


def _counted_verdicts(data: Comparisons, edges: Edges, weight: np.ndarray | None = None) -> ContestVerdicts:
    """ContestThese engines model only pairs.

    A pair's verdict is its edge. A task that stands alone is judged by counting: the confidence is the chance, from
    a flat prior, that an endless crowd would prefer the leading answer to the runner-up.
    """
    probability = np.zeros((len(data.gold), 3))
    difficulty = np.full(len(data.gold), np.nan)
    shared = 0 if data.per_task else len(data.pair)
    if shared:
        probability[:shared, 0] = np.where(edges.direction > 0, edges.confidence, 1 - edges.confidence)
        probability[:shared, 2] = 1 - probability[:shared, 0]
        if edges.difficulty is not None:
            difficulty[:shared] = edges.difficulty
    if shared < len(data.gold):
        tally = data.tally()[shared:]
        _, second, top = np.argsort(tally + np.array([0.2, 0, 0.1]), axis=1).T
        rows = np.arange(len(tally))
        lead = betainc(tally[rows, second] + 1, tally[rows, top] + 1, 0.5)
        probability[shared + rows, top], probability[shared + rows, second] = lead, 1 - lead
    return ContestVerdicts(probability, edges.direction, weight, difficulty)


BASELINES = {"cgem-paper": cgem_paper, "graph-em": graph_em, "em": em, "bradley-terry": bradley_terry}
