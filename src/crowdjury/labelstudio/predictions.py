"""Write verdicts as a Label Studio prediction, and tell when a stored one is out of date."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from crowdjury import kinds
from crowdjury.labelstudio.tasks import MODEL_VERSION, our_meta
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Prediction

FORMAT = 1
# Every vote nudges every score and writes are slow, so a smaller move is not written.
SCORE_TOLERANCE = 0.05

# Tabs filter by substring, so a token is part of no other token and of no ordinary text.
HARD = "cj_hard"
# The Data Manager's cell shows three lines. These fill what the verdict leaves, and so keep the JSON out of sight.
RULES = f" {'_' * 60}" * 2
LONGEST_HEADLINE = 60  # characters of a typed text, so that its confidence still fits the cell


class Verdict(NamedTuple):
    question: Question
    label: str
    confidence: float
    status: str
    hard: bool
    votes: int
    details: Mapping[str, Any] = {}  # its kind's `meta_columns`


class NewPrediction(NamedTuple):
    """A prediction that is yet to be stored."""

    score: float | None
    result: list[dict[str, Any]]
    questions: Sequence[Question] = ()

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


def new_prediction(verdicts: Sequence[Verdict], status: str, *, withhold: bool = False) -> NewPrediction:
    """`status` is the whole task's. A withheld verdict leaves the flags, and nothing that could be pre-selected."""
    flags = [status_token(status), *([HARD] if any(verdict.hard for verdict in verdicts) else [])]
    score = round(min(verdict.confidence for verdict in verdicts), 4)
    questions = [verdict.question for verdict in verdicts]
    first, *rest = linked(questions, [item for verdict in verdicts for item in _items(verdict, flags, withhold)])
    # The Data Manager prints a result as JSON, and only its start fits the cell. PostgreSQL puts short keys first.
    result = [{"is": _headline(verdicts, withhold), **first}, *rest]
    return NewPrediction(score, result, questions)


def result_items(
    question: Question, answer: str, details: Mapping[str, Any] | None = None
) -> list[dict[str, Any]] | None:
    """An answer as the editor submits it, or None if the control cannot show it."""
    kind = kinds.of(question)
    place = {"from_name": question.name, "to_name": kind.codec.submitted_to(question), "type": question.type}
    values = kind.codec.write(question, answer)
    if values is None:
        return None
    return kind.codec.finish(question, [place | {"value": value} for value in values], details or {})


def linked(questions: Iterable[Question], result: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A whole result, in which the answers about a region have that region's id."""
    for question in questions:
        result = kinds.of(question).codec.link(question, result)
    return result


def metas(result: Any) -> dict[str, dict[str, Any]]:
    """Our `meta` for each question of a stored result."""
    items = result if isinstance(result, list) else []
    return {str(item.get("from_name")): our_meta(item) for item in items if our_meta(item)}


def compare(stored: Prediction, wanted: NewPrediction) -> Change:
    old, new = metas(stored.result), metas(wanted.result)
    if old.keys() != new.keys() or len(stored.result or ()) != len(wanted.result):
        return Change.VOTES
    changes = [_compare(question, stored.result, wanted.result) for question in wanted.questions]
    moved = abs((stored.score or 0) - (wanted.score or 0)) > SCORE_TOLERANCE
    return min([*changes, Change.DRIFT if moved else Change.NONE])


def _compare(question: Question, *results: list[dict[str, Any]]) -> Change:
    kind = kinds.of(question)
    stored, wanted = (
        [item for item in result if isinstance(item, dict) and item.get("from_name") == question.name]
        for result in results
    )
    old, new = our_meta(stored[0]), wanted[0]["meta"]
    if old.get("votes") != new["votes"] or ("verdict" in old) != ("verdict" in new):
        return Change.VOTES
    nudged = old.get("verdict") != new.get("verdict") and kind.distance.barely_moved(
        question, old["verdict"], new["verdict"]
    )
    keys = ("type", "to_name") if nudged else ("type", "to_name", "value")
    if any(one.get(key) != other[key] for one, other in zip(stored, wanted, strict=False) for key in keys):
        return Change.VERDICT
    if any(old.get(key) != new[key] for key in ("format", "status", "hard", "flags")):
        return Change.VERDICT
    moved = abs(old.get("confidence", 0) - new["confidence"]) > SCORE_TOLERANCE
    return Change.DRIFT if moved or kind.codec.meta_moved(old, new) else Change.NONE


def _headline(verdicts: Sequence[Verdict], withhold: bool) -> str:
    """Every question's verdict in one line, for people. We never read it back."""
    said = [
        f"{f'{verdict.question.name}: ' if len(verdicts) > 1 else ''}{_in_words(verdict)} {verdict.confidence:.0%}"
        for verdict in verdicts
    ]
    return (
        f"{'withheld' if withhold else ' | '.join(said)} ({_votes(max(verdict.votes for verdict in verdicts))}){RULES}"
    )


def _in_words(verdict: Verdict) -> str:
    kind = kinds.of(verdict.question)
    if kind.codec.typed_answers and len(verdict.label) > LONGEST_HEADLINE:
        return f"{verdict.label[:LONGEST_HEADLINE]}…"
    return kind.view.text(verdict.question, verdict.label) if kind.codec.json_answers else verdict.label


def _votes(count: int) -> str:
    return f"{count} vote{'' if count == 1 else 's'}"


def _items(verdict: Verdict, flags: list[str], withhold: bool) -> list[dict[str, Any]]:
    """The first item carries our `meta`. A verdict that needs no item, or is withheld, gets a blank one."""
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
    if not withhold:
        meta |= {"text": [f"{_in_words(verdict)} {verdict.confidence:.0%} ({votes})"], "verdict": verdict.label}
        meta |= verdict.details
    first, *rest = (
        (not withhold and result_items(question, verdict.label, verdict.details)) or result_items(question, "") or []
    )
    return [item | {"to_name": question.to_name} for item in ({"meta": meta} | first, *rest)]
