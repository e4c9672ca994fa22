"""A stretch is `start`, `end` and `label`, with its times as the editor wrote them: numbers, or dates in the series'
`timeFormat`. An instant starts where it ends.
"""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import json

from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.engines.regions.points import STRETCH
from crowdjury.engines.regions.times import is_readable
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import RegionsCodec, RegionTables, distance_of
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.kinds.regions.scale import TIME_FORMAT, shape_for
from crowdjury.kinds.regions.timeline import TimelineView, file_of_stretches
from crowdjury.kinds.tables import Seen
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

# Why an answer is not a vote.
BAD_TIME = "whose times are out of order, or fit neither the timeFormat nor, without one, ISO 8601"
LARGEST_TIME = 1e30


class SeriesTables(RegionTables):
    def claim(self, question: Question, seen: Seen) -> Question | str:
        """Nothing in 03/04 says which is the day."""
        rows = (STRETCH.row(each) for answer, _ in seen for each in json.decode(answer or "[]"))
        if any(math.isnan(start) for start, _ in rows):
            return "its dates are not in ISO 8601, so it is judged only with --label-config"
        return super().claim(question, seen)


class SeriesCodec(RegionsCodec):
    types, shape, tables = ("timeserieslabels",), STRETCH, SeriesTables()
    limits = (*RegionsCodec.limits, BAD_TIME)
    nowhere: ClassVar = {"start": 0, "end": 0, "instant": True}

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "timeseries":
            return "crowdjury judges TimeSeriesLabels only on a TimeSeries"
        if not is_readable(time_format := target.get("timeformat")):
            return f"crowdjury cannot read dates in the timeFormat {time_format!r}"
        return self.with_labels(control, replace(question, attributes=question.attributes | {TIME_FORMAT: time_format}))

    def place(self, value: Value) -> Region | None:
        ends: list[Any] = [value.get(key) for key in STRETCH.fields]
        if all(isinstance(each, int | float) and abs(each) <= LARGEST_TIME for each in ends):
            ends = [int(each) if abs(each) <= 2**53 and not each % 1 else float(each) for each in ends]
        elif not all(isinstance(each, str) for each in ends):
            return None
        return dict(zip(STRETCH.fields, ends, strict=True))

    def write(self, question: Question, answer: str) -> list[Value]:
        values = super().write(question, answer)
        return [value | {"instant": value["start"] == value["end"]} for value in values] if answer else values

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        answers, shape = super().interpret(question, policy, answers), shape_for(STRETCH, question)
        sound = [
            all(-math.inf < start <= end < math.inf for start, end in map(shape.row, json.decode(text)))
            for text in answers["answer"]
        ]
        return answers.assign(reason=answers["reason"].where(np.array(sound, bool), BAD_TIME))


class SeriesEngine(RegionsEngine):
    def spelt(self, shape: Shape, answer: list[Region], marks: list[Region]) -> list[Region]:
        """Each end goes to the nearest that somebody gave. So it is a time that the series has, in its own spelling."""
        if not answer:
            return answer
        marks = [each for each in marks if isinstance(each["start"], str)] or marks
        given = sorted(
            {pair for each in marks for pair in zip(shape.row(each), (each["start"], each["end"]), strict=True)}
        )
        nearest = abs(shape.rows(answer)[..., None] - [time for time, _ in given]).argmin(axis=-1)
        return [
            each | {"start": given[start][1], "end": given[end][1]}
            for each, (start, end) in zip(answer, nearest, strict=True)
        ]


_CODEC = SeriesCodec()
KIND = Kind(
    "series",
    _CODEC,
    distance_of(STRETCH),
    SeriesEngine(_CODEC),
    TimelineView(STRETCH, "stretches", "{}"),
    {"series.jsonl": file_of_stretches("series", "stretches", "no question marks stretches of a time series")},
)
