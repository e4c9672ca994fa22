"""Where a benchmark's results go: a folder and, for a run that the docs describe, the docs themselves."""

import hashlib
import re
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Formatter
from typing import Any

import pandas as pd

from kit.processes import ROOT

MARKED = re.compile(r"<!-- table: (?P<name>[\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
CHECKSUMS = ROOT / "benchmarks" / "public-sets.sha256"
SAME_FIGURES = {"data", "out", "afresh", "only", "keep"}
"""Any other flag changes what is measured."""


@dataclass(frozen=True)
class Output:
    folder: Path
    docs: Path | None = None
    """None for a run at another size or on other data."""

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def publish(self, name: str, table: pd.DataFrame, columns: Mapping[str, str] | None = None) -> None:
        """Save and print a table, and write it between the docs' markers of that name.

        `columns` has a template for each heading, as in `{"Set": "{set}", "Error, %": "{error:.1f}"}`. Its fields are
        the table's columns and the levels of its index. Without it, the table is shown as it is, with its index.
        """
        table.to_csv(self / f"{name}.csv")
        shown = table.reset_index()
        if columns:
            shown = pd.DataFrame({heading: cells(shown, template) for heading, template in columns.items()})
        markdown = shown.astype(object).fillna("").to_markdown(index=False, tablefmt="github", disable_numparse=True)
        print(f"\n{name}\n{markdown}", flush=True)
        if self.docs:
            _rewrite(self.docs, name, markdown)

    def publish_plot(self, name: str) -> None:
        """Copy a picture from the folder to the docs."""
        if self.docs:
            shutil.copy(self / name, self.docs / "img" / name)


def cells(table: pd.DataFrame, template: str) -> pd.Series:
    """The template, filled in from each row. A cell with a missing figure is left empty."""
    fields = [field for _, field, _, _ in Formatter().parse(template) if field]

    def cell(row: dict[str, Any]) -> str:
        return "" if any(pd.isna(row[field]) for field in fields) else template.format_map(row)

    return pd.Series(map(cell, table.to_dict("records")), table.index, object)


def same(names: Iterable[str], form: str = "") -> dict[str, str]:
    """Templates for columns that are their own headings."""
    return {name: f"{{{name}:{form}}}" for name in names}


def output_of(parser: ArgumentParser, flags: Namespace) -> Output:
    changed = {name for name, value in vars(flags).items() if value != parser.get_default(name)}
    if changed <= SAME_FIGURES and ("data" not in changed or _is_public(flags.data)):
        return Output(flags.out, ROOT / "docs")
    print("The docs are left alone: this run has other settings or other data than they describe.")
    return Output(flags.out)


def _is_public(data: Path) -> bool:
    """Whether the folder has the very files that the docs' figures are measured on."""
    listed = (line.split() for line in CHECKSUMS.read_text().splitlines())
    return all(
        (data / name).is_file() and hashlib.sha256((data / name).read_bytes()).hexdigest() == checksum
        for checksum, name in listed
    )


def _rewrite(docs: Path, name: str, markdown: str) -> None:
    for page in docs.rglob("*.md"):
        text = page.read_text("utf-8")
        for old in MARKED.finditer(text):
            if old["name"] == name:
                new = f"<!-- table: {name} -->\n{markdown}\n<!-- end -->"
                page.write_text(text[: old.start()] + new + text[old.end() :], "utf-8")
                return
    raise LookupError(f"No page in {docs} has the lines <!-- table: {name} --> and <!-- end -->. Add them.")
