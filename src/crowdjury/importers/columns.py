"""What a table's columns look like, by their names and their cells. Checks and proposals rest on this."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdjury.model.fields import plain
from crowdjury.sheets.scales import SCALE_WORDS, SCALES, numbers_of
from crowdjury.sheets.sheet import Sheet, as_text
from crowdjury.sheets.source import NOTE_COLUMNS
from crowdjury.sheets.spelling import fold
from crowdjury.sheets.times import is_time

MISSING = ("NA", "NaN", "nan", "<NA>", "#N/A")  # as R, pandas and Excel write an empty cell
PERSON = "annotator|worker|rater|judge|coder|labell?er|reviewer|evaluator|grader|turker"
# A column or a sheet that sums people up, or that they worked from.
NO_PERSON = re.compile(
    "gold(en)?(?![a-z])|goldlabel|truth|final|majority|consensus|adjudic|resolved|agree|predict|expected|correct|summary|total|average|template"
    r"|master(?![a-z])|merged|combined|instruction|guideline|readme|\b(mean|median|avg|all)\b",
    re.IGNORECASE,
)
MOST = 0.65  # of a form's columns: what that many have in common, its tasks have
_STEP = re.compile(r"(-?\d|10)( .*)?")
_FACTS = {"id", "uid", "idx", "index", "num", "no", "number", "row", "batch", "session", "order", "count", "length"}
_FACTS |= {"age", "gender", "sex", "country", "year", "consent", "skipped", "duplicate", "status", "confidence"}
_WHOLE = re.compile(r"^(-?[0-9]+)\.0$")
_SAMPLE = 2000  # cells, that show what a column holds
_SENTENCE = re.compile(r"(\S+\s+){3}\S|[^\x00-\u2e7f]{10}")  # four words, or as much in a script without spaces


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def is_fact(column: str) -> bool:
    """Whether a name says that the column is no answer: a time, a note, a serial number or a fact about a person."""
    words = words_of(column.replace("#", " no"))
    return is_time(column) or plain(column) in NOTE_COLUMNS or (len(words) < 6 and bool({*words[-1:]} & _FACTS))


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text[:200])) and not text.startswith(("[", "{"))


def answers_in(sheet: Sheet, column: str) -> pd.Series:
    """A column of a wide table, where a gap may be spelt out, and where pandas writes 1 as 1.0 because of the gaps."""
    text = sheet.text(column)
    read = {cell: "" if cell in MISSING else _WHOLE.sub(r"\1", cell) for cell in text.unique()}
    return pd.Series([read[cell] for cell in text.to_numpy()], text.index, object)


def is_prose(sheet: Sheet, column: str) -> bool:
    """Whether most of its cells are sentences, and hardly two are the same."""
    cells = [cell for cell in map(as_text, sheet.cells[column].to_numpy()[:_SAMPLE]) if cell]
    return 2 * len({cell for cell in cells if is_sentence(cell) and plain(cell) not in SCALE_WORDS}) > len(cells) * 1.5


def sharing(sheet: Sheet, columns: Sequence[str], one_scale: bool = False) -> list[list[str]]:
    """The filled columns in groups that use the same answers, the largest group first.

    Columns that are tasks may each keep to their own end of a scale. With `one_scale`, its steps count as one answer.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    counts = {column: own for column in columns if (own := _answers(answers_in(sheet, column), one_scale))}
    if not counts:
        return []
    rows = np.repeat(np.arange(len(counts)), [len(own) for own in counts.values()])
    answers = pd.factorize(np.array([answer for own in counts.values() for answer in own], object))[0]
    shares = csr_array(([count / own.total() for own in counts.values() for count in own.values()], (rows, answers)))
    # Two columns are linked if half of one's cells hold answers that the other has too.
    groups = connected_components((shares @ (shares > 0).T.astype(float)) >= 0.5, directed=False)[1]
    found = [[column for column, own in zip(counts, groups, strict=True) if own == group] for group in set(groups)]
    return sorted(found, key=len, reverse=True)


def on_one_scale(sheet: Sheet, columns: list[str]) -> list[str]:
    """Where most columns keep to one scale, leave out those that have none of its steps, such as an age."""
    given = {name: {*map(fold, answers_in(sheet, name).iloc[:_SAMPLE].unique())} - {""} for name in columns}
    cells = {cell: plain(cell) for own in given.values() for cell in own}
    numbered = set(filter(_STEP.fullmatch, cells))
    scales = (numbered | {cell for cell in cells if cells[cell] in words} for words in map(numbers_of, SCALES))
    fitting = max(([name for name in columns if given[name] <= scale] for scale in scales), key=len)
    used = {cell for name in fitting for cell in given[name]}
    used = {cell for own in given.values() if own & used for cell in own}  # such as "mixed" or "unsure"
    return [name for name in columns if given[name] & used] if len(fitting) >= MOST * len(columns) else columns


def _answers(cells: pd.Series, one_scale: bool) -> Counter[str]:
    counts = Counter[str]()
    filled = [cell for cell in cells.to_numpy() if cell]
    for cell, count in Counter(filled[:: len(filled) // _SAMPLE + 1]).items():
        for answer in _parts(fold(cell), one_scale):
            counts[answer] += count
    return counts


def _parts(cell: str, one_scale: bool) -> list[str]:
    """Ticks count one by one. Numbers that are no class count by their size, and lists and objects as one answer."""
    if cell.startswith(("[", "{")):
        return ["(a list)"]
    step = _STEP.fullmatch(cell)
    if one_scale and (step or plain(cell) in SCALE_WORDS):
        return ["(a number)"]
    if step:
        return [step[1]]
    if re.fullmatch(r"[-+$\u20ac\u00a3]?\d[\d.,' ]*%?", cell):
        return ["(a number)"]
    return re.split(r"\s*[;,|]\s*", cell) if len(cell) < 200 else [cell]
