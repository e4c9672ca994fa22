import csv
import io
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from redis import Redis
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.exporters.exports import export_all
from crowdjury.model.tasks import Annotation, Item, Task
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import build
from crowdjury.report.offline import render_report
from crowdjury.settings import Settings
from kit.dashboard import logged_in
from kit.page_cases import MARKUP, NOTE_CONFIG, case, note, publish, vote, words
from kit.projects import Project, item
from kit.walk import watch

pytestmark = pytest.mark.slow

CLASS = {"P": "Positive", "U": "Neutral", "N": "Negative"}
ROWS = [*["PPPPP", "UUUUU", "NNNNN"] * 4, "PPPPU", "UPPUP", "UUPUU", "NPNNN", "N"]
SKETCH = Item("sketch", "brushlabels", '{"rle":[1,2]}')


def project():
    tasks = [
        Task(number, {"text": f"review {number}"}, tuple(vote(n, CLASS[letter]) for n, letter in enumerate(row, 1)))
        for number, row in enumerate(ROWS, 1)
    ]
    written = {1: [note("Guideline unclear")], 2: [note("guideline  UNCLEAR"), SKETCH], 3: [note("=1+1")], 4: [SKETCH]}
    for number, items in written.items():
        extra = Annotation(0, 6, "", (item("sentiment", "choices", CLASS[ROWS[number - 1][0]]), *items), number == 3)
        tasks[number - 1] = Task(number, tasks[number - 1].data, (*tasks[number - 1].annotations, extra))
    config = NOTE_CONFIG.replace("</View>", '<BrushLabels name="sketch" toName="text"/></View>')
    return Project("Reviews", config, tasks, {})


def listed(result, **filters):
    return [row["task"] for row in queries.tasks(result, Query("task", **filters), range(100))]


