"""Cells as people type them."""

import json
import tracemalloc

import pytest

from crowdjury import kinds
from crowdjury.exporters.exports import export_bytes
from kit import samples
from kit.samples import cast, following, judged, proposed, read, read_with, refusal, write

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def _table(cells, name="v.csv", column="label"):
    other = "" if column == "label" else "label\t"
    rows = "".join(f"1\tw{at:02}\t{other and 'x' + chr(9)}{cell}\n" for at, cell in enumerate(cells))
    return write(name, f"task\tworker\t{other}{column}\n{rows}")


def _answers(ballots):
    return [answer for *_, answer in cast(ballots)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 - Poor", "2", "3=fair", "Good (4)", "5: Excellent", "5 Excellent", "N/A"], [1, 2, 3, 4, 5, 5]),
        (["1 star", "4 stars", "3"], [1, 4, 3]),
        (["4/5", "2.5/5"], [4, 2.5]),
        (["★★★☆☆", "★"], [3, 1]),
        (["$1,200.50", "$950", "$1,100"], [1200.5, 950, 1100]),
        (["1.200,5", "1.150", "1 300", "\N{MINUS SIGN}2"], [1200.5, 1150, 1300, -2]),
        (["1.150", "2.5"], [1.15, 2.5]),
        (["4,5", "4.0"], [4.5, 4]),
        (AGREE, [1, 2, 3, 4, 5]),
        (["strongly agree", "Somewhat agree", "Neither agree nor disagree"], [5, 4, 3]),
        (["Strongly agree", "Agree", "Somewhat agree", "Disagree"], [7, 6, 5, 2]),
        (["Strongly disagree", "2", "6", "Strongly agree"], [1, 2, 6, 7]),
        (["Very dissatisfied", "Satisfied"], [1, 4]),
        (["Never", "Often"], [1, 4]),
    ],
)
def test_a_rating_is_read_however_it_was_typed(cells, numbers):
    assert list(map(float, _answers(read(_table(cells), kind="rating")[0]))) == numbers


@pytest.mark.parametrize(
    "cells", [["3-4", "2 or 3", "4-5", "1"], ["2 kg", "500 g", "1 kg", "3"], ["3k", "4k", "5k", "900"]]
)
def test_more_than_a_few_unreadable_ratings_refuse_the_file(cells):
    assert refusal(_table(cells), kind="rating").startswith(f"v.csv, row 2: {cells[0]!r}, ")


def test_more_than_a_few_answers_outside_the_choices_refuse_the_file():
    assert "3 of 5 answers to 'label' are none of 'a', 'b'" in refusal(_table("abccd"), choices="a;b")
    assert "row 4: 'c' is none of" in read(_table("abc"), choices="a;b")[0].notes[0]


def test_a_scale_of_ones_own_is_listed_and_holds_for_known_answers():
    path = _table(["gut", "mies", "Gut", "so so"])
    assert "--choices" in refusal(path, kind="rating")
    found = judged(path, kind="rating", choices="mies;so so;gut", gold=write("g.csv", "task,label\n1,so so\n"))
    assert (found.answers["answer"].tolist(), found.tasks["label"].item()) == (["3", "1", "3", "2", "2"], "2")


def test_one_scale_holds_for_all_the_files():
    paths = _table(["Strongly agree", "Agree"], "a.csv"), _table(["Somewhat agree", "Agree"], "b.csv")
    assert _answers(read(*paths, kind="rating")[0]) == ["7", "6", "5", "6"]


@pytest.mark.parametrize(("cell", "numbers"), [("1.150", ["1.15", "1150"]), ("1,150", ["1150", "1.15"])])
def test_a_mark_that_may_be_either_is_asked_about(cell, numbers):
    path = _table([cell, "700"])
    assert [_answers(read_with(flags, path, kind="rating")[0])[0] for flags in proposed(path, kind="rating")] == numbers


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["a", "b", "b,a"], ["a", "b"]),
        (["a", "b (x, y), a"], ["a", "b (x, y)"]),
        (["a", "Yes, often; a"], ["Yes, often", "a"]),
        (["a", "over 1,000, a"], ["a", "over 1,000"]),
    ],
)
def test_ticks_are_split_where_the_column_shows_them_to_end(cells, last):
    assert json.loads(_answers(read(_table(cells), kind="multilabel")[0])[-1]) == last


