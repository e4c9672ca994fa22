"""Say which models a project has, and what the policy lets them do."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement


def describe_models(judgement: "Judgement") -> Iterator[str]:
    from crowdjury.judge.models.evidence import MEASURED_SHARE
    from crowdjury.judge.models.words import model_lines

    models, policy = judgement.models, judgement.policy
    yield from model_lines(judgement)
    used = dict.fromkeys(score.model for score in models if score.used)
    if unused := dict.fromkeys(score.model for score in models if score.model not in used):
        yield f"Scores, but does not use: {', '.join(unused)}."
    if used:
        yield (
            f"Uses as evidence on labels and comparisons, as far as blind votes bear them out: {', '.join(used)}. "
            f"A task can then settle on one vote that they confirm, but a random {MEASURED_SHARE:.0%} of tasks cannot. "
            "To use none, set models = [] in the policy."
        )
        if policy.settle_on_models:
            yield "settle_on_models is true, so a task can also settle with no vote. It is marked as model-labelled."
