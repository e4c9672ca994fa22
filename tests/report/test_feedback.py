import base64
import html
import io
import re
from dataclasses import replace

import pytest
from PIL import Image
from redis import Redis

from crowdjury.kinds.media import Media
from crowdjury.live.stored.media import read_wanted
from crowdjury.readmodel.grading import finished_tasks, grades
from crowdjury.readmodel.result import build
from crowdjury.report.feedback import Feedback
from crowdjury.settings import Settings
from kit.builders import AGREED, MODELS, compared, judged, task, tasks
from kit.dashboard import logged_in
from kit.forms import BINARY
from kit.page_cases import MARKUP, case, publish
from kit.projects import Project

PICTURED = BINARY.replace('<Text name="text"', '<Image name="text"')


def page(judgement, worker=1, media=None):
    return Feedback(build(judgement)[0], "Reviews").page(worker, media or Media()).decode()


def body(text):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", text.partition("<main")[2])).split())


def shown(text):
    return {int(number) for number in re.findall(r"<h3>Task (\d+)</h3>", text)}


def graded(judgement, worker=1):
    result = build(judgement)[0]
    return {each.task: each for each in grades(result, judgement.questions[0], finished_tasks(result), worker)}


def closed(judgement):
    return replace(judgement, statuses=judgement.statuses.assign(status="doubtful"))


def test_a_page_gives_the_share_right_the_mix_ups_and_tells_an_expert_from_a_consensus():
    votes = tasks(*AGREED, "NYYYY", "NYYYY", "Y....N", "Y....Y")
    said = body(page(judged(votes, policy={"experts": ["6"]})))
    assert "Same as the expert 50% 1 of 2" in said
    assert "Same as your colleagues 83% 10 of 12" in said and "For the rest of the team it is 100%" in said
    assert "You chose No where it was Yes 2 times You chose Yes where it was No 1 time" in said
    assert "Task 12 An expert gave this verdict text 12 Your answer Yes Expert\u2019s answer No" in said
    assert "Task 10 This verdict is a consensus text 10 Your answer No Consensus Yes" in said


@pytest.mark.parametrize("others", ["", "Y", "YN", "YY", "YYN", "YYNN"])
def test_a_persons_own_vote_decides_neither_whether_it_is_graded_nor_against_what(others):
    yes, no = (graded(closed(judged(tasks(own + others, *AGREED)))).get(0) for own in "YN")
    if others.count("Y") > others.count("N"):
        assert (yes.right, no.right) == (True, False)
    else:
        assert yes is no is None


def test_one_colleagues_vote_is_never_shown_as_the_right_answer():
    judgement = judged(tasks(*AGREED, *["NYYYY"] * 5, "NY"), policy={"max_votes": 2, "confidence": 0.6})
    assert judgement.tasks.iloc[-1][["verdict", "status"]].tolist() == ["Yes", "settled"]
    assert shown(page(judgement)) == set(range(10, 15))


def test_a_lone_voter_is_not_told_that_they_are_right():
    said = body(page(judged(tasks(*"YN" * 10), policy={"min_votes": 1})))
    assert said.count("Too few to say") == 2 and "100%" not in said


def test_a_team_of_two_gets_no_figure_for_the_other():
    said = body(page(closed(judged(tasks(*["YY", "NN"] * 6)))))
    assert "12 of 12" in said and "rest of the team" not in said


@pytest.mark.parametrize("status", ["collecting", "needs_votes", "needs_expert", "in the review"])
def test_an_open_task_is_neither_shown_nor_counted(status):
    judgement = judged(tasks(*AGREED, "NYYYY", "NYYYY"))
    assert shown(page(judgement)) == {10, 11}
    if status == "in the review":
        judgement = replace(judgement, review=replace(judgement.review, waiting=(10,)))
    else:
        judgement.statuses.loc[10, "status"] = status
    assert shown(page(judgement)) == {11} and "10 of 11" in body(page(judgement))


