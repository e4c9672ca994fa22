"""Comparisons as prompt, chosen and rejected: TRL's preference format, with an explicit prompt."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from crowdjury.files.selection import TIE, ExportOptions, Selection, select
from crowdjury.judge.judgement import Judgement
from crowdjury.judge.layout import field_value, item_name
from crowdjury.labelstudio.questions import Question

MERGED = "merged with a task that shows the same pair"
CONFLICT = "tasks that show the same pair disagree"
SAME_SIDES = "both sides are the same"
BLANK_SIDE = "a side is blank"


class _Verdict(NamedTuple):
    gold: bool
    confidence: float
    votes: int
    task: Any
    tie: bool
    chosen: Any
    rejected: Any


def obstacle(judgement: Judgement) -> str | None:
    if not any(reading.comparison for reading in judgement.readings):
        return "no question is a comparison"
    return None if _questions(judgement) else "what was shown on each side is unknown"


def preferences(judgement: Judgement, options: ExportOptions) -> Selection:
    questions = _questions(judgement)
    tasks, left_out = select(judgement, list(questions), options)
    pairs: dict[tuple[str, str, frozenset[str]], list[_Verdict]] = {}
    columns = [tasks[name].tolist() for name in ("task", "question", "verdict", "gold", "confidence", "votes")]
    for task, name, verdict, gold, confidence, votes in zip(*columns, strict=True):
        question, data = questions[name], judgement.data[task]
        sides = [field_value(data, side.field) for side in (question.left, question.right) if side]
        texts = frozenset(item_name(side) or "" for side in sides)
        if "" in texts or len(texts) == 1:
            left_out[BLANK_SIDE if "" in texts else SAME_SIDES] += 1
            continue
        chosen, rejected = reversed(sides) if verdict == "right" else sides
        found = _Verdict(gold, confidence, votes, task, verdict == "tie", chosen, rejected)
        pairs.setdefault((name, _prompt(question, data), texts), []).append(found)

    records = [
        {"prompt": prompt, "chosen": best.chosen, "rejected": best.rejected, "confidence": best.confidence}
        | {"votes": sum(verdict.votes for verdict in verdicts), "task": best.task, "question": name}
        for (name, prompt, _), verdicts in pairs.items()
        if (best := _merge(verdicts, left_out))
    ]
    # A column has one type, so the file is conversational only if every row is.
    chats = all(_is_chat(record[side]) for record in records for side in ("chosen", "rejected"))
    return Selection([record | (_as_chat(record) if chats else _as_text(record)) for record in records], left_out)


def _questions(judgement: Judgement) -> dict[str, Question]:
    return {each.question.name: each.question for each in judgement.readings if each.comparison and each.question.left}


def _prompt(question: Question, data: Mapping[str, Any]) -> str:
    return "\n\n".join(filter(None, (item_name(field_value(data, shown.field)) for shown in question.context)))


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


def _is_chat(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(turn, dict) and {"role", "content"} <= turn.keys() for turn in value)
    )


def _as_text(record: Mapping[str, Any]) -> dict[str, Any]:
    return {side: item_name(record[side]) for side in ("chosen", "rejected")}


def _as_chat(record: Mapping[str, Any]) -> dict[str, Any]:
    """The turns that both conversations open with are the prompt."""
    chosen, rejected = (
        [{"role": turn["role"], "content": turn["content"]} for turn in record[side]] for side in ("chosen", "rejected")
    )
    shared = 0
    while shared < min(len(chosen), len(rejected)) - 1 and chosen[shared] == rejected[shared]:
        shared += 1
    prompt = chosen[:shared] or [{"role": "user", "content": record["prompt"]}]
    return {"prompt": prompt, "chosen": chosen[shared:], "rejected": rejected[shared:]}
