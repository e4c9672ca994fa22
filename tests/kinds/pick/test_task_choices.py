"""One or several of a task's own choices."""

import json

import pandas as pd
import pytest

from crowdjury import infer_answers
from crowdjury.exporters.exports import export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.kinds.task_choices import NOT_OFFERED
from crowdjury.labelstudio.tasks import read_task
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation, judged
from kit.crowds import picks
from kit.task_choices import FROM_FIELDS, NESTED, NONE, ONE, SEVERAL, answers_data, picked
from tests.kinds.test_contract import pages


def export(data, *results, usual=lambda answer: picked(answer)):
    """Task 0 has this data and these results. On 30 more, no two of which share a choice, three people agree."""
    rows = [(answers_data(n, f"a{n}", f"b{n}", f"c{n}"), [usual(f"{'abc'[n % 3]}{n}")] * 3) for n in range(1, 31)]
    return [
        {"id": n, "data": own, "annotations": [annotation(*each) for each in enumerate(given, 1)]}
        for n, (own, given) in enumerate([(data, results), *rows])
    ]


def project(config, *arguments, **options):
    return judged([*map(read_task, export(*arguments, **options))], config)


def first(judgement):
    return judgement.tasks.set_index("task").loc[0]


def preferences(judgement):
    rows = map(json.loads, export_all(judgement)["preferences.jsonl"].splitlines())
    return [row for row in rows if row["task"] == 0]


def pairs(judgement):
    return [(row["chosen"], row["rejected"]) for row in preferences(judgement)]


@pytest.mark.parametrize("config", [ONE, FROM_FIELDS], ids=["a list", "a field for each"])
def test_the_best_answer_is_preferred_to_each_other_one(config):
    judgement = project(config, answers_data(0, "x", "y", "z"), picked("y"), picked("y"), picked("z"))
    assert (first(judgement)["verdict"], pairs(judgement)) == ("y", [("y", "x"), ("y", "z")])
    unchosen, rival = preferences(judgement)
    assert unchosen["prompt"] == "Which city is number 0?"
    assert first(judgement)["confidence"] <= rival["confidence"] < unchosen["confidence"] < 1


def test_a_choice_whose_field_the_task_lacks_is_in_no_preference():
    assert pairs(project(FROM_FIELDS, answers_data(0, "x", "y"), *[picked("y")] * 3)) == [("y", "x")]


def test_none_of_these_is_a_verdict_and_no_preference():
    judgement = project(ONE, answers_data(0), *[picked(NONE)] * 3)
    assert (first(judgement)["verdict"], pairs(judgement)) == (NONE, [])


def test_each_ticked_picture_is_preferred_to_each_other_one_by_its_address():
    images = [{"value": f"id#{n}", "html": f"<img width='400' src='/pictures/{n}.jpg'/>"} for n in range(4)]
    judgement = project(SEVERAL, {"prompt": "A horse", "answers": images}, *[picked("id#0", "id#2")] * 3)
    assert pairs(judgement) == [
        (f"/pictures/{one}.jpg", f"/pictures/{other}.jpg") for one in (0, 2) for other in (1, 3)
    ]
    assert 2.5 < sum(row["weight"] for row in preferences(judgement)) <= 3
    assert not judgement.tasks["unasked"].any()


def test_a_task_s_own_choices_are_no_classes_that_a_file_could_be_short_of():
    config = SEVERAL.replace("</Choices>", '<Choice value="All"/></Choices>')
    judgement = project(config, answers_data(0), picked("Paris"), usual=lambda answer: picked(answer, "All"))
    assert json.loads(export_all(judgement)["manifest.json"])["short_classes"]["multilabel.jsonl"] == []


def test_nested_choices_of_a_task_are_judged():
    data = {"prompt": "Where?", "answers": [{"value": "x"}, {"value": "y", "children": [{"value": "y1"}]}]}
    given = [picked(["y"], ["y", "y1"])] * 3 + [picked(["x"])]
    assert first(project(NESTED, data, *given, usual=lambda answer: picked([answer])))["verdict"] == '[["y","y1"]]'


def test_a_price_that_the_editor_took_for_a_field_is_exported_as_it_was_written():
    data = answers_data(0, "It costs $5 today", "It is free")
    judgement = project(ONE, data, *[picked("It costs undefined today")] * 3)
    assert pairs(judgement) == [("It costs $5 today", "It is free")]


@pytest.mark.parametrize("config", [ONE, SEVERAL], ids=["one", "several"])
def test_an_answer_to_choices_that_the_task_no_longer_has_is_set_aside(config):
    judgement = project(config, answers_data(0, "x", "y"), picked("old"), picked("old"), picked("x"))
    assert judgement.set_aside == {NOT_OFFERED: 2}
    assert (first(judgement)["votes"], "x" in first(judgement)["verdict"]) == (1, True)


def test_the_why_page_lists_the_choices_as_text_and_marks_the_verdict():
    judgement = project(ONE, answers_data(0, "<b>x</b>", "y"), *[picked("y")] * 3)
    page = next(text for text in pages(render_report(judgement, "")).values() if text.startswith("Task 0"))
    assert f"1 {NONE} – 2 <b>x</b> – 3 Verdict y" in page  # noqa: RUF001
    assert '"value"' not in page


def test_whoever_always_takes_the_first_choice_is_outvoted():
    found = picks.score(picks.simulate(picks.Habits(lazy=0.25, tasks=200), 0))
    assert found["right"] > found["majority"] + 0.05


@pytest.mark.parametrize("several", [False, True])
def test_an_export_without_its_config_keeps_choices_apart_that_differ_in_a_hyphen(several, tmp_path):
    def usual(answer):
        return picked(answer, *[f"a{answer[1:]}"] * (several and answer[0] != "a"))

    data = answers_data(0, "School-based", "school based")
    tasks = export(data, *[picked("school based")] * 3, picked("School-based"), usual=usual)
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    judgement = judge(*read_votes([path], InputOptions()))
    assert judgement.questions[0].kind == ("multilabel" if several else "pick")
    assert pairs(judgement) == [("school based", "School-based")]


def test_from_python_the_answers_are_the_choices_texts():
    crowd = picks.simulate(picks.Habits(tasks=200), 0)
    tasks = infer_answers(crowd.votes, "pick").tasks
    right = tasks["answer"] == pd.Series(crowd.truth)
    assert right.mean() > 0.88
    assert right.mean() - 0.15 < tasks["confidence"].mean() < right.mean() + 0.02


def test_last_week_s_picks_show_whom_to_trust():
    last_week = infer_answers(picks.simulate(picks.Habits(tasks=200), 0).votes, "pick")
    best, *_, worst = last_week.workers.index
    for answers in (["x", "y"], ["y", "x"]):
        votes = pd.DataFrame({"task": 1000, "worker": [best, worst], "answer": answers})
        assert infer_answers(votes, "pick", earlier=last_week).tasks.at[1000, "answer"] == answers[0]
