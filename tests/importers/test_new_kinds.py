"""A kind that the importers have never heard of is read from every sort of file."""

import json
from pathlib import Path

import pytest

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.formats import load
from crowdjury.importers.gold import read_known, read_truth
from crowdjury.kinds.codec import Codec
from crowdjury.kinds.engine import Engine
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.sheets.options import InputOptions
from kit import samples
from kit.samples import FORMATS, export, read, refusal, write


class Dial(Codec):
    types = ("dial",)

    def read(self, question, values):
        try:
            return f"{float(str(values[-1]['dial']).replace(',', '.')):g}" if values else ""
        except (KeyError, ValueError):
            return None

    def write(self, question, answer):
        return [{"dial": float(answer)}]


class Needle(Engine):
    """Reading a file judges nothing."""

    names = ("needle",)
    fit = predict = None


class Ticks(Dial):
    """Shares its type of result with labels, and takes a result without items for an answer."""

    types = ("choices",)

    def read(self, question, values):
        ticked = values[-1]["choices"] if values else []
        return json.dumps(sorted([ticked] if isinstance(ticked, str) else ticked))


@pytest.fixture(autouse=True)
def _more_kinds(monkeypatch):
    named, codecs = kinds.named, {"dial": Dial(), "ticks": Ticks()}
    more = {name: Kind(name, codec, Distance(), Needle()) for name, codec in codecs.items()}
    monkeypatch.setattr(kinds, "NAMES", (*kinds.NAMES[:2], *more))
    monkeypatch.setattr(kinds, "named", lambda name: more.get(name) or named(name))


def _project(tag, values):
    tasks = samples.project("q", [({"text": "One."}, ["x", "x"]), ({"text": "Two."}, ["x", "x"])])
    for annotation, value in zip((each for task in tasks for each in task["annotations"]), values, strict=True):
        annotation["result"] = [annotation["result"][0] | {"type": tag, "value": {tag: value}}] if value else []
    return tasks


def _votes(*paths, **options):
    ballots, _ = read(*paths, **options)
    votes = ballots.answers[ballots.answers["reason"] == ""].sort_values(["task", "worker"])
    return [question.kind for question in ballots.form.questions], votes["answer"].tolist()


LONG = "task;worker;rating\n1;a;4,5\n1;b;4.0\n2;a;lots\n2;b;1\n"


@pytest.mark.parametrize("configured", [False, True])
@pytest.mark.parametrize("form", [*FORMATS, "storage"])
def test_every_export_format_reaches_the_kind(form, configured):
    tasks = _project("dial", [4, 3.5, "lots", 1])
    if form == "storage":
        saved = [each | {"task": {"id": task["id"]}} for task in tasks for each in task["annotations"]]
        paths = [write(f"bucket/{each['id']}", json.dumps(each)) for each in saved]
    else:
        paths = [export(tasks, form)]
    config = write("form.xml", '<View><Text name="text" value="$text"/><Dial name="q" toName="text"/></View>')
    assert _votes(*paths, label_config=config if configured else None) == (["dial"], ["4", "3.5", "1"])


@pytest.mark.parametrize("form", FORMATS)
def test_a_second_kind_claims_the_answers_that_labels_decline(form):
    path = export(_project("choices", [["b", "a"], ["a", "c"], ["a"], None]), form)
    assert _votes(path) == (["ticks"], ['["a", "b"]', '["a", "c"]', '["a"]', "[]"])


def test_a_column_called_rating_is_a_label_until_a_kind_is_stated():
    assert _votes(write("v.csv", LONG))[0] == ["label"]
    assert _votes("v.csv", kind="Dial") == (["dial"], ["4.5", "4", "1"])
    write("crowdjury.toml", '[defaults.questions.rating]\nkind = "dial"')
    assert _votes("v.csv") == (["dial"], ["4.5", "4", "1"])


@pytest.mark.parametrize(("table", "row"), [(LONG, 4), ("task;rater1;rater2\n1;4,5;4.0\n2;lots;1\n", 3)])
def test_a_misfit_is_set_aside_with_its_row(table, row):
    assert _votes(write("v.csv", table), kind="dial")[1] == ["4.5", "4", "1"]
    assert f"v.csv, row {row}: 'lots' is no dial." in " ".join(read("v.csv", kind="dial")[0].notes)


def test_only_labels_have_a_limit_on_classes():
    path = write("v.csv", "task,worker,dial\n" + "".join(f"1,{at},{at}\n" for at in range(1001)))
    assert len(_votes(path, kind="dial")[1]) == 1001


def test_the_engine_must_be_one_of_the_kinds_own():
    assert read(write("v.csv", LONG), kind="dial", engine="needle")[1].question("label").engine == "needle"
    assert "Choose from needle" in refusal("v.csv", kind="dial", engine="majority")


def test_a_kind_that_is_unknown_or_not_the_exports_is_refused():
    assert "Choose from label, comparison, dial" in refusal(write("v.csv", LONG), kind="dail")
    assert "Leave the flag out" in refusal(export(samples.reviews()), kind="dial")


def test_known_answers_are_read_through_the_kind():
    votes = read(write("v.csv", LONG), kind="dial")
    truth, _ = read_truth(write("t.csv", "task;dial\n1;4,50\n2;\n"), *votes, InputOptions())
    assert truth.to_numpy().tolist() == [["1", "label", "4.5"]]
    with pytest.raises(UserError, match="row 3: 'lots' is no answer"):
        read("v.csv", kind="dial", gold=write("t.csv", "task,answer\n1,4\n2,lots\n"))


@pytest.mark.parametrize(("kind", "cell"), [("dial", "1"), ("dial", ""), ("label", "1"), ("label", "")])
def test_a_loaded_sheet_gives_the_answers_filled_in_so_far(kind, cell):
    write("review.csv", f"task,question,answer\n1,label,\n2,label,{cell}\n")
    truth, _ = read_known(load(Path("review.csv"), InputOptions()), *read(write("v.csv", LONG), kind=kind))
    assert truth.to_numpy().tolist() == ([["2", "label", "1"]] if cell else [])
