"""The three methods of "Holistic Crowd-Powered Sorting via AID" (Rajpal and Parameswaran, 2018).

Each pair is an edge with a direction and a difficulty d, and a vote on it is wrong with probability d. `em` alternates
the most probable directions and the most probable difficulties. `graph-em` also breaks cycles after each E-step.
`cgem-paper` also constrains the difficulties around each cycle of a basis, and has the paper's annotator model, in
which annotator k is wrong with probability d^a_k. Ties are ignored, as the paper has none.

Departures: d is the chance of a wrong vote throughout (section 2.1.1 has it the other way up); d has a weak prior, or a
unanimous edge would have d = 0; and a_k may exceed 1, with a prior at 1, or nobody could do better than d. The paper
gives a partial order and no scores, so ours only pick one order among those that the DAG allows.
"""

import numpy as np
from scipy.special import expit

from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.dag import agreeing_scores, ends, preferences
from crowdjury.engines.pairs.fit import Edges, RankingFit, counted_verdicts
from crowdjury.engines.pairs.graph import Graph
from crowdjury.engines.pairs.paper_m_step import PRIOR_RIGHT, PRIOR_WRONG, solve_abilities, solve_difficulties

MAX_ROUNDS = 20


def em(data: Comparisons) -> RankingFit:
    return _fit(data, acyclic=False, constrain=False)


def graph_em(data: Comparisons) -> RankingFit:
    return _fit(data, acyclic=True, constrain=False)


def cgem_paper(data: Comparisons) -> RankingFit:
    return _fit(data, acyclic=True, constrain=True)


def _fit(data: Comparisons, acyclic: bool, constrain: bool) -> RankingFit:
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
    return RankingFit(counted_verdicts(data, edges), edges, score, converged and solved, weight=weight)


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
