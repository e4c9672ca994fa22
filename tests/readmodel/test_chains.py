import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdjury.kinds.comparison.view import overturning_chains


def chains(*pairs):
    return overturning_chains(*map(np.array, zip(*pairs, strict=True)))


def test_of_two_chains_of_one_length_that_with_the_stronger_weakest_link_is_taken():
    found = chains((0, 3, 0.6, True), (0, 1, 0.99, False), (1, 3, 0.6, False), (0, 2, 0.8, False), (2, 3, 0.8, False))
    assert found == {0: [3, 4]}


def test_an_overturned_pair_is_no_link_in_another_chain():
    assert chains((0, 2, 0.6, True), (0, 1, 0.9, True), (1, 2, 0.9, False)) == {0: [], 1: []}


@given(st.integers(0, 1000))
def test_a_chain_is_a_shortest_path_of_standing_pairs_whenever_there_is_one(seed):
    random = np.random.default_rng(seed)
    winner, loser = np.nonzero(np.triu(random.random((9, 9)) < 0.5, 1))
    overturned = random.random(len(winner)) < 0.3
    graph = nx.empty_graph(9, nx.DiGraph)
    graph.add_edges_from(zip(winner[~overturned], loser[~overturned], strict=True))
    found = overturning_chains(winner, loser, random.uniform(0.5, 1, len(winner)), overturned)
    assert list(found) == np.flatnonzero(overturned).tolist()
    for pair, chain in found.items():
        assert len(chain) == nx.shortest_path_length(graph, winner[pair]).get(loser[pair], 0)
        assert not chain or [winner[pair], *loser[chain]] == [*winner[chain], loser[pair]]
