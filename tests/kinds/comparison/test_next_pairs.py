from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crowdjury.engines.pairs import infer_ranking
from crowdjury.kinds.comparison.next_pairs import next_pairs
from kit.crowds import pairs as crowds

NOTHING = pd.DataFrame(), pd.DataFrame()


def ranking(*pairs, engine="cgem", **columns):
    votes = pd.DataFrame(list(pairs), columns=["left", "right"]).assign(worker="w", side="left", **columns)
    result = infer_ranking(votes, engine)
    return result.items, result.pairs


@pytest.fixture(scope="module")
def ranked():
    rng = np.random.default_rng(0)
    result = infer_ranking(crowds.recurring(rng, crowds.crowd(rng), items=100, tasks=1000, votes=1).votes)
    return result.items, result.pairs


def asked(table):
    return [frozenset(pair) for pair in zip(table["left"], table["right"], strict=True)]


def uses(table):
    return Counter([*table["left"], *table["right"]])


def test_suggested_pairs_are_close_in_rank_spread_over_items_and_best_first(ranked):
    table, rank = next_pairs(*ranked, 50), ranked[0]["rank"]
    assert table.columns.tolist() == ["left", "right", "gain"]
    assert np.abs(rank[table["left"]].to_numpy() - rank[table["right"]].to_numpy()).mean() < 15  # 33 at random
    assert len(uses(table)) >= 50 and max(uses(table).values()) <= 4
    assert table["gain"].is_monotonic_decreasing and (table["gain"] > 0).all()


def test_sides_are_random_and_the_seed_fixes_them(ranked):
    table, rank = next_pairs(*ranked, 200), ranked[0]["rank"]
    assert 0.35 < np.mean(rank[table["left"]].to_numpy() < rank[table["right"]].to_numpy()) < 0.65
    assert_frame_equal(table, next_pairs(*ranked, 200))
    assert not table.equals(next_pairs(*ranked, 200, seed=1))


def test_top_spends_the_batch_on_the_best_items(ranked):
    table = next_pairs(*ranked, 20, top=5)
    assert ranked[0]["rank"][[*table["left"], *table["right"]]].median() <= 10


def test_a_second_batch_repeats_no_open_pair_on_either_side(ranked):
    first = next_pairs(*ranked, 100)
    second = next_pairs(*ranked, 100, open_pairs=zip(first["right"], first["left"], strict=True))
    assert len(second) == 100 and not set(asked(first)) & set(asked(second))


def test_new_items_are_placed_against_ranked_ones(ranked):
    table = next_pairs(*ranked, 3, new_items=["x", "y", "z", 7])
    assert sorted(item for pair in asked(table) for item in pair if item not in ranked[0].index) == ["x", "y", "z"]


def test_a_ranking_from_nothing_uses_every_item_once_and_then_connects_them():
    assert uses(next_pairs(*NOTHING, 15, new_items=range(30))) == Counter(range(30))
    table = next_pairs(*NOTHING, 29, new_items=range(30))
    assert nx.is_tree(nx.Graph(map(tuple, asked(table)))) and max(uses(table).values()) == 2


@pytest.mark.parametrize("engine", ["cgem", "graph-em"])
def test_groups_are_joined_first_unless_an_open_pair_already_joins_them(engine):
    known = [("a", "b"), ("b", "c"), ("m", "n"), ("x", "y")]
    tables = ranking(*known, engine=engine)
    assert nx.is_connected(nx.Graph([*known, *map(tuple, asked(next_pairs(*tables, 2)))]))
    one_more = next_pairs(*tables, 1, open_pairs=[("a", "m")])
    assert nx.is_connected(nx.Graph([*known, ("a", "m"), *map(tuple, asked(one_more))]))


def test_without_connect_pairs_stay_within_their_group():
    tables = ranking(("a", "b"), ("a", "c"), group=["code", "prose"])
    table = next_pairs(*tables, 10, new_items={"n": "prose"}, open_pairs=[("n", "c")], connect=False)
    assert sorted(zip(table["group"], map(sorted, asked(table)), strict=True)) == [
        ("code", ["a", "b"]),
        ("prose", ["a", "c"]),
        ("prose", ["a", "n"]),
    ]


@given(
    size=st.integers(0, 25),
    count=st.integers(0, 320),
    closed=st.floats(0, 1),
    top=st.sampled_from([None, 1, 50]),
    connect=st.booleans(),
)
def test_there_are_fewer_rows_only_when_no_pair_is_left(size, count, closed, top, connect):
    every = list(combinations(range(size), 2))
    pending = every[: round(closed * len(every))]
    table = next_pairs(*NOTHING, count, new_items=range(size), open_pairs=pending, top=top, connect=connect)
    assert len(table) == len(set(asked(table))) == min(count, len(every) - len(pending))
    assert set(asked(table)) <= set(map(frozenset, every[len(pending) :]))


@pytest.mark.parametrize(("options", "message"), [({"count": -1}, "count is -1"), ({"count": 1, "top": 0}, "top is 0")])
def test_an_impossible_request_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        next_pairs(*NOTHING, **options)
