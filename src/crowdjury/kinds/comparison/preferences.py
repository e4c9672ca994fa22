"""Comparisons as prompt, chosen and rejected: TRL's preference format, with an explicit prompt."""

import json
from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from crowdjury.kinds.comparison.about_answers import answer_length, category_field, shows_texts
from crowdjury.kinds.comparison.prompts import prompt_fields, sides_are_names
from crowdjury.kinds.comparison.side_fields import model_fields
from crowdjury.kinds.training import (
    CLEAR_PREFERENCE,
    TIE,
    TOSS_UP,
    ExportOptions,
    Selection,
    provenance,
    select,
    weight,
)
from crowdjury.model.fields import field_value, fields_of, item_name
from crowdjury.model.judgement import Judgement
from crowdjury.model.others import read_others
from crowdjury.model.questions import Question, shown_value
from crowdjury.model.statuses import SETTLED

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
Chat = list[dict[str, Any]]

# OpenAI's keys, those of Label Studio's Paragraphs, and ShareGPT's.
_KEYS = (("role", "content"), ("role", "text"), ("author", "text"), ("from", "value"))
_ROLES = {"system": "system", "user": "user", "human": "user"}
_ROLES |= dict.fromkeys(("assistant", "gpt", "bot", "ai", "model"), "assistant")


