"""Texts: the vote on each word, free writing, and which boxes are judged."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury import infer_answers, kinds
from crowdjury.cli import app
from crowdjury.engines.text.alignment import NO_WORD, align
from crowdjury.engines.text.words import split
from crowdjury.exporters.exports import export_all
from crowdjury.kinds.text.codec import MOST_WORDS
from crowdjury.kinds.text.view import TextView
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import make_policy
from crowdjury.report.offline import render_report
from kit.builders import annotation, judged, task
from kit.crowds.texts import QUESTION, SCENARIOS, Team, simulate, spend, word_error

AUDIO = '<View><Audio name="audio" value="$audio"/>{}</View>'
ALONE = AUDIO.format('<TextArea name="words" toName="audio" rows="3"/>')
MOOD = '<Choices name="mood" toName="audio"><Choice value="calm"/><Choice value="angry"/></Choices>'
CAPTIONS = ("A {} sits on the grass.", "On a lawn there is a small {}", "Photo of the neighbours' {} outdoors")
ANIMALS = ["dog", "cat", "rabbit", "fox", "goat", "hen", "duck", "lamb"]


def table(*tasks):
    rows = [(number, worker, text) for number, texts in enumerate(tasks) for worker, text in enumerate(texts)]
    return pd.DataFrame(rows, columns=["task", "worker", "answer"])


def typed(text, name="words"):
    return [{"from_name": name, "to_name": "audio", "type": "textarea", "value": {"text": [text]}}]


def project(*tasks):
    return [
        task(number, [annotation(worker, typed(text)) for worker, text in enumerate(texts, 1)])
        for number, texts in enumerate(tasks, 1)
    ]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Don\u2019t STOP, well-fed!", ["don't", "stop", "well", "fed"]),
        ("-3.50 at 12:30, or $4", ["-3.50", "at", "12:30", "or", "$", "4"]),
        ("我用iPhone。ยิ้ม", ["我", "用", "iphone", "ยิ้", "ม"]),
        ("नमस्ते दुनिया, 안녕 Straße", ["नमस्ते", "दुनिया", "안녕", "strasse"]),
        ("?!", ["?!"]),
    ],
)
def test_words_are_found_in_any_script_and_give_the_text_back(text, keys):
    words = split(text)
    assert words.keys == keys
    assert "".join(gap + word for gap, word in zip(words.gaps, [*words.spellings, ""], strict=True)) == text


def test_an_alignment_has_every_word_once_and_in_order():
    rng = np.random.default_rng(0)
    for _ in range(200):
        texts = [rng.choice(["a", "an", "and", "end"], rng.integers(1, 20)).tolist() for _ in range(rng.integers(1, 6))]
        rows = np.array(align(texts))
        assert [row[row != NO_WORD].tolist() for row in rows] == [[*range(len(text))] for text in texts]
        assert (rows != NO_WORD).any(axis=0).all()


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        (
            ["Hello, Anna: the cap sat down.", "hello anna a cat sat down", "Hello, Anna: the cat sat right down."],
            "Hello, Anna: the cat sat down.",
        ),
        (["今天天器很好。", "今天天气很号。", "金天天气很好"], "今天天气很好。"),
        (["Total 12.50", "Total 12,50", "Totol 12.50"], "Total 12.50"),
        (["we walked home", "we walked home along the river at dusk"], "we walked home along the river at dusk"),
        (['{"a": 1}', '{"a": 1}', "[1, 2]"], '{"a": 1}'),
    ],
)
def test_each_word_is_voted_on_and_keeps_its_spelling_and_punctuation(answers, verdict):
    assert infer_answers(table(answers), "text").tasks["answer"].tolist() == [verdict]


def test_answers_that_share_few_words_are_never_mixed():
    answers = ["a brown dog runs fast", "a puppy is playing outside today", "the pet runs outside"]
    assert infer_answers(table(answers), "text").tasks["answer"][0] in answers


def test_the_better_record_decides_between_two_and_the_doubt_is_named():
    earlier = [[f"clip {n} is fine", f"clip {n} is fine", f"clip {n} as wine"] for n in range(6)]
    for careful, careless in ("merry", "Mary"), ("Mary", "merry"):
        last = pd.DataFrame(
            {"task": "last", "worker": [0, 2], "answer": [f"all were {careful}", f"all were {careless}"]}
        )
        result = infer_answers(pd.concat([table(*earlier), last]), "text")
        assert result.tasks.loc["last", "answer"] == f"all were {careful}"
        assert result.workers.index[-1] == 2
    assert infer_answers(table(["all were merry", "all were sad"]), "text").tasks["doubtful_words"][0] == [
        "merry / sad"
    ]


@pytest.mark.parametrize("name", ["usual", "one of three types anything", "very noisy", "one or two words"])
def test_transcripts_are_not_taken_for_free_writing_and_beat_one_annotator(name):
    crowd = simulate(SCENARIOS[name])
    result = infer_answers(crowd.votes, "text")
    assert not result._judgement.questions[0].open_ended
    alone = crowd.first(1).votes.set_index("task")["answer"]
    assert word_error(result.tasks["answer"], crowd.truth) < word_error(alone, crowd.truth) * 0.7


def test_votes_go_to_the_texts_that_people_disagree_on():
    crowd = simulate(Team(errors=(0.1,) * 7, tasks=60, votes=7))
    votes, first_two = spend(crowd).tasks.set_index("task")["votes"], crowd.first(2).votes.groupby("task")["answer"]
    assert (votes[first_two.nunique() == 1] == 2).all()
    assert 3 <= votes[first_two.nunique() == 2].mean() < 5


def test_lone_transcripts_claim_no_error():
    assert infer_answers(table(*([f"clip {n}"] for n in range(30))), "text").quality.claimed is None


@pytest.mark.parametrize(
    "forms", [CAPTIONS, ("Today the {} sleeps in the old barn", "The {} sleeps in the old barn today")], ids=repr
)
def test_free_writing_gets_one_of_its_answers_no_more_votes_and_every_reference(forms):
    answers = [[form.format(animal) for form in forms] for animal in ANIMALS]
    judgement = judged(project(*answers), ALONE, pool=range(1, 8))
    assert set(judgement.statuses["status"]) == {"settled"}
    rows = [*map(json.loads, export_all(judgement)["texts.jsonl"].splitlines())]
    assert [row["references"] for row in rows] == answers
    assert all(row["text"] in row["references"] for row in rows)
    assert {row["weight"] for row in rows} == {1}
    assert "of words unlike another person's" in str(judgement.review.quality[0])
    assert "so a good answer differs too" in render_report(judgement, "")
    as_transcripts = judged(project(*answers), ALONE, {"questions": {"words": {"engine": "words"}}}, pool=range(1, 8))
    assert set(as_transcripts.statuses["status"]) == {"needs_votes"}


def test_a_blank_text_is_no_vote():
    found = infer_answers(table(["", "good morning", " \n"], ["", ""]), "text").tasks
    assert found[["answer", "votes"]].to_numpy().tolist() == [["good morning", 1]]
    assert infer_answers(table(["", ""]), "text").tasks.empty


def test_a_text_past_the_limit_is_refused_by_name():
    with pytest.raises(ValueError, match="answers of over 30,000 words or 300,000 characters are not judged"):
        infer_answers(table(["a " * (MOST_WORDS + 1), "a"]), "text")


def test_the_why_page_marks_the_differences_and_keeps_markup_as_text():
    page = render_report(judged(project(["the cat sat down"] * 3 + ["the cat <i> sat"]), ALONE), "")
    assert "the cat <mark>&lt;i&gt;</mark> sat <del>down</del>" in page


def test_a_long_text_shows_its_differences_and_not_its_start_alone():
    verdict = "word " * 500 + "merry end"
    shown = TextView().stretches(verdict.replace("merry", "Mary"), verdict, 300)
    assert [each.text for each in shown if each.differs] == ["Mary"]
    assert sum(len(each.text) for each in shown) < 300


@pytest.mark.parametrize(
    ("box", "beside", "is_judged"),
    [
        ('name="notes"', "", True),
        ('name="transcription"', MOOD, True),
        ('name="answer2"', MOOD, True),
        ('name="texto" required="true"', MOOD, True),
        ('name="city"', '<TextArea name="street" toName="audio"/>', True),
        ('name="comments"', '<TextArea name="street" toName="audio"/>', False),
        ('name="bemerkung"', MOOD, False),
        ('name="answerReason" required="true"', MOOD, False),
        ('name="which" required="true" visibleWhen="choice-selected" whenTagName="mood"', MOOD, False),
    ],
)
def test_a_box_is_judged_if_it_is_the_main_answer_or_the_policy_says_so(box, beside, is_judged):
    form, name = parse_config(AUDIO.format(f'{beside}<TextArea {box} toName="audio"/>')), box.split('"')[1]
    for said, expected in (None, is_judged), (True, True), (False, False):
        policy = make_policy({"questions": {name: {"judge": said}}})
        asked = kinds.judged_form(kinds.with_requested(form, policy), policy)
        assert (name in [each.name for each in asked.questions]) == expected != (name in dict(asked.unjudged))


@pytest.mark.parametrize("section", [None, "defaults", "projects.7"])
def test_in_an_export_a_comment_box_is_a_note_until_the_policy_asks_for_it(section, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mood = {"from_name": "mood", "to_name": "audio", "type": "choices", "value": {"choices": ["calm"]}}
    votes = [annotation(worker, [mood, *typed("too quiet", "reason")]) for worker in (1, 2)]
    (tmp_path / "export.json").write_text(json.dumps([{"id": 1, "project": 7, "data": {}, "annotations": votes}]))
    (tmp_path / "c.toml").write_text(f"[{section}.questions.reason]\njudge = true" if section else "")
    done = CliRunner().invoke(app, ["infer", "export.json", "--config", "c.toml", "--out", "out"])
    assert (done.exit_code, "not judged" in done.output) == (0, False)
    assert "too quiet" in (tmp_path / "out" / ("texts.jsonl" if section else "other_answers.csv")).read_text()


@pytest.mark.parametrize(
    ("header", "flags"), [("task,worker,label,row", ["--kind", "text"]), ("id,annotator,words,annotation_id", [])]
)
def test_a_table_of_transcripts_is_judged(header, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crowd = simulate(Team(tasks=30))
    crowd.votes.assign(row=crowd.votes.index + 1).to_csv("votes.csv", index=False, header=header.split(","))
    done = CliRunner().invoke(app, ["infer", "votes.csv", "--out", "out", *flags])
    assert done.exit_code == 0, done.output
    written = pd.read_json("out/texts.jsonl", lines=True).set_index("task")["text"]
    assert written.to_dict() == infer_answers(crowd.votes, "text").tasks["answer"].to_dict()


def test_a_model_that_hears_well_confirms_the_right_verdicts():
    crowd = simulate(Team(errors=(0.1, 0.1), votes=2, tasks=150, length=5))
    models = pd.DataFrame({"task": crowd.truth.index, "model": "asr", "answer": crowd.truth})
    alone, both = (infer_answers(crowd.votes, "text", models=each).tasks for each in (None, models))
    right, change = both["answer"] == crowd.truth[both.index], both["confidence"] - alone["confidence"]
    assert change[right].mean() > 0 > change[~right].mean()


def test_long_texts_that_share_their_phrases_are_compared_whole_and_unrelated_ones_never_agree():
    words = [f"w{number}" for number in range(2000)]
    late_start, same_start = words[100:], [*words[:100], *words[:99:-1]]
    apart = kinds.named("text").distance(QUESTION, [" ".join(words)] * 2, [*map(" ".join, (late_start, same_start))])
    assert apart[0] == 0.05
    assert apart[1] >= 0.5
