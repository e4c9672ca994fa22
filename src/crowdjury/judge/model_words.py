"""Say what became of a model, in the same words on the pages and in the terminal."""

from collections.abc import Iterator

from crowdjury.model.judgement import Judgement, ModelScore


def can_replace(score: ModelScore) -> str:
    """The answer to "can it replace an annotator?"."""
    if score.can_replace is not None:
        return "Yes" if score.can_replace else "No"
    if score.votes_needed is None:
        return "Too close to tell"
    return f"About {score.votes_needed:,} more second votes would tell"


def model_lines(judgement: Judgement) -> Iterator[str]:
    for score in judgement.models:
        name = score.model + (f" on {score.question}" if len(judgement.questions) > 1 else "")
        if score.agreement is None:
            yield f"Model {name}: no blind vote can be compared with its answers yet."
            continue
        people = "" if score.people_agreement is None else f", and people with each other {score.people_agreement:.0%}"
        yield (
            f"Model {name} agrees with people {score.agreement:.0%}{people}. "
            f"Can it replace an annotator? {can_replace(score)}."
        )
