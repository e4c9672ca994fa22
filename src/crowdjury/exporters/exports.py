"""Every file that a judgement can be taken away as, for the commands and for the dashboard's downloads."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from itertools import accumulate
from typing import Any

import msgspec

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.exporters import import_file, suspects, tables
from crowdjury.exporters.short_classes import short_classes
from crowdjury.judge.review import measure
from crowdjury.kinds.parts import training as parts
from crowdjury.kinds.training import ExportOptions, Selection, TrainingFile, thin_classes, together
from crowdjury.model.judgement import Judgement
from crowdjury.model.review import Error, Quality

__all__ = ["EXPORTS", "FORMAT", "MANIFEST", "TABLES", "ExportOptions", "applicable", "export_all", "export_bytes"]

# Of every file. It rises when a column or key is removed or changes its meaning, not when one is added.
FORMAT = 1
MANIFEST = "manifest.json"
# Bytes. Loaders such as Hugging Face's `datasets` take the columns and their types from the start of a file.
SAMPLED = 1_000_000


_TRAINING = {
    name: together(list(dict.fromkeys(each.training[name] for each in kinds.every() if name in each.training)))
    for kind in kinds.every()
    for name in kind.training
}
_TRAINING |= parts.FILES
_TRAINING["label-studio-import.json"] = TrainingFile(import_file.obstacle, import_file.import_tasks)
TABLES = (*tables.COLUMNS, tables.MODELS, tables.OTHERS)
EXPORTS = (*TABLES, *suspects.FILES, *_TRAINING, MANIFEST)

_DEFAULTS = ExportOptions()


def applicable(judgement: Judgement) -> tuple[str, ...]:
    """The names in EXPORTS that this judgement can be written as. The four tables and the manifest always can."""
    held = {tables.MODELS: judgement.models, tables.OTHERS: judgement.unjudged}
    obstacles = _obstacles(judgement) | suspects.obstacles(judgement)
    return tuple(name for name in EXPORTS if name not in obstacles and held.get(name, True))


def export_bytes(judgement: Judgement, name: str, options: ExportOptions = _DEFAULTS) -> bytes:
    if name not in EXPORTS:
        raise UserError(f"There is no export {name!r}. The exports are {', '.join(EXPORTS)}.")
    if why := _obstacles(judgement).get(name):
        raise UserError(f"There is no {name} for this project: {why}.")
    if name in suspects.FILES:
        return suspects.file_bytes(judgement, name)
    if name in TABLES:
        return tables.csv_bytes(tables.table(judgement, name))
    if name in _TRAINING:
        return _encode(name, _TRAINING[name].select(judgement, options))
    return _manifest(judgement, options, _select_all(judgement, options))


def export_all(judgement: Judgement, options: ExportOptions = _DEFAULTS) -> dict[str, bytes]:
    """Every applicable file, by name."""
    selections = _select_all(judgement, options)
    files = {
        name: export_bytes(judgement, name) for name in applicable(judgement) if name in (*TABLES, *suspects.FILES)
    }
    files |= {name: _encode(name, selection) for name, selection in selections.items()}
    return files | {MANIFEST: _manifest(judgement, options, selections)}


def file_error(judgement: Judgement, name: str, options: ExportOptions) -> Error:
    """The error of exactly the verdicts in a training file."""
    return _measured(judgement, name, options)[0]


def _measured(
    judgement: Judgement, name: str, options: ExportOptions, selection: Selection | None = None
) -> tuple[Error, tuple[Quality, ...]]:
    """`selection` spares choosing the verdicts again."""
    select = _TRAINING[name].select
    chosen = selection or select(judgement, options)
    error, quality = measure(judgement, lambda each: (chosen if each is judgement else select(each, options)).rows)
    own = {question for each in chosen.quality for question in each.questions}
    return error, (*(each for each in quality if own.isdisjoint(each.questions)), *chosen.quality)


def _notes(judgement: Judgement, selections: Mapping[str, Selection]) -> Iterator[str]:
    thin: dict[str, list[str]] = {}
    for name, selection in selections.items():
        yield from selection.notes
        for note in thin_classes(judgement, selection.rows):
            thin.setdefault(note, []).append(name)
    yield from (f"In {' and '.join(names)}, {note}" for note, names in thin.items())


def _figures(error: Error) -> dict[str, Any]:
    """What is only claimed gets no estimate and no interval, so that nobody can take it for a measurement."""
    return asdict(error) | ({} if error.measured else dict.fromkeys(["estimate", "low", "high"]))


def _obstacles(judgement: Judgement) -> dict[str, str]:
    return {name: why for name, export in _TRAINING.items() if (why := export.obstacle(judgement))}


def _select_all(judgement: Judgement, options: ExportOptions) -> dict[str, Selection]:
    obstacles = _obstacles(judgement)
    return {name: file.select(judgement, options) for name, file in _TRAINING.items() if name not in obstacles}


def _encode(name: str, selection: Selection) -> bytes:
    encoder = msgspec.json.Encoder()
    if not name.endswith(".jsonl"):
        return encoder.encode(selection.records if selection.document is None else selection.document)
    sizes = accumulate(len(encoder.encode(record)) + 1 for record in selection.records)
    is_long = any(size > SAMPLED for size in sizes)
    return encoder.encode_lines(_examples_first(selection.records) if is_long else selection.records)


def _examples_first(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Move up each record that is the first with some key, or with some type of value under a key."""
    seen: set[tuple[Any, ...]] = set()
    examples: list[dict[str, Any]] = []
    rest: list[dict[str, Any]] = []
    outlines: set[tuple[Any, ...]] = set()
    for record in records:
        if (outline := _outline(record)) in outlines:
            rest.append(record)
            continue
        outlines.update([outline] if outline else ())
        known = len(seen)
        seen.update(_shape(record), [(record.get("question"),)])  # each has its own classes, which are JSON by now
        (examples if len(seen) > known else rest).append(record)
    return examples + rest


