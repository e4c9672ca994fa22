"""Each flag that a reader's message tells the user to pass is passed here, and gives the right votes.

test_proposals.py does the same for the readings that are proposed.
"""

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from crowdjury.errors import UserError
from kit import samples
from kit.processes import ROOT
from kit.samples import cast, judged, read_with, workbook, write

HEADER = "task,worker,label\n"
VOTES = HEADER + "1,a,cat\n1,b,cat\n"
CATS = [("1", "a", "label", "cat"), ("1", "b", "label", "cat")]
PAIR = [("1", "a", "winner", "left")]


class Hint(NamedTuple):
    files: dict[str, Any]  # the first are the votes; gold.csv and models.csv go with their flags
    words: str  # in the error or a note
    flags: str  # as the user fills them in, with a bar between the words
    right: Any
    look: Callable[..., Any] = cast
    options: tuple[tuple[str, Any], ...] = ()


def _count(ballots):
    return len(cast(ballots))


def _kind(ballots):
    return ballots.form.questions[0].kind


def _export(control, rows, form="json"):
    return lambda name: samples.export(samples.project(control, rows), form, name.split(".")[0])


RATING = (("kind", "rating"),)
STARS = HEADER + "".join(f"{at},{who},{1 + at % 4 + (who == 'b')}\n" for at in range(30) for who in "ab")
HINTS = [
    Hint({"v.csv": "ref,worker,label\n1,a,cat\n"}, "--column task=NAME", "--column|task=ref", CATS[:1]),
    Hint({"v.csv": "task,wer,label\n1,a,cat\n"}, "--column worker=NAME", "--column|worker=wer", CATS[:1]),
    Hint({"v.csv": "task,worker,pet\n1,a,cat\n"}, "--column label=NAME", "--column|label=pet", CATS[:1]),
    Hint({"v.csv": "task,label\n1,cat\n1,cat\n"}, "--column worker=", "--column|worker=", 2, _count),
    Hint({"v.csv": "task,rater,judge,label\n1,a,x,cat\n"}, "--column worker=rater", "--column|worker=rater", CATS[:1]),
    Hint(
        {"v.csv": "ref,rater1,rater2\nx,cat,cat\n"},
        "--column task=NAME",
        "--column|task=ref",
        ["x"],
        lambda b: [*b.data],
    ),
    Hint(
        {"v.csv": "id,rater1,rater2,Cy\n1,cat,cat,cat\n"},
        "--column worker=NAME for each",
        "--column|worker=rater*|--column|worker=Cy",
        3,
        _count,
    ),
    Hint(
        {"v.csv": "Name,q1,q2,Other\na,1,2,cat\nb,1,2,dog\n"},
        "--column task=NAME for each",
        "--column|task=q*|--column|task=Other",
        6,
        _count,
        (("layout", "row-per-person"),),
    ),
    Hint(
        {"v.csv": "task,worker,label,tone\n1,a,x,hi\n1,b,y,lo\n2,a,x,lo\n2,b,x,lo\n"},
        "--column label=NAME, once for each",
        "--column|label=label|--column|label=tone",
        8,
        _count,
    ),
    Hint(
        {"v.csv": "task,worker,facet,label\n1,a,p,cat\n1,a,q,dog\n1,b,p,cat\n1,b,q,dog\n"},
        "--column question=NAME",
        "--column|question=facet",
        ["p", "q"],
        lambda b: [each.name for each in b.form.questions],
    ),
    Hint(
        {"v.csv": "task,worker,round,label\n" + "".join(f"1,{who},{at},cat\n" for who in "abc" for at in "12")},
        "--column question= with no name",
        "--column|question=",
        ["label"],
        lambda b: [each.name for each in b.form.questions],
    ),
    Hint({"v.csv": STARS}, "--kind rating", "--kind|rating", "rating", _kind),
    Hint(
        {"v.csv": HEADER + '1,a,x\n2,a,y\n3,a,"x, y"\n3,b,"x, y"\n3,c,"y, x"\n'},
        "--kind multilabel",
        "--kind|multilabel",
        "multilabel",
        _kind,
    ),
    Hint(
        {"v.csv": HEADER + "1,a,gut\n1,b,mies\n"},
        "--choices",
        "--choices|mies;gut",
        ["2", "1"],
        lambda b: [v[3] for v in cast(b)],
        RATING,
    ),
    Hint(
        {"v.csv": HEADER + "1,a,1.150\n"},
        "--decimal comma",
        "--decimal|comma",
        [("1", "a", "label", "1150")],
        cast,
        RATING,
    ),
    Hint(
        {"v.csv": "task;worker;label;seconds\n1;a;cat;1,500\n"},
        "--decimal comma",
        "--decimal|comma",
        [1.5],
        lambda b: b.answers["seconds"].tolist(),
    ),
    Hint(
        {"v.csv": "task,worker,label,voted_at\n1,a,cat,3/4/2026\n"},
        "--dates month-first",
        "--dates|month-first",
        "2026-03-04",
        lambda b: b.answers["stamp"][0][:10],
    ),
    Hint(
        {"v.csv": VOTES.replace("cat", "é").encode("cp1252")},
        "--encoding cp1252",
        "--encoding|cp1252",
        "é",
        lambda b: cast(b)[0][3],
    ),
    Hint(
        {"v.xlsx": lambda name: workbook(name, **{who: [["id", "label"], [1, "cat"]] for who in "ab"})},
        "--layout sheet-per-person",
        "--layout|sheet-per-person",
        CATS,
    ),
    Hint(
        {"v.xlsx": lambda name: workbook(name, **{who: [HEADER.strip().split(","), [1, who, "cat"]] for who in "ab"})},
        "--sheet a",
        "--sheet|a",
        CATS[:1],
    ),
    Hint(
        {"p.csv": VOTES, "q.csv": VOTES.replace("1,", "2,")},
        "--same-annotators",
        "",
        2,
        lambda b: b.answers["worker"].nunique(),
    ),
    Hint(
        {"p.csv": "id,text,label\n1,x,cat\n2,y,dog\n", "q.csv": "id,text,label\n1,y,dog\n2,x,cat\n"},
        "--key FIELD",
        "--key|text",
        {("x", "cat"), ("y", "dog")},
        lambda b: {vote[::3] for vote in cast(b)},
    ),
    Hint(
        {"p.json": _export("pet", [({}, ["cat"])]), "q.json": _export("animal", [({}, ["cat"])])},
        "--same-question pet=animal",
        "--same-question|pet=animal",
        ["animal"] * 2,
        lambda b: [vote[2] for vote in cast(b)],
    ),
    Hint(
        {"v.csv": VOTES + "2,a,dog\n", "gold.csv": "task,right one\n1,dog\n"},
        "--gold-column 'label=right one'",
        "--gold-column|label=right one",
        "dog",
        lambda b: b.answers["answer"].iloc[-1],
    ),
    Hint(
        {"v.tsv": "INPUT:n\tOUTPUT:pet\tGOLDEN:pet\tASSIGNMENT:worker_id\n1\tcat\teel\ta\n1\tcat\teel\tb\n"},
        "--gold-column label= with no name",
        "--gold-column|label=",
        ["cat"] * 2,
        lambda b: b.answers["answer"].tolist(),
    ),
    Hint(
        {"v.csv": VOTES + "2,a,dog\n", "models.csv": "task,llm,label\n1,m,cat\n1,n,dog\n1,o,cat\n"},
        "--model-column model=NAME",
        "--model-column|model=llm",
        ["m", "n", "o"],
        lambda b: b.models["model"].tolist(),
    ),
    Hint({"v.csv": "task,worker,x,y,winner\n1,a,p,q,p\n"}, "--left FIELD --right FIELD", "--left|x|--right|y", PAIR),
    Hint(
        {"v.csv": "task,worker,left,right,label\n1,a,p,q,cat\n"},
        "--column label=NAME",
        "--column|label=label",
        CATS[:1],
    ),
    Hint(
        {"v.csv": "task,worker,left,right,winner\nt,a,x,y,x\nt,a,y,z,y\n"},
        "--column group=task",
        "--column|group=task",
        ["t: x vs y", "t: y vs z"],
        lambda b: [*b.data],
    ),
    Hint(
        {"v.csv": "prompt,worker,left,right,winner\n" + "".join(f"{ask},a,x,y,x\n" for ask in ("Why?", "How?"))},
        "--column prompt= with no name",
        "--column|prompt=",
        ["x vs y"],
        lambda b: [*b.data],
    ),
]
# These are named where a file is refused, or is read well enough, and other tests pass them.
ELSEWHERE = {"--label-config", "--models", "--gold", "--engine", "--draw-review", "--earlier"}


