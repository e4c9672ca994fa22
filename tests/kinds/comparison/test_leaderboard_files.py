import json
from collections import defaultdict
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury import infer_ranking
from crowdjury.cli import app
from crowdjury.exporters.exports import export_bytes
from crowdjury.kinds.comparison.about_answers import answer_length
from kit.builders import MODELS, compared
from kit.crowds.evaluations import world
from kit.forms import RLHF, answers
from kit.page_cases import case


def test_ratings_and_ticks_are_summed_by_model_on_whichever_side_it_stood():
    project, judgement = case("evaluation")
    stars, too_long = defaultdict(dict), defaultdict(dict)
    for task in project.tasks:
        said = {item.control: json.loads(item.value) for item in task.annotations[0].items}
        for place in "12":
            model, prompt = task.data[f"model{place}"], task.data["prompt"]
            stars[model][prompt] = said[f"stars{place}"]["rating"]
            too_long[model][prompt] = said[f"faults{place}"]["choices"] == ["Too long"]
    for column, given in ((("stars", None), stars), (("faults", "Too long"), too_long)):
        found = {m.item: m.mean.value for m in judgement.leaderboards[0].means if (m.question, m.option) == column}
        assert found == pytest.approx({model: fmean(own.values()) for model, own in given.items()})


def test_preference_rows_name_the_models_the_category_and_the_reasons():
    _, judgement = case("evaluation")
    rows = [json.loads(line) for line in export_bytes(judgement, "preferences.jsonl").splitlines()]
    assert len(rows) > 100
    for row in rows:
        data = judgement.data[row["task"]]
        won, lost = "12" if row["chosen"] == data["answer1"] else "21"
        assert (row["chosen_model"], row["rejected_model"]) == (data[f"model{won}"], data[f"model{lost}"])
        assert (row["category"], row["reasons"]) == (
            data["category"],
            [f"{'left' if won == '1' else 'right'} is clearer"],
        )
    manifest = json.loads(export_bytes(judgement, "manifest.json"))
    leads = [len(row["chosen"]) - len(row["rejected"]) for row in rows]
    assert manifest["files"]["preferences.jsonl"]["chosen_is_longer"] == fmean(lead > 0 for lead in leads if lead)
    assert manifest["leaderboards"][0]["reversals"][0]["category"] == "code"


def test_only_the_models_turns_count_toward_a_chats_length():
    chat = [{"role": "user", "content": "A long question"}, {"role": "assistant", "content": "Yes"}]
    assert answer_length(chat) == answer_length(json.dumps(chat)) == 3


@pytest.mark.parametrize(("answers_recur", "prompts"), [(True, 1), (False, 6)])
def test_a_text_that_all_tasks_show_is_one_prompt_only_if_its_answers_recur(answers_recur, prompts):
    pairs = ["ab", "ac", "ad", "bc", "bd", "cd"]
    rows = [(answers(0 if answers_recur else at, *pair) | {"prompt": "Pick"}, "L") for at, pair in enumerate(pairs)]
    policy = {"questions": {"pw": MODELS["questions"]["pw"] | {"per_task": True}}}
    assert compared(rows, RLHF, policy).leaderboards[0].prompts == prompts


def test_a_table_with_lengths_gives_the_leaderboard_that_python_gives(tmp_path):
    rng = np.random.default_rng(0)
    made = world(rng, [1, 0, -1], wordy=2, pull=3, prompts=20)
    votes = made.votes(rng, made.every_task(rng), 2).assign(prompt=lambda table: "p" + table["prompt"].astype(str))
    votes.to_csv(path := tmp_path / "votes.csv", index=False)
    assert CliRunner().invoke(app, ["infer", str(path), "--out", str(tmp_path / "out")]).exit_code == 0
    expected = infer_ranking(votes, per_task=True)
    for name, table, columns in (
        ("ranking", expected.items, ["score", "controlled_score"]),
        ("pairs", expected.pairs, ["win_rate_low", "votes_needed"]),
    ):
        assert pd.read_csv(tmp_path / "out" / f"{name}.csv")[columns].to_numpy() == pytest.approx(
            table[columns].to_numpy()
        )


def test_one_question_id_under_several_pairs_is_their_prompt_and_a_reason_is_kept(tmp_path):
    rows = [
        (at, a, b, f"{a} says {at}", f"{b} says {at}", "model_a", "ana", "Clearer")
        for at in range(4)
        for a, b in ("xy", "yz")
    ]
    columns = ["question_id", "model_a", "model_b", "response_a", "response_b", "winner", "judge", "reason"]
    pd.DataFrame(rows, columns=columns).to_csv(path := tmp_path / "votes.csv", index=False)
    assert CliRunner().invoke(app, ["infer", str(path), "--out", str(out := tmp_path / "out")]).exit_code == 0
    assert json.loads((out / "manifest.json").read_text())["leaderboards"][0]["prompts"] == 4
    assert json.loads((out / "preferences.jsonl").read_text().splitlines()[0])["reasons"] == ["Clearer"]


@pytest.mark.parametrize("ids", ["of tasks", "of prompts"])
def test_a_judges_file_counts_on_tasks_without_votes_as_it_does_in_python(tmp_path, ids):
    rng = np.random.default_rng(0)
    made = world(rng, [1, 0.5, 0, -1], prompts=20)
    shown = made.every_task(rng)
    votes, said = made.votes(rng, shown[:50], 2), made.table(shown, made.judge(rng, shown)).assign(model="judge")
    expected, alone = (infer_ranking(votes, per_task=True, models=each).pairs for each in (said, None))
    for name, table in (("votes", votes), ("judge", said)):
        table = table.rename(columns={"left": "model_a", "right": "model_b"})
        if ids == "of prompts":
            table = table.drop(columns="task").rename(columns={"prompt": "question_id"})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    command = ["infer", f"{tmp_path}/votes.csv", "--models", f"{tmp_path}/judge.csv", "--out", f"{tmp_path}/out"]
    assert "left out: '" not in CliRunner().invoke(app, command).output
    found = pd.read_csv(tmp_path / "out" / "pairs.csv")["win_rate_low"].tolist()
    assert found == pytest.approx(expected["win_rate_low"].tolist(), abs=1e-3)
    assert found != pytest.approx(alone["win_rate_low"].tolist(), abs=1e-2)


@pytest.mark.parametrize(("pull", "wins"), [(3, "wins the votes"), (0, "is the best model")])
def test_the_answer_says_so_if_most_of_the_lead_goes_with_length_though_the_order_stays(tmp_path, pull, wins):
    rng = np.random.default_rng(0)
    made = world(rng, [1 if pull else 3, 0], wordy=0, pull=pull, prompts=200)
    votes = made.votes(rng, made.every_task(rng), 2)
    votes.to_csv(path := tmp_path / "votes.csv", index=False)
    said = " ".join(CliRunner().invoke(app, ["infer", str(path), "--out", str(tmp_path / "out")]).output.split())
    assert f"m0 {wins}." in said
    assert ("With length held equal, m0's win rate against m1 is only" in said) == bool(pull)
