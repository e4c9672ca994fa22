import json

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.kinds.frames.kind import KIND
from crowdjury.labelstudio.config import parse_config
from kit.builders import annotation, judged, task
from kit.regions import FRAMES, frames, video_data

(QUESTION,) = parse_config(FRAMES).questions


def read(*ranges):
    ends = [{"start": start, "end": end} for start, end in ranges]
    return KIND.codec.read(QUESTION, [{"ranges": ends, "timelinelabels": ["Run"]}])


def test_ends_are_whole_frames_and_single_frames_near_each_other_are_one():
    marks = [[frames(1, 10, "Run"), frames(40, 40, "Walk")], [frames(2, 13, "Run"), frames(42, 42, "Walk")]]
    votes = [annotation(worker, result) for worker, result in enumerate(marks, 1)]
    files = export_all(judged([task(1, votes, video_data(1))], FRAMES), ExportOptions())
    assert [(each["start"], each["end"]) for each in json.loads(files["frames.jsonl"])["stretches"]] == [
        (2, 12),
        (41, 41),
    ]


def test_the_last_frame_counts():
    assert KIND.agree(QUESTION, [read((1, 2))], [read((1, 4))])[0]
    assert not KIND.agree(QUESTION, [read((1, 2))], [read((1, 5))])[0]


def test_several_ranges_are_several_stretches_and_an_open_one_is_a_misfit():
    assert len(json.loads(read((1, 2), (8, 9)))) == 2
    assert read((1, None)) is None
