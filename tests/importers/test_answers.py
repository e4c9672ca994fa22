"""A file of models' answers, for an evaluation."""

import io
import json

import pandas as pd
import pytest

from crowdjury.errors import UserError
from crowdjury.importers.answers import read_answers
from crowdjury.model.evaluation import Prompt

ROWS = [
    {"prompt": "Say hi,\nplease", "model": "ash", "answer": 'Hi, "you"\n\n    indented', "category": "chat"},
    {"prompt": "Say hi,\nplease", "model": "oak", "answer": "007", "category": ""},
]
READ = [Prompt("Say hi,\nplease", "chat", {"ash": 'Hi, "you"\n\n    indented', "oak": "007"})]
TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "Go"}]


def lines(*rows):
    return "\n".join(map(json.dumps, rows)).encode()


def read(text, known=()):
    return read_answers("a.csv", f"prompt,model,answer\n{text}".encode(), list(known))


def workbook(table):
    table.to_excel(out := io.BytesIO(), index=False)
    return out.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv(index=False).encode(),
        lambda table: table.to_csv(sep=";").encode("utf-8-sig"),
        lambda table: table.rename(columns={"answer": "Response", "model": "Model name"}).to_csv().encode("utf-16"),
        lambda table: table.to_json(orient="records").encode(),
        lambda table: table.to_json(orient="records", lines=True).encode(),
        workbook,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(save):
    assert read_answers("answers", save(pd.DataFrame(ROWS)), []) == READ


def test_one_chat_makes_every_prompt_a_chat_and_an_answer_in_json_stays_text():
    shared = [{"from": {"user": "human"}.get(turn["role"], "gpt"), "value": turn["content"]} for turn in TURNS]
    rows = [(TURNS, "ash", '[{"a": 1}]'), (shared, "oak", "No"), ("Plain", "ash", "")]
    table = pd.DataFrame(rows, columns=["prompt", "model", "answer"])
    for content in (table.to_csv().encode(), table.to_json(orient="records").encode()):
        assert read_answers("answers", content, []) == [
            Prompt(TURNS, "", {"ash": '[{"a": 1}]', "oak": "No"}),
            Prompt([{"role": "user", "content": "Plain"}], "", {"ash": ""}),
        ]


def test_a_later_file_adds_to_the_known_answers_and_leaves_them_unchanged():
    known = read("p,ash,1\np,oak,2")
    assert read("p,ash,1\np,elm,3", known) == [Prompt("p", "", {"ash": "1", "oak": "2", "elm": "3"})]
    assert known == read("p,ash,1\np,oak,2")
    with pytest.raises(UserError, match="row 2: 'ash' has another answer"):
        read("p,ash,9", known)
    with pytest.raises(UserError, match="chats where this project's form shows plain text"):
        read_answers("a.jsonl", lines({"prompt": TURNS, "model": "elm", "answer": "x"}), known)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"prompt,ash,oak\np,1,2", "no model and no answer column"),
        (b"prompt,model,answer\np,ash,1\nq,ash,2", "from 2 to 200 models"),
        (b"prompt,model,answer\np,ash,1\np,,2", "row 3: the model .* is empty"),
        (b"prompt,model,answer\np,ash,1\nq,oak,2", "no prompt was answered both by 'oak' and by 'ash'"),
        (b"prompt,model,answer\np,ash,1\np,Ash,2", "differ only in letter case"),
        (b"prompt,model,answer,category\np,ash,1,x\np,oak,2,y", "row 3: its prompt is in two categories"),
        (b"prompt,model,answer\np,ash,1\np,oak," + b"x" * 200_001, "row 3: .* limit of 200,000 characters"),
        (lines({"prompt": "p", "model": "ash", "answer": "a\0"}), "record 1: .*NUL"),
        (lines({"prompt": [{"role": "user", "content": [1]}], "model": "ash", "answer": "a"}), "both text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_its_cause(content, said):
    with pytest.raises(UserError, match=said):
        read_answers("answers.csv", content, [])


def test_a_reference_answer_beside_the_models_own_is_not_taken_for_them():
    table = pd.DataFrame(ROWS).rename(columns={"answer": "response"}).assign(answer="The reference")
    assert read_answers("a.csv", table.to_csv().encode(), []) == READ
    with pytest.raises(UserError, match="any of 'answer', 'response' could hold"):
        read_answers("a.csv", table[:1].assign(model="elm").to_csv().encode(), READ)
    with pytest.raises(UserError, match="the same on every prompt"):
        read_answers("a.csv", table.rename(columns={"response": "text"}).to_csv().encode(), [])


def test_a_category_is_one_whatever_its_letter_case():
    content = b"prompt,model,answer,category\np,ash,1,Chat\np,oak,2,CHAT\nq,ash,3,Chat"
    assert [each.category for each in read_answers("a.csv", content, [])] == ["Chat"] * 2
    assert [each.category for each in read_answers("a.csv", content, READ)] == ["chat"] * 3
