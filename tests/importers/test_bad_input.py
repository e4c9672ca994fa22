import contextlib
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdjury.errors import UserError
from crowdjury.exporters.exports import export_all
from crowdjury.importers import grid
from crowdjury.sheets import limits
from kit import samples
from kit.samples import export, judged, read, write

pytestmark = pytest.mark.slow

HEADER = "task,worker,label\n"
REFUSED = {
    "empty": ("", "is empty"),
    "only separators": (",,\n,,\n", "is empty"),
    "no worker": ("task,label\n1,x\n", "no worker column among 'task', 'label'.*--column worker=NAME"),
    "no header": ("1,a,x\n2,a,y\n", "no task column among '1', 'a', 'x'"),
    "two candidates": ("task,rater,judge,label\n1,a,b,x\n", "'rater', 'judge' could be the worker"),
    "one name twice": ("task,worker,label,label\n1,a,x,y\n", "two columns are named 'label'"),
    "vote by nobody": (HEADER + "1,a,x\n\n2,,x\n", "row 4: the annotator"),
    "vote on nothing": (HEADER + ",a,x\n", "row 2: the task"),
    "unquoted comma": (HEADER + "1,a,good, mostly\n", "row 2: it has 4 cells"),
    "open quote": (HEADER + '1,a,x\n1,b,"x\n2,a,y\n', "line 3: a quotation mark"),
    "free text": (HEADER + "".join(f"1,{at},text {at}\n" for at in range(1001)), "limit of 1,000"),
    "wide": (HEADER.strip() + ",c" * 2000, "limit of 2,000"),
    "one side": ("worker,left,winner\nu,x,x\n", "--left FIELD --right FIELD"),
    "stray winner": ("worker,left,right,winner\nu,x,y,x\nu,x,y,z\nu,x,y,y\n", "row 3: the winner 'z'"),
    "cut short": (json.dumps(samples.reviews())[:-50], "ends in the middle"),
    "not json": ('[{"id": 1,\n"data": NaN}]', "line 2.*NaN"),
    "wrong type": (
        '[{"id": 1, "annotations": [], "data": {}}, {"annotations": 5}]',
        r"task 2 in the file.*annotations",
    ),
    "no object": ('[{"task": 1}, 2]', "record 2"),
    "one id twice": ('[{"id": 1, "data": {"a": 1}}, {"id": 1, "data": {"a": 2}}]', "id 1 too"),
    "deep data": ('[{"id": 1, "data": {"a": ' + "[" * 101 + "]" * 101 + "}}]", "limit of 100 levels"),
    "very deep": ("[" * 100_000, "limit of 100 levels"),
    "old excel": (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
    "broken workbook": (b"PK\x03\x04 and no more", "not a readable .xlsx"),
    "picture": (b"\x89PNG\r\n\x1a\n\xff\xff", "not UTF-8"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_by_name_with_its_cause(case):
    content, message = REFUSED[case]
    with pytest.raises(UserError, match=f"^votes.dat.*{message}"):
        read(write("votes.dat", content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "best"}, "For the kind label: hard-easy(?!.*: \\.)"),
        ({"engine": "cgem"}, "These votes are of the kind label.*majority"),
        ({"left": "a"}, "both --left and --right"),
        ({"columns": ["who=a"]}, "ROLE=NAME"),
        ({"columns": ["worker=who"]}, "no column 'who'"),
        ({"encoding": "klingon"}, "--encoding 'klingon'"),
        ({"label_config": Path("absent.xml")}, "Cannot read absent.xml"),
        ({"label_config": Path("v.csv")}, "v.csv: The labeling config is not valid XML"),
    ],
)
def test_a_bad_option_is_refused_with_the_choices(options, message):
    with pytest.raises(UserError, match=message):
        read(write("v.csv", HEADER + "1,a,x\n"), **options)


def test_a_file_past_the_size_limit_is_refused_unread():
    with Path("huge.json").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)  # sparse, so it takes no room
    with pytest.raises(UserError, match="over the limit"):
        read("huge.json")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(grid, "MAX_WORKBOOK_BYTES", 10_000)
    with zipfile.ZipFile("v.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10_001)
    with pytest.raises(UserError, match="unpacks to more"):
        read("v.xlsx")


@pytest.mark.parametrize("content", [HEADER, "worker,left,right,winner\n", "id,annotator,annotation_id\n", "[]"])
def test_no_votes_give_empty_tables_and_a_note(content):
    found = judged(write("v.dat", content))
    assert "There are no votes in v.dat." in found.warnings
    assert export_all(found)["tasks.csv"].count(b"\n") == 1


VALUES = st.sampled_from([None, "", "x", "left", -1, 2.5, 10**30, True, [], [None], [[1]], {}, {"selected": []}])


def _places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places(child)


@pytest.mark.parametrize("form", ["json", "min.json"])
@given(st.data())
def test_any_value_anywhere_in_an_export_is_read_or_refused(form, data):
    content = json.loads(export(samples.fruit()[:2], form).read_text())
    parent, key = data.draw(st.sampled_from(list(_places(content))))
    parent[key] = data.draw(VALUES)
    with contextlib.suppress(UserError):
        assert export_all(judged(write("odd.json", json.dumps(content)), left="a", right="b", engine="bradley-terry"))
