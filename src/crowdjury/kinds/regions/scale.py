"""What a shape must know of its question, which holds it among its `attributes`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from crowdjury.model.questions import Question

if TYPE_CHECKING:
    from crowdjury.engines.regions.geometry import Shape

TIME_FORMAT = "time format"  # of a time series' dates
REACH = "reach of a point"  # known once the question has been judged


def shape_for(shape: "Shape", question: Question) -> "Shape":
    from crowdjury.engines.regions.points import Stretches, with_reach  # the commands start without NumPy

    if isinstance(shape, Stretches):
        shape = replace(shape, time_format=question.attributes.get(TIME_FORMAT, ""))
    return with_reach(shape, float(question.attributes.get(REACH, 0)))


def with_scale_of(question: Question, regions: Question) -> Question:
    """For a question that is asked about those regions."""
    scale = {key: each for key, each in regions.attributes.items() if key in (TIME_FORMAT, REACH)}
    return replace(question, attributes=question.attributes | scale)