def test_a_pair_is_not_shown_while_another_task_with_its_verdict_waits_nor_with_its_models_names():
    def sides(one, other):
        return {"answer1": one, "answer2": other, "model1": f"secret-{len(one)}", "model2": f"secret-{len(other)}"}

    rows = [(sides("a", "bb"), "RLLLL"), (sides("bb", "a"), "RRRRR"), (sides("a", "ccc"), "RLLLL")]
    judgement = compared([({**data, "a": data["answer1"], "b": data["answer2"]}, votes) for data, votes in rows])
    assert shown(page(judgement)) == {0, 2}
    assert shown(page(replace(judgement, review=replace(judgement.review, waiting=(1,))))) == {2}
    by_model = page(
        compared([({**data, "a": "x", "b": f"y{at}"}, v) for at, (data, v) in enumerate(rows)], policy=MODELS)
    )
    assert shown(by_model) and "secret" not in by_model


@pytest.mark.parametrize("name", ["reviewed", "noted", "ranking", "evaluation", "marked up"])
def test_a_page_names_nobody_else_and_has_no_link_script_or_note(name):
    project, judgement = case(name)
    feedback = Feedback(build(judgement)[0], project.title)
    text = feedback.page(3, Media()).decode()
    assert project.names[3] in html.unescape(text)
    assert [other for worker, other in project.names.items() if worker != 3 and other in html.unescape(text)] == []
    assert not re.search(r'<a |<script|<b |href="[^#]|https?://|Guideline unclear|is clearer', text)
    assert shown(text) <= set(judgement.statuses.index[judgement.statuses["status"].isin(["settled", "doubtful"])])
    assert shown(text) or name == "evaluation"  # which has one vote a task


def test_file_names_are_plain_and_distinct_whatever_people_are_called():
    names = {1: "../../etc/passwd", 2: "Zoë\r\nÅberg", 3: "zoe aberg", 4: "名" * 300, 5: "con@example.com"}
    feedback = Feedback(build(replace(judged(tasks(*AGREED)), names=names))[0], MARKUP)
    assert [feedback.file_name(worker) for worker in names] == [
        "feedback-1-etc-passwd.html",
        "feedback-2-zoe-aberg.html",
        "feedback-3-zoe-aberg.html",
        "feedback-4.html",
        "feedback-5-con.html",
    ]


def pictured(address):
    return [*tasks(*AGREED), task(10, "NYYYY", {"text": address, "answer_key": "hidden field"})]


@pytest.mark.parametrize("config", [BINARY, PICTURED])
@pytest.mark.parametrize(
    "address",
    [
        "https://bucket.example.com/cat.png?X-Amz-Signature=SECRET",
        "https://user:SECRET@example.com/cat.png",
        "/data/local-files/?d=cat.png&token=SECRET",
    ],
)
def test_an_address_loses_its_key_and_a_field_that_annotators_do_not_see_stays_out(config, address):
    text = page(judged(pictured(address), config))
    assert "cat.png" in text and "SECRET" not in text and "hidden field" not in text


def test_the_annotators_page_offers_their_file_with_label_studios_images_inside(redis_url):
    address, redis = "/data/upload/1/cat.png", Redis.from_url(redis_url)
    store = Project("Pets", PICTURED, pictured(address), {1: "Ann Lee"}).publish(redis, 1)
    client = logged_in(settings := Settings(redis_url=redis_url))
    link = re.search(r'href="([^"]+)">Download their feedback', client.get("/projects/1/annotators/1").text)[1]
    assert "No worker is running" in client.get(link).text
    Image.new("RGB", (1800, 600)).save(png := io.BytesIO(), "PNG")
    read_wanted(store, Media({address: png.getvalue()}.get), seconds=5)

    response = client.get(link)
    assert response.headers["Content-Disposition"] == "attachment; filename=feedback-1-ann-lee.html"
    [inside] = re.findall(r'src="data:image/webp;base64,([^"]+)"', response.text)
    assert Image.open(io.BytesIO(base64.b64decode(inside))).size == (900, 300)
    assert "/projects/" not in response.text and settings.hook_secret not in response.text


def test_the_download_needs_the_login_and_somebody_who_has_voted(redis_url):
    publish(Redis.from_url(redis_url), "cycle")
    client = logged_in(Settings(redis_url=redis_url))
    assert client.get("/projects/1/feedback/1").status_code == 200
    assert client.get("/projects/1/feedback/99").status_code == 404
    assert client.application.test_client().get("/projects/1/feedback/1").status_code == 401
