"""Read a column that says who won each comparison, by the item's name or by its side."""

import re

import pandas as pd

from crowdjury.model.fields import plain
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.spelling import fold

# fmt: off
_WORDS = {
    "left": ("left", "l", "a", "modela", "first"),
    "right": ("right", "r", "b", "modelb", "second"),
    "tie": ("", "tie", "tied", "draw", "equal", "same", "both", "neither", "tiebothbad", "bothbad", "bothgood", "="),
}
# fmt: on
_SIDES = {word: side for side, words in _WORDS.items() for word in words}
_FILLER = re.compile(r"\b(is|are|the|much|slightly|better|wins|prefer|preferred|answer|response|output|option|one)\b")
_ONE_HOT = {"left": "winner_model_a", "right": "winner_model_b", "tie": "winner_tie"}


def read_sides(sheet: Sheet, column: str, left: pd.Series, right: pd.Series, titles: tuple[str, str]) -> pd.Series:
    """Left, right or tie for each row. `titles` are the columns of `left` and `right`, which may name a side too.

    The whole column is read one way or the other: with items called a and b, a mix could not be told from a slip.
    """
    winners = sheet.text(column)
    words = _SIDES | {plain(title): side for title, side in zip(titles, ("left", "right"), strict=True) if title}
    by_word = winners.map({winner: words.get(plain(winner)) for winner in winners.unique()}).astype(object)
    rows = list(zip(winners, left, right, strict=True))
    known = {row: _named_side(*row) for row in set(rows)}
    by_name = pd.Series([known[row] for row in rows], winners.index, object)
    by_name = by_name.where(by_name.notna(), by_word.where(by_word == "tie"))
    unclear = (by_name != by_word) & (winners != left) & (winners != right)
    if by_name.notna().all() and by_word.notna().all() and unclear.any():
        winner = listing([winners[unclear.idxmax()]])
        sheet.fail(
            f"the winner {winner} may be an item or a side. Spell it as the item, or write left and right.",
            unclear.idxmax(),
        )
    for sides in (by_name, by_word):
        if sides.notna().all():
            return sides
    row = min(by_name.isna(), by_word.isna(), key=sum).idxmax()
    return sheet.fail(
        f"the winner {listing([winners[row]])} is neither side ({listing([left[row], right[row]])}). "
        f"Column {column!r} must hold the winning item throughout, or else left and right; a tie is empty or 'tie'. "
        "Map other words with `sides` in the config file, or pass --column label=NAME if these are labels.",
        row,
    )


def side_of_choice(choice: str) -> str | None:
    """The side that a form's choice names, as "Response A is better" does. None if its words leave any doubt."""
    word = plain(_FILLER.sub("", choice.lower().replace("_", " ")))
    return (_SIDES | {"1": "left", "model1": "left", "2": "right", "model2": "right"}).get(word) if word else None


def one_hot_columns(sheet: Sheet) -> dict[str, str]:
    """Chatbot Arena's other form: a column for each outcome, with a 1 in the one that came about."""
    found = {side: column for side, name in _ONE_HOT.items() if (column := sheet.column(name))}
    return found if {"left", "right"} <= found.keys() else {}


def read_one_hot(sheet: Sheet, columns: dict[str, str]) -> pd.Series:
    marks = pd.DataFrame({side: sheet.text(name).map(fold).isin(["1", "true"]) for side, name in columns.items()})
    if (wrong := marks.sum(axis=1) != 1).any():
        sheet.fail(f"exactly one of {listing(columns.values())} must be 1.", wrong.idxmax())
    return marks.idxmax(axis=1).astype(object)


def _named_side(winner: str, left: str, right: str) -> str | None:
    if not winner:
        return None
    if winner not in (left, right):
        winner, left, right = fold(winner), fold(left), fold(right)
    # Naming the winner of an item against itself does not say which side won.
    return "tie" if winner == left == right else "left" if winner == left else "right" if winner == right else None
