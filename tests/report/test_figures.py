"""What the report says of small files whose right figures can be counted by hand."""

import html
import re
from dataclasses import replace
from itertools import combinations

import pytest

from crowdjury import kinds
from crowdjury.importers.reading import read_votes
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.context import Context
from crowdjury.judge.pipeline import judge
from crowdjury.kinds.kind import Distance
from crowdjury.kinds.view import View
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Annotation, Task
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import build
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit import builders
from kit.page_cases import case, flags, people
from kit.projects import CLASSES, LABEL_CONFIG, item

pytestmark = pytest.mark.slow

LABELS, PAIRS = "task,worker,label", "worker,left,right,winner"


def judged(path, **options):
    return judge(*read_votes([path], InputOptions(**options), lambda *_: None))


@pytest.fixture
def table(tmp_path):
    def write(header, rows, name="votes.csv"):
        (tmp_path / name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return tmp_path / name

    return write


def words(judgement, anchor="details"):
    """The text of one page of the report."""
    pages = re.split(r'<div class="page[ "]', render_report(judgement, "votes.csv"))
    [page] = [page for page in pages if f' id="{anchor}" data-tab' in page]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.partition("</main>")[0])).split())


def always_left():
    """Three people choose the earlier letter. The first of them always sees it on the left, and the rest by turns."""
    for number, (best, other) in enumerate(combinations("abcdefghij", 2)):
        shown = (best, other) if number % 2 else (other, best)
        yield from [("ann", best, other, best), ("bo", *shown, best), ("cy", *shown[::-1], best)]
        yield ("lefty", *shown, shown[0])


def test_sides_are_counted_as_each_person_saw_them(table):
    judgement = judged(table(PAIRS, always_left()))
    found = people(judgement)
    assert [(found[name]["chose_left"], found[name]["chose_right"]) for name in ("lefty", "bo")] == [(45, 0), (22, 23)]
    assert set(flags(judgement)) == {"lefty"}
    page = words(judgement, f"annotator-{found['lefty']['row']}")
    assert "Favours one side. Chose left in 100% of 45 votes. It is the verdict on 49%" in page
    assert page.count(" Left Right ") == 1 + 8  # the matrix's head, and each vote against a verdict


def test_agreement_on_mirrored_pairs_is_not_taken_for_chance(table):
    judgement = judged(table(PAIRS, always_left()))
    assert not any("chance" in warning for warning in judgement.warnings)
    assert "Agreement 74% of the time, two votes on a task agree. Krippendorff’s alpha is 0.49" in words(judgement)  # noqa: RUF001


@pytest.mark.parametrize("tasks", [10, 40])
def test_a_low_alpha_is_explained_where_one_class_has_nearly_all_votes(table, tasks):
    rows = [(t, w, "spam" if (t % 10, w) == (7, "c") else "ok") for t in range(tasks) for w in "abc"]
    page = words(judgement := judged(table(LABELS, rows)))
    assert "Agreement 93%" in page
    assert "One answer, ok , has nearly all the votes (97%)" in page
    assert "chance" not in page + words(judgement, "overview")


def test_a_tie_is_not_an_overturned_pair(table):
    rows = [(w, *pair, pair[0]) for w in range(9) for pair in ("ab", "bc")]
    judgement = judged(table(PAIRS, [*rows, *((w, "c", "a", "tie" if w else "c") for w in range(30))]))
    assert judgement.tasks["verdict"].tolist() == ["left", "left", "tie"]
    assert judgement.ranking["item"].tolist() == ["a", "b", "c"]
    assert build(judgement)[0].summary.questions[0].overturned == 0
    assert "Overturned" not in words(judgement, "task-2")
    assert not judgement.pairs["overturned"].any()


def test_on_llmfao_sides_are_the_files_own_and_every_overturned_pair_has_a_winner(public_data):
    path = public_data / "pairs" / "llmfao" / "votes.csv"
    judgement, rows = judged(path), [line.split(",") for line in path.read_text().splitlines()[1:]]
    for worker, person in people(judgement).items():
        assert person["chose_left"] == sum(row[0] == worker and row[1] == row[3] for row in rows)
    result = build(judgement)[0]
    overturned = result.rows(
        "tasks", (row["row"] for row in queries.tasks(result, Query(trait="overturned"), range(1000)))
    )
    assert {row["verdict"] for row in overturned} == {"left", "right"}
    assert len(overturned) == judgement.pairs["overturned"].sum()


def test_a_gold_file_is_neither_votes_nor_an_annotator(table):
    votes = table(LABELS, [(t, w, "xy"[t % 2]) for t in range(10) for w in "abc"])
    judgement = judged(votes, gold=table("task,label", [(0, "x"), (1, "x")], "gold.csv"))
    page = words(judgement)
    for expected in ("Votes spent 30 3.0 a task", "Experts Nobody", "Gold file 2 answers"):
        assert expected in page
    assert build(judgement)[0].summary.annotators == 3
    assert "gold file" not in words(judgement, "annotators-0")
    assert "The gold file x Expert Decides" in words(judgement, "task-1")


