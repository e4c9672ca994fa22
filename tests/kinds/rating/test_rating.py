import csv
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import crowdjury
from crowdjury.cli import app
from crowdjury.kinds.rating.numbers import number
from crowdjury.report.offline import render_report
from kit.builders import annotation, judged, task
from tests.kinds.rating.example import PRICE, STARS, price, stars


def rated(rows, result=stars, config=STARS, **policy):
    made = [task(n, [annotation(w, result(each)) for w, each in enumerate(row, 1)]) for n, row in enumerate(rows)]
    return judged(made, config, policy)


@pytest.mark.parametrize(
    ("given", "read"),
    [("4,5", 4.5), (" 4.0 ", 4), ("\N{MINUS SIGN}2", -2), ("1,500", None), ("nan", None), (True, None), ("1_0", None)],
)
def test_a_number_is_read_as_people_write_it_unless_it_is_ambiguous(given, read):
    assert number(given) == read


def test_a_tasks_page_says_how_far_off_a_rater_is():
    judgement = rated([[true, true, true, true + 2] for true in [1, 2, 3, 4, 5] * 6])
    offset = judgement.workers.set_index("worker")["offset"][4]
    assert offset > 1 and f"rates {offset:.1f} too high" in render_report(judgement, "")


def test_no_star_is_no_answer_and_a_star_past_the_scale_does_not_fit():
    assert rated([[0, 8, 3]]).set_aside == {"empty result": 1, "does not fit the config": 1}


def test_the_verdict_lies_between_the_stars_and_the_control_gets_the_nearest():
    row = rated([[4, 5, 5], [1, 2, 1], [7, 7, 6], [3, 3, 4]]).tasks.iloc[0]
    assert row["low"] < float(row["verdict"]) < row["high"]
    assert 4.5 < float(row["verdict"]) < 5 and row["label"] == "5"


def test_a_tighter_tolerance_lowers_confidence():
    rows = [[10, 12, 14], [30, 33, 29], [50, 47, 52]]
    loose, tight = (rated(rows, price, PRICE, questions={"price": {"tolerance": each}}).tasks for each in (10, 0.5))
    assert (loose["confidence"] > 0.9).all() and (tight["confidence"] < 0.6).all()


def test_a_harsh_annotator_is_allowed_for():
    rows = [(n, worker, 3 + n % 5 - 2 * (worker == "harsh")) for n in range(40) for worker in ("a", "b", "c", "harsh")]
    votes = pd.DataFrame([*rows, (40, "harsh", 3), (41, "a", 3)], columns=["task", "worker", "answer"])
    result = crowdjury.infer_answers(votes, "rating")
    assert result.tasks.loc[40, "answer"] - result.tasks.loc[41, "answer"] == pytest.approx(2, abs=0.3)
    assert result.workers["offset"].idxmin() == "harsh"
    with pytest.raises(ValueError, match="'many' to task 0"):
        crowdjury.infer_answers(votes.assign(answer="many"), "rating")
    with pytest.raises(ValueError, match="cannot be a tuple"):
        crowdjury.infer_answers(votes.assign(task=[(task, "a") for task in votes["task"]]), "rating")


def test_a_table_of_ratings_gives_a_training_file(tmp_path):
    (tmp_path / "votes.csv").write_text("task;worker;rating\n" + "".join(f"t;{w};4,5\nu;{w};0\n" for w in "abc"))
    assert CliRunner().invoke(app, ["infer", "votes.csv", "--kind", "rating", "--out", "out"]).exit_code == 0
    rows = [json.loads(line) for line in (tmp_path / "out/ratings.jsonl").read_text().splitlines()]
    assert {row["task"]: row["rating"] for row in rows} == pytest.approx({"t": 4.5, "u": 0}, abs=0.1)
    assert {"offset", "noise"} <= {*next(csv.DictReader((tmp_path / "out/workers.csv").open()))}


def test_movie_reviews_are_rated_better_than_by_the_mean(public_data):
    votes, truth = (
        pd.read_json(public_data / f"rating/movie_reviews/{name}.jsonl", lines=True) for name in ("votes", "truth")
    )
    misses = crowdjury.infer_answers(votes, "rating").tasks["answer"] - truth.set_index("task")["answer"]
    assert (misses**2).mean() ** 0.5 <= 0.70
