"""The last words of `infer` and `export`: what was read, what was set aside, what needs attention, where it all is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from crowdjury import kinds
from crowdjury.cli.advice import error_lines, quality_lines, thin_file_notes
from crowdjury.cli.terminal import printable
from crowdjury.judge.models.words import model_lines
from crowdjury.judge.suspects import suspect_lines
from crowdjury.kinds.training import BY_MODELS, TIE, overruled_note
from crowdjury.model.ballots import DEFAULT, DRAFT, EMPTY, MISFIT, REPEATED, SAME_PREFILL, UNJUDGED
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import NOTE
from crowdjury.model.review import Quality
from crowdjury.model.statuses import COLLECTING, DOUBTFUL, NEEDS_EXPERT, NEEDS_VOTES, SETTLED
from crowdjury.sheets.sheet import listing

MAX_NOTES = 10

_STATUS_WORDS = {
    SETTLED: "settled",
    DOUBTFUL: "doubtful",
    NEEDS_VOTES: "need votes",
    NEEDS_EXPERT: "need an expert",
    COLLECTING: "collecting",
}
_SINGULAR = {
    "need votes": "needs votes",
    "need an expert": "needs an expert",
    UNJUDGED: "answer to a control that is not judged",
    MISFIT: "answer that does not fit its question",
}
_PLURAL = {noun: f"{noun}s" for noun in (DEFAULT, DRAFT, EMPTY, REPEATED, SAME_PREFILL, TIE)} | {
    UNJUDGED: "answers to a control that is not judged",
    MISFIT: "answers that do not fit their question",
}


def summary(
    judgement: Judgement, title: str, manifest: Mapping[str, Any], out: Path, names: Sequence[str], from_files: bool
) -> str:
    gold = f", and {_count(manifest['gold'], 'gold answer')}" if manifest["gold"] else ""
    people = "unknown annotators" if judgement.anonymous else _count(judgement.workers["worker"].nunique(), "annotator")
    lines = [
        f"Read {title}: {_count(manifest['votes'], 'vote')} by {people} on {_count(manifest['tasks'], 'task')}{gold}.",
        *(
            f"  {listing([each.name])}: {kinds.of(each).view.headline(judgement, each, listing)}."
            for each in judgement.questions
        ),
        *(f"  {listing([name])} was not judged: {why}." for name, why in judgement.unjudged if why != NOTE),
    ]
    if judgement.set_aside:
        lines.append(f"Set aside: {_reasons(manifest['set_aside'])}.")
    if len(judgement.statuses):
        counts = judgement.statuses["status"].value_counts()
        found = {words: counts[status] for status, words in _STATUS_WORDS.items() if status in counts}
        hard = int(judgement.statuses["hard"].sum())
        lines.append(f"Tasks: {_reasons(found)}{f'; {hard:,} hard' if hard else ''}.")
    lines += [*model_lines(judgement), *suspect_lines(judgement), *error_lines(judgement, from_files)]

    notes = manifest["warnings"]
    lines += [f"Note: {note}" for note in notes[:MAX_NOTES]]
    if len(notes) > MAX_NOTES:
        lines.append(f"Note: {len(notes) - MAX_NOTES:,} more notes are in manifest.json.")

    lines.append(f"Wrote to {out}: {', '.join(name for name in names if name not in manifest['files'])}")
    for name, written in manifest["files"].items():
        left_out = f" (left out: {_reasons(written['left_out'])})" if written["left_out"] else ""
        lines.append(f"  {name}: {_count(written['rows'], 'row')}{left_out}")
        if overruled := written["left_out"].get(BY_MODELS):
            lines.append(f"    {overruled_note(overruled)}")
        if (own := msgspec.convert(manifest["quality"][name], tuple[Quality, ...])) != judgement.review.quality:
            lines += quality_lines(own, "    its quality")
        if short := manifest["short_classes"][name]:
            lines.append(f"    too few rows to learn from: {listing([each['class'] for each in short], 8)}")
    lines += thin_file_notes(judgement, manifest, from_files)
    return "\n".join(map(printable, lines))


def _reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(
        f"{count:,} {(_SINGULAR if count == 1 else _PLURAL).get(words, words)}" for words, count in counts.items()
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
