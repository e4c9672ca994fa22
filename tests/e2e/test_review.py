"""The review project, in a real Label Studio and in Chromium."""

import io
import json

import boto3
import pytest
from moto.server import ThreadedMotoServer
from PIL import Image
from playwright.sync_api import expect

from crowdjury.engines.review.draws import decode
from crowdjury.errors import UserError
from crowdjury.labelstudio.params import read_params
from crowdjury.live.stored.store import known_projects
from kit.forms import BINARY, result
from kit.processes import wait_for
from kit.studio import choice
from tests.e2e.projects import TEAM, Project, run

VOTES = ["YYYY", "NNNN"] * 8
PICTURES = BINARY.replace('<Text name="text" value="$text"/>', '<Image name="text" value="$image"/>')


def start(projects, project, *words, command="review"):
    """Returns the review project, and what the command said."""
    said = project.command(command, *words)
    review = Project(project.stack, int(said.rpartition("/projects/")[2].partition("/")[0]))
    projects.callback(project.lead.send, "DELETE", f"/api/projects/{review.id}/")
    return review, said


def answer_next(review, user, letter, **fields):
    copy = user.next_task(review.id)
    user.submit(copy["id"], result(letter), **fields)
    return copy


def wait_for_copies(review, count):
    """Without asking for a job: only the review's webhook can bring this about."""
    wait_for(lambda: len(review.tasks()) == count, f"{count} copies", 90, 0.3)


def original_meta(project, copy):
    return project.meta(project.task_ids.index(copy["meta"]["task"]))


@pytest.fixture
def stream(browser, studio):
    """Opens a link as the lead."""
    context = browser.new_context(viewport={"width": 1400, "height": 800})
    cookies = studio.lead.session.cookies.items()
    context.add_cookies([{"name": name, "value": value, "url": studio.url} for name, value in cookies])

    def open_link(said):
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.goto(said.split()[-1])
        return page

    yield open_link
    context.close()


def press_yes(page):
    """Returns the number of key presses."""
    expect(page.get_by_role("checkbox", name="Yes")).not_to_be_checked(timeout=90_000)
    page.keyboard.press("1")
    expect(page.get_by_role("checkbox", name="Yes")).to_be_checked()
    with page.expect_response(lambda reply: "/annotations" in reply.url and reply.request.method == "POST"):
        page.keyboard.press("Control+Enter")
    return 2


def test_experts_answers_become_gold_others_are_asked_again_and_nothing_done_by_hand_breaks_it(
    projects, studio, tmp_path
):
    guideline = {"expert_instruction": "Say Yes when in doubt.", "show_instruction": True}
    project, lead = projects.binary(*VOTES, **guideline), studio.lead
    expert, other = studio.user(TEAM[6]), studio.user(TEAM[7])
    with pytest.raises(UserError, match="crowdjury connect"):
        project.command("review")
    before = lead.call("GET", "/api/projects/")["count"]
    assert "Sets budget to 64." in project.command("connect", "--yes", "--budget", 64, "--expert", expert.email)
    assert read_params(project.listed("/api/ml/")[0]["extra_params"]).policy == {
        "budget": 64,
        "experts": [expert.email],
    }
    project.settle()
    assert lead.call("GET", "/api/projects/")["count"] == before

    review, said = start(projects, project, "--size", 3)
    assert "a claim, not measured" in said and "Waiting for the expert: 3" in said
    assert review.details()["title"] == "Review: Test project"
    assert guideline.items() <= review.details().items()
    assert all(set(copy["meta"]) == {"task", "draw"} and not copy["predictions"] for copy in review.tasks())
    project.settle()

    first = answer_next(review, other, "Y")
    wait_for(lambda: not review.task(0)["is_labeled"], "the copy to reopen", 90, 0.3)
    assert original_meta(project, first)["confidence"] < 1
    contrary = "N" if original_meta(project, first)["verdict"] == "Yes" else "Y"
    assert answer_next(review, expert, contrary)["id"] == first["id"]
    answer_next(review, lead, "Y", was_cancelled=True)
    wait_for_copies(review, 5)
    project.settle()
    assert (original_meta(project, first)["verdict"][0], original_meta(project, first)["confidence"]) == (contrary, 1)
    assert review.id not in known_projects(project.stack.redis)
    with pytest.raises(UserError, match=f"review of project {project.id}"):
        review.command("connect", "--yes")

    project.stack.redis.flushall()
    project.settle()
    assert len(review.tasks()) == 5 and original_meta(project, first)["confidence"] == 1

    inline = BINARY.replace("<Choices ", '<Choices showInline="true" ')
    lead.call("PATCH", f"/api/projects/{review.id}/", {"label_config": inline})
    project.settle()
    assert "showInline" in review.details()["label_config"]

    wider = BINARY.replace("</Choices>", '<Choice value="Maybe"/></Choices>')
    for edited in (review, project):
        lead.call("PATCH", f"/api/projects/{edited.id}/", {"label_config": wider})
        project.settle()
        assert review.details()["label_config"] == project.details()["label_config"]

    lead.call("DELETE", f"/api/webhooks/{review.listed('/api/webhooks/')[0]['id']}/")
    assert "Its webhook is missing" in project.command("doctor")
    again, said = start(projects, project)
    assert again.id == review.id and "Answered: 1. Verdicts corrected: 1. Skipped: 1." in said
    assert f"project {review.id}, with 5 tasks" in project.command("doctor")

    assert "Keeps the review" in project.command("disconnect", "--yes")
    assert len(review.tasks()) == 5 and not review.listed("/api/webhooks/")
    run(project.stack, "export", project.id, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "manifest.json").read_text())["gold"] == 1
    project.connect()
    assert len(review.listed("/api/webhooks/")) == 1 and original_meta(project, first)["confidence"] == 1

    lead.call("DELETE", f"/api/projects/{review.id}/")
    assert not project.settle().health.error and "deleted" in project.command("doctor")
    assert original_meta(project, first)["verdict"][0] == contrary
    assert lead.call("GET", "/api/projects/")["count"] == before


