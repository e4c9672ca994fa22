"""crowdjury review"""

from collections.abc import Iterator
from typing import Annotated

import typer

from crowdjury.actions import review as action
from crowdjury.cli.project import ProjectId, open_project
from crowdjury.cli.terminal import printable


def review(
    project_id: ProjectId,
    size: Annotated[
        int | None, typer.Option(min=1, max=200, help="How many tasks to keep waiting.", show_default="10 at first")
    ] = None,
) -> None:
    """Start a blind review by an expert, and report the quality that it has measured."""
    print_review(action.review(open_project(project_id), size))


def print_review(done: action.Reviewing) -> None:
    for line in (*_measurement(done), *(f"Note: {text}" for text in done.warnings), *_next_step(done)):
        print(printable(line))


def _measurement(done: action.Reviewing) -> Iterator[str]:
    from crowdjury.cli.advice import quality_lines

    review, target = done.judgement.review, done.judgement.policy.target_error
    if review.answered or review.skipped:
        yield f"Answered: {review.answered:,}. Verdicts corrected: {review.corrected:,}. Skipped: {review.skipped:,}."
    yield from quality_lines(review.quality)
    if review.target_met:
        yield f"The target of {target:.1%} is met, so no more tasks are added."
    elif review.reviews_needed:
        yield f"The target of {target:.1%} takes about {review.reviews_needed:,} more answers."
    elif review.answers_left:
        yield f"Answers left to give: {review.answers_left:,}."


def _next_step(done: action.Reviewing) -> Iterator[str]:
    review, most = done.judgement.review, done.judgement.policy.reviews
    if done.waiting:
        yield f"Waiting for the expert: {done.waiting:,}. Answer in order, skip what you cannot tell, stop anywhere."
    elif most is not None and len(review.draws) >= most:
        yield f"All {most:,} answers that the policy's `reviews` allows have been asked for. Raise it to go on."
    elif not review.target_met and len(review.outlook) > 1:
        yield "The review is done. For more answers, set `reviews` or `target_error`, or run `crowdjury audit`."
    elif not review.target_met:
        yield "No task with a verdict is left to review."
    yield f"Review: {done.link}"
