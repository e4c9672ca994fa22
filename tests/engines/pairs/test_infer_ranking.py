"""The contract that every ranking engine keeps."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crowdjury.engines.pairs import ENGINES, infer_ranking
from kit.crowds import pairs as crowds

pytestmark = pytest.mark.slow

TABLES = ("tasks", "items", "pairs", "workers", "weights")
every_engine = pytest.mark.parametrize("engine", ENGINES)
both_modes = pytest.mark.parametrize("per_task", [False, True])


def votes_of(*tasks):
    """From (left, right, answers); an answer is l, r or t, and the nth is by worker n."""
    sides = {"l": "left", "r": "right", "t": None}
    rows = [
        (task, f"w{worker}", left, right, sides[answer])
        for task, (left, right, answers) in enumerate(tasks)
        for worker, answer in enumerate(answers)
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "left", "right", "side"])


def gold_of(*rows):
    return pd.DataFrame(rows, columns=["task", "left", "right", "winner"])


def assert_coherent(result, engine):
    for table in (result.tasks, result.pairs):
        assert table["confidence"].between(1 / 3, 1).all()
    assert result.workers["accuracy"].between(result.workers["accuracy_low"], result.workers["accuracy_high"]).all()
    for _, group in result.items.groupby("group"):
        assert group["rank"].tolist() == list(range(1, len(group) + 1))
        assert group["score"].is_monotonic_decreasing
        assert not ((group["rank"] < group["rank_low"]) | (group["rank"] > group["rank_high"])).any()
    if engine != "em":
        assert nx.is_directed_acyclic_graph(nx.DiGraph(zip(result.pairs["higher"], result.pairs["lower"], strict=True)))
        rank = result.items["rank"]
        assert (rank[result.pairs["higher"]].to_numpy() < rank[result.pairs["lower"]].to_numpy()).all()
    won = result.pairs[result.pairs["winner"].notna() & (result.pairs["confidence"] < 1)]
    assert won[["winner", "loser"]].values.tolist() == won[["higher", "lower"]].values.tolist()


@every_engine
def test_a_clear_order_is_recovered(engine):
    result = infer_ranking(votes_of(("b", "a", "rrr"), ("b", "c", "lll"), ("a", "c", "lll"), ("d", "c", "rrr")), engine)
    assert result.items.index.tolist() == ["a", "b", "c", "d"]
    assert result.tasks["winner"].tolist() == ["a", "b", "a", "c"]
    assert result.tasks["side"].tolist() == ["right", "left", "left", "right"]
    assert result.pairs[["winner", "loser", "votes"]].values.tolist() == [
        ["a", "b", 3],
        ["a", "c", 3],
        ["b", "c", 3],
        ["c", "d", 3],
    ]
    assert result.converged is True


@pytest.mark.parametrize("engine", ["cgem", "cgem-paper", "graph-em", "bradley-terry"])
def test_the_weakest_edge_of_a_cycle_is_overturned(engine):
    result = infer_ranking(votes_of(("a", "b", "l" * 9), ("b", "c", "l" * 9), ("c", "a", "llr")), engine)
    assert result.pairs.loc[result.pairs["overturned"], ["winner", "loser"]].values.tolist() == [["a", "c"]]
    assert result.tasks.loc[2, "winner"] == "a"


def test_plain_em_keeps_a_cycle_and_leaves_what_it_does_not_model_empty():
    result = infer_ranking(votes_of(("a", "b", "lll"), ("b", "c", "lll"), ("c", "a", "llr")), "em")
    assert result.tasks["winner"].tolist() == ["a", "b", "c"]
    assert result.pairs[["overturned", "hard"]].isna().all().all()
    assert result.pairs["overturned"].dtype == "boolean"
    assert result.items[["rank_low", "rank_high", "score_sd"]].isna().all().all()
    assert result.workers[["accuracy_easy", "accuracy_hard", "side_bias"]].isna().all().all()


names = st.sampled_from("abcdef")


@every_engine
@settings(max_examples=20)
@given(
    tasks=st.lists(st.tuples(names, names, st.text("lrt", min_size=1, max_size=5)), max_size=15),
    experts=st.lists(st.tuples(names, names, st.sampled_from(["left", "right", None])), max_size=5),
    per_task=st.booleans(),
)
def test_any_votes_and_gold_give_an_acyclic_ranking_that_agrees_with_its_edges(engine, tasks, experts, per_task):
    gold = pd.DataFrame([(100 + n, *row) for n, row in enumerate(experts)], columns=["task", "left", "right", "side"])
    result = infer_ranking(votes_of(*tasks), engine, gold, per_task)
    assert_coherent(result, engine)
    assert result.tasks.loc[gold["task"], "side"].tolist() == [side or "tie" for *_, side in experts]


@every_engine
@both_modes
@pytest.mark.parametrize(
    "tasks",
    [
        [("a", "b", "l")],
        [("a", "b", "lr")],
        [("a", "b", "ttt")],
        [("a", "a", "l")],
        [("a", "b", "l"), ("b", "c", "l"), ("c", "a", "l")],
        [("a", "b", "l" * 300)],
    ],
    ids=["one vote", "a draw", "only ties", "only itself", "a pure cycle", "a landslide"],
)
def test_degenerate_votes_give_a_sensible_result(engine, per_task, tasks):
    result = infer_ranking(votes_of(*tasks), engine, per_task=per_task)
    assert_coherent(result, engine)
    assert result.converged
    assert len(result.tasks) == len(tasks)


@every_engine
def test_no_votes_give_empty_tables_with_every_column(engine):
    empty, full = infer_ranking(votes_of(), engine), infer_ranking(votes_of(("a", "b", "l")), engine)
    for name in TABLES:
        assert getattr(empty, name).empty
        assert getattr(empty, name).columns.tolist() == getattr(full, name).columns.tolist()


def test_without_a_task_column_every_row_counts_and_task_tables_are_empty():
    votes = votes_of(("a", "b", "l"), ("a", "b", "l")).drop(columns="task")
    result = infer_ranking(votes)
    assert result.pairs["votes"].tolist() == [2]
    assert result.tasks.empty and result.weights.empty


def test_only_an_annotators_last_vote_on_a_task_counts():
    result = infer_ranking(pd.concat([votes_of(("a", "b", "l")), votes_of(("a", "b", "r"))]))
    assert result.tasks.loc[0, ["winner", "votes"]].tolist() == ["b", 1]


@every_engine
@both_modes
def test_row_order_and_swapped_sides_change_nothing(engine, per_task):
    rng = np.random.default_rng(0)
    votes = crowds.recurring(rng, crowds.crowd(rng, 6), items=7, tasks=20, votes=3, ties=0.1).votes
    untouched = votes.copy()
    result = infer_ranking(votes, engine, per_task=per_task)
    assert_frame_equal(votes, untouched)

    shuffled = infer_ranking(votes.sample(frac=1, random_state=0), engine, per_task=per_task)
    for name in TABLES:
        assert_frame_equal(getattr(shuffled, name), getattr(result, name), check_exact=True)

    swapped = infer_ranking(votes.rename(columns={"left": "right", "right": "left"}), engine, per_task=per_task)
    assert_frame_equal(swapped.items, result.items)
    assert_frame_equal(swapped.tasks.drop(columns="side"), result.tasks.drop(columns="side"))
    np.testing.assert_allclose(swapped.workers["side_bias"], -result.workers["side_bias"], atol=1e-9)


def test_renaming_items_and_annotators_changes_no_confidence():
    rng = np.random.default_rng(1)
    votes = crowds.recurring(rng, crowds.crowd(rng), items=20, tasks=100, votes=3, ties=0.1).votes
    renamed = votes.assign(**{column: 99 - votes[column] for column in ("worker", "left", "right", "winner")})
    assert_frame_equal(
        infer_ranking(renamed).tasks.drop(columns="winner"),
        infer_ranking(votes).tasks.drop(columns="winner"),
        atol=1e-3,
    )


def test_ids_of_any_type_come_back_as_they_went_in():
    votes = votes_of((1, "x", "ll"), ("x", (2, 3), "ll"), ((2, 3), 2.5, "ll"))
    votes["task"] = [("t", task) for task in votes["task"]]
    result = infer_ranking(votes)
    assert [(item, type(item)) for item in result.items.index] == [(1, int), ("x", str), ((2, 3), tuple), (2.5, float)]
    assert result.tasks.index.tolist() == [("t", 0), ("t", 1), ("t", 2)]


def test_integer_winners_survive_a_column_that_ties_made_float():
    votes = pd.DataFrame({"task": [0, 1], "worker": "w", "left": [1, 3], "right": [2, 4], "winner": [2, np.nan]})
    assert [type(winner) for winner in infer_ranking(votes, "bradley-terry", per_task=True).tasks["winner"]] == [
        int,
        type(None),
    ]


@every_engine
def test_items_that_no_comparison_connects_are_ranked_apart(engine):
    items = infer_ranking(votes_of(("y", "z", "rr"), ("a", "b", "ll")), engine).items
    assert list(zip(items.index, items["group"], items["rank"], strict=True)) == [
        ("a", 0, 1),
        ("b", 0, 2),
        ("z", 1, 1),
        ("y", 1, 2),
    ]


@every_engine
def test_one_item_has_a_rank_in_each_named_group(engine):
    votes = votes_of(("a", "b", "lll"), ("a", "b", "rrr")).assign(group=["code"] * 3 + ["prose"] * 3)
    result = infer_ranking(votes, engine)
    assert result.items.loc["a", ["group", "rank"]].values.tolist() == [["code", 1], ["prose", 2]]
    assert result.pairs[["group", "winner"]].values.tolist() == [["code", "a"], ["prose", "b"]]


@every_engine
def test_tasks_on_one_pair_share_a_verdict_unless_each_is_judged_alone(engine):
    votes = votes_of(("a", "b", "lllll"), ("b", "a", "rrrrr"), ("a", "b", "rrl"))
    shared, alone = infer_ranking(votes, engine), infer_ranking(votes, engine, per_task=True)
    assert shared.tasks["winner"].tolist() == ["a", "a", "a"]
    assert shared.tasks["confidence"].nunique() == 1
    assert shared.tasks["votes"].tolist() == [5, 5, 3]
    assert alone.tasks["winner"].tolist() == ["a", "a", "b"]
    assert alone.items.index.tolist() == ["a", "b"]


@every_engine
@both_modes
def test_an_item_against_itself_gets_a_verdict_and_moves_no_rank(engine, per_task):
    tasks = [("a", "b", "llr"), ("b", "c", "lll")]
    result = infer_ranking(votes_of(*tasks, ("c", "c", "rrr"), ("c", "c", "lll")), engine, per_task=per_task)
    assert result.tasks.loc[2:, ["winner", "side"]].values.tolist() == [["c", "right"], ["c", "left"]]
    assert_frame_equal(result.items, infer_ranking(votes_of(*tasks), engine, per_task=per_task).items)


@every_engine
def test_gold_fixes_the_pair_against_the_crowd(engine):
    votes = votes_of(("a", "b", "lllll"), ("b", "a", "rrr"), ("b", "c", "lll"))
    for gold in (
        gold_of((0, "a", "b", "b")),
        gold_of((0, "b", "a", "b")).drop(columns="task"),
        {0: "b"},
        pd.Series({0: "b"}),
    ):
        result = infer_ranking(votes, engine, gold)
        assert result.tasks.loc[:1, ["winner", "confidence"]].values.tolist() == [["b", 1], ["b", 1]]
        assert result.items.index[0] == "b"


@every_engine
def test_per_task_gold_fixes_only_its_own_task(engine):
    votes = votes_of(*[("a", "b", "lll")] * 6)
    result = infer_ranking(votes, engine, gold_of((0, "a", "b", "b"), (9, "a", "b", None)), per_task=True)
    assert result.tasks["side"].tolist() == ["right", *["left"] * 5, "tie"]
    assert result.tasks.loc[9, ["confidence", "votes"]].tolist() == [1, 0]
    assert result.items.index[0] == "a"


@every_engine
def test_per_task_gold_orders_two_items_that_meet_only_there(engine):
    result = infer_ranking(votes_of(("a", "b", "lllll")), engine, {0: "b"}, per_task=True)
    assert result.items.index.tolist() == ["b", "a"]


@pytest.mark.parametrize("engine", ["cgem", "cgem-paper", "graph-em", "bradley-terry"])
def test_gold_that_forms_a_cycle_keeps_its_verdicts_and_the_ranking_acyclic(engine):
    gold = gold_of((0, "a", "b", "a"), (1, "b", "c", "b"), (2, "c", "a", "c"))
    result = infer_ranking(votes_of(("a", "b", "l")), engine, gold)
    assert result.tasks["winner"].tolist() == ["a", "b", "c"]
    assert result.pairs["confidence"].tolist() == [1, 1, 1]
    assert sorted(result.pairs["winner"] == result.pairs["higher"]) == [False, True, True]
    assert_coherent(result, engine)


def test_experts_who_are_evenly_split_leave_the_verdict_to_the_crowd():
    result = infer_ranking(votes_of(("a", "b", "rrr")), gold=gold_of((0, "a", "b", "a"), (0, "a", "b", "b")))
    assert result.tasks.loc[0, "winner"] == "b"
    assert result.tasks.loc[0, "confidence"] < 1


def test_gold_finds_its_group_from_the_votes():
    votes = votes_of(("a", "b", "lll"), ("a", "b", "lll")).assign(group=["x"] * 3 + ["y"] * 3)
    assert infer_ranking(votes, gold=gold_of((1, "a", "b", "b"))).tasks["winner"].tolist() == ["a", "b"]


GOOD = pd.DataFrame({"task": [0, 1], "worker": "w", "left": "a", "right": "b", "winner": "a"})


@pytest.mark.parametrize(
    ("votes", "options", "message"),
    [
        (GOOD, {"engine": "elo"}, "'elo'.*cgem, cgem-paper, graph-em, em, bradley-terry"),
        (GOOD.drop(columns="worker"), {}, "no column 'worker'"),
        (GOOD.drop(columns="winner"), {}, r"no column 'winner'.*\(or side\)"),
        (GOOD.values.tolist(), {}, "must be a DataFrame"),
        (GOOD.assign(winner="c"), {}, "winner 'c' is neither side.*'a'.*'b'"),
        (GOOD.assign(side="up"), {}, "side 'up'.*'left' or 'right'"),
        (GOOD.assign(left=["a", None]), {}, "'left' is empty in 1 of 2 rows, first in row 1"),
        (GOOD.assign(left=[["a"], ["a"]]), {}, "'left'.*cannot be an id"),
        (GOOD.assign(task=0, right=["b", "c"]), {}, "task 0 compares different items"),
        (GOOD.drop(columns="task"), {"per_task": True}, "needs a 'task' column"),
        (GOOD.drop(columns="task"), {"gold": {0: "a"}}, "needs a 'task' column"),
        (GOOD, {"gold": {7: "a"}}, "task 7, which has no votes"),
        (GOOD, {"gold": {0: "c"}}, "winner 'c' is neither side"),
        (GOOD, {"gold": GOOD.drop(columns="task"), "per_task": True}, "matches 2 tasks"),
    ],
)
def test_bad_input_is_refused_with_its_cause(votes, options, message):
    with pytest.raises(ValueError, match=message):
        infer_ranking(votes, **options)


@pytest.mark.parametrize(
    ("engine", "limit"),
    [("cgem", "margins.MAX_ROUNDS"), ("graph-em", "baselines.MAX_ROUNDS"), ("bradley-terry", "baselines.MAX_STEPS")],
)
def test_a_fit_that_runs_out_of_rounds_says_so(engine, limit, monkeypatch):
    monkeypatch.setattr(f"crowdjury.engines.pairs.{limit}", 1)
    assert not infer_ranking(votes_of(("a", "b", "llr"), ("b", "c", "lll")), engine).converged


def test_the_default_engine_imports_no_solver():
    script = (
        "import sys, pandas, crowdjury;"
        "crowdjury.infer_ranking(pandas.DataFrame(dict(worker=[1], left='a', right='b', winner='a')));"
        "sys.exit('cvxpy' in sys.modules or 'networkx' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_accuracy_lies_between_its_easy_and_its_hard_figure():
    rng = np.random.default_rng(0)
    votes = crowds.recurring(rng, crowds.crowd(rng, 40), items=20, tasks=100, votes=5).votes
    workers = infer_ranking(votes).workers.dropna(subset=["accuracy_easy", "accuracy_hard"])
    parts = workers[["accuracy_easy", "accuracy_hard"]]
    assert len(workers) > 10
    assert workers["accuracy"].between(parts.min(axis=1) - 1e-9, parts.max(axis=1) + 1e-9).all()


def test_a_pair_whose_verdict_is_a_tie_is_not_called_overturned(public_data):
    votes = pd.read_csv(public_data / "pairs/llmfao/votes.csv")
    votes["task"] = [" ".join(sorted(pair)) for pair in zip(votes["left"], votes["right"], strict=True)]
    result = infer_ranking(votes.assign(worker=range(len(votes))))
    overturned = result.pairs[result.pairs["overturned"]]
    tasks = [" ".join(sorted(pair)) for pair in zip(overturned["winner"], overturned["loser"], strict=True)]
    assert tasks and "tie" not in set(result.tasks.loc[tasks, "side"])
