import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crowdjury.errors import UserError
from crowdjury.exporters.exports import ExportOptions, export_all, export_bytes, file_error
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import make_policy
from kit.builders import annotation, task, tasks
from kit.forms import BINARY

pytestmark = pytest.mark.slow

FORM = parse_config(BINARY)


def crowd(size=300, accuracy=0.85, fooled=0.0, seed=0):
    """Three voters. On a share of the tasks whose truth is No, they all take it for Yes."""
    rng = np.random.default_rng(seed)
    truth = rng.random(size) < 0.5
    seems = truth | (rng.random(size) < fooled)
    votes = seems[:, None] == (rng.random((size, 3)) < accuracy)
    rows = ["".join("Y" if vote else "N" for vote in row) for row in votes]
    return collect_ballots(tasks(*rows), FORM), ["Y" if each else "N" for each in truth]


def reviewed(ballots, truth, size, policy=None, skip=0, wait=0):
    policy = make_policy(policy or {})
    draws = next_reviews(judge(ballots, policy), size)
    answered = draws["task"][skip : size - wait]
    answers = collect_ballots([task(n, [annotation(9, truth[n], lead_time=6)]) for n in answered], FORM).answers
    return judge(add_review(ballots, draws.assign(done=draws.index < size - wait), answers), policy)


def real_error(rows, truth):
    return np.mean([label[0] != truth[number] for number, label in rows])


def test_without_a_review_the_error_is_a_claim_and_the_outlook_falls_to_nothing():
    judgement = judge(crowd()[0], make_policy({"target_error": 0.05}))
    review = judgement.review
    assert not review.error.measured and not review.target_met
    assert review.error.claimed == pytest.approx(1 - judgement.tasks["confidence"].mean())
    assert (review.outlook[0].reviews, review.outlook[-1][:2]) == (0, (300, 0))
    assert 0 < review.reviews_needed < 300
    manifest = json.loads(export_all(judgement)["manifest.json"])
    assert manifest["error"]["labels.jsonl"]["estimate"] is None


def test_a_reviews_answers_are_gold_cost_no_votes_and_are_counted():
    ballots, truth = crowd()
    judgement = reviewed(ballots, truth, 40, skip=2, wait=3)
    review = judgement.review
    assert (review.answered, review.skipped, len(review.waiting), review.seconds) == (35, 2, 3, 6)
    assert (judgement.tasks["gold"].sum(), judgement.spent, len(judgement.workers)) == (35, 900, 3)
    assert 0 < review.corrected < 35


def test_each_file_has_the_measured_error_of_its_own_rows_where_the_crowd_errs_together():
    held = []
    for seed in range(5):
        ballots, truth = crowd(200, accuracy=0.95, fooled=0.2, seed=seed)
        judgement = reviewed(ballots, truth, 60)
        for options in (ExportOptions(), ExportOptions(include_unsettled=False)):
            rows = [json.loads(line) for line in export_bytes(judgement, "labels.jsonl", options).splitlines()]
            error = file_error(judgement, "labels.jsonl", options)
            assert error.rows == len(rows) and error.high - error.low < 0.3
            assert sum(row["expert_checked"] for row in rows) == 60
            assert all(row["probabilities"][row["label"]] == pytest.approx(row["confidence"]) for row in rows)
            held.append(error.low <= real_error([(row["task"], row["label"]) for row in rows], truth) <= error.high)
    assert sum(held) >= 8  # of ten 90% intervals; benchmarks/review measures this properly


def test_a_confusion_that_the_crowd_shares_lowers_that_class_alone_and_unsettles_it():
    ballots, truth = crowd(accuracy=0.95, fooled=0.4)
    judgement = reviewed(ballots, truth, 100)
    rest = judgement.tasks[~judgement.tasks["gold"]]
    settled = (rest["status"] == "settled").groupby(rest["verdict"]).mean()
    assert settled["Yes"] < 0.1 < 0.7 < settled["No"]
    errors = {name: error for _, name, error in judgement.review.by_class}
    assert errors["Yes"].estimate > errors["No"].estimate + 0.05
    manifest = json.loads(export_bytes(judgement, "manifest.json", ExportOptions(include_unsettled=False)))
    assert "'Yes' is under-represented" in " ".join(manifest["warnings"])


def test_a_review_that_contradicts_unanimous_verdicts_unsettles_the_rest():
    ballots = collect_ballots(tasks(*["YYY", "NNN"] * 40), FORM)
    truth = ["YN"[(number + (number % 5 < 2)) % 2] for number in range(80)]
    assert set(judge(ballots, make_policy({})).statuses["status"]) == {"settled"}
    rows = reviewed(ballots, truth, 30).tasks
    assert set(rows.loc[~rows["gold"], "status"]) == {"doubtful"}


def test_a_crowd_that_is_better_than_claimed_gains_confidence():
    ballots, _ = crowd(accuracy=0.75)
    before = judge(ballots, make_policy({}))
    after = reviewed(ballots, [label[0] for label in before.tasks["label"]], 100).tasks.query("not gold")
    assert (after["confidence"] > after["untempered"]).mean() > 0.9


def test_a_target_that_is_met_settles_every_task_and_one_that_is_not_says_what_it_takes():
    ballots, truth = crowd()
    met, unmet = (reviewed(ballots, truth, 80, {"target_error": target}) for target in (0.2, 0.01))
    assert met.review.target_met and set(met.statuses["status"]) == {"settled"}
    assert not unmet.review.target_met and unmet.review.reviews_needed > 50
    assert (unmet.statuses["status"] != "settled").any()
    unvoted = replace(ballots, data={**ballots.data, "new": {}})
    assert not reviewed(unvoted, truth, 80, {"target_error": 0.2}).review.target_met


def test_a_changed_code_is_refused_by_name():
    ballots, _ = crowd(10)
    draws = pd.DataFrame({"task": [1], "draw": ["r1xyz"], "done": [True]})
    with pytest.raises(UserError, match="restore that column"):
        judge(add_review(ballots, draws, ballots.answers[:1]), make_policy({}))


def test_with_no_settings_each_answer_or_skip_leaves_one_fewer_to_give_however_bad_the_news():
    ballots, truth = crowd(200, accuracy=0.95, fooled=0.4)
    assert judge(ballots, make_policy({})).review.answers_left == 40
    assert [reviewed(ballots, truth, size, skip=2).review.answers_left for size in (15, 40)] == [25, 0]