def test_an_audit_is_a_review_of_random_draws_and_the_worker_keeps_it_so(projects):
    project = projects.binary(*VOTES)
    project.connect()
    review, _ = start(projects, project, "--size", 4, command="audit")
    for _ in range(4):
        answer_next(review, project.lead, "Y")
    wait_for_copies(review, 8)
    assert all(decode(copy["meta"]["draw"]).chance for copy in review.tasks())
    assert "90% interval" in project.command("audit")

    project.command("review", "--size", 12)
    assert not project.settle().project.record.review_random_only and len(review.tasks()) == 16


def test_a_first_send_adds_only_its_tasks_undo_takes_all_back_and_a_skipped_task_is_sent_again(projects, studio):
    project, lead = projects.binary(*VOTES), studio.lead
    project.connect()
    before, (first, second) = lead.call("GET", "/api/projects/")["count"], project.task_ids[:2]
    assert "No other task is added" in project.command("send", f"{first},{second}", "--yes")
    review = Project(project.stack, project.settle().project.record.review)
    assert [copy["meta"]["task"] for copy in review.tasks()] == [first, second]
    project.command("undo", "--yes")
    record = project.settle().project.record
    assert (record.review, record.review_size, lead.call("GET", "/api/projects/")["count"]) == (None, 10, before)

    project.command("send", first, "--yes")
    review = Project(project.stack, project.settle().project.record.review)
    projects.callback(lead.send, "DELETE", f"/api/projects/{review.id}/")
    assert "already waiting" in project.command("send", first, "--yes")
    answer_next(review, lead, "Y", was_cancelled=True)
    assert "is asked again" in project.command("send", first, "--yes")
    project.settle()
    copy = answer_next(review, lead, "N")
    project.settle()
    assert (original_meta(project, copy)["verdict"], len(review.tasks())) == ("No", 2)
    assert "Waiting for the expert: 10" in project.command("review")


def test_ten_reviews_take_at_most_25_key_presses(projects, stream):
    project = projects.binary(*VOTES)
    project.connect(reviews=12)
    review, said = start(projects, project)
    page, presses = stream(said), 0
    for place in range(10):
        expect(page.get_by_text(review.task(place)["data"]["text"], exact=True).last).to_be_visible(timeout=90_000)
        presses += press_yes(page)
    assert presses <= 25
    wait_for_copies(review, 12)
    assert [len(copy["annotations"]) for copy in review.tasks()] == [1] * 10 + [0] * 2
    assert "Answered: 10." in project.command("review")


def png(width):
    Image.new("RGB", (width, 60), "teal").save(out := io.BytesIO(), "PNG")
    return out.getvalue()


@pytest.fixture
def bucket():
    """An S3-compatible server with one picture. Gives the settings of a storage."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    login = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
    client = boto3.client("s3", endpoint_url=url, **login)
    client.create_bucket(Bucket="pictures")
    client.put_object(Bucket="pictures", Key="cloud.png", Body=png(103), ContentType="image/png")
    yield login | {"bucket": "pictures", "s3_endpoint": url}
    server.stop()


def test_uploaded_local_and_cloud_pictures_show(projects, studio, stream, bucket, tmp_path):
    number, lead = projects.create(PICTURES, []).id, studio.lead
    upload = {"uploaded.png": ("uploaded.png", png(101), "image/png")}
    lead.session.post(f"{studio.url}/api/projects/{number}/import", files=upload).raise_for_status()
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures" / "local.png").write_bytes(png(102))
    for kind, place in (("localfiles", {"path": str(tmp_path / "pictures")}), ("s3", bucket)):
        storage = lead.call("POST", f"/api/storages/{kind}/", {"project": number, "use_blob_urls": True, **place})
        lead.call("POST", f"/api/storages/{kind}/{storage['id']}/sync")
    project = Project(projects.stack, number)
    for task in project.task_ids:
        studio.user(TEAM[0]).submit(task, choice("label", "text", "Yes"))
    project.connect()

    review, said = start(projects, project)
    page, widths = stream(said), [101 + project.task_ids.index(copy["meta"]["task"]) for copy in review.tasks()]
    assert sorted(widths) == [101, 102, 103]
    for width in widths:
        page.wait_for_function("width => [...document.images].some(image => image.naturalWidth === width)", arg=width)
        page.screenshot(path=tmp_path / f"{width}.png")
        press_yes(page)


def test_a_config_that_the_review_cannot_take_pauses_its_queue_and_nothing_else(projects, studio):
    tone = '<Choices name="tone" toName="text"><Choice value="Calm"/><Choice value="Angry"/></Choices></View>'
    project = projects.create(
        BINARY.replace("</View>", tone), [({"text": str(n)}, votes) for n, votes in enumerate(VOTES[:6])]
    )
    project.connect()
    review, _ = start(projects, project, "--size", 2)
    answer = studio.lead.submit(review.task_ids[0], result("Y") + choice("tone", "text", "Calm"))
    wait_for_copies(review, 3)
    renamed = project.details()["label_config"].replace('"tone"', '"mood"')
    studio.lead.call("PATCH", f"/api/projects/{project.id}/", {"label_config": renamed})
    health = project.settle().health
    assert not health.error and any("asks other questions" in text for text in health.warnings)

    studio.lead.call("PATCH", f"/api/annotations/{answer['id']}/", {"result": result("Y")})
    assert not any("review" in text for text in project.settle().health.warnings)
    assert review.details()["label_config"] == project.details()["label_config"]