class _Verdict(NamedTuple):
    gold: bool
    confidence: float
    votes: int
    status: str
    task: Any
    row: int
    tie: bool
    prompt: list[str | Chat]
    chosen: str | Chat
    rejected: str | Chat
    side: str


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
    columns = tasks[["task", "question", "verdict", "gold", "confidence", "votes", "status"]]
    for row, task, name, verdict, gold, confidence, votes, status in columns.itertuples():
        question, data = questions[name], judgement.data[task]
        sides = [text_or_chat(shown_value(data, side)) for side in (question.left, question.right) if side]
        prompt = [part for field in prompts[name] if _filled(part := text_or_chat(field_value(data, field)))]
        if why := _why_unusable(sides, lacks_prompt=bool(prompts[name]) and not prompt):
            left_out[why] += 1
            continue
        chosen, rejected = reversed(sides) if verdict == "right" else sides
        found = _Verdict(
            gold, confidence, votes, status, task, row, verdict == "tie", prompt, chosen, rejected, verdict
        )
        pairs.setdefault((name, item_name(prompt), frozenset(map(item_name, sides))), []).append(found)

    kept = [(name, best, alike) for (name, _, _), alike in pairs.items() if (best := _merge(alike, left_out))]
    # A column has one type, so one conversation makes the whole file _as_chat.
    chats = any(isinstance(part, list) for _, best, _ in kept for part in (*best.prompt, best.chosen, best.rejected))
    origins = _Origins(judgement)
    records = [
        (_as_chat(best.prompt, best.chosen, best.rejected) if chats else _as_text(best))
        | {"confidence": best.confidence, "weight": weight(best.confidence)}
        | {"votes": sum(each.votes for each in alike), "status": best.status}
        | {"task": best.task, "question": name, "expert_checked": best.gold}
        | origins(name, alike, best)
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
    longer = [answer_length(each["chosen"]) - answer_length(each["rejected"]) for each in records]
    unequal = [
        lead > 0 for lead, (name, _, _) in zip(longer, kept, strict=True) if lead and shows_texts(questions[name])
    ]
    figures = {"chosen_is_longer": fmean(unequal)} if unequal else {}
    return Selection(records, left_out, pd.Index([best.row for _, best, _ in kept]), tuple(notes), figures=figures)


class _Origins:
    """Who wrote a row's answers, its prompt's category, and why people chose as they did.

    A column has one type, so every row has each key that the project has at all.
    """

    def __init__(self, judgement: Judgement) -> None:
        self._data, self._category = judgement.data, category_field(fields_of(judgement.data, judgement.data))
        self._authors = {
            name: model_fields(question, judgement.policy.question(name), judgement.data)
            for name, question in _questions(judgement).items()
        }
        answers = judgement.answers
        written = answers[answers["others"].astype(bool)].drop_duplicates("annotation")
        notes = {
            annotation: [text for _, text, is_note in read_others(cell) if is_note]
            for annotation, cell in zip(written["annotation"], written["others"], strict=True)
        }
        cast = answers[(answers["reason"] == "") & answers["annotation"].isin(list(notes))]
        self._reasons: dict[tuple[Any, ...], list[str]] = {}
        for annotation, *key in cast[["annotation", "task", "question", "value"]].itertuples(index=False):
            self._reasons.setdefault(tuple(key), []).extend(notes[annotation])
        self._has_reasons = any(self._reasons.values())

    def __call__(self, question: str, alike: list[_Verdict], best: _Verdict) -> dict[str, Any]:
        data, found = self._data[best.task], dict[str, Any]()
        if any(self._authors.values()):
            names = [item_name(field_value(data, field)) for field in self._authors[question] or ()] or [None, None]
            found["chosen_model"], found["rejected_model"] = reversed(names) if best.side == "right" else names
        if self._category:
            found["category"] = item_name(data.get(self._category))
        if self._has_reasons:  # of those who voted for the chosen answer
            agreeing = [each for each in alike if each.chosen == best.chosen and not each.tie]
            found["reasons"] = [
                text for each in agreeing for text in self._reasons.get((each.task, question, each.side), ())
            ]
        return found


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


def _why_unusable(sides: list[str | Chat], lacks_prompt: bool) -> str | None:
    if not all(map(_filled, sides)):
        return BLANK_SIDE
    if sides[0] == sides[1]:
        return SAME_SIDES
    return BLANK_PROMPT if lacks_prompt else None


def _merge(verdicts: list[_Verdict], left_out: Counter[str]) -> _Verdict | None:
    """One verdict for a pair. Confidences are not pooled: the same people may have voted on both tasks.

    Only the firmest verdicts decide, so that a task with a vote or two cannot cancel a settled one.
    """

    def firmness(verdict: _Verdict) -> tuple[bool, bool, bool]:
        return verdict.gold, verdict.confidence >= CLEAR_PREFERENCE, verdict.status == SETTLED

    firmest = max(map(firmness, verdicts))
    deciding = [verdict for verdict in verdicts if firmness(verdict) == firmest]
    best = max(deciding, key=lambda verdict: verdict.confidence)
    if any(other.tie != best.tie or (not best.tie and other.chosen != best.chosen) for other in deciding):
        left_out[CONFLICT] += len(verdicts)
        return None
    if best.tie or best.confidence < CLEAR_PREFERENCE:
        left_out[TIE if best.tie else TOSS_UP] += len(verdicts)
        return None
    left_out.update([MERGED] * (len(verdicts) - 1))
    return best


def _as_text(verdict: _Verdict) -> dict[str, Any]:
    return {"prompt": "\n\n".join(map(str, verdict.prompt)), "chosen": verdict.chosen, "rejected": verdict.rejected}


def text_or_chat(value: Any) -> str | Chat:
    """A dialogue between named people has no roles to train on, and becomes a transcript."""
    turns = _decoded(value)
    for who, what in _KEYS if isinstance(turns, list) and turns else ():
        if all(isinstance(turn, dict) and who in turn and what in turn for turn in turns):
            if who != "role" and not all(str(turn[who]).lower() in _ROLES for turn in turns):
                return "\n".join(f"{turn[who]}: {turn[what]}" for turn in turns)
            return [_message(_ROLES.get(str(turn[who]).lower(), turn[who]), turn[what]) for turn in turns]
    return "" if value in ([], {}) else item_name(value) or ""


def _as_chat(prompt: Iterable[str | Chat], chosen: str | Chat, rejected: str | Chat) -> dict[str, Chat]:
    """The turns that both sides open with belong to the prompt. Text before a conversation is its system message."""
    good, bad = ([_message("assistant", side)] if isinstance(side, str) else side for side in (chosen, rejected))
    shared = 0
    while shared < min(len(good), len(bad)) - 1 and good[shared] == bad[shared]:
        shared += 1
    opening = good[:shared]
    said = [turn["content"] for turn in opening]
    turns: Chat = []
    texts: list[str] = []
    for part in (*prompt, opening):
        if isinstance(part, str):
            texts += [] if part in said else [part]
        elif part and (part is opening or part != opening[: len(part)]):
            turns += [*([_message("system", "\n\n".join(texts))] if texts else []), *part]
            texts = []
    if texts or not turns:
        turns.append(_message("user", "\n\n".join(texts)))
    return {"prompt": turns, "chosen": good[shared:], "rejected": bad[shared:]}


def _message(role: Any, content: Any) -> dict[str, Any]:
    return {"role": role, "content": content}


def _decoded(value: Any) -> Any:
    """A table holds a list as JSON."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("[") else value
    except (ValueError, RecursionError):
        return value
