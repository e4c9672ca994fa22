"""What the terminal says of the quality, and of a training file that came out nearly empty."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdjury.kinds.training import UNDER_THRESHOLD, UNSETTLED
from crowdjury.model.judgement import Judgement
from crowdjury.model.review import Quality
from crowdjury.model.statuses import SETTLED
from crowdjury.sheets.sheet import listing

NEARLY_EMPTY = 0.25  # of the verdicts that a file could hold


def quality_lines(qualities: Sequence[Quality], title: str = "Quality") -> Iterator[str]:
    for each in qualities:
        yield f"{title}{f' of {listing(each.questions)}' * (len(qualities) > 1)}: {each}."


def error_lines(judgement: Judgement, from_files: bool) -> Iterator[str]:
    review, target = judgement.review, judgement.policy.target_error
    if not review.error.rows:
        return
    if review.answered or review.skipped:
        yield f"Review: {review.answered:,} answered, {review.corrected:,} corrected, {review.skipped:,} skipped."
    yield from quality_lines(review.quality)

    def how(size: int) -> str:
        return f"pass --draw-review {size}" if from_files else "run `crowdjury review`"

    if target is None:
        if review.answers_left and not (review.error.measured or review.waiting):
            yield f"  To have an expert measure it, {how(review.answers_left)}."
    elif review.target_met:
        yield f"  The target of {target:.1%} is met."
    elif review.reviews_needed and review.unknown:
        yield f"  To learn how far off the target of {target:.1%} is, {how(review.reviews_needed)}."
    elif review.reviews_needed:
        needed = review.reviews_needed
        yield f"  The target of {target:.1%} takes about {needed:,} more of the expert's answers: {how(needed)}."
    elif review.reviews_needed is None:
        yield f"  More reviews cannot show the target of {target:.1%}: the expert has skipped too many tasks."
    else:
        yield f"  The target of {target:.1%} is for every task, and some have no vote yet."


def thin_file_notes(judgement: Judgement, manifest: Mapping[str, Any], from_files: bool) -> list[str]:
    """The one flag that would fill the emptiest training file. Only `infer` has --min-votes."""
    files = [
        (each["rows"] / (each["rows"] + each["left_out"][why]), name, why)
        for name, each in manifest["files"].items()
        for why in (UNSETTLED, UNDER_THRESHOLD)
        if why in each["left_out"]
    ]
    if not files or min(files)[0] >= NEARLY_EMPTY:
        return []
    _, name, why = min(files)
    start, policy = f"{name} is {'nearly ' if manifest['files'][name]['rows'] else ''}empty", judgement.policy
    if why == UNDER_THRESHOLD:
        return [f"{start}, as few verdicts are that sure. Lower --min-confidence."]
    waiting = judgement.statuses[(judgement.statuses["status"] != SETTLED) & (judgement.statuses["votes"] > 0)]
    short = waiting["votes"].between(2, policy.min_votes - 1)  # one person alone is no consensus
    sure = waiting.loc[short & (waiting["confidence"] >= policy.settles_at), "votes"]
    if from_files and len(sure) > len(waiting) / 2:
        return [
            f"{start}, as the policy asks for {policy.min_votes} votes a task. "
            f"To take the sure ones that have fewer, pass --min-votes {int(sure.quantile(0.25, 'lower'))}."
        ]
    return [
        f"{start}: it takes settled tasks, with {policy.min_votes} or more votes and a confidence of "
        f"{policy.settles_at:g}. To take the rest, leave out --settled-only."
    ]
