import json
import math

import pandas as pd
import pytest

from crowdjury import infer_answers
from crowdjury.engines.regions.times import milliseconds
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.kinds.series.kind import BAD_TIME, KIND
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.predictions import linked, result_items
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation, judged, task
from kit.regions import DATED_SERIES, SERIES, day, series_data, stretch


def project(config, *tasks):
    made = [
        task(number, [annotation(worker, result) for worker, result in enumerate(results, 1)], series_data(number))
        for number, results in enumerate(tasks, 1)
    ]
    return judged(made, config)


def stretches(judgement):
    lines = export_all(judgement, ExportOptions())["series.jsonl"].splitlines()
    return [[(each["start"], each["end"]) for each in json.loads(line)["stretches"]] for line in lines]


@pytest.mark.parametrize(
    ("config", "time"),
    [
        (DATED_SERIES, day),
        (SERIES, int),
        (SERIES, lambda at: at * 1e-7),
        (SERIES, lambda at: 1_700_000_000_000 + at),
    ],
    ids=["dates", "indices", "tiny", "milliseconds since 1970"],
)
def test_a_stretch_takes_its_median_ends_as_they_were_written(config, time):
    votes = [[stretch(time(start), time(end), "Run")] for start, end in ((28, 52), (30, 48), (32, 50))]
    assert stretches(project(config, votes)) == [[(time(30), time(50))]]


def test_instants_are_matched_as_far_apart_as_this_crowd_puts_them():
    def clicks(*times):
        return [stretch(day(at), day(at), "Run") for at in times]

    tasks = [[clicks(at - 1, at + 41), clicks(at, at + 40), clicks(at + 1, at + 39)] for at in range(10, 20)]
    judgement = project(DATED_SERIES, *tasks)
    assert stretches(judgement)[0] == [(day(10), day(10)), (day(50), day(50))]
    (question,), said = judgement.questions, judgement.answers["value"][:3]
    assert KIND.agree(question, said, [judgement.tasks["verdict"].iloc[0]] * 3).all()
    assert f"Run at {day(9)}" in render_report(project(DATED_SERIES, tasks[0]), "")


@pytest.mark.parametrize("ends", [("2024-01-05", "2024-01-09"), (day(9), day(5))])
def test_an_answer_whose_times_make_no_sense_is_set_aside(ends):
    judgement = project(DATED_SERIES, [[stretch(day(5), day(9), "Run")], [stretch(*ends, "Run")]])
    assert judgement.answers["reason"].tolist() == ["", BAD_TIME]


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("1970-01-01 00:00:01.250000", "%Y-%m-%d %H:%M:%S.%f", 1250),
        ("1/1/70 0:00:01.250", "%-d/%-m/%y %-H:%M:%S.%L", 1250),
        (" 1 Jan 1970 01:00 +0100", "%e %b %Y %H:%M %Z", 0),
        ("12", "%s", 12_000),
        ("1970-01-02", "", 86_400_000),
        ("02/01/1970", "", math.nan),
    ],
)
def test_dates_are_read_as_d3_writes_them(text, time_format, expected):
    assert milliseconds(text, time_format) == pytest.approx(expected, nan_ok=True)


def test_a_format_that_cannot_be_read_is_named():
    ((_, why),) = parse_config(DATED_SERIES.replace("%d/%m/%Y", "%Y Q%q")).unjudged
    assert "%Y Q%q" in why


@pytest.mark.parametrize(("start", "is_judged"), [("2024-01-05", True), ("05/01/2024", False)])
def test_without_a_labeling_config_only_iso_dates_are_judged(start, is_judged, tmp_path):
    choice = {"from_name": "trend", "to_name": "ts", "type": "choices", "value": {"choices": ["up"]}}
    export = [{"id": 1, "data": {}, "annotations": [{"result": [stretch(start, start, "Run"), choice]}]}]
    (path := tmp_path / "export.json").write_text(json.dumps(export))
    form = read_votes([path], InputOptions())[0].form
    assert ("--label-config" not in dict(form.unjudged).get("label", "")) == is_judged == (len(form.questions) == 2)


def test_an_answer_about_a_dated_stretch_or_instant_is_tied_to_it():
    asked = '<Choices name="pace" toName="ts" perRegion="true"><Choice value="fast"/><Choice value="slow"/></Choices>'

    def marked(start, end, pace):
        region = stretch(day(start), day(end), "Run")
        value = {key: region["value"][key] for key in ("start", "end", "instant")} | {"choices": [pace]}
        return [region, region | {"from_name": "pace", "type": "choices", "value": value}]

    votes = [marked(29 + at, 40 + at, "fast") + marked(70 + at, 70 + at, "slow") for at in range(3)]
    judgement = project(DATED_SERIES.replace("</View>", f"{asked}</View>"), votes)
    pairs = zip(judgement.questions, judgement.tasks["verdict"], strict=True)
    result = linked(judgement.questions, [item for pair in pairs for item in result_items(*pair)])
    answers = {item["value"]["start"]: item["value"]["choices"] for item in result if item["from_name"] == "pace"}
    assert answers == {day(30): ["fast"], day(71): ["slow"]}
    assert f"start {day(30)}" in render_report(judgement, "")


def test_from_python_dates_are_in_iso_8601():
    answers = [[{"start": f"2024-01-0{at}", "end": "2024-01-20", "label": "up"}] for at in (1, 2, 3)]
    result = infer_answers(pd.DataFrame({"task": 1, "worker": range(3), "answer": answers}), "series")
    assert result.tasks.at[1, "answer"] == answers[1]
