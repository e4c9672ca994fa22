import csv
import io
import re

import msgspec
import pytest
from redis import Redis

from crowdjury.settings import Settings
from kit.builders import MODELS
from kit.dashboard import logged_in
from kit.forms import BINARY, RLHF
from kit.modelled import history
from kit.page_cases import words
from kit.projects import Project


@pytest.fixture
def show(redis_url):
    def publish(config, tasks, policy):
        Project("Judged", config, tasks, {}, policy).publish(Redis.from_url(redis_url), 1)
        return logged_in(Settings(redis_url=redis_url)).get

    return publish


def test_the_page_of_models_answers_for_each_and_ranks_with_and_without_them(show):
    get = show(RLHF, history(letters="LR", models=[("llm", 0.97), ("<b>coin</b>", 0.5)]), MODELS)
    page = words(get("/projects/1/models"))
    assert "llm Yes" in page
    assert "<b>coin</b> No" in page
    assert "Rank with Rank without" in page
    scores = csv.DictReader(io.StringIO(get("/projects/1/downloads/models.csv").text))
    assert [(row["model"], row["can_replace"]) for row in scores] == [("llm", "True"), ("<b>coin</b>", "False")]
    ranking = list(csv.DictReader(io.StringIO(get("/projects/1/downloads/ranking.csv").text)))
    assert sorted(row["rank_without_models"] for row in ranking) == ["1", "2", "3"]
    assert next(csv.DictReader(io.StringIO(get("/projects/1/downloads/tasks.csv").text)))["model_labelled"] == "False"


def test_a_tasks_page_shows_each_models_answer_and_what_it_counted_for(show):
    made = history(models=[("llm", 0.97), ("coin", 0.5), ("old", 0.9)])
    page = words(show(BINARY, made, {"models": ["llm", "coin"]})("/projects/1/tasks/1000"))
    assert re.search(r"llm (Yes|No) \+\d\.\d\d on average", page)
    assert re.search(r"coin (Yes|No) Nothing: the votes have not shown it to be useful", page)
    assert re.search(r"old (Yes|No) Nothing: the policy does not use this model", page)


def test_an_annotator_who_is_a_model_is_listed_among_the_models_alone(show):
    get = show(BINARY, history(models=[], voters=4), {"model_annotators": [4]})
    listed = get("/projects/1/annotators").text
    assert ("/annotators/3" in listed, "/annotators/4" in listed) == (True, False)
    assert "Weight 4 " in words(get("/projects/1/models"))
    assert "answered by a model" in words(get("/projects/1/tasks/1000")).lower()


def test_two_who_answer_alike_are_flagged_on_their_pages(show):
    replace = msgspec.structs.replace
    made = history(400, models=[], people=0.85, voters=4)
    get = show(
        BINARY, [replace(t, annotations=(*t.annotations, replace(t.annotations[3], worker=5))) for t in made], {}
    )
    flagged = ["Answers alike." in words(get(f"/projects/1/annotators/{worker}")) for worker in range(1, 6)]
    assert flagged == [False, False, False, True, True]
    assert "No model has answered yet" in words(get("/projects/1/models"))
