"""A kind for dates, defined here and nowhere in the source, is judged, stored, shown and exported."""

import json
import runpy
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from redis import Redis

from crowdjury import kinds
from crowdjury.exporters import exports
from crowdjury.kinds.codec import Codec
from crowdjury.kinds.engine import Engine, Fit, Verdicts
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.training import row_per_verdict
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.tasks import read_task
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.refit import refit
from crowdjury.live.stored.store import Store
from crowdjury.model.parameters import Parameters
from crowdjury.settings import Settings
from kit.builders import annotation, judged
from kit.dashboard import logged_in
from kit.memory_studio import MemoryStudio
from kit.per_part import asking
from kit.regions import BOXES, box, image_data

WHOLE = '<View><Image name="image" value="$image"/><DateTime name="taken" toName="image"/></View>'
EACH_BOX = asking(BOXES, '<DateTime name="taken" toName="{}" {}="true"/>', "image")


class DateCodec(Codec):
    types, json_answers, per_part = ("datetime",), False, True

    def read(self, question, values):
        return values[-1].get("datetime", "") if values else ""

    def write(self, question, answer):
        return [{"datetime": answer}]


def days_apart(question, one, other):
    return np.abs(one.astype("datetime64[D]") - other.astype("datetime64[D]")).astype(float)


@dataclass(frozen=True)
class Skill:
    workers: list[int]
    accuracy: list[float]


class DateEngine(Engine):
    """The date with the most weight behind it. An annotator's weight is how often they give the commonest."""

    def fit(self, votes):
        cast, _ = votes.decoded(str)
        usual = cast.groupby("task")["answer"].transform(lambda dates: dates.mode()[0])
        workers = (cast["answer"] == usual).groupby(cast["worker"]).agg(accuracy="mean", votes="size")
        return Fit(Parameters(Skill(workers.index.tolist(), workers["accuracy"].tolist())), workers)

    def predict(self, parameters, votes):
        skill, (cast, _) = parameters.shared_as(Skill), votes.decoded(str)
        cast = cast.assign(weight=cast["worker"].map(dict(zip(skill.workers, skill.accuracy, strict=True))))
        tasks = {}
        for task, own in cast.groupby("task"):
            shares = own.groupby("answer")["weight"].sum() / own["weight"].sum()
            tasks[task] = (shares.idxmax(), shares.idxmax(), shares.max(), 1 - shares.max(), False, len(own))
        columns = ["verdict", "label", "confidence", "difficulty", "hard", "votes"]
        return Verdicts(votes.question, pd.DataFrame.from_dict(tasks, "index", columns=columns), cast)


FILE = row_per_verdict("date", "no question is a date", lambda question, row: {"date": row["verdict"]})
DATE = Kind("date", DateCodec(), Distance(days_apart), DateEngine(), training={"dates.jsonl": FILE})


@pytest.fixture(autouse=True)
def _as_if_it_had_a_folder_and_a_name(monkeypatch):
    monkeypatch.setitem(sys.modules, "crowdjury.kinds.date.kind", SimpleNamespace(KIND=DATE))
    monkeypatch.setattr(kinds, "NAMES", (*kinds.NAMES, "date"))


def export_all(judgement):
    """The exports list the kinds' files when they are imported."""
    return runpy.run_path(exports.__file__)["export_all"](judgement)


def day(number, year=2024):
    return str(date(year, 1, 1) + timedelta(number))


def typed(text):
    return [{"from_name": "taken", "to_name": "image", "type": "datetime", "value": {"datetime": text}}]


def typed_in_a_box(text):
    (region,), (when,) = box(5, "cat"), typed(text)
    place = {key: value for key, value in region["value"].items() if key != "rectanglelabels"}
    return [region, region | when | {"value": place | when["value"]}]


def project(result):
    """The first annotator misreads the first two tasks."""

    def task(number):
        read = (day(number, 2014 if n == 1 and number < 3 else 2024) for n in range(1, 5))
        votes = [annotation(worker, result(text)) for worker, text in enumerate(read, 1)]
        return read_task({"id": number, "data": image_data(number), "annotations": votes})

    return [task(number) for number in range(1, 13)]


def test_its_verdicts_reach_its_training_file_and_the_tables():
    judgement = judged(project(typed), WHOLE)
    assert judgement.tasks["verdict"].tolist() == [day(number) for number in range(1, 13)]
    assert judgement.workers.set_index("worker")["accuracy"].idxmin() == 1
    files = export_all(judgement)
    assert [json.loads(line)["date"] for line in files["dates.jsonl"].splitlines()] == list(judgement.tasks["verdict"])
    assert b"2024-01-02," in files["tasks.csv"]
    assert json.loads(files["label-studio-import.json"])[0]["annotations"][0]["result"] == typed(day(1))


def test_asked_of_each_box_it_gives_each_box_its_date():
    first = json.loads(export_all(judged(project(typed_in_a_box), EACH_BOX))["parts.jsonl"].splitlines()[0])
    assert [(part["x"], part["label"], part["answer"]) for part in first["parts"]] == [(5, "cat", day(1))]


@pytest.mark.parametrize(("config", "result"), [(WHOLE, typed), (EACH_BOX, typed_in_a_box)], ids=["task", "box"])
def test_its_stored_parameters_judge_a_new_vote_in_a_large_project(config, result, redis_url, monkeypatch):
    first, *rest = project(result)
    studio = MemoryStudio([replace(first, annotations=first.annotations[:1]), *rest])
    studio.details["label_config"], settings = config, Settings(small_project=0, redis_url=redis_url)
    monkeypatch.setattr("crowdjury.live.jobs.job.LabelStudio", lambda _: studio)
    store = Store(Redis.from_url(redis_url), 7)
    refit(settings, store.redis, 7)
    assert day(1, 2014) in metas(studio.tasks[1].ours[0].result)["taken"]["verdict"]
    monkeypatch.delattr(DateEngine, "fit")
    studio.put(replace(studio.tasks[1], annotations=first.annotations))
    run_job(settings, store.redis, 7)
    assert studio.tasks[1].ours[0].result[-1]["value"]["datetime"] == day(1)
    assert day(1, 2014) in logged_in(settings).get("/projects/7/tasks/1").text


@pytest.mark.parametrize(("config", "result"), [(WHOLE, typed), (EACH_BOX, typed_in_a_box)], ids=["task", "box"])
def test_a_model_is_evidence_on_it(config, result):
    """Each of two annotators misreads a quarter of the tasks, whatever the other does. The model is always right."""

    def task(number):
        said = day(number)
        read = [said if number % 4 else day(0, 2014), said if number // 4 % 4 else day(0, 2021)]
        votes = [annotation(worker, result(text)) for worker, text in enumerate(read, 1)]
        answer = {"id": number, "model_version": "ocr", "result": result(said)}
        predictions = [answer | {"created_at": "2025-01-01", "updated_at": "2025-01-01"}]
        return read_task({"id": number, "data": image_data(number), "annotations": votes, "predictions": predictions})

    tasks = [task(number) for number in range(1, 121)]
    both, alone = (judged(tasks, config, policy).tasks.query("question == 'taken'") for policy in ({}, {"models": []}))
    assert both["verdict"].equals(alone["verdict"])
    right, change = both["verdict"].str.contains("2024-"), both["confidence"] - alone["confidence"]
    split = alone["confidence"] < 0.9
    assert (change[split & right] > 0).all() and (change[split & ~right] < 0).all()
    assert change[split].abs().min() > 0.01
