"""Put a new review sheet in the output folder, where the expert's work on earlier ones may be."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from crowdjury.errors import UserError
from crowdjury.exporters.folder import write_folder
from crowdjury.exporters.review_sheet import review_sheet
from crowdjury.importers.review_sheet import has_answers, is_blank
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import field_value, fields_of
from crowdjury.model.judgement import Judgement
from crowdjury.sheets.review import answer_title
from crowdjury.sheets.sheet import listing


def check_shown(ballots: Ballots, show: Sequence[str]) -> None:
    rows = ballots.data.values()
    if unknown := [field for field in show if all(field_value(row, field) is None for row in rows)]:
        known = listing(fields_of(ballots.data, ballots.data)) or "none"
        raise UserError(f"--show names {listing(unknown)}, which no task has. Their fields are: {known}.")


def write_sheet(
    judgement: Judgement, ballots: Ballots, size: int, out: Path, read: Sequence[Path], show: Sequence[str]
) -> Iterator[str]:
    """Writes review.csv, or review-2.csv and so on: only a blank sheet is ever replaced. Gives lines to print."""
    sheet = review_sheet(judgement, size, show)
    if sheet.table.empty:
        yield "No task with a verdict is left to review, so no sheet was written."
        return
    paths = (out / ("review.csv" if number == 1 else f"review-{number}.csv") for number in count(1))
    path = next(path for path in paths if not path.exists() or is_blank(path, ballots, list(sheet.table)))
    write_folder(out, {path.name: sheet.encode()}, replaceable=[path.name])
    again = " ".join(f"--review {each}" for each in dict.fromkeys([*read, path]))
    yield f"Tasks for the expert: {len(sheet.table):,}, in {path}."
    yield f"  Fill in {listing(map(answer_title, judgement.questions))} from the top, and stop anywhere."
    yield f"  Then run this again with {again}"
    if sheet.hidden and not show:
        left_out = f"  To keep it blind, it leaves out {listing(sheet.hidden)}."
        yield f"{left_out} It shows {listing(sheet.shown) or 'nothing of the tasks but their ids'}."
        yield "  To choose, pass --show FIELD for each field that the expert needs, or pass --label-config."


def unread_sheets(ballots: Ballots, out: Path, read: Sequence[Path]) -> Iterator[str]:
    for path in sorted(out.glob("review*")):
        if path.resolve() not in map(Path.resolve, read) and has_answers(path, ballots):
            yield f"Note: {path} has answers that this run did not read. To use them, pass --review {path}"
