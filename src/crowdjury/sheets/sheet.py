"""A table as it was typed, and which of its columns plays which role."""

import ast
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, NoReturn

import msgspec
import numpy as np
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.model import fields
from crowdjury.model.fields import Data, item_name, plain
from crowdjury.model.tasks import Id
from crowdjury.sheets.limits import MAX_NESTING, too_deep
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.unclear import NoColumnError

# A role's names in `plain` form, in tiers. The first tier that a table has a column of decides.
# fmt: off
NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "task": (
        ("task",), ("taskid", "questionid"), ("item", "itemid", "exampleid", "sampleid", "hitid", "instanceid"),
        ("id",), ("pairid", "docid", "documentid", "imageid", "sentenceid", "textid", "uid"), ("idx",), ("index",),
    ),
    "worker": (
        ("worker",),
        ("workerid", "annotator", "annotatorid", "judge", "rater", "raterid", "performer", "labeler", "completedby"),
        ("annotatorname", "ratername", "judgeid", "labeller", "labelerid", "coder", "coderid"),
        ("user", "userid", "username"),
    ),
    "label": (
        ("label",), ("answer", "choice", "class", "category", "vote", "annotation"), ("response", "rating"),
        ("labels",),
    ),
    "question": (("question",), ("aspect", "criterion", "dimension")),
    "left": (("left",), ("modela", "itema", "leftitem", "item1", "model1")),
    "right": (("right",), ("modelb", "itemb", "rightitem", "item2", "model2")),
    "winner": (("winner",), ("label",), ("side", "choice", "preference", "preferred", "vote", "answer", "selected")),
    "group": (("group",), ("groupid",)),
    "prompt": (("prompt",), ("instruction",), ("question",), ("query",), ("context",), ("input",)),
    "time": (),
    "truth": (("truth", "gold", "groundtruth", "truelabel", "goldlabel"),),
    "item": (("item",), ("itemid", "model")),
    "score": (("score",), ("rank",)),
}
# fmt: on
KNOWN = {name for tiers in NAMES.values() for tier in tiers for name in tier} | {"annotationid", "leadtime"}

UNNAMED = "Unnamed: "  # and its position: what pandas calls a column without a name, such as an index that it saved

_JSON_CELL = re.compile(r"""\[[\[{"']|\{["']""")
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+(e[-+]?[0-9]+)?")