def test_a_comma_that_may_be_part_of_an_option_is_asked_about():
    path = _table(["price", "post, packing", "price, post, packing"])
    found = [_answers(read_with(flags, path, kind="multilabel")[0])[-1] for flags in proposed(path, kind="multilabel")]
    assert found == ['["post, packing","price"]', '["packing","post","price"]']


@pytest.mark.parametrize(
    "cells",
    [
        ["13/03/2026 9:01", "04/03/2026 9:01"],
        ["3/13/26 9:01 AM", "3/4/26 9:01 AM"],
        ["05.03.2026 09:01", "04.03.2026 09:01"],
        ["2026/03/05 10:01:00 AM GMT+1", "2026/03/04 10:01:00 AM GMT+1"],
        ["Thu Mar 05 09:01:00 PST 2026", "Wed Mar 04 09:01:00 PST 2026"],
        ["5 March 2026", "4-Mar-26 09:01"],
        ["46086", "46085.375694"],
        ["1772701260000", "1772614860000"],
    ],
)
def test_a_date_is_read_as_a_spreadsheet_writes_it(cells):
    assert read(_table(cells, column="Timestamp"))[0].answers["stamp"][1] == "2026-03-04T09:01:00Z"


def test_a_date_that_may_be_either_is_left_out_until_the_flag_settles_it():
    ballots, _ = read(path := _table(["04/03/2026"], column="voted_at"))
    assert (ballots.answers["stamp"][0], ballots.notes[0][:30]) == ("", "v.csv, row 2: '04/03/2026' in ")
    assert read(path, **following(ballots.notes[0]))[0].answers["stamp"][0][:10] == "2026-03-04"


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Time spent (s)", "90"),
        ("duration_ms", "90000"),
        ("time_taken_minutes", "1,5"),
        ("Duration", "0:01:30"),
        ("response_time", "1m 30s"),
        ("elapsed", "90 sec"),
    ],
)
def test_time_spent_has_many_names(column, cell):
    assert read(_table([cell, "0"], column=column))[0].answers["seconds"].tolist() == [90, 0]


def test_a_recordings_own_duration_and_date_are_its_data():
    ballots, _ = read(write("v.csv", "task,worker,label,duration,date\n1,a,x,9,2020-01-01\n1,b,x,9,2020-01-01\n"))
    assert (ballots.answers["seconds"].count(), set(ballots.answers["stamp"])) == (0, {""})


def test_a_full_stop_or_wide_letters_make_no_new_class():
    assert _answers(read(_table(["cat", "cat", "cat.", "\uff43\uff41\uff54"]))[0]) == ["cat"] * 4


def test_an_empty_file_takes_no_memory():
    tracemalloc.start()
    message = refusal(write("v.csv", ""))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (message, peak < 50_000_000) == ("v.csv is empty.", True)


@pytest.mark.parametrize("shape", ["long", "export"])
def test_too_many_questions_are_refused_before_any_is_read(shape, monkeypatch):

    monkeypatch.setattr(type(kinds.named("label").codec.tables), "claim", None)
    if shape == "long":
        rows = "".join(f"{task},a,q{at},x\n" for at in range(201) for task in range(3))
        path = write("v.csv", "task,worker,question,label\n" + rows)
    else:
        path = samples.export([samples.project(f"q{at}", [({}, ["x"])], at)[0] for at in range(201)])
    assert "201 questions are over the limit of 200" in refusal(path)


def test_one_model_in_two_spellings_is_one_with_a_note():
    votes = write("v.csv", "task,worker,label\n1,a,x\n2,a,y\n")
    ballots, _ = read(votes, models=write("m.csv", "task,model,label\n1,GPT,x\n2,gpt,y\n"))
    assert (set(ballots.models["model"]), ballots.notes[-1]) == ({"GPT"}, "'gpt' read as the model 'GPT'.")


def test_a_data_key_for_each_task_makes_one_column_and_not_hundreds():
    tasks = samples.project("pet", [({"text": "t", f"key {at}": at}, ["cat"]) for at in range(150)])
    rows = samples.csv_rows(export_bytes(judged(samples.export(tasks)), "tasks.csv"))
    assert list(rows[7].items())[-2:] == [("text", "t"), ("(rare fields)", '{"key 7": 7}')]
