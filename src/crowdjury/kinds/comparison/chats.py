"""Write prompts and answers as TRL takes them: text, or lists of `role` and `content` messages."""

import json
from collections.abc import Iterable
from typing import Any

from crowdjury.model.fields import item_name

Chat = list[dict[str, Any]]

# OpenAI's keys, those of Label Studio's Paragraphs, and ShareGPT's.
_KEYS = (("role", "content"), ("role", "text"), ("author", "text"), ("from", "value"))
_ROLES = {"system": "system", "user": "user", "human": "user"}
_ROLES |= dict.fromkeys(("assistant", "gpt", "bot", "ai", "model"), "assistant")


def text_or_chat(value: Any) -> str | Chat:
    """A dialogue between named people has no roles to train on, and becomes a transcript."""
    turns = _decoded(value)
    for who, what in _KEYS if isinstance(turns, list) and turns else ():
        if all(isinstance(turn, dict) and who in turn and what in turn for turn in turns):
            if who != "role" and not all(str(turn[who]).lower() in _ROLES for turn in turns):
                return "\n".join(f"{turn[who]}: {turn[what]}" for turn in turns)
            return [_message(_ROLES.get(str(turn[who]).lower(), turn[who]), turn[what]) for turn in turns]
    return "" if value in ([], {}) else item_name(value) or ""


def conversational(prompt: Iterable[str | Chat], chosen: str | Chat, rejected: str | Chat) -> dict[str, Chat]:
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
