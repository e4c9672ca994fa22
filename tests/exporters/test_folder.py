import errno
from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.exporters.folder import check_folder, write_folder
from kit.samples import write

OUT = Path("out")
EARLIER = {"tasks.csv": b"1", "labels.jsonl": b"2", "manifest.json": b'{"files": {"labels.jsonl": {}}}'}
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


def test_output_never_replaces_an_input_a_folder_or_a_file():
    votes = write("out/tasks.csv", "task,worker,label")
    with pytest.raises(UserError, match="is an input"):
        check_folder(OUT, ["tasks.csv"], [votes.absolute()])
    with pytest.raises(UserError, match="is a file"):
        check_folder(votes / "deeper", ["tasks.csv"])
    with pytest.raises(UserError, match="is a folder"):
        check_folder(Path(), ["out"])
