import csv
import io
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.errors import UserError
from crowdjury.exporters.review_sheet import review_sheet
from crowdjury.importers.review_sheet import add_sheets
from crowdjury.judge.pipeline import judge
from kit import samples
from kit.samples import export, read, write

pytestmark = pytest.mark.slow

SHEET = Path("out/review.csv")


def infer(*words):
    return CliRunner().invoke(app, ["infer", *map(str, words), "--out", "out"], catch_exceptions=False).stdout


def manifest():
    return json.loads(Path("out/manifest.json").read_text())


def table(source=SHEET):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def pets(ids=range(60), votes=3, right=0.85, classes=("Cat", "Dög")):
    """Simulated votes by five people. A task's text ends in its true class."""
    chance, rows = random.Random(0), [("task", "worker", "label", "text", "truth", "guess")]
    for at, task in enumerate(ids):
        for worker in chance.sample("abcde", votes):
            label = classes[at % 2 ^ (chance.random() > right)]
            rows.append((task, worker, label, f"=pet {at} {classes[at % 2]}", classes[at % 2], classes[at % 3 % 2]))
    with Path("votes.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return Path("votes.csv")


def truthful(sheet):
    return sheet.assign(label=sheet["text"].str.split().str[-1])


def drawn(votes, size=20, **options):
    ballots, policy = read(votes, **options)
    return table(io.BytesIO(review_sheet(judge(ballots, policy), size).encode()))


def read_back(votes, *sheets, **options):
    ballots, policy = read(votes, **options)
    paths = [
        write(f"s{at}.csv", s.to_csv(index=False)) if isinstance(s, pd.DataFrame) else s for at, s in enumerate(sheets)
    ]
    return judge(add_sheets(ballots, policy, paths), policy)


def gold(judgement):
    return dict(judgement.tasks.loc[judgement.tasks["gold"], ["task", "verdict"]].to_numpy().tolist())


def test_two_sheets_are_drawn_filled_and_read_in_one_folder_and_neither_is_overwritten():
    printed = infer(pets(), "--draw-review", 30, "--target-error", 0.05)
    assert "a claim, not measured" in printed and "The target of 5.0% takes about" in printed
    first = truthful(table())
    first.loc[24:, "label"] = ""
    first.to_csv(SHEET, index=False)
    kept = SHEET.read_bytes()

    assert "has answers that this run did not read" in infer("votes.csv", "--draw-review", 5)
    printed = infer("votes.csv", "--review", SHEET, "--draw-review", 36)
    assert "wrong (90% interval" in printed and "--review out/review.csv --review out/review-2.csv" in printed
    second = truthful(table("out/review-2.csv"))
    assert sorted([*first["task"][:24], *second["task"]], key=int) == list(map(str, range(60)))
    second.to_csv("out/review-2.csv", index=False)

    printed = infer("votes.csv", "--review", SHEET, "--review", "out/review-2.csv", "--target-error", 0.05)
    assert "The target of 5.0% is met" in printed and "did not read" not in printed
    assert (manifest()["review"]["answered"], manifest()["error"]["labels.jsonl"]["high"]) == (60, 0)
    assert SHEET.read_bytes() == kept


@pytest.mark.parametrize("content", [b"my own notes", b"\xff\xfe\x00", b"task,label,draw,mine\n1,,r1,Cat\n"])
def test_a_file_that_may_be_somebodys_work_is_not_replaced(content):
    SHEET.parent.mkdir()
    SHEET.write_bytes(content)
    infer(pets(range(6)), "--draw-review", 3)
    assert (SHEET.read_bytes(), len(table("out/review-2.csv"))) == (content, 3)


def test_a_sheet_shows_the_task_and_the_classes_and_nothing_that_tells_the_answer():
    sheet = drawn(pets())
    assert list(sheet) == ["task", "text", "label", "allowed for label", "task_code", "draw"]
    assert sheet["text"].str.startswith("'=pet").all() and set(sheet["label"]) == {""}
    assert set(sheet["allowed for label"]) == {"Cat | Dög (or ? if you cannot tell)"}


@pytest.mark.parametrize("ids", [[f"{n:03}" for n in range(60)], [str(10**18 + n) for n in range(60)]])
@pytest.mark.parametrize("name", ["saved.xlsx", "saved.csv"])
def test_a_sheet_reads_the_same_after_a_spreadsheet_has_had_it(ids, name):
    sheet = truthful(drawn(votes := pets(ids)))
    sheet.loc[[2, 5], "label"] = ["?", ""]
    clean = read_back(votes, sheet)
    saved = sheet.assign(task=sheet["task"].astype(float), label=sheet["label"].str.upper() + " ").sort_values("text")
    saved = saved.rename(columns=str.title)
    saved.to_excel(name, index=False) if name.endswith("xlsx") else saved.to_csv(name, sep=";", index=False)
    again = read_back(votes, Path(name))
    assert (clean.review.answered, clean.review.skipped) == (18, 1)
    assert (gold(again), again.review.error) == (gold(clean), clean.review.error)


def test_a_class_called_skip_is_an_answer():
    sheet = truthful(drawn(votes := pets(classes=("skip", "?")), 10))
    assert "(or cannot tell if" in sheet["allowed for label"][0]
    assert gold(read_back(votes, sheet)) == dict(zip(sheet["task"], sheet["label"], strict=True))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: sheet.drop(columns="draw"), "has no column 'draw'"),
        (lambda sheet: sheet.assign(draw=sheet["draw"].str[:-1]), "row 2: the 'draw' cell is not as it was drawn"),
        (lambda sheet: sheet.assign(label=["Cta", *sheet["label"][1:]]), "row 2: the label 'Cta' is none of"),
        (lambda sheet: sheet.assign(task=sheet["task"][::-1].tolist()), "Undo any sort"),
        (lambda sheet: sheet.assign(task="x", task_code="y"), "the votes lack its tasks"),
        (lambda sheet: pd.concat([sheet, sheet.assign(label="Cat")]), "has another answer in s0.csv, row"),
        (lambda sheet: write("old.csv", sheet.to_csv().encode("cp1252")), "Save it as .xlsx, or as CSV UTF-8"),
    ],
)
def test_a_spoilt_sheet_is_refused_with_its_cause(spoil, message):
    sheet = spoil(truthful(drawn(votes := pets())))
    with pytest.raises(UserError, match=message):
        read_back(votes, sheet)


