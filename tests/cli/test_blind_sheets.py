"""A review sheet shows all that the expert needs, and nothing that sways them, whichever platform wrote the votes."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app


def infer(*flags):
    result = CliRunner().invoke(app, ["infer", "votes.jsonl", "--out", "out", *flags])
    assert result.exit_code == 0, result.output
    return result.output


def sheet_of(row):
    votes = pd.DataFrame([row(task, worker) for task in range(6) for worker in "abc"])
    votes.to_json("votes.jsonl", lines=True, orient="records")
    infer("--draw-review", "4")
    return pd.read_csv("out/review.csv")


def test_the_label_that_prodigy_asked_about_is_shown():
    sheet = sheet_of(
        lambda task, worker: (
            {"text": f"mail {task}", "label": "SPAM", "answer": ["accept", "reject"][task % 2]}
            | {"_input_hash": task, "_task_hash": task, "_annotator_id": worker}
        )
    )
    assert set(sheet["data.label"]) == {"SPAM"}


@pytest.mark.parametrize("field", ["sentiment_gold_reason", "GOLDEN:result"])
def test_what_a_platform_says_of_its_known_answers_is_left_out(field):
    sheet = sheet_of(lambda task, worker: {"task": task, "worker": worker, "label": "sad", field: "It is sad."})
    assert field not in sheet


@pytest.mark.parametrize(
    ("content", "others"),
    [
        (["sentence1", "Sentence_2", "image_url"], ["reply", "llm_text", "text_label", "rationale", "y", "review"]),
        (["scan"], ["model_output"]),
        ([], ["scan", "overlay"]),
    ],
)
def test_only_what_is_plainly_content_is_shown(content, others):
    def vote(task, worker):
        words = dict.fromkeys((*content, *others), f"Some words on {task}.")
        links = {field: f"https://example.com/{field}/{task}.png" for field in words.keys() & {"scan", "overlay"}}
        return {"task": task, "worker": worker, "label": "sad"} | words | links

    assert list(sheet_of(vote))[1:-4] == content


@pytest.mark.parametrize("flags", [[], ["--label-config", "config.xml"]])
def test_a_list_to_order_is_shown_without_its_items_scores_and_models(flags):
    Path("config.xml").write_text('<View><List name="l" value="$found"/><Ranker name="rank" toName="l"/></View>')
    items = [{"id": key, "body": f"Answer {key}"} for key in "xy"]
    result = [{"from_name": "rank", "to_name": "l", "type": "ranker", "value": {"ranker": {"rank": ["y", "x"]}}}]
    data = {"found": [each | {"score": 0.9, "model": "big"} for each in items], "best": "y"}
    votes = [{"id": worker, "completed_by": worker, "result": result} for worker in (1, 2, 3)]
    Path("votes.jsonl").write_text(json.dumps([{"id": 1, "data": data, "annotations": votes}]))
    infer("--draw-review", "1", *flags)
    sheet = pd.read_csv("out/review.csv")
    assert (list(sheet)[1:-4], json.loads(sheet.at[0, "found"])) == (["found"], items)


def test_an_arena_battles_id_does_not_name_the_models_and_the_sheet_is_read_back():
    def battle(task, worker):
        asked = {"role": "user", "content": f"Why {task // 2}?"}
        sides = {f"conversation_{side}": [asked, {"role": "assistant", "content": f"{side}{task}"}] for side in "ab"}
        models = {"model_a": "vicuna", "model_b": ["alpaca", "koala"][task % 2]}
        return {"question_id": task // 2, "judge": worker, "winner": "model_a"} | models | sides

    sheet = sheet_of(battle)
    assert "vicuna" not in sheet.to_csv()
    sheet.assign(winner="right").to_csv("filled.csv", index=False)
    assert "4 answered, 4 corrected" in infer("--review", "filled.csv")