@pytest.mark.parametrize("hint", HINTS, ids=lambda hint: hint.words)
def test_following_a_hint_gives_the_right_result(hint):
    for name, content in hint.files.items():
        content(name) if callable(content) else write(name, content)
    beside = {
        flag: write(name, hint.files[name]) for flag in ("gold", "models") if (name := f"{flag}.csv") in hint.files
    }
    paths, options = [name for name in hint.files if name[:-4] not in beside], dict(hint.options) | beside
    try:
        said = " ".join(judged(*paths, **options).warnings)
    except UserError as error:
        said = str(error)
    assert hint.words in said
    options |= {} if hint.flags else {hint.words[2:].replace("-", "_"): True}
    ballots, _ = read_with(hint.flags.split("|") if hint.flags else [], *paths, **options)
    assert hint.look(ballots) == hint.right


def test_no_reader_names_a_flag_that_is_not_followed():
    source = ROOT / "src/crowdjury"
    modules = [*source.glob("importers/*.py"), *source.glob("sheets/*.py"), *source.glob("kinds/**/*table*.py")]
    nodes = [node for path in modules for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    flag = re.compile(r"--column [a-z]+=|--(?!column)[a-z][a-z-]+")
    followed = {found for hint in HINTS for found in flag.findall(hint.words)}
    assert {found for text in texts for found in flag.findall(text)} - followed - ELSEWHERE == set()
