"""Read a list of items to rank."""

from pathlib import Path
from typing import Any

import msgspec

from crowdjury.errors import UserError
from crowdjury.importers.formats import decode, load, read_bytes
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet

MAX_ITEM_BYTES = 200_000_000


def read_items(path: Path) -> list[str | dict[str, Any]]:
    """An item a line; a JSON list of texts or objects; or a table with a header."""
    content, kind = read_bytes(path, MAX_ITEM_BYTES), path.suffix.lower()
    if kind in (".csv", ".tsv", ".xlsx", ".jsonl"):
        if not isinstance(sheet := load(path, InputOptions()), Sheet):
            raise UserError(f"{path} is a Label Studio export. Give a table with a row for each item.")
        return sheet.cells[sheet.named()].to_dict("records")
    text = decode(str(path), content, None)
    if kind != ".json":
        return list(filter(None, map(str.strip, text.splitlines())))
    try:
        return msgspec.json.decode(text, type=list[str | dict[str, Any]])
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} must be a JSON list of texts, or of objects: {error}.") from None