@dataclass(frozen=True)
class Sheet:
    """`cells` has the user's own row numbers as its index. A cell is text, or from JSON any value, or None."""

    where: str
    cells: pd.DataFrame
    unit: str = "row"
    twice: Collection[str] = ()  # columns whose name the header repeats
    flag: str = "--column"  # the one that names this file's columns
    title: str = ""  # of a workbook's sheet
    wording: Mapping[str, str] = field(default_factory=dict)  # what a survey asked, for a column called Q7
    origin: pd.Index | None = None  # where one row was made into several: the user's number for each
    notes: list[str] = field(default_factory=list)  # for the user; every sheet made from this one adds to the same list

    def fail(self, message: str, row: int | None = None) -> NoReturn:
        raise UserError(f"{self.where if row is None else self.place(row)}: {message}")

    def place(self, row: int) -> str:
        return f"{self.where}, {self.unit} {row if self.origin is None else self.origin[row]}"

    def named(self) -> list[str]:
        """The columns that may hold answers or a task's data."""
        return [column for column in self.cells if not column.startswith(UNNAMED)]

    def column(self, name: str) -> str | None:
        """The column of this name, however its letter case and spacing differ."""
        return name if name in self.cells else next((each for each in self.cells if plain(each) == plain(name)), None)

    def given(self, name: str) -> str:
        """The column that a flag names. A * stands for any text, if just one column fits."""
        fitting = [each for each in self.cells if fnmatchcase(each, name)] if "*" in name else []
        if not (found := fitting[0] if len(fitting) == 1 else self.column(name)):
            self.fail(f"there is no column {name!r}. The columns are {listing(self.cells)}.")
        return found

    def find(self, role: str, options: InputOptions, taken: Collection[str | None] = ()) -> str | None:
        """The column that plays a role: the one that a flag names, or else one with a usual name."""
        if named := [options.key] if role == "task" and options.key else options.named(role):
            return self.given(named[0]) if named[0] else None
        claimed = {plain(entry.partition("=")[2]) for entry in options.columns}
        free = [name for name in self.cells if name not in taken and plain(name) not in claimed]
        # With --kind number, a column called `number` holds the answers.
        for tier in (*([(options.kind,)] if role == "label" and options.kind else []), *NAMES[role]):
            found = [name for name in free if plain(name) in tier]
            if len(found) > 1:
                raise NoColumnError(
                    f"{self.where}: any of {listing(found)} could be the {role} column.",
                    *([self.flag, f"{role}={name}"] for name in found),
                    advice=f"Choose with {self.flag} {role}=NAME.",
                )
            if found:
                return found[0]
        return None

    def need(self, role: str, options: InputOptions, taken: Collection[str | None] = ()) -> str:
        if not (found := self.find(role, options, taken)):
            nobody = " If nobody is named, pass --column worker= with no name." if role == "worker" else ""
            if self.lacks_header():
                self.fail(
                    f"no {role} column among {listing(self.cells)}. If that row is a vote, add a header above it."
                )
            raise NoColumnError(
                f"{self.where}: no {role} column among {listing(self.cells)}.",
                advice=f"Name it with {self.flag} {role}=NAME.{nobody}",
            )
        return found

    def lacks_header(self) -> bool:
        """Whether the names of most columns stand among their own cells too."""
        columns = self.named()[:50]
        return 2 * sum(bool((self.cells[name] == name).any()) for name in columns) > len(columns)

    def text(self, column: str) -> pd.Series:
        if column in self.twice:
            self.fail(f"two columns are named {column!r}. Rename or remove one.")
        cells = self.cells[column].to_numpy()
        quick: dict[str, Callable[[Any], str]] = {"string": str.strip, "integer": str}
        convert = quick.get(pd.api.types.infer_dtype(cells, skipna=False), as_text)
        return pd.Series(np.fromiter(map(convert, cells), object, len(cells)), self.cells.index, object)

    def numbers(self, column: str) -> pd.Series:
        """NaN for a cell that is no finite number. Spreadsheets in many countries write 2,5."""
        try:
            numbers = self.cells[column].astype(float)
        except (ValueError, TypeError, OverflowError):
            codes, typed = pd.factorize(self.text(column))
            read = pd.to_numeric(typed.str.replace(",", "."), errors="coerce")
            numbers = pd.Series(np.asarray(read, float)[codes], self.cells.index)
        return numbers.where(np.isfinite(numbers))

    def filled(self, column: str, role: str) -> pd.Series:
        values = self.text(column)
        if (blank := values == "").any():
            self.fail(
                f"the {role} (column {column!r}) is empty. Fill it in, or remove the row. Merged cells fill only "
                "their first row: in pandas, save with merge_cells=False.",
                blank.idxmax(),
            )
        return values

    def rows(self, keep: pd.Series) -> "Sheet":
        return self if keep.all() else replace(self, cells=self.cells[keep])

    def with_columns(self, columns: Mapping[str, pd.Series | str]) -> "Sheet":
        return replace(self, cells=self.cells.assign(**columns))

    def without_remarks(self) -> "Sheet":
        """Leave out lines such as "Exported on Monday", which fill only the first cell."""
        if self.unit != "row" or not (remark := (self.cells.iloc[:, 1:] == "").all(axis=1)).any():
            return self
        numbers, first = listing(remark.index[remark].tolist(), 5), listing(self.cells[remark].iloc[:1, 0])
        self.notes.append(f"{self.where}: row {numbers} holds no vote ({first}), and was left out.")
        return self.rows(~remark)

    def varying(self, columns: Iterable[str], tasks: pd.Series) -> list[str]:
        """The columns that hold two different things for one task."""
        codes = pd.factorize(tasks)[0]
        first = np.unique(codes, return_index=True)[1][codes]
        varying = []
        for column in columns:
            cells = self.cells[column].to_numpy()
            # Cells may differ only by a blank or a space. Turning them into text is slow, so look at suspects alone.
            suspects = np.flatnonzero(np.isin(codes, codes[cells != cells[first]]))
            seen: dict[int, str] = {}
            texts = zip(codes[suspects], map(as_text, cells[suspects]), strict=True)
            if any(text and seen.setdefault(task, text) != text for task, text in texts):
                varying.append(column)
        return varying

    def task_data(self, columns: Sequence[str], tasks: pd.Series) -> dict[Id, dict[str, Any]]:
        """Each task's first filled cell in these columns. Lists and objects come back from their JSON."""
        data: dict[Id, dict[str, Any]] = {task: {} for task in tasks.unique().tolist()}
        for column in columns:
            cells = self.cells[column].dropna()
            cells = cells.iloc[(cells == "").to_numpy().argsort(kind="stable")]
            owners = tasks.loc[cells.index].drop_duplicates()
            for row, task, cell in zip(owners.index, owners.tolist(), cells.loc[owners.index].tolist(), strict=True):
                data[task][column] = value = from_json(cell) if self.unit == "row" else cell
                if too_deep(value):
                    self.fail(f"{column!r} is nested deeper than the limit of {MAX_NESTING} levels.", row)
        return data


def unlike_first(values: pd.Series, tasks: pd.Series) -> pd.Series:
    """Whether each row's value differs from that in its task's first row."""
    return values != values.groupby(pd.factorize(tasks)[0]).transform("first")


def fields_of(data: Data) -> list[str]:
    return fields.fields_of(data, data)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return repr(value) if isinstance(value, float) else item_name(value) or ""


def from_json(cell: Any) -> Any:
    """A task's data from its cell. A text such as [1] stays text."""
    return decoded(cell) if isinstance(cell, str) and _JSON_CELL.match(cell) else cell


def decoded(text: str) -> Any:
    """The list or object that a text spells in JSON, or in Python as pandas saves it; or else the text."""
    if not text.startswith(("[", "{")):
        return text
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # about odd backslashes
            # NumPy leaves out the commas between texts, which Python would then run together.
            spaced = re.search(r"^\['[^',]*'\s+'", text)
            return msgspec.json.decode(
                msgspec.json.encode(ast.literal_eval(re.sub(r"'\s+'", "','", text) if spaced else text))
            )
    except (ValueError, TypeError, SyntaxError, OverflowError, RecursionError, MemoryError, msgspec.MsgspecError):
        return text


def listing(values: Iterable[Any], most: int = 12) -> str:
    """Users' values for a message: quoted, with control codes escaped, and never long."""
    everything = list(values)
    shown = [repr(value if len(str(value)) <= 60 else f"{str(value)[:57]}...") for value in everything[:most]]
    return ", ".join(shown) + (f" and {len(everything) - most:,} more" if len(everything) > most else "")
