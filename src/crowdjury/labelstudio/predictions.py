"""Write verdicts as a Label Studio prediction, and tell when a stored one is out of date."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from crowdjury.labelstudio.questions import Question
from crowdjury.labelstudio.tasks import MODEL_VERSION, Prediction, our_meta

FORMAT = 1
# Every vote nudges every score and writes are slow, so a smaller move is not written.
SCORE_TOLERANCE = 0.05
# The same for a rank, as a share of its group's items: ranks among fewer than 20 items are exact.
RANK_TOLERANCE = 0.05

# Tabs filter by substring, so a token is part of no other token and of no ordinary text.
HARD, AUDIT = "cj_hard", "cj_audit"
# The Data Manager's cell shows three lines. These fill what the verdict leaves, and so keep the JSON out of sight.
RULES = f" {'_' * 60}" * 2
# A value's keys that mean something to Label Studio's editor, besides those that end in "labels".
EDITOR_KEYS = {
    "choices",
    "datetime",
    "item_index",
    "number",
    "ranker",
    "rating",
    "selected",
    "sequence",
    "taxonomy",
    "text",
}


class Verdict(NamedTuple):
    question: Question
    label: str
    confidence: float
    status: str
    hard: bool
    votes: int
    left_rank: int | None = None
    right_rank: int | None = None
    ranked_items: int | None = None


class Draft(NamedTuple):
    """A prediction that is yet to be stored."""

    score: float | None
    result: list[dict[str, Any]]

    def body(self) -> dict[str, Any]:
        return {"result": self.result, "score": self.score, "model_version": MODEL_VERSION}


class Change(IntEnum):
    """How a stored prediction differs from what it should be; the most urgent first."""

    VOTES = 0  # the task's own votes changed, or its verdict must be shown or withheld
    VERDICT = 1
    DRIFT = 2
    NONE = 3


def status_token(status: str) -> str:
    return f"cj_{status}"


def draft(verdicts: Sequence[Verdict], status: str, *, withhold: bool = False, audit: bool = False) -> Draft:
    """`status` is the whole task's. A withheld verdict leaves the flags, and nothing that could be pre-selected."""
    flags = [AUDIT] if audit else [status_token(status), *([HARD] if any(verdict.hard for verdict in verdicts) else [])]
    score = round(min(verdict.confidence for verdict in verdicts), 4)
    first, *rest = (_item(verdict, flags, withhold or audit) for verdict in verdicts)
    # The Data Manager prints a result as JSON, and only its start fits the cell. PostgreSQL puts short keys first.
    return Draft(score, [{"is": _headline(verdicts, withhold or audit), **first}, *rest])


def metas(result: Any) -> dict[str, dict[str, Any]]:
    """Our `meta` for each question of a stored result."""
    items = result if isinstance(result, list) else []
    return {str(item.get("from_name")): our_meta(item) for item in items if our_meta(item)}


def compare(stored: Prediction, wanted: Draft) -> Change:
    old, new = metas(stored.result), metas(wanted.result)
    if old.keys() != new.keys() or len(stored.result or ()) != len(wanted.result):
        return Change.VOTES
    items = {item["from_name"]: item for item in stored.result or ()}
    changes = [_compare_item(items[item["from_name"]], item) for item in wanted.result]
    moved = abs((stored.score or 0) - (wanted.score or 0)) > SCORE_TOLERANCE
    return min([*changes, Change.DRIFT if moved else Change.NONE])


def _compare_item(stored: dict[str, Any], wanted: dict[str, Any]) -> Change:
    old, new = stored["meta"], wanted["meta"]
    if old.get("votes") != new["votes"] or ("verdict" in old) != ("verdict" in new):
        return Change.VOTES
    if any(stored.get(key) != wanted[key] for key in ("value", "type", "to_name")):
        return Change.VERDICT
    if any(old.get(key) != new[key] for key in ("format", "status", "hard", "flags")):
        return Change.VERDICT
    slack = RANK_TOLERANCE * new.get("ranked_items", 0)
    ranks_moved = any(
        (key in old) != (key in new) or abs(old.get(key, 0) - new.get(key, 0)) > slack
        for key in ("left_rank", "right_rank")
    )
    moved = abs(old.get("confidence", 0) - new["confidence"]) > SCORE_TOLERANCE
    return Change.DRIFT if ranks_moved or moved else Change.NONE


def _headline(verdicts: Sequence[Verdict], withhold: bool) -> str:
    """Every question's verdict in one line, for people. We never read it back."""
    said = [
        f"{f'{verdict.question.name}: ' if len(verdicts) > 1 else ''}{verdict.label} {verdict.confidence:.0%}"
        for verdict in verdicts
    ]
    return (
        f"{'withheld' if withhold else ' | '.join(said)} ({_votes(max(verdict.votes for verdict in verdicts))}){RULES}"
    )


def _votes(count: int) -> str:
    return f"{count} vote{'' if count == 1 else 's'}"


def _item(verdict: Verdict, flags: list[str], withhold: bool) -> dict[str, Any]:
    question, votes = verdict.question, _votes(verdict.votes)
    meta: dict[str, Any] = {
        "text": [f"withheld ({votes})"],
        "by": MODEL_VERSION,
        "format": FORMAT,
        "status": verdict.status,
        "hard": verdict.hard,
        "votes": verdict.votes,
        "confidence": round(verdict.confidence, 4),
        "flags": flags,
    }
    value = _nothing_selected(question)
    if not withhold:
        value = {"selected": verdict.label} if question.kind == "pairwise" else {"choices": [verdict.label]}
        meta |= {"text": [f"{verdict.label} {verdict.confidence:.0%} ({votes})"], "verdict": verdict.label}
        if verdict.left_rank and verdict.right_rank:
            meta |= {key: getattr(verdict, key) for key in ("left_rank", "right_rank", "ranked_items")}
    return {
        "meta": meta,
        "from_name": question.name,
        "to_name": question.to_name,
        "type": question.kind,
        "value": value,
    }


def _nothing_selected(question: Question) -> dict[str, Any]:
    """Validation demands that a Pairwise value has `selected`, and the editor fails on any but left or right.

    Validation also takes a value under the control's name, where the editor does not look.
    """
    if question.kind != "pairwise":
        return {"choices": []}
    editor_looks = question.name in EDITOR_KEYS or question.name.endswith("labels")
    return {} if editor_looks else {question.name: {"selected": "none"}}
