"""What stretches of time share, be they of a recording, a video or a series: how they are drawn, and their file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import json

from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.kinds.regions.view import Layer, RegionView
from crowdjury.kinds.training import TrainingFile, row_per_verdict
from crowdjury.model.questions import Question, Shown


class Timeline(NamedTuple):
    layers: list[Layer]  # each region also has `left` and `width` in percent, and `when` it is in words
    when: str


class TimelineView(RegionView):
    """For segments/templates/task.html."""

    def __init__(self, shape: Shape, many: str, time: str) -> None:
        super().__init__(shape, many)
        self.time = time  # a format for one time

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return ()

    def timeline(self, question: Question, layers: list[Layer]) -> Timeline | None:
        """From the first mark to the last."""
        if not (regions := [each for layer in layers for each in layer.regions]):
            return None
        shape = shape_for(self.shape, question)
        starts, ends = shape.rows(regions)[:, [0, shape.axes]].T
        scale = 100 / (ends.max() - starts.min() or 1)
        for each, left, width in zip(regions, (starts - starts.min()) * scale, (ends - starts) * scale, strict=True):
            each.update(left=round(left, 3), width=round(width, 3), when=self._when(each, each))
        return Timeline(layers, self._when(regions[starts.argmin()], regions[ends.argmax()]))

    def _when(self, first: Region, last: Region) -> str:
        start, end = self.time.format(first["start"]), self.time.format(last["end"])
        return f"at {start}" if start == end else f"from {start} to {end}"


def file_of_stretches(kind: str, key: str, missing: str, **defaults: Any) -> TrainingFile:
    """A line for each verdict, which lists its regions under `key`."""

    def keys(question: Question, row: Mapping[str, Any]) -> dict[str, Any]:
        found = zip(json.decode(row["verdict"]), row["region_confidence"], strict=True)
        return {
            key: [
                each
                | {"label": str(each["label"])}
                | {name: each.get(name, default) for name, default in defaults.items()}
                | {"confidence": float(chance)}
                for each, chance in found
            ]
        }

    return row_per_verdict(kind, missing, keys)
