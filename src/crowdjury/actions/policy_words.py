"""The policy's keys and values, as a form or a preview says them."""

from collections.abc import Mapping
from typing import Any

from crowdjury.model.policy import QuestionPolicy

MEANINGS = {
    "spending": "How readily a doubtful task gets another vote",
    "min_votes": "The fewest votes that a task gets",
    "max_votes": "The most votes that a task gets",
    "confidence": "Ask for votes until a verdict is this sure, in place of spending",
    "reopen": "Whether crowdjury opens and closes tasks",
    "experts": "Whose answers settle a task",
    "use_ground_truth": "Whether an annotation marked as ground truth settles its task",
    "exclude_annotators": "Whose votes are set aside",
    "exclude_since": "Whose votes are set aside from a day on",
    "models": "Whose predictions count as evidence",
    "model_annotators": "The accounts that are really models",
    "settle_on_models": "Whether a task may settle with no person's vote",
    "questions": "How to read each question",
}


def describe_key(key: str, value: Any) -> str:
    """A sentence for the value that a key will have."""
    if key == "models" and value is None:
        return f"{MEANINGS[key]}: every model."
    if value is None:
        return f"Leaves {key} unset."
    if key in MEANINGS and isinstance(value, bool | list | Mapping):
        return f"{MEANINGS[key]}: {in_words(key, value)}."
    return f"Sets {key} to {in_words(key, value)}."


def in_words(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "nobody"
    if not isinstance(value, Mapping):
        return str(value)
    if key == "exclude_since":
        return ", ".join(f"{person} from {day}" for person, day in value.items()) or "nobody"
    if key == "questions":
        return "; ".join(f"for {name}, {_settings(own)}" for name, own in value.items()) or "as the config says"
    return " and ".join(f"{old} as {new}" for old, new in value.items())


def _settings(question: Mapping[str, Any]) -> str:
    usual = QuestionPolicy().model_dump(mode="json")
    own = (f"{key} is {in_words(key, value)}" for key, value in question.items() if value != usual.get(key))
    return ", ".join(own) or "as the config says"
