import json

import pandas as pd
import pytest

import crowdjury
from crowdjury.errors import UserError
from kit.samples import column, judged, read, votes_of, write

ROWS = [
    ("w1", "a", "b", "a"),
    ("w1", "a", "b", "a"),
    ("w1", "b", "a", "a"),
    ("w2", "b", "a", "b"),
    ("w2", "c", "b", "b"),
    ("w1", "c", "b", None),
    ("w3", "c", "b", "b"),
    ("w3", "a", "c", "a"),
]
FRAME = pd.DataFrame(ROWS, columns=["worker", "left", "right", "winner"])
BATTLES = [("big", "small", "model_a"), ("small", "big", "model_b")] * 3
BATTLES += [("big", "small", "model_b"), ("big", "small", "tie (bothbad)")]


def test_without_a_task_column_every_row_counts_as_in_the_library():
    found, direct = judged(write("v.csv", FRAME.to_csv(index=False))), crowdjury.infer_ranking(FRAME)
    assert column(found, "votes") == {"a vs b": 4, "b vs c": 3, "a vs c": 1}
    assert column(found, "winner") == {"a vs b": "a", "b vs c": "b", "a vs c": "a"}
    assert column(found, "label") == {"a vs b": "left", "b vs c": "left", "a vs c": "left"}
    assert found.ranking["score"].tolist() == pytest.approx(direct.items["score"].tolist())
    assert found.workers["side_bias"].tolist() == pytest.approx(direct.workers["side_bias"].tolist())
    assert not found.set_aside


@pytest.mark.parametrize("words", [("left", "right", "tie"), ("First", "Second", "Draw"), ("Left ", "RIGHT", "")])
def test_a_winner_may_be_named_by_its_side(words):
    sides = [words[0] if won == left else words[1] if won else words[2] for _, left, _, won in ROWS]
    by_side = judged(write("sides.csv", FRAME.rename(columns={"winner": "label"}).assign(label=sides).to_csv()))
    assert votes_of(by_side) == votes_of(judged(write("v.csv", FRAME.to_csv())))


def test_a_winner_that_may_be_an_item_or_a_side_is_refused():
    with pytest.raises(UserError, match="row 2: the winner 'A' may be an item or a side"):
        read(write("v.csv", "worker,left,right,winner\nu,b,a,A\n"))


def test_a_task_that_was_shown_both_ways_round_is_one_task():
    table = "task,worker,left,right,winner\n1,u,x,y,x\n1,v,y,x,x\n1,w,y,x,x\n2,u,y,z,y\n2,u,z,y,z\n"
    found = judged(write("v.csv", table))
    assert (column(found, "label"), column(found, "winner")) == ({"1": "left", "2": "right"}, {"1": "x", "2": "z"})
    assert found.set_aside == {"repeated vote": 1}


def test_a_group_column_ranks_each_group_apart():
    found = judged(write("v.csv", "group,worker,left,right,winner\ng,u,x,y,x\nh,u,x,y,y\n"))
    assert found.ranking[["group", "item"]].to_numpy().tolist() == [["g", "x"], ["g", "y"], ["h", "y"], ["h", "x"]]


def test_items_whose_names_hold_vs_are_not_confused():
    assert len(read(write("v.csv", "worker,left,right,winner\nu,a vs b,c,c\nu,a,b vs c,a\n"))[0].data) == 2


def test_items_that_only_look_different_to_a_computer_are_one():
    table = "worker,left,right,winner\nu,caf\u00e9 noir,tea,tea\nv,cafe\u0301\u00a0noir,tea,Tea\n"
    assert len(read(write("v.csv", table))[0].data) == 1


def test_answers_to_prompts_are_judged_one_by_one_and_not_ranked():
    rows = "".join(f"{at},Q{at},{worker},x{at},y{at},left\n" for at in range(3) for worker in "uv")
    found = judged(write("v.csv", "task,prompt,worker,answer_1,answer_2,winner\n" + rows))
    assert (found.tasks["winner"].tolist(), found.ranking.empty) == (["x0", "x1", "x2"], True)


@pytest.mark.parametrize("ids", [True, False])
def test_arena_battles_keep_their_own_verdicts_and_give_a_leaderboard(ids):
    battles = [
        {"model_a": a, "model_b": b, "winner": winner, "judge": "u"} | ({"question_id": f"q{at}"} if ids else {})
        for at, (a, b, winner) in enumerate(BATTLES)
    ]
    found = judged(write("arena.json", json.dumps(battles)))
    assert found.ranking["item"].tolist() == ["big", "small"]
    assert found.tasks["votes"].tolist() == [1] * 8
    assert [value for *_, value in votes_of(found)] == ["left", "right"] * 3 + ["right", "tie"]
    assert found.questions[0].per_task


def test_arenas_one_hot_form_needs_no_judge():
    header = "id,model_a,model_b,prompt,response_a,response_b,winner_model_a,winner_model_b,winner_tie\n"
    found = judged(write("v.csv", header + "1,m,n,Q,x,y,0,1,0\n1,m,n,Q,x,y,0,1,0\n2,n,m,R,z,w,0,0,1\n"))
    assert [value for *_, value in votes_of(found)] == ["right", "right", "tie"]
    assert found.questions[0].left.field == "response_a"
    assert "names no annotators" in found.warnings[0]


def test_a_question_put_to_several_pairs_of_models_is_a_task_for_each_pair_and_turn():
    table = (
        "question_id,model_a,model_b,winner,judge,turn\n8,m,n,tie,u,1\n8,n,m,tie,v,1\n8,m,n,tie,u,2\n8,m,o,tie,u,1\n"
    )
    assert column(judged(write("v.csv", table)), "votes") == {"8.1: m vs n": 2, "8.2: m vs n": 1, "8.1: m vs o": 1}


def test_other_words_for_a_winner_are_mapped_in_the_config_file():
    path = write("v.csv", "worker,left,right,winner\nu,x,y,1\nv,y,x,2\nw,x,y,0\n")
    with pytest.raises(UserError, match=r"row 2: the winner '1' is neither side.*`sides`"):
        read(path)
    write("crowdjury.toml", '[defaults.questions.winner]\nsides = { 1 = "left", 2 = "right", 0 = "none" }')
    found = judged(path)
    assert (column(found, "winner"), found.set_aside) == ({"x vs y": "x"}, {"choice names no side": 1})


def test_a_task_with_several_pairs_asks_whether_it_is_a_group():
    path = write("v.csv", "task,worker,left,right,winner\nt,u,x,y,x\nt,u,y,z,y\n")
    with pytest.raises(UserError, match=r"row 3: .*--column group=task"):
        read(path)
    assert judged(path, columns=["group=task"]).ranking["group"].tolist() == ["t"] * 3
    assert len(read(path, columns=["task="])[0].data) == 2


def test_left_and_right_may_be_only_the_data_of_a_labeling_task():
    path = write("v.csv", "task,worker,left,right,label\n1,u,x,y,match\n")
    assert column(judged(path, columns=["label=label"]), "label") == {"1": "match"}
