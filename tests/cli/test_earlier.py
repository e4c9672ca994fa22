"""`infer --earlier`."""

from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.errors import UserError
from kit import samples
from kit.samples import export, write

TIE = "task,worker,label\nx,3,No\nx,1,Yes\n"


def infer(*arguments):
    return CliRunner().invoke(app, ["infer", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def last_week():
    """A Label Studio export, in which user 3 is wrong half the time."""
    rows = [["Yes"] * 3, ["No"] * 3, ["Yes", "Yes", "No"], ["No", "No", "Yes"]] * 10
    infer(export(samples.project("sentiment", [({"text": str(n)}, row) for n, row in enumerate(rows)])), "--out", "one")


def test_a_table_starts_from_an_export_and_so_does_the_week_after():
    printed = infer(write("two.csv", "task,worker,label\na,2,Yes\nb,2,No\n"), "--out", "two", "--earlier", "one")
    assert "Starts from 40 earlier tasks in one." in printed
    infer(write("three.csv", TIE), "--out", "two", "--earlier", "two")
    infer("three.csv", "--out", "afresh")
    assert [pd.read_csv(f"{out}/tasks.csv")["label"].item() for out in ("afresh", "two")] == ["No", "Yes"]


@pytest.mark.parametrize(
    ("votes", "why"),
    [
        ("task,worker,label\nx,ann,No\nx,bo,Yes\n", r"its annotators \(1, 2, 3\) are none of these \('ann', 'bo'\)"),
        ("task,worker,label\nx,1,cat\nx,2,dog\n", r"its classes \('No', 'Yes'\) are none of these"),
        ("worker,left,right,winner\n1,a,b,a\n2,a,b,b\n", "of the kind 'label', and these of the kind 'comparison'"),
    ],
)
def test_votes_on_something_else_or_by_others_are_refused(votes, why):
    with pytest.raises(UserError, match=why):
        infer(write("two.csv", votes), "--out", "two", "--earlier", "one")
    assert not Path("two").exists()


def test_votes_that_name_nobody_are_refused():
    with pytest.raises(UserError, match="name no annotators"):
        infer(write("two.csv", "task,label\nx,No\nx,Yes\n"), "--column", "worker=", "--out", "two", "--earlier", "one")


def test_a_missing_damaged_or_foreign_file_is_named():
    path = Path("one/carry-over.json")
    for content, why in (
        (path.read_bytes()[:99], "is damaged"),
        (path.read_bytes().replace(b":1,", b":2,", 1), "newer"),
    ):
        path.write_bytes(content)
        with pytest.raises(UserError, match=why):
            infer(write("two.csv", TIE), "--out", "two", "--earlier", "one")
    with pytest.raises(UserError, match=r"Cannot read nowhere.carry-over"):
        infer("two.csv", "--out", "two", "--earlier", "nowhere")
    path.write_text("mine")
    with pytest.raises(UserError, match=r"would replace carry-over\.json"):
        infer("two.csv", "--out", "one")
