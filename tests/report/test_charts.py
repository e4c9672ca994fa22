from xml.etree import ElementTree

import pytest

from crowdjury.report import charts
from crowdjury.report.svg import Axis


@pytest.mark.parametrize(
    ("low", "high", "whole", "ticks"),
    [
        (0.5, 1, False, [0.5, 0.6, 0.7, 0.8, 0.9, 1]),
        (0, 0.083, False, [0, 0.02, 0.04, 0.06, 0.08]),
        (0, 1.05, True, [0, 1]),
        (-0.6, 5.6, True, [0, 2, 4]),
        (0, 104_000, True, [0, 50_000, 100_000]),
    ],
)
def test_an_axis_has_its_ticks_at_round_numbers(low, high, whole, ticks):
    assert Axis("", low, high, str, whole=whole).ticks() == ticks


def test_a_bar_stands_at_its_tick_and_is_as_tall_as_its_count():
    chart = ElementTree.fromstring(charts.votes_per_task([(3, 10), (5, 40)]))
    three, five = ({name: float(value) for name, value in bar.attrib.items()} for bar in chart.iter("rect"))
    tick = next(text for text in chart.iter("text") if text.text == "3")
    assert three["x"] + three["width"] / 2 == pytest.approx(float(tick.get("x")), abs=0.1)
    assert five["height"] == pytest.approx(4 * three["height"], abs=0.3)
    assert five["y"] + five["height"] == pytest.approx(three["y"] + three["height"], abs=0.11)


def test_a_name_and_a_link_stay_text_in_a_chart():
    name, link = '<b x="1">&', '#a"><b>'
    chart = ElementTree.fromstring(charts.easy_against_hard([charts.Point(name, 0.6, 0.5, True, link)]))
    assert chart.find("a").get("href") == link
    assert chart.find("a/polygon/title").text == f"{name}: 60% on easy tasks, 50% on hard"
    assert name in [text.text for text in chart.iter("text")]