def test_votes_that_name_nobody_show_no_annotators(table):
    ballots, policy = read_votes([table(PAIRS, always_left())], InputOptions(), lambda *_: None)
    judgement = judge(replace(ballots, anonymous=True), policy)
    assert "The votes name no annotators" in words(judgement)
    assert 'href="#annotator' not in render_report(judgement, "")
    assert words(judgement, "task-0").count("Unnamed") == 4


def test_a_report_names_its_file_without_the_folder(table, tmp_path):
    report = render_report(judged(table(PAIRS, [*always_left(), ("di", "a", "b", "")])), "")
    assert "votes.csv" in report
    assert tmp_path.name not in report


def test_tasks_and_people_sort_as_numbers_do(table):
    rows = [(task, worker, "x") for task in ("t10", "t9", "T100", "t1") for worker in ("w10", "w2", "W3")]
    result = build(judged(table(LABELS, rows)))[0]
    tasks = queries.tasks(result, Query("task"), range(9))
    assert [row["task"] for row in tasks] == ["t1", "t9", "t10", "T100"]
    by_name = queries.people(result, Query("name"), range(9))
    assert [row["name"] for row in by_name] == ["w2", "W3", "w10"]


def test_long_ids_names_and_classes_that_begin_alike_can_be_told_apart(table):
    long = "alike " * 15
    rows = [
        (f"{long}task{t}", f"{long}person{w}", f"{long}class{(t + (w == 2)) % 2}") for t in (0, 1) for w in range(3)
    ]
    judgement = judged(table(LABELS, rows))
    for anchor, kind in [("tasks", "task"), ("tasks", "class"), ("annotators-0", "person"), ("annotator-2", "class")]:
        page = words(judgement, anchor)
        assert f"{long}{kind}0" in page
        assert f"{long}{kind}1" in page


def test_an_answer_to_a_control_that_is_not_judged_is_not_called_empty():
    config = '<View><Text name="text" value="$text"/><DateTime name="kind" toName="text"/></View>'
    answer = [{"from_name": "kind", "to_name": "text", "type": "datetime", "value": {"datetime": "2024-05-01"}}]
    page = words(builders.judged([builders.task(1, [builders.annotation(w, answer) for w in (1, 2)])], config))
    assert "Answers only a control that crowdjury does not judge. 2" in page
    assert "nothing chosen" not in page


@pytest.mark.parametrize("name", ["labels", "reviewed", "ranking", "groups", "preferences", "leaderboard"])
def test_accuracy_lies_between_its_easy_and_its_hard_figure(name):
    ends = [
        (row["accuracy"], row["accuracy_easy"], row["accuracy_hard"])
        for row in people(case(name)[1]).values()
        if None not in (row["accuracy_easy"], row["accuracy_hard"])
    ]
    assert ends
    assert all(min(both) - 1e-9 <= accuracy <= max(both) + 1e-9 for accuracy, *both in ends)


def test_the_default_view_shows_answers_that_are_numbers_and_have_no_classes(table, monkeypatch):
    rows = [(t, w, 3 if w == "same" else 1 + 4 * (t % 2)) for t in range(60) for w in ("a", "b", "c", "same")]
    labelled = judged(table(LABELS, rows))
    kind = kinds.of(labelled.questions[0])
    numbers = Distance(lambda _, one, other: abs(one.astype(float) - other.astype(float)))
    monkeypatch.setattr("crowdjury.kinds.label.kind.KIND", replace(kind, distance=numbers, view=View()))
    for name, value in {"task_columns": ("low",), "worker_columns": ("offset",)}.items():
        monkeypatch.setattr(kind.engine, name, value)
    judgement = replace(
        labelled,
        questions=(replace(labelled.questions[0], classes=(), tolerance=1),),
        tasks=labelled.tasks.assign(verdict=labelled.tasks["verdict"].map({"1": "1.16", "5": "4.84"}), low=0.75),
        workers=labelled.workers.assign(offset=0.25),
        probabilities={},
    )
    assert set(flags(judgement)) == {"same"}
    assert "Verdict 1.16" in words(judgement, "task-0")
    assert "Low 0.75" in words(judgement, "task-0")
    assert "60 tasks have a verdict" in words(judgement)
    page = words(judgement, "annotator-0")
    assert "60 of 60 match the verdict (100%). Offset: 0.25." in page
    assert "Confusion" not in page


def test_a_doubtful_verdict_in_a_settled_task_is_marked():
    extra = '<Choices name="kind" toName="text" visibleWhen="choice-selected"><Choice value="x"/><Choice value="y"/>'
    extra += "</Choices></View>"
    tasks = []
    for number in range(1, 21):
        main = (item("sentiment", "choices", CLASSES[number % 2]),)
        kinds = [(item("kind", "choices", kind),) for kind in "xy"] + [()]
        tasks.append(Task(number, {}, tuple(Annotation(0, w, "", main + kind) for w, kind in enumerate(kinds, 1))))
    ballots = collect_ballots(tasks, parse_config(LABEL_CONFIG.replace("</View>", extra)))
    page = words(judge(ballots, make_policy({}), Context()), "task-0")
    assert "Task 1 Settled No question that holds a task open needs more votes." in page
    assert page.count("In doubt") == 1