def run(folder):
    arguments = ["infer", str(folder / "votes.csv"), "--out", str(folder / "out")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def test_the_matrix_and_the_pairs_count_every_vote_that_is_not_alone():
    [found] = build(project().judge())[0].select("disputes", "")
    assert (found["votes"], found["wrong"], found["classes"]) == (83, 5, [*CLASS.values()])
    assert found["matrix"] == [[29, 3, 0, 0], [1, 25, 0, 0], [1, 0, 24, 0]]
    assert found["pairs"] == [["Positive", "Neutral", 4, 3, [14, 13, 15]], ["Positive", "Negative", 1, 1, [16]]]
    assert found["tasks"][0] == [13, 2, 5]


@pytest.mark.parametrize(
    ("filters", "tasks"),
    [
        ({"one": "Neutral", "other": "Positive"}, [13, 14, 15]),
        ({"one": "Neutral", "other": "Positive", "verdict": "Neutral"}, [15]),
        ({"one": "Neutral", "other": "Negative"}, []),
        ({"worker": "6"}, [1, 2, 3, 4]),
        ({"worker": "nobody"}, []),
        ({"trait": "noted"}, [1, 2, 3]),
        ({"text": "Guideline Unclear"}, [1, 2]),
        ({"text": "REVIEW 1", "worker": "6"}, [1]),
    ],
)
def test_filters_select_the_right_tasks(filters, tasks):
    assert listed(build(project().judge())[0], **filters) == tasks


def test_a_task_that_awaits_a_blind_answer_gives_away_neither_its_votes_nor_its_notes():
    judgement = project().judge()
    result = build(replace(judgement, review=replace(judgement.review, waiting=(1, 14))))[0]
    assert listed(result, one="Positive", other="Neutral") == [13, 15]
    assert listed(result, text="unclear") == [2]


def test_notes_and_other_answers_are_exported_and_stay_text():
    rows = rows_of(export_all(project().judge())["other_answers.csv"])
    assert [(row["task"], row["worker"], row["control"], row["answer"]) for row in rows] == [
        ("1", "6", "note", "Guideline unclear"),
        ("2", "6", "note", "guideline  UNCLEAR"),
        ("2", "6", "sketch", '[{"rle": [1, 2]}]'),
        ("3", "6", "note", "'=1+1"),
        ("4", "6", "sketch", '[{"rle": [1, 2]}]'),
    ]
    assert "other_answers.csv" not in export_all(case("majority")[1])


@pytest.mark.parametrize("header", ["task,worker,label,Comment,row", "id,annotator,sentiment,note,annotation_id"])
def test_a_tables_notes_are_exported_and_do_not_outlive_their_run(tmp_path, header):
    def infer(notes):
        lines = [f"{n // 3},{n % 3 + 1},{'yes' if n // 3 % 2 else 'no'},{notes.get(n, '')},{n + 1}" for n in range(24)]
        (tmp_path / "votes.csv").write_text("\n".join([header, *lines]))
        run(tmp_path)
        return tmp_path / "out" / "other_answers.csv"

    rows = rows_of(infer({4: "unclear", 9: "blurred", 10: "42"}).read_bytes())
    assert [(row["task"], row["worker"], row["answer"]) for row in rows] == [
        ("1", "2", "unclear"),
        ("3", "1", "blurred"),
        ("3", "2", "42"),
    ]
    header = "task,worker,label,,row"
    assert not infer({}).exists()


def test_the_ranking_has_each_items_record_and_the_interval_of_its_score(redis_url):
    publish(Redis.from_url(redis_url), "cycle")
    client = logged_in(Settings(redis_url=redis_url))
    for rows in (
        rows_of(export_all(case("cycle")[1])["ranking.csv"]),
        client.get("/api/v1/projects/1/ranking").json["rows"],
    ):
        records = {row["item"]: [str(row[name]) for name in ("wins", "losses", "ties")] for row in rows}
        assert records == {"apple": ["8", "2", "0"], "berry": ["7", "7", "0"], "cherry": ["2", "8", "0"]}
        widths = [float(row["score_high"]) - float(row["score_low"]) for row in rows]
        assert widths == pytest.approx(list(3.29 * case("cycle")[1].ranking["score_sd"]))
    assert "apple \N{EN DASH} 100% 7\N{EN DASH}0 33% 1\N{EN DASH}2 berry" in words(client.get("/projects/1/ranking"))


def test_a_tie_counts_for_both_items_whichever_way_they_were_shown(tmp_path):
    votes = ["a,b,1,a", "b,a,2,a", "b,a,3,tie", "a,b,4,b"]
    (tmp_path / "votes.csv").write_text("\n".join(["left,right,worker,winner", *votes]))
    run(tmp_path)
    rows = rows_of((tmp_path / "out/ranking.csv").read_bytes())
    assert {row["item"]: row["wins"] + row["losses"] + row["ties"] for row in rows} == {"a": "211", "b": "121"}
    assert "2\N{EN DASH}1\N{EN DASH}1" in (tmp_path / "out/report.html").read_text()


def test_the_dashboard_shows_notes_the_budget_and_the_days(redis_url):
    project().publish(Redis.from_url(redis_url), 1)
    publish(Redis.from_url(redis_url), "noted", 2)
    get = logged_in(Settings(redis_url=redis_url)).get
    assert "2 of them say “Guideline unclear”" in words(get("/projects/1/"))
    assert "These votes have no dates" in words(get("/projects/1/progress"))
    assert "4 of the 5, on 3 tasks" in words(get("/projects/1/guideline"))
    assert "6 · note guideline UNCLEAR" in words(get("/projects/1/tasks/2"))
    summary = build(case("noted")[1])[0].summary
    assert f"The budget is {summary.spent + summary.to_come - 880} votes short" in words(get("/projects/2/"))
    assert f"Since Mon 2 Mar 2026 {summary.spent} votes" in words(get("/projects/2/progress?since=2026-03-02"))
    assert "must be a day" in words(get("/projects/2/progress?since=monday"), 400)
    assert "<b id=leak>" not in "".join(get(f"/projects/2/{page}").text for page in ("", "guideline", "tasks/40"))
    assert MARKUP in words(get("/projects/2/tasks/40"))


def test_the_offline_report_filters_and_searches_as_the_dashboard_does(browser, tmp_path):
    (tmp_path / "report.html").write_text(render_report(project().judge(), "Reviews"))
    with browser.new_page() as page:
        faults = watch(page, tmp_path.as_uri())

        def shown(*tasks):
            expect(page.locator("#tasks tbody tr:visible th")).to_have_count(len(tasks))
            assert sorted(map(int, page.locator("#tasks tbody tr:visible th").all_inner_texts())) == [*tasks]

        page.goto((tmp_path / "report.html").as_uri() + "#guideline-0")
        page.get_by_role("link", name="3 tasks").click()
        shown(13, 14, 15)
        page.get_by_role("link", name="Neutral", exact=True).click()
        shown(15)
        page.get_by_role("link", name="Positive and Neutral").click()
        shown(2, 5, 8, 11, 15)
        page.locator('.chip[data-worker="6"]').click()
        shown(2)
        page.locator('.chip[data-verdict=""]').click()
        shown(1, 2, 3, 4)
        page.get_by_role("searchbox").fill("guideline unclear")
        page.keyboard.press("Enter")
        shown(1, 2)
    assert not faults
