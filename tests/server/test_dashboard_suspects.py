import io

import pandas as pd
from redis import Redis

from crowdjury.judge.pipeline import judge
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Task
from crowdjury.settings import Settings
from kit.builders import AGREED, tasks
from kit.crowds import suspects as cases
from kit.dashboard import logged_in
from kit.forms import BINARY
from kit.page_cases import words
from kit.projects import Project


def show(redis_url, *votes):
    Project("Judged", BINARY, tasks(*votes), {}, {}).publish(Redis.from_url(redis_url), 1)
    return logged_in(Settings(redis_url=redis_url)).get


def test_the_page_and_the_download_list_the_outvoted(redis_url):
    get = show(redis_url, *AGREED, "YYYYN")
    assert "/projects/1/suspects" in get("/projects/1/").text
    page = words(get("/projects/1/suspects"))
    assert "Of these 1, about 1 is wrong" in page
    assert "5 No Yes" in page  # by whom, what was given, and what we suggest
    assert "Each answer that may be wrong" in words(get("/projects/1/downloads"))
    with get("/projects/1/downloads/suspects.csv") as download:
        assert download.text.startswith("task,worker,given,suggested,p_wrong\r\n10,5,No,Yes,0.9")


def test_single_labels_get_no_claimed_error_and_downloads_counts_those_left_out(redis_url):
    judgement = judge(cases.as_project(cases.simulate(300)), Policy())
    Project("Imported", BINARY, [Task(number, {}) for number in range(300)], {}, {}).publish(
        Redis.from_url(redis_url), 1, judgement
    )
    get = logged_in(Settings(redis_url=redis_url)).get
    for page in ("", "review", "downloads"):
        assert "Not known until a review" in words(get(f"/projects/1/{page}"))
    assert f"{judgement.tasks['model_labelled'].sum()} tasks are not in this file" in words(
        get("/projects/1/downloads")
    )
    assert "crowdjury_quality{" not in get("/metrics").text
    with get("/projects/1/downloads/tasks.csv") as download:
        assert pd.read_csv(io.StringIO(download.text))["confidence_assumed"].tolist() == [True] * 300


def test_there_is_no_tab_without_suspects(redis_url):
    get = show(redis_url, *AGREED)
    assert "/projects/1/suspects" not in get("/projects/1/").text
    assert "No answer is suspect" in words(get("/projects/1/suspects"))
