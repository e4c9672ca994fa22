"""Each task's order, and the pairs in it that are more than a toss-up."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import pandas as pd

from crowdjury.kinds.comparison.preferences import BLANK_PROMPT, BLANK_SIDE, ID_PROMPT, SAME_SIDES
from crowdjury.kinds.comparison.prompts import prompt_fields
from crowdjury.kinds.order import items
from crowdjury.kinds.order.answers import are_compared, places
from crowdjury.kinds.training import (
    CLEAR_PREFERENCE,
    TOSS_UP,
    UNDER_THRESHOLD,
    ExportOptions,
    Selection,
    questions_of,
    select,
    weight,
)
from crowdjury.model.fields import field_value, fields_of, item_name, plain
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown

NO_PROMPT = "it is unknown which field holds the prompt"
NO_LIST = "it is unknown which field holds the items"
ACROSS = "in different buckets, which are not ordered"

_PROMPT_NAMES = ("prompt", "question", "query", "instruction")
_ADVICE = {NO_PROMPT: " Pass --label-config FILE.", NO_LIST: " Pass --label-config FILE.", ID_PROMPT: ""}


def order_keys(question: Question, row: Mapping[str, Any]) -> dict[str, Any]:
    found = places(question, row)
    return {
        "order": [each.id for each in found],
        "buckets": [each.bucket for each in found],
        "probabilities": [better.beats(worse) for better, worse in pairwise(found)],
    }


def preferences(judgement: Judgement, options: ExportOptions) -> Selection:
    """An order of n items gives up to n(n - 1)/2 rows, but says only n - 1 things. So weights are scaled by 2/n."""
    least = max(options.min_confidence, 0 if options.include_unsettled else judgement.policy.settles_at)
    questions = questions_of(judgement, "order")
    tasks, left_out = select(judgement, questions, options)
    prompts = {name: shown_prompt(question, judgement) for name, question in questions.items()}
    records, rows = [], []
    for at, row in tasks.to_dict("index").items():
        question, data, fields = questions[row["question"]], judgement.data[row["task"]], prompts[row["question"]]
        prompt = prompt_of(fields, data)
        if why := _flaw(question, data, fields, prompt):
            left_out[why] += 1
            continue
        for pair in _pairs(question, row, data, left_out):
            if why := pair_flaw(pair, least):
                left_out[why] += 1
                continue
            about = {key: row[key] for key in ("votes", "status", "task", "question")} | {"expert_checked": row["gold"]}
            records.append({"prompt": prompt} | pair | about)
            rows.append(at)
    notes = [
        f"preferences.jsonl has no rows for an order: {why}.{then}" for why, then in _ADVICE.items() if left_out[why]
    ]
    return Selection(records, left_out, pd.Index(rows).unique(), tuple(notes))


def _flaw(question: Question, data: Mapping[str, Any], fields: list[str] | None, prompt: str) -> str | None:
    if fields is None:
        return ID_PROMPT
    if not question.from_config and not (fields and items.listed(question, data)):
        return NO_LIST if fields else NO_PROMPT
    return BLANK_PROMPT if fields and not prompt else None


def pair_flaw(pair: Mapping[str, Any], least: float) -> str | None:
    if not (pair["chosen"] and pair["rejected"]):
        return BLANK_SIDE
    if pair["chosen"] == pair["rejected"]:
        return SAME_SIDES
    if pair["confidence"] < least:
        return UNDER_THRESHOLD
    return TOSS_UP if pair["confidence"] < CLEAR_PREFERENCE else None


def _pairs(
    question: Question, row: Mapping[str, Any], data: Mapping[str, Any], left_out: Counter[str]
) -> Iterator[dict[str, Any]]:
    found, listed = places(question, row), items.listed(question, data)
    for better, worse in combinations(found, 2):
        if not are_compared(question, better, worse):
            left_out[ACROSS] += 1
            continue
        size = sum(are_compared(question, better, each) for each in found)
        chosen, rejected = (items.text(listed.get(each.id, {})) for each in (better, worse))
        confidence = better.beats(worse)
        yield {
            "chosen": chosen,
            "rejected": rejected,
            "confidence": confidence,
            "weight": weight(confidence) * 2 / size,
        }


def prompt_of(fields: list[str] | None, data: Mapping[str, Any]) -> str:
    return "\n\n".join(filter(None, (item_name(field_value(data, field)) for field in fields or ())))


def shown_prompt(question: Question, judgement: Judgement) -> list[str] | None:
    """Without a labeling config, the prompt is the only field of text that is named as one."""
    context = tuple(shown for shown in question.context if shown.tag != "list")
    if not question.from_config:
        rows = judgement.data.values()
        named = [name for name in fields_of(judgement.data, judgement.data) if plain(name) in _PROMPT_NAMES]
        texts = [name for name in named if all(isinstance(row.get(name, ""), str) for row in rows)]
        context = () if texts[1:] else tuple(map(Shown, texts))
    return prompt_fields(replace(question, context=context), judgement.data.values())
