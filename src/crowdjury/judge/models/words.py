"""Say what became of a model, in the same words on the pages and in the terminal."""

from collections.abc import Container, Iterable, Iterator

from crowdjury.engines.leaks import FAILED, MISDATED, UNCLEAR
from crowdjury.model.judgement import Judgement, ModelScore

_LEAKS = {
    FAILED: (
        "has seen the votes: it agrees with them more than an independent model could. Its answers count only on "
        "tasks where they are dated before every vote"
    ),
    UNCLEAR: (
        "may have seen the votes: some of its answers are undated or came after them, and the votes cannot rule it "
        "out. Those answers earn no weight and settle nothing. Answers that are dated before a task's votes do"
    ),
    MISDATED: (
        "repeats the votes more than an independent model could, even where its answers are dated before them. It "
        "earns no weight. Either it was trained on them, or people saw its answers"
    ),
}


def leak(score: ModelScore) -> str:
    """Why some of a model's answers earn no weight, to follow its name. It is "" if they all may."""
    return _LEAKS.get(score.leak_check or "", "")


def leak_warnings(scores: Iterable[ModelScore], questions: int, checking: Container[str] = ()) -> Iterator[str]:
    """Where models are `checking` single labels, a note of the check's own says what follows from UNCLEAR."""
    names: dict[str, list[str]] = {}
    for score in scores:
        if score.used and leak(score) and not (score.leak_check == UNCLEAR and score.question in checking):
            names.setdefault(leak(score), []).append(_name(score, questions))
    for reason, own in names.items():
        yield f"{'The model' if len(own) == 1 else 'Each of the models'} {', '.join(own)} {reason}."


def _name(score: ModelScore, questions: int) -> str:
    return score.model + (f" on {score.question}" if questions > 1 else "")


def can_replace(score: ModelScore) -> str:
    """The answer to "can it replace an annotator?"."""
    if score.can_replace is not None:
        return "Yes" if score.can_replace else "No"
    if score.votes_needed is None and leak(score):
        return "Only votes cast after its answers can tell"
    if score.votes_needed is None:
        return "Too close to tell"
    return f"About {score.votes_needed:,} more second votes would tell"


def model_lines(judgement: Judgement) -> Iterator[str]:
    for score in judgement.models:
        name = _name(score, len(judgement.questions))
        if score.agreement is None:
            yield f"Model {name}: no blind vote can be compared with its answers yet."
            continue
        people = "" if score.people_agreement is None else f", and people with each other {score.people_agreement:.0%}"
        yield (
            f"Model {name} agrees with people {score.agreement:.0%}{people}. "
            f"Can it replace an annotator? {can_replace(score)}."
        )
