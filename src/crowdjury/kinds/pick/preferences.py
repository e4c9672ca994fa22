"""Each choice that a verdict has, against each that it lacks: as `prompt`, `chosen` and `rejected`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import pandas as pd
from msgspec import json

from crowdjury import kinds
from crowdjury.kinds.comparison.preferences import BLANK_PROMPT, ID_PROMPT
from crowdjury.kinds.order.training import NO_PROMPT, pair_flaw, prompt_of, shown_prompt
from crowdjury.kinds.task_choices import Choice, choices_of, fields_shown
from crowdjury.kinds.training import ExportOptions, Selection, TrainingFile, claiming_quality, select, weight
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

NO_PAIR = "it has none of its task's own choices, or all of them"
NO_LIST = "its task's choices are unknown"


class Rated(NamedTuple):
    choice: Choice
    is_chosen: bool
    chance: float  # that the truth has it


def rated_choices(question: Question, data: Mapping[str, Any], row: Mapping[Any, Any] | None) -> list[Rated]:
    """A task's choices, with what the verdict in `row` says of each. One that nobody chose has next to no chance."""
    listed = choices_of(question, data)
    if row is None or row["verdict"] is None:
        return [Rated(each, False, 0) for each in listed]
    chances = {tuple(path): chance for path, _, chance in json.decode(row["options"])}
    if question.kind == "pick":  # whose confidence models and the review have moved since
        chosen = {row["verdict"]}
        rest = (1 - row["confidence"]) / max(1 - chances[row["verdict"],], 1e-4)
        chances = {path: chance * rest for path, chance in chances.items()} | {(row["verdict"],): row["confidence"]}
    else:
        chosen = {*kinds.of(question).codec.chosen(row["verdict"])}
    return [Rated(each, each.path[-1] in chosen, chances.get(each.path, 0)) for each in listed]


def _questions(judgement: Judgement) -> dict[str, Question]:
    return {
        each.name: each for each in judgement.questions if each.task_choices and each.kind in ("pick", "multilabel")
    }


def _records(judgement: Judgement, options: ExportOptions) -> Selection:
    """A verdict on n choices says no more than n - 1 things, so that is the most that its rows weigh together."""
    least = max(options.min_confidence, 0 if options.include_unsettled else judgement.policy.settles_at)
    questions = _questions(judgement)
    tasks, left_out = select(judgement, questions, options)
    prompts = {name: _prompt_fields(question, judgement) for name, question in questions.items()}
    records, rows = [], []
    for at, row in tasks.to_dict("index").items():
        question, data, fields = questions[row["question"]], judgement.data[row["task"]], prompts[row["question"]]
        rated, prompt = rated_choices(question, data, row), prompt_of(fields, data)
        own = [each for each in rated if not each.choice.is_fixed]
        pairs = [*product((each for each in own if each.is_chosen), (each for each in own if not each.is_chosen))]
        if why := _flaw(question, fields, prompt) or (None if pairs else NO_PAIR if rated else NO_LIST):
            left_out[why] += 1
            continue
        about = {key: row[key] for key in ("votes", "status", "task", "question")} | {"expert_checked": row["gold"]}
        for better, worse in pairs:
            # If the truth has both or neither, either is as likely to be the better.
            confidence = round((1 + better.chance - worse.chance) / 2, 4)
            pair = {"chosen": better.choice.content, "rejected": worse.choice.content, "confidence": confidence}
            if why := pair_flaw(pair, least):
                left_out[why] += 1
                continue
            share = (len(own) - 1) / len(pairs)
            records.append({"prompt": prompt} | pair | {"weight": weight(confidence) * share} | about)
            rows.append(at)
    return Selection(records, left_out, pd.Index(rows).unique(), _notes(left_out))


def _prompt_fields(question: Question, judgement: Judgement) -> list[str] | None:
    own = {each.field for each in fields_shown(question)}
    return shown_prompt(
        replace(question, context=(*(at for at in question.context if at.field not in own),)), judgement
    )


def _flaw(question: Question, fields: list[str] | None, prompt: str) -> str | None:
    if fields is None:
        return ID_PROMPT
    if not fields:
        return None if question.from_config else NO_PROMPT
    return None if prompt else BLANK_PROMPT


def _notes(left_out: Counter[str]) -> tuple[str, ...]:
    advice = {NO_PROMPT: " Pass --label-config FILE.", ID_PROMPT: ""}
    return (
        *(f"preferences.jsonl has no rows for a choice: {why}.{then}" for why, then in advice.items() if left_out[why]),
    )


FILE = TrainingFile(
    lambda judgement: None if _questions(judgement) else "no question has choices that differ from task to task",
    claiming_quality(_records),
)
