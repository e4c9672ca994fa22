"""Run the region engine on one question's votes."""

from dataclasses import replace
from typing import Any

import pandas as pd
from msgspec import json

from crowdjury.engines import regions
from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.regions.codec import MOST, RegionsCodec
from crowdjury.model.parameters import NeedsFullFit, Parameters


class RegionsEngine(Engine):
    task_columns, worker_columns = ("missing", "region_confidence"), ("misses", "false_marks")

    def __init__(self, codec: RegionsCodec) -> None:
        self.codec = codec

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine or votes.policy.label_map:
            raise ValueError(f"{votes.question.kind} take no `engine` and no `label_map`, so remove that key")
        cast, gold = votes.decoded(json.decode)
        shared, found = regions.fit(cast, self.codec.shape, gold, votes.policy.tolerance, _most(votes))
        verdicts = self._verdicts(votes, cast, gold, found)
        return Fit(Parameters(shared, whole_only=cast.empty), found.workers, found.converged, verdicts=verdicts)

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared, (cast, gold) = parameters.shared_as(regions.RegionParameters), votes.decoded(json.decode)
        if not {region["label"] for answer in (*cast["answer"], *gold) for region in answer} <= set(shared.labels):
            raise NeedsFullFit("one of the labels is new since the last full fit")
        return self._verdicts(votes, cast, gold, regions.predict(shared, cast, self.codec.shape, gold, _most(votes)))

    def _verdicts(self, votes: Votes, cast: pd.DataFrame, gold: pd.Series, found: regions.RegionVerdicts) -> Verdicts:
        marks: dict[Any, list[Region]] = {}
        for task, answer in (*zip(cast["task"], cast["answer"], strict=True), *gold.items()):
            marks.setdefault(task, []).extend(answer)
        known = votes.answers[votes.answers["gold"]].set_index("task")["value"].to_dict()
        verdicts, confidences = [], []
        for task, answer, chances in found.tasks[["answer", "region_confidence"]].itertuples():
            whole = self.codec.with_extras(answer, marks[task])
            chance = dict(zip(map(self.codec.key, whole), chances, strict=True))
            verdicts.append(known.get(task) or self.codec.as_text(whole))
            confidences.append([round(chance[key], 3) for key in sorted(chance)])
        tasks = found.tasks.drop(columns="answer").assign(
            verdict=verdicts, label=verdicts, region_confidence=pd.Series(confidences, found.tasks.index, object)
        )
        return Verdicts(replace(votes.question, tolerance=found.tolerance), tasks.round({"missing": 3}), found.weights)


def _most(votes: Votes) -> dict[Any, int]:
    return json.decode(votes.question.attributes.get(MOST, "{}"))