def _outline(record: dict[str, Any]) -> tuple[Any, ...] | None:
    """A quick stand-in for `_shape`, for the usual record: one with nothing nested but its flat `data`."""
    data = record.get("data")
    if not isinstance(data, dict):
        return None
    types = [*map(type, record.values()), *map(type, data.values())]
    return (record.get("question"), *record, *data, *types) if types.count(dict) == 1 and list not in types else None


def _shape(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    yield *path, type(value)
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else ((0, part) for part in value):
            yield from _shape(part, (*path, key))


def _manifest(judgement: Judgement, options: ExportOptions, selections: Mapping[str, Selection]) -> bytes:
    answers, review = judgement.answers, judgement.review
    measured = {name: _measured(judgement, name, options, each) for name, each in selections.items()}
    lacking = suspects.obstacles(judgement)
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "crowdjury": version("crowdjury"),
        "policy": judgement.policy.model_dump(mode="json"),
        "options": {name: value for name, value in vars(options).items() if name != "media"},
        "tasks": len(judgement.data),
        "votes": int(((answers["reason"] == "") & ~answers["gold"]).sum()),
        "gold": int(answers["gold"].sum()),
        "set_aside": {reason: int(count) for reason, count in sorted(judgement.set_aside.items())},
        "unjudged": dict(judgement.unjudged),
        "warnings": [*judgement.warnings, *_notes(judgement, selections)],
        "files": {
            name: {
                "rows": len(selection.records),
                "left_out": dict(sorted(selection.left_out.items())),
                **selection.figures,
            }
            for name, selection in selections.items()
        },
        "short_classes": {name: list(short_classes(judgement, each.rows)) for name, each in selections.items()},
        "quality": {name: quality for name, (_, quality) in measured.items()},
        "error": {name: _figures(error) for name, (error, _) in measured.items()},
        "review": {
            "answered": review.answered,
            "skipped": review.skipped,
            "corrected": review.corrected,
            "answers_left": review.answers_left,
            "quality": review.quality,
            "error": _figures(review.error),
            "by_class": [{"question": name, "class": each, **_figures(error)} for name, each, error in review.by_class],
            "target_met": review.target_met,
            "reviews_needed": review.reviews_needed,
        },
        "models": list(dict.fromkeys(score.model for score in judgement.models)),
        "leaderboards": judgement.leaderboards,
        "suspects": [name for name in suspects.FILES if name not in lacking],
        "not_written": _obstacles(judgement),
    }
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
