import argparse
import hashlib
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from kit.output import MARKED, Output, output_of
from kit.parts import begin, run_parts, saved
from kit.processes import ROOT


def test_the_docs_list_every_benchmark():
    present = {path.parent.name for path in ROOT.glob("benchmarks/*/__main__.py")}
    index = (ROOT / "docs" / "benchmarks.md").read_text("utf-8")
    assert "labels" in present
    assert [name for name in present if f"`python -m benchmarks.{name}`" not in index] == []


def test_every_marked_table_has_one_part_that_writes_it_and_the_reverse():
    pages = [page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md")]
    code = "".join(file.read_text("utf-8") for file in ROOT.glob("benchmarks/**/*.py"))
    marked = [table["name"] for page in pages for table in MARKED.finditer(page)]
    assert sorted(marked) == sorted(re.findall(r'\.publish\(\s*"([\w-]+)"', code))


def test_a_part_rewrites_its_own_table_and_nothing_else(tmp_path):
    page = "Method.\n\n<!-- table: a -->\n{}\n<!-- end -->\n\n<!-- table: a-b -->\n| kept |\n<!-- end -->\n"
    (tmp_path / "page.md").write_text(page.format("| old |"))
    table = pd.DataFrame({"error": [7.0, None]}, pd.Index(["rte", "duck"], name="set"))
    Output(tmp_path, docs=tmp_path).publish("a", table, {"Set": "`{set}`", "Error": "{error:.1f}%"})
    written = re.sub("-{3,}", "---", re.sub(" +", " ", (tmp_path / "page.md").read_text()))
    assert written == page.format("| Set | Error |\n|---|---|\n| `rte` | 7.0% |\n| `duck` | |")
    with pytest.raises(LookupError, match="table: unmarked"):
        Output(tmp_path, docs=tmp_path).publish("unmarked", table)


@pytest.mark.parametrize(
    ("flags", "writes"),
    [
        ("", True),
        ("--data public --out there", True),
        ("--seeds 2", False),
        ("--data other", False),
        ("--data .", False),
    ],
)
def test_only_a_run_at_full_size_on_the_public_sets_may_write_the_docs(flags, writes, tmp_path, monkeypatch):
    for name in ("public", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "votes.csv").write_text(name)
    (tmp_path / "sums").write_text(f"{hashlib.sha256(b'public').hexdigest()}  votes.csv\n")
    monkeypatch.setattr("kit.output.CHECKSUMS", tmp_path / "sums")
    monkeypatch.chdir(tmp_path)
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path)
    assert output_of(parser, parser.parse_args(flags.split())).docs == (ROOT / "docs" if writes else None)


def test_a_part_that_fails_or_misses_its_target_stops_no_other(capsys):
    with pytest.raises(SystemExit) as ended:
        run_parts({"broken": lambda: 1 / 0, "slow": lambda: sys.exit("Missed."), "last": lambda: print("figures")})
    out, errors = capsys.readouterr()
    assert ended.value.code == 1
    assert out.startswith("figures")
    assert [line.split()[0] for line in out.splitlines()[-3:]] == ["FAILED", "FAILED", "done"]
    assert "ZeroDivisionError" in errors
    assert "Missed." in errors


class Measurement:
    """A part, and then one of two steps. Ctrl-C can stop it in the last step."""

    def __init__(self, out):
        self.out, self.result = out, None

    def run(self, stop=False, data=None, afresh=False):
        did = []

        def step(name):
            if stop and name == "b":
                raise KeyboardInterrupt
            did.append(name)
            return name.upper()

        def long():
            self.result = [saved(self.out, name, step, name) for name in "ab"]

        begin(self.out, data, afresh)
        run_parts({"short": lambda: did.append("short"), "long": long}, self.out)
        return did


def test_a_run_resumes_at_the_step_where_it_stopped_and_then_has_nothing_left(tmp_path, capsys):
    measurement = Measurement(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        measurement.run(stop=True)
    assert (measurement.run(), measurement.result) == (["b"], ["A", "B"])
    assert measurement.run() == []
    assert "--afresh" in capsys.readouterr().out


@pytest.mark.parametrize("change", ["asked", "data", "code"])
def test_a_run_starts_afresh_when_asked_or_with_other_data_or_code(change, tmp_path, monkeypatch):
    monkeypatch.setattr("kit.parts.ROOT", tmp_path)
    (tmp_path / "src").mkdir()
    measurement = Measurement(tmp_path / "out")
    measurement.run()
    if change == "code":
        (tmp_path / "src" / "engine.py").write_text("PRIOR = 2")
    assert measurement.run(data=tmp_path if change == "data" else None, afresh=change == "asked") == ["short", "a", "b"]


def test_a_part_that_failed_is_tried_again(tmp_path):
    begin(tmp_path, None)
    for _ in range(2):
        with pytest.raises(SystemExit):
            run_parts({"slow": lambda: sys.exit("Missed.")}, tmp_path)
