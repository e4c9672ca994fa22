import errno
from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.exporters.folder import check_folder, write_folder
from crowdjury.exporters.tables import csv_bytes
from crowdjury.judge.replay import mean_table
from kit.samples import write

OUT = Path("out")
MANIFEST = b'{"format": 1, "crowdjury": "0.1.0", "files": {"labels.jsonl": {}}}'  # these keys are in every release's
EARLIER = {"tasks.csv": b"1", "labels.jsonl": b"2", "manifest.json": MANIFEST}
LATER = {"workers.csv": b"3", "tasks.csv": b"4", "manifest.json": b"5"}


def _contents():
    return {path.name: path.read_bytes() for path in OUT.iterdir()}


def test_a_run_replaces_the_last_ones_files_and_no_others():
    write_folder(OUT, EARLIER)
    write("out/preferences.jsonl", "mine")
    write_folder(OUT, LATER)
    assert _contents() == LATER | {"preferences.jsonl": b"mine"}


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_a_failure_at_the_last_file_leaves_the_earlier_output_whole(monkeypatch, step):
    write_folder(OUT, EARLIER)
    real = getattr(Path, step)

    def failing(path, argument):
        if path.name == "manifest.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(UserError, match="No space left"):
        write_folder(OUT, LATER)
    assert _contents() == EARLIER


@pytest.mark.parametrize("name", ["tasks.csv", "report.html", "manifest.json", "replay.csv", "replay.png"])
def test_somebody_elses_file_is_refused_before_the_long_work(name):
    OUT.mkdir()
    (OUT / name).write_text('{"files": ["tasks.csv"], "format": 1}')
    with pytest.raises(UserError, match=f"would replace {name} in out"):
        check_folder(OUT, ["tasks.csv", "report.html", "manifest.json", "replay.csv", "replay.png"])


def test_a_training_file_that_the_manifest_does_not_list_is_refused_only_if_this_run_writes_one():
    write_folder(OUT, EARLIER)
    write("out/coco.json", "mine")
    check_folder(OUT, ["tasks.csv", "coco.json"])
    with pytest.raises(UserError, match=r"would replace coco\.json"):
        write_folder(OUT, LATER | {"coco.json": b"6"})
    assert _contents() == EARLIER | {"coco.json": b"mine"}


def test_a_replay_replaces_an_earlier_one_beside_a_runs_files():
    write_folder(OUT, EARLIER)
    for plot in (b"1", b"2"):
        write_folder(OUT, replay := {"replay.csv": csv_bytes(mean_table([])), "replay.png": plot})
    assert _contents() == EARLIER | replay


def test_output_never_replaces_an_input_a_folder_or_a_file():
    votes = write("out/tasks.csv", "task,worker,label")
    with pytest.raises(UserError, match="is an input"):
        check_folder(OUT, ["tasks.csv"], [votes.absolute()])
    with pytest.raises(UserError, match="is a file"):
        check_folder(votes / "deeper", ["tasks.csv"])
    with pytest.raises(UserError, match="is a folder"):
        check_folder(Path(), ["out"])
