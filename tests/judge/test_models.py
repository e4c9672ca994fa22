import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crowdjury
from crowdjury.exporters.exports import ExportOptions, export_bytes
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.models.evidence import is_measured
from crowdjury.judge.models.words import model_lines
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.ballots import BY_MODEL
from crowdjury.model.policy import make_policy
from kit.builders import MODELS, annotation, judged, task
from kit.forms import BINARY, RLHF, result
from kit.modelled import history, predicted, prediction, raw_task
from kit.studio import choice

pytestmark = pytest.mark.slow

FREE = [number for number in range(1, 40) if not is_measured([number])[0]]
MEASURED = [number for number in range(1, 40) if is_measured([number])[0]]


def row(judgement, number):
    return judgement.tasks.set_index("task").loc[number]


def records(judgement, name, **options):
    return {
        each["task"]: each
        for each in map(json.loads, export_bytes(judgement, name, ExportOptions(**options)).splitlines())
    }


def test_a_fifth_of_the_tasks_are_measured_whether_ids_are_numbers_or_text():
    assert is_measured(range(5000)).mean() == pytest.approx(0.2, abs=0.02)
    assert (is_measured(range(50)) == is_measured(list(map(str, range(50))))).all()


def test_a_good_model_earns_weight_and_may_replace_an_annotator_and_a_useless_one_neither():
    judgement = judged(history(models=[("llm", 0.97), ("coin", 0.5)]))
    models = pd.DataFrame(judgement.models).set_index("model")
    assert models["can_replace"].to_dict() == {"llm": True, "coin": False}
    assert models.at["llm", "weight"] > 1
    assert models.at["coin", "weight"] == 0
    assert models["people_agreement"].tolist() == pytest.approx([0.85, 0.85], abs=0.05)
    assert [line.rpartition("? ")[2] for line in model_lines(judgement)] == ["Yes.", "No."]


def test_a_useless_model_changes_nothing():
    made = [*history(models=[("llm", 0.5)]), predicted(FREE[0], "Y", "Y"), predicted(FREE[1], "", "Y")]
    pd.testing.assert_frame_equal(judged(made).statuses, judged(made, policy={"models": []}).statuses, atol=1e-3)


@pytest.mark.parametrize("mark", ["parent", "origin"])
def test_prefilled_votes_teach_nothing_about_a_model(mark):
    made = []
    for number, letter in enumerate("YN" * 60):
        items = [item | {"origin": "prediction"} for item in result(letter)] if mark == "origin" else letter
        votes = [annotation(worker, items, parent_prediction=1 if mark == "parent" else None) for worker in (1, 2)]
        made.append(task(number, votes, predictions=[prediction("llm", letter)]))
    judgement = judged(made)
    assert judgement.tasks["votes"].eq(1).all()
    assert judgement.tasks["least"].eq(2).all()
    assert [(each.agreement, each.weight) for each in judgement.models] == [(None, None)]


@pytest.mark.parametrize(("config", "letters", "policy"), [(BINARY, "YN", {}), (RLHF, "LR", MODELS)])
def test_one_blind_vote_that_a_trusted_model_confirms_settles_a_task(config, letters, policy):
    yes, no = letters
    cases = [
        (predicted(FREE[0], "", yes), "collecting", 1),
        (predicted(FREE[1], yes, yes), "settled", 0),
        (predicted(FREE[2], no, yes), "collecting", 1),
        (predicted(FREE[3], yes, yes, parent_prediction=1), "collecting", 1),
        (read_task(raw_task(FREE[4], yes, [])), "collecting", 1),
        (predicted(MEASURED[0], "", yes), "collecting", 2),
        (predicted(MEASURED[1], yes, yes), "collecting", 1),
        (predicted(MEASURED[2], yes * 2, yes), "settled", 0),
    ]
    statuses = judged([*(case[0] for case in cases), *history(letters=letters)], config, policy).statuses
    assert statuses[["status", "wanted"]].to_numpy().tolist()[: len(cases)] == [list(case[1:]) for case in cases]


def test_a_short_budget_still_pays_for_the_second_votes_that_keep_models_measured():
    made = [predicted(MEASURED[0], "Y", "Y"), predicted(FREE[0], "N", "Y"), *history()]
    assert judged(made, policy={"budget": 453, "min_votes": 3}).statuses["wanted"].tolist()[:2] == [1, 0]


@pytest.mark.parametrize(
    ("config", "letters", "policy", "name"),
    [(BINARY, "YN", {}, "labels.jsonl"), (RLHF, "LR", MODELS, "preferences.jsonl")],
)
def test_models_alone_settle_a_task_only_if_the_policy_says_so_and_its_row_is_marked(config, letters, policy, name):
    made = [*history(letters=letters), predicted(FREE[0], "", letters[0]), predicted(MEASURED[0], "", letters[0])]
    policy = policy | {"confidence": 0.8}
    assert FREE[0] not in records(judged(made, config, policy), name, include_unsettled=True)

    judgement = judged(made, config, policy | {"settle_on_models": True})
    assert judgement.statuses["wanted"].tolist()[-2:] == [0, 2]
    found = records(judgement, name)
    assert (found[FREE[0]]["model_labelled"], found[FREE[0]]["votes"], found[1000]["model_labelled"]) == (
        True,
        0,
        False,
    )


