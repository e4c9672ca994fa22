"""A pair has one verdict and one confidence, in every table and on every page."""

import numpy as np
import pandas as pd
import pytest

import crowdjury
from crowdjury.engines.pairs import ENGINES
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.model.ballots import REVIEW_WORKER
from crowdjury.readmodel.result import build
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.source import answer_table

pytestmark = pytest.mark.slow


@pytest.fixture
def votes():
    """Twelve items, each pair on two tasks, the second of them mirrored. Close items mostly tie."""
    rng, rows = np.random.default_rng(0), []
    for number, (one, other) in enumerate((a, b) for a in range(12) for b in range(12) if a != b):
        for worker in range(3):
            lead = (one - other) / 2 + rng.normal(0, 1.2)
            winner = None if abs(one - other) < 2 and rng.random() < 0.8 else f"i{one if lead > 0 else other}"
            rows.append((number, f"w{worker}", f"i{one}", f"i{other}", winner))
    return pd.DataFrame(rows, columns=["task", "worker", "left", "right", "winner"])


def assert_one_verdict(tasks, pairs):
    by_pair = {frozenset((row.higher, row.lower)): row for row in pairs.itertuples()}
    for task in tasks.itertuples():
        pair = by_pair[frozenset((task.left, task.right))]
        assert pair.winner == task.winner or (pd.isna(pair.winner) and pd.isna(pair.loser) and task.side == "tie")
        assert pair.confidence == pytest.approx(task.confidence)


def with_items(result, votes):
    return result.tasks.join(votes.drop_duplicates("task").set_index("task")[["left", "right"]])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pair_has_its_tasks_verdict_and_a_tie_names_no_winner(votes, engine):
    result = crowdjury.infer_ranking(votes, engine, gold={0: None, 5: "i0"})
    assert result.pairs["winner"].isna().sum() >= (5 if engine == "cgem" else 1)
    assert_one_verdict(with_items(result, votes), result.pairs)


def test_two_items_that_meet_only_once_have_that_tasks_verdict_even_per_task():
    votes = pd.DataFrame({"task": 1, "worker": range(4), "left": "a", "right": "b", "winner": [None, None, None, "a"]})
    result = crowdjury.infer_ranking(votes, per_task=True)
    assert result.tasks["side"].tolist() == ["tie"]
    assert_one_verdict(with_items(result, votes), result.pairs)


def test_a_review_corrects_the_confidence_of_pairs_as_of_tasks(votes):
    plain = crowdjury.infer_ranking(votes)
    sheet = crowdjury.draw_review(plain, 20)
    result = crowdjury.infer_ranking(votes, review=sheet.assign(winner=np.minimum(sheet["left"], sheet["right"])))
    assert result.pairs["confidence"].median() < plain.pairs["confidence"].median() - 0.05
    assert_one_verdict(with_items(result, votes), result.pairs)


def test_in_a_project_a_chain_is_as_sure_of_each_link_as_its_page_is(public_data):
    path = public_data / "pairs" / "llmfao" / "votes.csv"
    ballots, policy = read_votes([path], InputOptions())
    judgement = judge(ballots, policy)
    assert judgement.pairs["winner"].isna().sum() > 100
    assert_one_verdict(judgement.tasks, judgement.pairs)
    result, pages = build(judgement)[0], judgement.tasks.set_index("task")
    pairs = result.rows("pairs", range(len(judgement.pairs)))
    links = [pairs[at] for pair in pairs for at in pair["chain"] or ()]
    assert len(links) > 50
    for link in links:
        assert pages.loc[link["tasks"][0], ["winner", "confidence"]].tolist() == [link["winner"], link["confidence"]]


def test_in_a_project_too_a_review_leaves_each_pair_one_confidence(votes, tmp_path):
    votes.to_csv(tmp_path / "votes.csv", index=False)
    ballots, policy = read_votes([tmp_path / "votes.csv"], InputOptions())
    plain = judge(ballots, policy)
    draws = next_reviews(plain, 20, 0, queued=False)
    shown = plain.tasks.set_index("task").loc[draws["task"]]
    sides = np.where(shown["left"] < shown["right"], "left", "right")
    given = answer_table(
        draws.index, task=draws["task"], worker=REVIEW_WORKER, question="winner", answer=sides, reason=""
    )
    judgement = judge(add_review(ballots, draws.assign(done=True), given), policy)
    assert judgement.pairs["confidence"].median() < plain.pairs["confidence"].median() - 0.05
    assert_one_verdict(judgement.tasks, judgement.pairs)
