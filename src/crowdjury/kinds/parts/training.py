"""Each task's parts with their answers. Regions are those of the regions' own verdict, so the two files join."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from msgspec import json

from crowdjury import kinds
from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.parts.kind import places_of
from crowdjury.kinds.parts.places import (
    INDEX,
    is_asked_of,
    listed_items,
    per_part,
    places_question,
    same_places,
    silent_answer,
)
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.kinds.training import ExportOptions, Selection, file_of, questions_of, record, select
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

NO_REGIONS = "its regions are left out"


def _records(judgement: Judgement, options: ExportOptions) -> Selection:
    records, rows, left_out, tasks = [], [], Counter[str](), judgement.tasks
    for question in questions_of(judgement, kinds.PARTS).values():
        names = per_part(question).regions
        drawn = tasks[tasks["question"].isin(names) & tasks["verdict"].notna()]
        regions = defaultdict[Any, list[Region]](list)
        for task, verdict in zip(drawn["task"], drawn["verdict"], strict=True):
            regions[task] += [each for each in json.decode(verdict) if is_asked_of(question, [each["label"]])]
        # An answer about a region is no surer than the region.
        without_regions = drawn.drop(select(judgement, names, options)[0].index)["task"]
        passed, reasons = select(judgement, [question.name], options)
        kept = passed[~passed["task"].isin(without_regions)]
        left_out += reasons + Counter({NO_REGIONS: len(passed) - len(kept)})
        records += [
            record(judgement, row, parts=_parts(question, row, regions[row["task"]], judgement.data[row["task"]]))
            for row in kept.to_dict("records")
        ]
        rows += list(kept.index)
    return Selection(records, left_out, tasks.loc[rows].index)


def _parts(
    question: Question, row: Mapping[Any, Any], regions: list[Region], data: Mapping[str, Any]
) -> list[dict[str, Any]]:
    asked, parts = per_part(question), json.decode(row["verdict"])
    decode, silent = json.decode if kinds.named(asked.kind).codec.json_answers else str, silent_answer(question)
    said = [
        {"answer": decode(part.pop("label")), "confidence": float(chance)}
        for part, chance in zip(parts, row["part_confidence"], strict=True)
    ]
    unanswered = {"answer": decode(silent) if silent else None, "confidence": None}
    if not asked.regions:
        items = {each[INDEX]: each | unanswered for each in listed_items(places_question(question), data)}
        items |= {part[INDEX]: part | answer for part, answer in zip(parts, said, strict=True)}
        return [items[at] for at in sorted(items)]
    # A region with several labels is listed once for each.
    shape = shape_for(places_of(asked.regions_kind)[0].shape, question)
    distinct = list({shape.numbers(each): each for each in regions}.values())
    found = {shape.numbers(distinct[at]): said[to] for at, to in same_places(shape, distinct, parts).items()}
    return [each | found.get(shape.numbers(each), unanswered) for each in regions]


FILES = {"parts.jsonl": file_of(kinds.PARTS, "no question is asked per region or per item", _records)}