def test_a_leaderboard_is_given_with_and_without_the_models():
    # A judge can add only where people have not voted.
    made = history(letters="LR") + [predicted(number, "", "LR"[number % 2]) for number in range(60)]
    both, alone = (judged(made, RLHF, MODELS | policy).ranking.set_index("item") for policy in ({}, {"models": []}))
    assert both["score_without_models"].to_dict() == pytest.approx(alone["score"].to_dict())
    assert both["score"].to_dict() != pytest.approx(alone["score"].to_dict())


def test_a_task_that_only_models_answered_has_no_verdict():
    judgement = judged([*history(), predicted(FREE[0], "", "Y")])
    assert row(judgement, FREE[0])[["verdict", "label", "confidence"]].isna().all()
    assert FREE[0] not in records(judgement, "labels.jsonl", include_unsettled=True)


def test_a_verdict_that_no_person_chose_stays_out_of_training_files():
    judgement = judged([*history(300, [("llm", 1)], people=0.8, voters=5), predicted(1, "N", "Y")])
    assert row(judgement, 1)[["verdict", "model_labelled"]].tolist() == ["Yes", True]
    assert (
        judged(
            [*history(300, [("llm", 1)], people=0.8, voters=5), predicted(1, "N", "Y")],
            policy={"min_votes": 1, "confidence": 0.5},
        ).statuses.at[1, "status"]
        != "settled"
    )
    assert 1 not in records(judgement, "labels.jsonl", include_unsettled=True)
    imported = json.loads(export_bytes(judgement, "label-studio-import.json", ExportOptions(include_unsettled=True)))
    assert {each["meta"]["crowdjury"]["task"] for each in imported} == set(range(1000, 1300))


def test_the_policy_chooses_the_models_and_a_wrong_name_is_warned_of():
    judgement = judged(history(models=[("llm", 0.9), ("other", 0.9)]), policy={"models": "LLM, lm"})
    models = pd.DataFrame(judgement.models).set_index("model")
    assert models["used"].to_dict() == {"llm": True, "other": False}
    assert models["weight"].notna().to_dict() == {"llm": True, "other": False}
    assert judgement.warnings == ("models lists 'lm', which answered nothing here. Those that did: llm, other.",)


def test_an_annotator_who_is_a_model_gives_model_answers_and_spends_nothing():
    ballots = replace(collect_ballots(history(models=[], voters=4), parse_config(BINARY)), names={4: "judge"})
    judgement = judge(ballots, make_policy({"model_annotators": ["Judge"], "models": [4]}))
    assert sorted(judgement.workers["worker"]) == [1, 2, 3]
    assert (judgement.spent, judgement.set_aside) == (450, {BY_MODEL: 150})
    assert [(each.model, each.answers, each.used) for each in judgement.models] == [("judge", 150, True)]


def test_predictions_of_any_shape_are_read_or_warned_of_and_the_newest_counts():
    odd = [
        7,
        {"result": None},
        {"result": [3]},
        {"id": 2, "model_version": "x", "result": choice("label", "text", "?")},
    ]
    twice = [prediction("llm", "Y", "high", 9), prediction("llm", "N", 0.5, 8)]
    judgement = judged([read_task(raw_task(1, "YY", [*odd, *twice]))])
    assert [(each.model, each.agreement) for each in judgement.models] == [("llm", 1)]
    assert "model x that do not fit" in judgement.warnings[0]


def test_a_model_is_not_blamed_for_the_second_votes_that_its_contradictions_brought():
    whole = history(1500, [("llm", 0.9)], people=0.9, voters=2)
    agreed = [each.models[0].items[0].value == each.annotations[0].items[0].value for each in whole]
    stops = ~is_measured([each.id for each in whole]) & agreed
    ballots = collect_ballots(whole, parse_config(BINARY))
    answers = ballots.answers
    second = answers["task"].isin([each.id for each, stop in zip(whole, stops, strict=True) if stop]) & (
        answers["worker"] == 2
    )
    [score] = judge(replace(ballots, answers=answers[~second]), make_policy({})).models
    assert (score.agreement, score.people_agreement) == pytest.approx((0.82, 0.82), abs=0.05)


def test_a_kind_without_classes_scores_its_models():
    noise = np.random.default_rng(0).normal(0, 0.4, (90, 3))
    votes = [(number, worker, number % 9 + noise[number, worker]) for number in range(90) for worker in range(3)]
    models = [(number, name, number % step + 0.1) for number in range(90) for name, step in (("near", 9), ("far", 4))]
    result = crowdjury.infer_answers(
        pd.DataFrame(votes, columns=["task", "worker", "answer"]),
        "rating",
        tolerance=0.5,
        models=pd.DataFrame(models, columns=["task", "model", "answer"]),
    )
    assert result.models["can_replace"].to_dict() == {"near": True, "far": False}
    assert result.models.at["far", "weight"] == 0
