import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.review import assess, forecast, measure_error, plan_review
from crowdjury.engines.review.draws import decode
from tests.engines.review.worlds import answered, real_error, sheet, world

pytestmark = pytest.mark.slow


def random_draws(draws):
    return sum(decode(code).chance > 0 for code in draws["draw"])


def one_sheet(seed, **how):
    verdicts = world(seed, hidden=0.15, **how)
    return verdicts, answered(verdicts, sheet(verdicts, seed=seed))


def partly_filled(seed):
    verdicts = world(seed, hidden=0.15)
    return verdicts, answered(verdicts, sheet(verdicts, 200, seed).assign(done=np.arange(200) < 170))


def drawn_without_each_other(seed):
    verdicts = world(seed, hidden=0.15)
    return verdicts, answered(verdicts, pd.concat([sheet(verdicts, 70, 2 * seed + n) for n in (0, 1)]))


def worse_tasks_arrive(seed):
    new = world(seed + 1000, tasks=200, hidden=0.4)
    old = world(seed, tasks=200).assign(arrived=0)
    verdicts = pd.concat([old, new.assign(task=new["task"] + 200, arrived=1)], ignore_index=True)
    first = sheet(old, 50, seed)
    second = plan_review(answered(verdicts, first), 100, seed=seed).assign(done=True)
    return verdicts, answered(verdicts, pd.concat([first, second]))


def audited_in_between(seed):
    verdicts = world(seed, hidden=0.15)
    draws = sheet(verdicts, 25, seed)
    for size, random_only in ((45, True), (30, False)):
        more = plan_review(answered(verdicts, draws), size, seed=seed, queued=True, random_only=random_only)
        draws = pd.concat([draws, more.assign(done=True)])
    return verdicts, answered(verdicts, draws)


@pytest.mark.parametrize(
    "case",
    [
        one_sheet,
        lambda seed: one_sheet(seed, questions=4),
        partly_filled,
        drawn_without_each_other,
        worse_tasks_arrive,
        audited_in_between,
    ],
)
def test_the_interval_holds_errors_that_the_model_does_not_see(case):
    runs = [(measure_error(review), real_error(verdicts, review)) for verdicts, review in map(case, range(50))]
    # Three standard errors under 90%. The benchmark measures it more finely.
    assert np.mean([error.low <= real <= error.high for error, real in runs]) >= 0.78
    assert np.mean([error.estimate - real for error, real in runs]) == pytest.approx(0, abs=0.02)
    assert np.mean([real - error.claimed for error, real in runs]) > 0.08
    assert np.mean([error.high - error.low for error, _ in runs]) < 0.2


def test_a_queue_topped_up_after_each_answer_leaves_no_task_unreached():
    verdicts = world(0, hidden=0.15)
    draws = sheet(verdicts, 10).assign(done=False)
    for count in range(1, 41):
        review = answered(verdicts, draws.assign(done=np.arange(len(draws)) < count))
        draws = pd.concat([draws, plan_review(review, 1, queued=True)], ignore_index=True)
    error = measure_error(review)
    assert draws["task"].is_unique
    assert (error.sampled, error.unreached, error.unanswerable) == (random_draws(draws[:40]), 0, 0)
    assert 0.1 < error.high - error.low < 0.3


def test_each_subset_is_measured_by_its_own_rows():
    verdicts = world(0, tasks=2000)
    bad = (verdicts["task"] % 2 == 0).to_numpy()
    verdicts["truly"] = bad * 1.0
    review = answered(verdicts, sheet(verdicts, 200))
    assert measure_error(review, bad).estimate == pytest.approx(real_error(verdicts, review, bad), abs=0.03)
    assert measure_error(review, ~bad).low == 0
    assert 0.02 < measure_error(review, ~bad).high < 0.1
    assert measure_error(review, bad, rows=2000).high == pytest.approx(measure_error(review, bad).high / 2)
    assert not measure_error(review, verdicts["task"] < 2).measured


def test_without_answers_the_error_is_only_a_claim():
    verdicts = world(0)
    error = measure_error(answered(verdicts, sheet(verdicts).assign(done=False)))
    assert (error.measured, error.low, error.high) == (False, 0, 1)
    assert error.estimate == error.claimed == pytest.approx(1 - verdicts["confidence"].mean())


def test_a_review_of_everything_leaves_no_error():
    verdicts = world(0, tasks=4)
    review = answered(verdicts, sheet(verdicts))
    assert (measure_error(review).all_checked, measure_error(review).high) == (True, 0)
    assert forecast(review).reviews_for(0) == 0


@pytest.mark.parametrize("left_blank", [False, True])
def test_an_expert_who_skips_the_wrong_verdicts_cannot_lower_the_upper_end(left_blank):
    verdicts = world(0, hidden=0.3)
    draws, wrong = sheet(verdicts), verdicts["task"][verdicts["truly"] == 1]
    if left_blank:
        draws["done"] = ~draws["task"].isin(wrong)
    review = answered(verdicts, draws, skipped=wrong)
    error = measure_error(review)
    assert error.estimate < real_error(verdicts, review) < error.high
    assert error.unanswerable > 0.25
    assert forecast(review).reviews_for(0.1) is None


@pytest.mark.parametrize("says_when", [True, False])
def test_tasks_that_arrive_after_the_last_draw_may_all_be_wrong(says_when):
    verdicts = world(0, tasks=500)
    verdicts["truly"] = (verdicts["task"] >= 400) * 1.0
    if says_when:
        verdicts["arrived"] = verdicts["task"]
    error = measure_error(answered(verdicts, sheet(verdicts[:400])))
    assert error.unreached == pytest.approx(0.2)
    assert 0.2 < error.high < 0.27


def test_a_drawn_task_may_be_deleted():
    verdicts = world(0)
    draws = sheet(verdicts)
    error = measure_error(answered(verdicts[~verdicts["task"].isin(draws["task"][:20])], draws))
    assert (error.rows, error.sampled, error.unreached) == (380, random_draws(draws[20:]), 0)


def test_the_forecast_starts_at_the_measurement_and_foresees_the_next_sheet():
    misses = []
    for seed in range(15):
        verdicts = world(seed)
        first = sheet(verdicts, 100, seed)
        review = answered(verdicts, first)
        curve, now = forecast(review), measure_error(review)
        assert (curve.error[0], curve.high[0], curve.high[-1]) == pytest.approx((now.estimate, now.high, 0))
        assert (np.diff(curve.high) <= 0).all()
        needed = curve.reviews_for(0.05)
        assert curve.high[needed] <= 0.05 < curve.high[needed - 1]
        later = answered(verdicts, pd.concat([first, plan_review(review, 100, seed=seed).assign(done=True)]))
        misses.append((curve.error[100] - real_error(verdicts, later), curve.high[100] - measure_error(later).high))
    assert np.mean(misses, axis=0) == pytest.approx(0, abs=0.012)


def test_a_confidence_that_is_no_probability_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        assess(pd.DataFrame({"task": [1], "confidence": [np.nan]}))