def test_a_copy_of_a_sheet_counts_once():
    sheet = truthful(drawn(votes := pets()))
    assert read_back(votes, sheet, sheet.assign(label="")).review.error == read_back(votes, sheet).review.error


@pytest.mark.parametrize("control", ["pw", "grade"])
def test_a_comparison_shows_its_sides_but_not_their_authors(control):
    graded = control == "grade"
    votes = export(samples.answers(control, ("A better", "B better") if graded else ("left", "right")))
    if graded:
        sides = "".join(f'"{choice}" = "{side}"\n' for choice, side in samples.SIDES.items())
        write("crowdjury.toml", f"[defaults.questions.grade.sides]\n{sides}")
    options = {"label_config": write("config.xml", samples.GRADED if graded else samples.RLHF)}
    sheet = drawn(votes, 3, **options)
    assert list(sheet)[:5] == ["task", "prompt", "left", "right", control]
    sheet[control] = ["Left", "right", "tie"]
    expected = dict(zip(sheet["task"].astype(int), ["left", "right", "tie"], strict=True))
    assert gold(read_back(votes, sheet, **options)) == expected


def test_a_winner_may_be_named_in_a_table_whose_voters_saw_either_order():
    votes = write("v.csv", "worker,left,right,winner\na,q,p,p\nb,p,q,p\na,r,q,q\nb,r,q,q\na,p,r,p\n")
    sheet = drawn(votes)
    tasks = read_back(votes, sheet.assign(winner=sheet[["left", "right"]].max(axis=1))).tasks
    assert dict(zip(tasks["task"], tasks["winner"], strict=True)) == {"p vs q": "q", "q vs r": "r", "p vs r": "r"}


def test_ratings_are_shown_by_example_and_read_with_a_decimal_comma():
    votes = write("v.csv", "task,worker,rating\n" + "".join(f"{t},{w},{t % 3 + 1}\n" for t in range(9) for w in "ab"))
    sheet = drawn(votes, 2, kind="rating")
    assert sheet.iloc[0, 2].startswith("such as 1 | 2 | 3 ")
    sheet.iloc[:, 1] = ["4,5", "?"]
    assert gold(read_back(votes, sheet, kind="rating")) == {sheet["task"][0]: "4.5"}


def test_two_votes_a_task_can_settle_unless_a_config_or_a_flag_asks_for_three():
    votes = pets(votes=2, right=0.99)
    infer(votes, "--settled-only")
    assert manifest()["files"]["labels.jsonl"]["rows"] > 50
    printed = infer(votes, "--settled-only", "--config", write("my.toml", "[defaults]\nmin_votes = 3"))
    assert manifest()["files"]["labels.jsonl"]["rows"] == 0
    assert "pass --min-votes 2" in printed


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--max-votes", 1], {"min_votes": 1, "max_votes": 1}),
        (["--min-votes", 9, "--confidence", 0.7], {"min_votes": 9, "max_votes": 9, "confidence": 0.7}),
    ],
)
def test_a_flag_takes_the_other_end_of_the_default_range_along(flags, expected):
    infer(pets(range(6)), *flags)
    assert expected.items() <= manifest()["policy"].items()


def test_a_wrong_policy_flag_is_refused_before_any_file_is_read():
    with pytest.raises(UserError, match="target_error must be"):
        infer("missing.csv", "--target-error", 5)


def test_a_sheet_of_an_earlier_release_counts_and_its_bad_news_asks_no_more_of_the_expert():
    case = Path(__file__).parents[1] / "cases" / "stored-review-sheet"  # simulated votes, and 100 true answers
    printed = infer(case / "votes.csv", "--models", case / "models.csv", "--review", case / "review.csv")
    review = json.loads(Path("out/manifest.json").read_text())["review"]
    assert (review["answered"], review["answers_left"]) == (100, 0) and "from 50 random answers" in printed
    assert "needs_expert" not in set(pd.read_csv("out/tasks.csv")["status"])
    labels = pd.read_json("out/labels.jsonl", lines=True).set_index("task")["label"]
    real = (labels != pd.read_csv(case / "truth.csv", index_col="task")["label"][labels.index]).mean()
    assert review["quality"][0]["low"] - 0.01 < real < review["quality"][0]["high"]
