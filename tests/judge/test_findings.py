import re
import tomllib
from datetime import datetime, timedelta

import numpy as np
import pytest

from crowdjury.model.ballots import LATE
from crowdjury.model.judgement import ALIKE, DECLINED
from kit.builders import MODELS, annotation, judged, task
from kit.forms import RLHF
from kit.modelled import history


def crowd(letters_of, size=400):
    """Five people, ten tasks a day. `letters_of` may alter who is wrong on each task."""
    random, made = np.random.default_rng(0), []
    for number in range(size):
        truth, wrong = random.integers(2), letters_of(number, random.random(5) < 0.15, random)
        stamp = (datetime.fromisoformat("2026-03-01T00:00:00Z") + timedelta(days=number / 10)).isoformat()
        made.append(
            task(number, [annotation(n, "YN"[truth ^ slip], updated_at=stamp) for n, slip in enumerate(wrong, 1)])
        )
    return made


@pytest.mark.parametrize(
    ("letters", "people", "told"),
    [("LL", 1, "100% of the votes chose the left"), ("LR", 0.5, "coin tosses"), ("LR", 0.9, None)],
)
def test_comparisons_that_ignore_the_items_are_warned_of(letters, people, told):
    warnings = judged(history(models=[], letters=letters, people=people), RLHF, MODELS).warnings
    assert any(told in warning for warning in warnings) if told else not warnings


def test_an_honest_crowd_has_no_findings():
    assert judged(crowd(lambda _, wrong, __: wrong)).findings == ()


def test_two_who_answer_alike_are_named_and_not_accused():
    judgement = judged(crowd(lambda _, wrong, __: [*wrong[:4], wrong[3]]))
    [finding] = judgement.findings
    assert (finding.sort, finding.workers) == (ALIKE, (4, 5))
    assert finding.text in judgement.warnings
    assert "both be experts" in finding.text


def test_a_fall_in_accuracy_is_dated_and_its_advice_can_be_pasted_into_the_policy():
    made = crowd(lambda number, wrong, random: [*wrong[:4], wrong[4] if number < 200 else random.random() < 0.5])
    [finding] = (before := judged(made)).findings
    assert (finding.sort, finding.workers) == (DECLINED, (5,))
    assert "2026-03-18" <= finding.since <= "2026-03-24"
    advice = tomllib.loads(re.search(r"exclude_since = \{.*\}", " ".join(before.warnings))[0])
    after = judged(made, policy=advice)
    assert 170 <= after.set_aside[LATE] <= 230
    assert after.findings == ()
