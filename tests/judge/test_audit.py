import pytest

from crowdjury.judge.audit import Claim
from kit.builders import AGREED, annotation, judged, task, tasks

DRAWN = "2026-02-01T12:00:00Z"


@pytest.mark.parametrize(
    ("after", "answered_at", "counts"),
    [
        (DRAWN, "2026-02-01T11:00:00Z", False),
        (DRAWN, DRAWN, False),
        (DRAWN, "2026-02-01T12:00:00.500000Z", True),
        (DRAWN, "2026-02-01T12:30:00+01:00", False),
        ("", "2026-02-01T11:00:00Z", True),  # the draw did not record its time
    ],
)
def test_only_an_answer_from_after_the_draw_counts(after, answered_at, counts):
    drawn = task(99, [annotation(1, "Y"), annotation(2, "Y"), annotation(9, "Y", updated_at=answered_at)])
    claims = [Claim(99, "label", "Yes", 0.97, 0.97, after)]
    audit = judged([drawn, *tasks(*AGREED)], policy={"experts": ["9"]}, claims=claims).audit
    assert (audit.answered, audit.waiting) == ((1, ()) if counts else (0, (99,)))
