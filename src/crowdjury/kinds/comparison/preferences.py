"""Comparisons as prompt, chosen and rejected: TRL's preference format, with an explicit prompt."""

from collections import Counter
from typing import Any, NamedTuple

import pandas as pd

from crowdjury.kinds.comparison.chats import Chat, conversational, text_or_chat
from crowdjury.kinds.comparison.prompts import prompt_fields, sides_are_names
from crowdjury.kinds.training import TIE, ExportOptions, Selection, provenance, select
from crowdjury.model.fields import field_value, item_name
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, shown_value

MERGED = "merged with a task that shows the same pair"
CONFLICT = "tasks that show the same pair disagree"
SAME_SIDES = "both sides are the same"
BLANK_SIDE = "a side is blank"
BLANK_PROMPT = "the prompt is blank"
ID_PROMPT = "the prompt is only an id"
NAMES = "the sides are only names"

_NOTES = {
    ID_PROMPT: "its prompts are only ids or numbers. Add their text to the data; `infer` takes --column prompt=FIELD.",
    NAMES: (
        "its sides look like ids or names of models. If an export has their texts, give `infer` --label-config too. "
        "Otherwise add them to the data, as response_a and response_b."
    ),
}


class _Verdict(NamedTuple):
    gold: bool
    confidence: float
    votes: int
    task: Any
    row: int
    tie: bool
    prompt: list[str | Chat]
    chosen: str | Chat
    rejected: str | Chat


def obstacle(judgement: Judgement) -> str | None:
    if not any(question.kind == "comparison" for question in judgement.questions):
        return "no question is a comparison"
    return None if _questions(judgement) else "what was shown on each side is unknown"


def preferences(judgement: Judgement, options: ExportOptions) -> Selection:
    questions = _questions(judgement)
    prompts, unfit = _read_prompts(judgement, questions)
    tasks, left_out = select(judgement, list(questions.keys() - unfit.keys()), options)
    for reason in unfit.values():
        left_out[reason] += len(judgement.data)
    pairs: dict[tuple[str, str | None, frozenset[str | None]], list[_Verdict]] = {}
    columns = [tasks[name].tolist() for name in ("task", "question", "verdict", "gold", "confidence", "votes")]
    for row, task, name, verdict, gold, confidence, votes in zip(tasks.index, *columns, strict=True):
        question, data = questions[name], judgement.data[task]
        sides = [text_or_chat(shown_value(data, side)) for side in (question.left, question.right) if side]
        prompt = [part for field in prompts[name] if _filled(part := text_or_chat(field_value(data, field)))]
        if why := _flaw(sides, lacks_prompt=bool(prompts[name]) and not prompt):
            left_out[why] += 1
            continue
        chosen, rejected = reversed(sides) if verdict == "right" else sides
        found = _Verdict(gold, confidence, votes, task, row, verdict == "tie", prompt, chosen, rejected)
        pairs.setdefault((name, item_name(prompt), frozenset(map(item_name, sides))), []).append(found)

    kept = [(name, best, alike) for (name, _, _), alike in pairs.items() if (best := _merge(alike, left_out))]
    # A column has one type, so one conversation makes the whole file conversational.
    chats = any(isinstance(part, list) for _, best, _ in kept for part in (*best.prompt, best.chosen, best.rejected))
    records = [
        (conversational(best.prompt, best.chosen, best.rejected) if chats else _as_text(best))
        | {"confidence": best.confidence, "votes": sum(each.votes for each in alike)}
        | {"task": best.task, "question": name, "expert_checked": best.gold}
        | provenance(judgement, judgement.tasks.at[best.row, "model_labelled"])
        for name, best, alike in kept
    ]
    notes = [f"preferences.jsonl has no rows for {name!r}: {_NOTES[why]}" for name, why in unfit.items()]
    blank = ("", [{"role": "user", "content": ""}])
    notes += [
        f"Every prompt of {name!r} in preferences.jsonl is empty. If a field holds the prompt, "
        "pass --column prompt=FIELD to `infer`, or show it in the labeling config."
        for name in dict.fromkeys(record["question"] for record in records if record["prompt"] in blank)
    ]
    return Selection(records, left_out, pd.Index([best.row for _, best, _ in kept]), tuple(notes))


def _questions(judgement: Judgement) -> dict[str, Question]:
    return {each.name: each for each in judgement.questions if each.kind == "comparison" and each.left}


def _read_prompts(judgement: Judgement, questions: dict[str, Question]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each question's prompt fields, and why some questions give nothing to train on."""
    prompts, unfit, rows = {}, {}, judgement.data.values()
    for name, question in questions.items():
        fields = prompt_fields(question, rows)
        prompts[name] = fields or []
        if fields is None:
            unfit[name] = ID_PROMPT
        elif sides_are_names(question, fields, rows):
            unfit[name] = NAMES
    return prompts, unfit


def _filled(part: str | Chat) -> bool:
    return bool(part.strip() if isinstance(part, str) else part)


def _flaw(sides: list[str | Chat], lacks_prompt: bool) -> str | None:
    if not all(map(_filled, sides)):
        return BLANK_SIDE
    if sides[0] == sides[1]:
        return SAME_SIDES
    return BLANK_PROMPT if lacks_prompt else None


def _merge(verdicts: list[_Verdict], left_out: Counter[str]) -> _Verdict | None:
    """One verdict for a pair. Confidences are not pooled: the same people may have voted on both tasks."""
    deciding = [verdict for verdict in verdicts if verdict.gold] or verdicts
    best = max(deciding, key=lambda verdict: verdict.confidence)
    if any(other.tie != best.tie or (not best.tie and other.chosen != best.chosen) for other in deciding):
        left_out[CONFLICT] += len(verdicts)
        return None
    if best.tie:
        left_out[TIE] += len(verdicts)
        return None
    left_out.update([MERGED] * (len(verdicts) - 1))
    return best


def _as_text(verdict: _Verdict) -> dict[str, Any]:
    return {"prompt": "\n\n".join(map(str, verdict.prompt)), "chosen": verdict.chosen, "rejected": verdict.rejected}
