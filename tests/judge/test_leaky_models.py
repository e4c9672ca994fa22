"""Models that have seen the votes, in a project and from files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.context import Context
from crowdjury.judge.models.evidence import is_measured
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.policy import make_policy
from kit.builders import MODELS, judged
from kit.crowds import pairs
from kit.crowds.pairs_models import KINDS, trained_on
from kit.few_tasks import project
from kit.forms import BINARY, RLHF
from kit.modelled import prediction, raw_history, raw_task

pytestmark = pytest.mark.slow

CASE = Path(__file__).parents[1] / "cases" / "model-trained-on-votes"
BEFORE, AFTER = "2026-01-01T00:00:00Z", "2026-03-01T00:00:00Z"  # the votes of `raw_task` lie between
FREE = [number for number in range(1, 40) if not is_measured([number])[0]]


def infer(votes, out, *flags):
    told = CliRunner().invoke(app, ["infer", str(votes), *map(str, flags), "--out", str(out)], catch_exceptions=False)
    return " ".join(told.output.split()), pd.read_csv(out / "tasks.csv")[["label", "confidence", "status"]]


def lone(number, letter, changed, **fields):
    said = prediction("llm", letter) | {"created_at": BEFORE, "updated_at": changed}
    return read_task(raw_task(number, letter, [said], **fields))


def dated_history(letters="YN"):
    made = raw_history(letters=letters, people=1, models=[("llm", 1)])
    return [read_task(each | {"predictions": [each["predictions"][0] | {"updated_at": BEFORE}]}) for each in made]


def test_a_model_that_repeats_each_majority_changes_nothing_and_the_user_is_told_why(tmp_path):
    told, tasks = infer(CASE / "votes.csv", tmp_path / "with", "--models", CASE / "models.csv")
    pd.testing.assert_frame_equal(tasks, infer(CASE / "votes.csv", tmp_path / "without")[1])
    [score] = pd.read_csv(tmp_path / "with" / "models.csv").itertuples()
    assert (score.weight, score.leak_check, pd.isna(score.can_replace)) == (0, "failed", True)
    assert "The model retrained has seen the votes" in told
    assert "Only votes cast after its answers can tell" in (tmp_path / "with" / "report.html").read_text()


@pytest.mark.parametrize(("changed", "has_weight"), [(BEFORE, True), (AFTER, False), ("last week", False)])
def test_a_table_of_models_can_date_its_answers(tmp_path, changed, has_weight):
    tasks = pd.DataFrame({"task": range(100), "label": [*"AB"] * 50})
    tasks.assign(worker=np.arange(100) % 3, voted_at="2026-02-01").to_csv(tmp_path / "votes.csv", index=False)
    tasks.assign(model="llm", updated_at=changed).to_csv(tmp_path / "models.csv", index=False)
    infer(tmp_path / "votes.csv", tmp_path / "out", "--models", tmp_path / "models.csv")
    assert pd.read_csv(tmp_path / "out" / "models.csv")["weight"].gt(0).tolist() == [has_weight]


@pytest.mark.parametrize(("config", "letters", "policy"), [(BINARY, "YN", {}), (RLHF, "LR", MODELS)])
def test_a_prediction_that_was_changed_after_the_vote_confirms_nothing_in_a_full_fit_or_among_a_few_tasks(
    config, letters, policy
):
    yes = letters[0]
    edited_later = {"created_at": "2025-12-01T00:00:00Z"}
    few = [lone(FREE[0], yes, BEFORE), lone(FREE[1], yes, AFTER), lone(FREE[2], yes, BEFORE, **edited_later)]
    full = judged([*few, *dated_history(letters)], config, policy)
    later = judged(few, config, policy, last_fit=full.fitted)
    for judgement in (full, later):
        assert judgement.statuses["status"].eq("settled").tolist()[:3] == [True, False, False]


def test_a_few_tasks_go_by_the_check_of_the_last_full_fit():
    few = [lone(FREE[0], "Y", AFTER)]
    full = judged([*few, *map(read_task, raw_history())])
    assert full.models[0].leak_check == "passed"
    assert judged(few, last_fit=full.fitted).statuses["status"].tolist() == ["settled"]


def test_the_date_of_an_import_does_not_make_an_earlier_prediction_fair():
    ballots = collect_ballots(dated_history(), parse_config(BINARY))
    imported = replace(ballots, answers=ballots.answers.assign(imported=True))
    scores = [judge(each, make_policy({}), Context()).models[0] for each in (ballots, imported)]
    assert [(score.weight > 0, score.can_replace) for score in scores] == [(True, True), (False, None)]


def test_lone_votes_that_we_stopped_because_a_model_confirmed_them_are_not_held_against_it():
    whole = list(map(read_task, raw_history(600, [("llm", 0.9)], people=0.85, voters=2)))
    agreed = np.array([each.models[0].items[0].value == each.annotations[0].items[0].value for each in whole])
    ballots, ids = collect_ballots(whole, parse_config(BINARY)), np.array([each.id for each in whole])
    answers, checks = ballots.answers, []
    for stops in (agreed & ~is_measured(ids.tolist()), agreed & (ids % 5 > 0)):
        kept = answers[~answers["task"].isin(ids[stops]) | (answers["worker"] == 1)]
        checks.append(judge(replace(ballots, answers=kept), make_policy({})).models[0].leak_check)
    assert checks == ["passed", "unclear"]


def test_what_the_ranking_shows_of_a_model_reaches_its_score_and_the_next_few_tasks():
    rng = np.random.default_rng(0)
    crowd = KINDS["recurring"](rng, pairs.crowd(rng, 5), 2)
    votes = crowd.votes.assign(side=np.where(crowd.votes["winner"] == crowd.votes["left"], "left", "right"))
    whole = project("comparison", votes, {}, trained_on(rng, crowd), per_task=False)
    data = votes.drop_duplicates("task").set_index("task")[["left", "right"]].astype(str).to_dict("index")
    judgement = judge(replace(whole.ballots, data=data), whole.policy)
    assert [(each.weight, each.leak_check, each.can_replace) for each in judgement.models] == [(0, "failed", None)]
    assert list(judgement.fitted.leak_checks.values()) == [{"model": "failed"}]
