import sys

import pytest

from kit.parts import run_parts
from kit.processes import ROOT


def test_the_docs_list_every_benchmark():
    present = {path.parent.name for path in ROOT.glob("benchmarks/*/__main__.py")}
    index = (ROOT / "docs" / "benchmarks.md").read_text("utf-8")
    assert "labels" in present
    assert [name for name in present if f"`python -m benchmarks.{name}`" not in index] == []


def test_a_part_that_fails_or_misses_its_target_stops_no_other(capsys):
    with pytest.raises(SystemExit) as ended:
        run_parts({"broken": lambda: 1 / 0, "slow": lambda: sys.exit("Missed."), "last": lambda: print("figures")})
    out, errors = capsys.readouterr()
    assert ended.value.code == 1
    assert out.startswith("figures")
    assert [line.split()[0] for line in out.splitlines()[-3:]] == ["FAILED", "FAILED", "done"]
    assert "ZeroDivisionError" in errors
    assert "Missed." in errors
