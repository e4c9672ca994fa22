"""A model's answers beside the labels, under the names that people give them, as the p_CLASS columns that we read."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from crowdjury.importers.columns import sharing
from crowdjury.model.fields import plain
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, listing

_WORD = "(?:prob|proba|probs|probability|score|pred|conf)"
_OF_A_CLASS = re.compile(rf"(?:{_WORD}[\W_]+)?(.+?)(?:[\W_]+{_WORD})?\)?", re.IGNORECASE)
_PREDICTED = re.compile(r"(model|y)?pred(icted|iction)?(label|class)?|modellabel")
_SURE = re.compile(r"(model|pred(icted|iction)?|max)?(conf(idence)?|score|proba?|probability)")
_MOST_CLASSES, _MOST_TRIED = 200, 40


def beside_single_labels(sheet: Sheet, options: InputOptions) -> Sheet:
    """Only for a table with one column of labels and no annotators, which has no other reading."""
    if options.layout or options.kind or any(options.named("worker")) or options.named("label")[1:]:
        return sheet
    if sheet.twice or any(name.lower().startswith("p_") for name in sheet.cells):
        return sheet
    if sheet.find("worker", options) or not (label := sheet.find("label", options)):
        return sheet
    found = with_p_names(sheet, sheet.text(label).unique())
    found = _from_a_prediction(sheet, label) if found is sheet else found
    others = [name for name in found.named() if name in sheet.cells and not _PREDICTED.fullmatch(plain(name))]
    if found is sheet or any(label in group and group[1:] for group in sharing(sheet, others[:_MOST_TRIED])):
        return sheet
    used = [name for name in sheet.cells if name not in found.cells]
    sheet.notes.append(f"{sheet.where}: {listing(used, 3)} were read as a model's answers.")
    return found


def with_p_names(sheet: Sheet, labels: Iterable[str]) -> Sheet:
    """Columns such as prob_cat and prob_dog, or cat and dog, if they name most classes and share out 1 in fractions."""
    known = {plain(label): label for label in labels if plain(label)}
    names = {column: found[1] for column in sheet.cells if (found := _OF_A_CLASS.fullmatch(column))}
    own = {column: name for column, name in names.items() if plain(name) in known}
    if len(own) < max(2, len(known) / 2) or len({*map(plain, own.values())}) < len(own) or sheet.twice:
        return sheet
    values = np.column_stack([sheet.numbers(column) for column in own])
    if np.isclose(values.sum(axis=1), 1, atol=0.05).mean() < 0.9 or not (values % 1 > 0).any():
        return sheet
    return replace(sheet, cells=sheet.cells.rename(columns={column: f"p_{name}" for column, name in own.items()}))


def _from_a_prediction(sheet: Sheet, label: str) -> Sheet:
    """A predicted class and its confidence give that class's probability, and leave the others' open."""
    said, sure = (
        [name for name in sheet.cells if name != label and each.fullmatch(plain(name))] for each in (_PREDICTED, _SURE)
    )
    if len(said) != 1 or len(sure) != 1:
        return sheet
    predicted, score, labels = sheet.text(said[0]), sheet.numbers(sure[0]), {*sheet.text(label)} - {""}
    classes = sorted({*predicted} - {""})
    if not (1 < len(classes) <= _MOST_CLASSES and labels & {*classes} and score.dropna().between(0, 1).all()):
        return sheet
    if (score < 0.99 / len(labels | {*classes})).any():  # no likeliest class has so little, so it is some other score
        return sheet
    columns = {f"p_{name}": score.where(predicted == name) for name in classes}
    return replace(sheet, cells=sheet.cells.drop(columns=[*said, *sure]).assign(**columns))
