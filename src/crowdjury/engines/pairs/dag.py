"""C-GEM's greedy cycle-breaking, and scores that agree with the DAG it leaves."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from crowdjury.engines.pairs.graph import Graph

STEP = 1e-7  # separates items that an edge orders but their scores do not


def greedy_dag(graph: Graph, evidence: np.ndarray, fixed: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Add edges from the surest down, gold first, and reverse each one that would close a cycle.

    `evidence` is positive where the first item wins. The result is that of the paper's algorithm (`baselines.py`),
    but a topological order is kept up to date (Pearce and Kelly's method), starting from `score`. An edge that agrees
    with it needs no search, and one that does not searches only the items in between.
    """
    preferred, queue = preferences(evidence, fixed)
    lead = preferred * graph.gaps(score)
    reach = -1.5 * lead.min(initial=0)
    while True:
        # Edges between distant items are seldom on a cycle. If the result without them has no cycle once they are put
        # back, then including them would have changed nothing.
        direction = _add_in_turn(graph, preferred, queue[lead[queue] <= reach], score)
        if not _on_cycles(*ends(graph, direction), graph.n_items).any():
            return direction
        reach = max(2 * reach, lead[lead > reach].min())


def _add_in_turn(graph: Graph, preferred: np.ndarray, queue: np.ndarray, score: np.ndarray) -> np.ndarray:
    winner, loser = (each[queue] for each in ends(graph, preferred))
    risky = _on_cycles(winner, loser, graph.n_items)
    direction = preferred.copy()
    place = np.argsort(np.argsort(-score, kind="stable")).tolist()
    below: list[list[int]] = [[] for _ in place]
    above: list[list[int]] = [[] for _ in place]
    for edge, high, low in zip(queue[risky].tolist(), winner[risky].tolist(), loser[risky].tolist(), strict=True):
        if place[high] > place[low] and not _reorder(high, low, place, above, below):
            direction[edge] *= -1
            high, low = low, high
        below[high].append(low)
        above[low].append(high)
    return direction


def _on_cycles(winner: np.ndarray, loser: np.ndarray, size: int) -> np.ndarray:
    links = coo_array((np.ones(len(winner)), (winner, loser)), shape=(size, size))
    _, component = connected_components(links, connection="strong")
    return component[winner] == component[loser]


def preferences(evidence: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's own direction, and the edges from the surest down."""
    evidence = evidence.round(9)  # so that rounding noise cannot break a tie
    direction = np.where(fixed != 0, fixed, np.where(evidence >= 0, 1, -1)).astype(int)
    return direction, np.lexsort((-evidence * direction, fixed == 0))


def ends(graph: Graph, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's winner and loser."""
    forward = direction > 0
    return np.where(forward, graph.first, graph.second), np.where(forward, graph.second, graph.first)


def agreeing_scores(graph: Graph, direction: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Move scores as little as possible, in the largest move, so that every winner is above its loser.

    Each item goes midway between the best score at or below it in the DAG and the worst at or above it.
    """
    winner, loser = ends(graph, direction)
    if (score[winner] > score[loser]).all():
        return score
    return (_lifted(winner, loser, score) - _lifted(loser, winner, -score)) / 2


def _lifted(winner: np.ndarray, loser: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Raise each winner just above its losers, revisiting only the edges whose loser has moved."""
    score = score.copy()
    beaten_by = csr_array((np.ones(len(winner), dtype=bool), (loser, winner)), shape=(len(score),) * 2)
    while len(winner):
        needed = score[loser] + STEP
        short = score[winner] < needed
        np.maximum.at(score, winner[short], needed[short])
        moved = np.unique(winner[short])
        rows = beaten_by[moved]
        winner, loser = rows.indices, np.repeat(moved, np.diff(rows.indptr))
    return score


def _reorder(high: int, low: int, place: list[int], above: list[list[int]], below: list[list[int]]) -> bool:
    """Move `high` ahead of `low` in the order, unless a path from `low` down to `high` forbids it."""
    start, end = place[low], place[high]
    sinking, rising = {low}, {high}
    down, up = [low], [high]
    # Searching from both ends in turn finds a path, where there is one, long before either search would alone.
    while down or up:
        for stack, links, seen, others in ((down, below, sinking, rising), (up, above, rising, sinking)):
            for item in links[stack.pop()] if stack else ():
                if start <= place[item] <= end and item not in seen:
                    if item in others:
                        return False
                    seen.add(item)
                    stack.append(item)
    items = sorted(rising, key=place.__getitem__) + sorted(sinking, key=place.__getitem__)
    for item, slot in zip(items, sorted(place[item] for item in items), strict=True):
        place[item] = slot
    return True
