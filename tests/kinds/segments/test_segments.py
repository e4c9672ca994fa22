import json

import pytest

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.kinds.segments.kind import KIND
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation, judged, task
from kit.regions import SEGMENTS, audio_data, segment


def test_segments_that_overlap_are_one_with_median_ends():
    marks = [[segment(start, end, "Speech")] for start, end in ((0.91234567, 2.2), (1.0, 2.0), (1.1, 1.9))]
    votes = [annotation(worker, result) for worker, result in enumerate(marks, 1)]
    files = export_all(judged([task(1, votes, audio_data(1))], SEGMENTS), ExportOptions(include_unsettled=True))
    (found,) = json.loads(files["segments.jsonl"])["segments"]
    assert (found["start"], found["end"], found["label"]) == (1.0, 2.0, "Speech")


@pytest.mark.parametrize("end", [2, 2.5])
def test_without_a_labeling_config_even_whole_seconds_are_not_taken_for_a_span_of_text(end, tmp_path):
    export = [{"id": 1, "data": audio_data(1), "annotations": [{"result": [segment(1, end, "Speech")]}]}]
    (path := tmp_path / "export.json").write_text(json.dumps(export))
    ballots, _ = read_votes([path], InputOptions())
    assert [question.kind for question in ballots.form.questions] == ["segments"]


def test_a_verdict_between_two_marks_reads_back_as_itself():
    votes = [annotation(worker, [segment(start, 2, "Speech")]) for worker, start in enumerate((1.0001, 1.0002), 1)]
    judgement = judged([task(1, votes, audio_data(1))], SEGMENTS)
    (question,), (verdict,) = judgement.questions, judgement.tasks["verdict"]
    assert KIND.codec.read(question, KIND.codec.write(question, verdict)) == verdict


def test_segments_at_one_time_on_two_channels_are_two_and_are_drawn_apart():
    left, right = segment(1, 2, "Speech"), segment(1, 2, "Speech")
    right["value"]["channel"] = 1
    votes = [annotation(worker, [left, right]) for worker in (1, 2, 3)]
    judgement = judged([task(1, votes, audio_data(1))], SEGMENTS)
    (question,), (verdict,) = judgement.questions, judgement.tasks["verdict"]
    assert [value["channel"] for value in KIND.codec.write(question, verdict)] == [0, 1]
    assert not KIND.agree(question, *([KIND.codec.read(question, [each["value"]])] for each in (left, right)))[0]
    assert render_report(judgement, "").count('aria-label="1 marked"') == 8
