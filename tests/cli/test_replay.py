import random
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.errors import UserError
from crowdjury.importers.reading import read_votes
from crowdjury.judge import replay as replaying
from crowdjury.sheets.options import InputOptions
from kit.processes import ROOT

pytestmark = pytest.mark.slow

TASKS = 40
CASE = ROOT / "tests" / "cases" / "replay-with-a-model"


def run(*words):
    return CliRunner().invoke(
        app, ["replay", "votes.csv", "--out", "out", "--orders", "1", *words], catch_exceptions=False
    )


def table():
    return pd.read_csv("out/replay.csv").set_index(["policy", "setting"])


@pytest.fixture(autouse=True)
def _simulated_votes():
    chance = random.Random(0)
    rows = [
        f"{task},w{worker},{'yn'[task % 2 ^ (chance.random() < 0.1)]}" for task in range(TASKS) for worker in range(6)
    ]
    Path("votes.csv").write_text("\n".join(["task,worker,label", *rows]))
    # The truth contradicts the crowd on one task in ten, which only a truth file can show.
    Path("truth.csv").write_text("\n".join(["task,label", *(f"{t},{'yn'[t % 2 ^ (t < 4)]}" for t in range(TASKS))]))


def test_replay_sets_cost_against_error_beside_the_baselines():
    assert "scored against the truth file: 40" in run("--truth", "truth.csv", "--max-votes", "5").output
    rows = table()
    ours, plain = (
        {"yours", "thrifty", "usual", "careful", "crowdjury"},
        {"tie-break", "majority", "dawid-skene", "lead"},
    )
    assert set(rows.index.get_level_values("policy")) == ours | plain
    votes = rows["votes_per_task"].droplevel("setting")
    assert 2 < votes["thrifty"] <= votes["yours"] == votes["usual"] <= votes["careful"]
    assert 2 < votes["tie-break"] < 2.4
    assert rows.loc[("majority", 5), "votes_per_task"] == rows["votes_per_task"].max() == 5
    assert 2 <= rows.loc[("crowdjury", 0.7), "votes_per_task"] < rows.loc[("crowdjury", 0.95), "votes_per_task"] < 5
    assert 10 <= rows.loc[("crowdjury", 0.9), "error_pct"] <= 15
    assert Path("out/replay.png").read_bytes().startswith(b"\x89PNG")


def test_without_truth_it_says_what_it_compares_with_and_takes_comparisons_too():
    rows = [f"w{worker},{a},{b},{a}" for worker in range(4) for a, b in ("ab", "bc", "ac")]
    Path("votes.csv").write_text("\n".join(["worker,left,right,winner", *rows]))
    assert "differs from the verdict of all the votes" in run().output
    assert (table()["error_pct"] == 0).all()


def test_a_vote_is_seen_only_after_it_was_asked_for(monkeypatch):
    dealt, rounds, judge = replaying.Replay(*read_votes([Path("votes.csv")], InputOptions())), [], replaying.judge
    monkeypatch.setattr(replaying, "judge", lambda *args, **kwargs: rounds.append(judge(*args, **kwargs)) or rounds[-1])
    row = dealt.adaptive(0.9)
    asked = 0
    for judgement in rounds:
        assert (judgement.statuses["votes"] == asked).all()
        asked = asked + judgement.statuses["wanted"]
    assert len(rounds) > 2
    assert row["votes_per_task"] == asked.mean()


def test_a_model_that_the_first_tasks_bear_out_saves_votes_on_the_later_ones():
    def votes_a_task(models):
        options = InputOptions(models=models)
        return replaying.Replay(*read_votes([CASE / "votes.csv"], options)).yours()["votes_per_task"]

    assert votes_a_task(CASE / "models.csv") < 2 < votes_a_task(None)


def test_a_lead_stops_as_soon_as_it_is_reached():
    Path("votes.csv").write_text("task,worker,label\n" + "".join(f"1,w{n},y\n2,w{n},{'yn'[n % 2]}\n" for n in range(4)))
    assert replaying.Replay(*read_votes([Path("votes.csv")], InputOptions())).lead(3)["votes_per_task"] == (3 + 4) / 2


def test_max_votes_under_the_configs_min_votes_is_refused():
    Path("crowdjury.toml").write_text("[defaults]\nmin_votes = 3")
    with pytest.raises(UserError, match="min_votes is 3, over max_votes, which is 2"):
        run("--max-votes", "2")


@pytest.mark.parametrize("by_need", [True, False])
def test_votes_that_were_gathered_by_need_keep_their_order_and_so_their_cost(by_need):
    def votes(task):
        right, wrong = "yn" if task % 2 else "ny"
        if task % 4 > 1:
            return [right, right]
        return [wrong, right, right] if by_need or task % 8 < 4 else [right, right, wrong]

    rows = [f"{t},w{(t + at) % 6},{label}" for t in range(TASKS) for at, label in enumerate(votes(t))]
    Path("votes.csv").write_text("\n".join(["task,worker,label", *rows]))
    assert ("in their own order" in run().output) == by_need
    assert (table().loc["tie-break", "votes_per_task"].item() == 2.5) == by_need
