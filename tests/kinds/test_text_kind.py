"""A kind for free text, defined here and nowhere in the source, is judged, stored, shown and exported."""

import json
import runpy
import sys
from dataclasses import dataclass
from difflib import SequenceMatcher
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

TRANSCRIPT = '<View><Image name="image" value="$image"/><TextArea name="words" toName="image"/></View>'
OCR = asking(BOXES, '<TextArea name="words" toName="{}" {}="true"/>', "image")


class TextCodec(Codec):
    types, json_answers, per_part = ("textarea",), False, True

    def read(self, question, values):
        return " ".join(line for value in values for line in value.get("text", ()))

    def write(self, question, answer):
        return [{"text": [answer] if answer else []}]


def words_apart(question, one, other):
    return np.array([1 - SequenceMatcher(None, a.split(), b.split()).ratio() for a, b in zip(one, other, strict=True)])


@dataclass(frozen=True)
class Skill:
    workers: list[int]
    accuracy: list[float]


class TextEngine(Engine):
    """The text with the most weight behind it. An annotator's weight is how often they give the commonest."""

    def fit(self, votes):
        cast, _ = votes.decoded(str)
        usual = cast.groupby("task")["answer"].transform(lambda texts: texts.mode()[0])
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


FILE = row_per_verdict("text", "no question is a text", lambda question, row: {"text": row["verdict"]})
TEXT = Kind("text", TextCodec(), Distance(words_apart), TextEngine(), training={"texts.jsonl": FILE})


@pytest.fixture(autouse=True)
def _as_if_it_had_a_folder_and_a_name(monkeypatch):
    monkeypatch.setitem(sys.modules, "crowdjury.kinds.text.kind", SimpleNamespace(KIND=TEXT))
    monkeypatch.setattr(kinds, "NAMES", (*kinds.NAMES, "text"))


def export_all(judgement):
    """The exports list the kinds' files when they are imported."""
    return runpy.run_path(exports.__file__)["export_all"](judgement)


def typed(text):
    return [{"from_name": "words", "to_name": "image", "type": "textarea", "value": {"text": [text]}}]


def typed_in_a_box(text):
    (region,), (words,) = box(5, "cat"), typed(text)
    place = {key: value for key, value in region["value"].items() if key != "rectanglelabels"}
    return [region, region | words | {"value": place | words["value"]}]


def project(result):
    """The first annotator mishears the first two tasks."""

    def task(number):
        heard = (f"{'wreck a nice' if n == 1 and number < 3 else 'recognise'} speech {number}" for n in range(1, 5))
        votes = [annotation(worker, result(text)) for worker, text in enumerate(heard, 1)]
        return read_task({"id": number, "data": image_data(number), "annotations": votes})

    return [task(number) for number in range(1, 13)]


def test_its_verdicts_reach_its_training_file_and_the_tables():
    judgement = judged(project(typed), TRANSCRIPT)
    assert judgement.tasks["verdict"].tolist() == [f"recognise speech {number}" for number in range(1, 13)]
    assert judgement.workers.set_index("worker")["accuracy"].idxmin() == 1
    files = export_all(judgement)
    assert [json.loads(line)["text"] for line in files["texts.jsonl"].splitlines()] == list(judgement.tasks["verdict"])
    assert b"recognise speech 1," in files["tasks.csv"]
    assert json.loads(files["label-studio-import.json"])[0]["annotations"][0]["result"] == typed("recognise speech 1")


def test_asked_of_each_box_it_gives_each_box_its_text():
    first = json.loads(export_all(judged(project(typed_in_a_box), OCR))["parts.jsonl"].splitlines()[0])
    assert [(part["x"], part["label"], part["answer"]) for part in first["parts"]] == [(5, "cat", "recognise speech 1")]


@pytest.mark.parametrize(("config", "result"), [(TRANSCRIPT, typed), (OCR, typed_in_a_box)], ids=["task", "box"])
def test_its_stored_parameters_judge_a_new_vote_in_a_large_project(config, result, redis_url, monkeypatch):
    first, *rest = project(result)
    studio = MemoryStudio([replace(first, annotations=first.annotations[:1]), *rest])
    studio.details["label_config"], settings = config, Settings(small_project=0, redis_url=redis_url)
    monkeypatch.setattr("crowdjury.live.jobs.job.LabelStudio", lambda _: studio)
    store = Store(Redis.from_url(redis_url), 7)
    refit(settings, store.redis, 7)
    assert "wreck a nice speech 1" in metas(studio.tasks[1].ours[0].result)["words"]["verdict"]
    monkeypatch.delattr(TextEngine, "fit")
    studio.put(replace(studio.tasks[1], annotations=first.annotations))
    run_job(settings, store.redis, 7)
    assert studio.tasks[1].ours[0].result[-1]["value"]["text"] == ["recognise speech 1"]
    assert "wreck a nice speech 1" in logged_in(settings).get("/projects/7/tasks/1").text


@pytest.mark.parametrize(("config", "result"), [(TRANSCRIPT, typed), (OCR, typed_in_a_box)], ids=["task", "box"])
def test_a_model_is_evidence_on_it(config, result):
    """Each of two annotators mishears a quarter of the tasks, whatever the other does. The model is always right."""

    def task(number):
        said = f"recognise speech {number}"
        heard = [said if number % 4 else "wreck a nice beach", said if number // 4 % 4 else "reckon ice peach"]
        votes = [annotation(worker, result(text)) for worker, text in enumerate(heard, 1)]
        answer = {"id": number, "model_version": "asr", "result": result(said)}
        predictions = [answer | {"created_at": "2025-01-01", "updated_at": "2025-01-01"}]
        return read_task({"id": number, "data": image_data(number), "annotations": votes, "predictions": predictions})

    tasks = [task(number) for number in range(1, 121)]
    both, alone = (judged(tasks, config, policy).tasks.query("question == 'words'") for policy in ({}, {"models": []}))
    assert both["verdict"].equals(alone["verdict"])
    right, change = both["verdict"].str.contains("recognise"), both["confidence"] - alone["confidence"]
    split = alone["confidence"] < 0.9
    assert (change[split & right] > 0).all() and (change[split & ~right] < 0).all()
    assert change[split].abs().min() > 0.01
