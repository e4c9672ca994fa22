import pytest

from crowdjury.report.formats import decimal, percent


@pytest.mark.parametrize(
    ("share", "digits", "text"),
    [(1, 1, "100%"), (0.9996, 1, ">99.9%"), (0.996, 0, ">99%"), (0.994, 0, "99%"), (0.001, 0, "<1%"), (0, 1, "0%")],
)
def test_only_certainty_is_written_as_a_hundred_or_zero_percent(share, digits, text):
    assert percent(share, digits) == text


def test_a_tiny_negative_number_is_not_written_as_minus_zero():
    assert decimal(-0.001, signed=True) == "+0.00"
