"""Run the region engine on one question's votes."""

from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd
from msgspec import json

from crowdjury.engines import regions
from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.engines.regions.points import Pointlike
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.regions.codec import MOST, RegionsCodec
from crowdjury.kinds.regions.scale import REACH, shape_for
from crowdjury.model.parameters import NeedsFullFit, Parameters


class RegionsEngine(Engine):
    task_columns: ClassVar[tuple[str, ...]] = ("missing", "region_confidence")
    worker_columns = ("misses", "false_marks")

    def __init__(self, codec: RegionsCodec) -> None:
        self.codec = codec
        if isinstance(codec.shape, Pointlike):
            self.task_columns += ("reach",)  # type: ignore[misc]

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine or votes.policy.label_map:
            raise ValueError(f"{votes.question.kind} take no `engine` and no `label_map`, so remove that key")
        cast, gold = votes.decoded(json.decode)
        shared, found = regions.fit(cast, self._shape(votes), gold, votes.policy.tolerance, _most(votes))
        verdicts = self._verdicts(votes, cast, gold, found)
        return Fit(Parameters(shared, whole_only=cast.empty), found.workers, found.converged, verdicts=verdicts)

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared, (cast, gold) = parameters.shared_as(regions.RegionParameters), votes.decoded(json.decode)
        if not {region["label"] for answer in (*cast["answer"], *gold) for region in answer} <= set(shared.labels):
            raise NeedsFullFit("one of the labels is new since the last full fit")
        return self._verdicts(votes, cast, gold, regions.predict(shared, cast, self._shape(votes), gold, _most(votes)))

    def spelt(self, shape: Shape, answer: list[Region], marks: list[Region]) -> list[Region]:
        """A verdict's regions as the editor would give them."""
        return self.codec.with_extras(answer, marks)

    def _shape(self, votes: Votes) -> Shape:
        return shape_for(self.codec.shape, votes.question)

    def _verdicts(self, votes: Votes, cast: pd.DataFrame, gold: pd.Series, found: regions.RegionVerdicts) -> Verdicts:
        marks: dict[Any, list[Region]] = {}
        for task, answer in (*zip(cast["task"], cast["answer"], strict=True), *gold.items()):
            marks.setdefault(task, []).extend(answer)
        known = votes.answers[votes.answers["gold"]].set_index("task")["value"].to_dict()
        verdicts, confidences, shape = [], [], self._shape(votes)
        for task, answer, chances in found.tasks[["answer", "region_confidence"]].itertuples():
            whole = self.spelt(shape, answer, marks[task])
            chance = dict(zip(map(self.codec.key, whole), chances, strict=True))
            verdicts.append(known.get(task) or self.codec.as_text(whole))
            confidences.append([round(chance[key], 3) for key in sorted(chance)])
        tasks = found.tasks.drop(columns="answer").assign(
            verdict=verdicts, label=verdicts, region_confidence=pd.Series(confidences, found.tasks.index, object)
        )
        if "reach" in self.task_columns:
            tasks["reach"] = found.reach
        attributes = votes.question.attributes | ({REACH: str(found.reach)} if found.reach else {})
        question = replace(votes.question, tolerance=found.tolerance, attributes=attributes)
        return Verdicts(question, tasks.round({"missing": 3}), found.weights)


def _most(votes: Votes) -> dict[Any, int]:
    return json.decode(votes.question.attributes.get(MOST, "{}"))
