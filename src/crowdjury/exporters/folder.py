"""Put a run's files in a folder, all of them or none, and never in place of a file that is not ours."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdjury.errors import UserError
from crowdjury.exporters.exports import EXPORTS, MANIFEST
from crowdjury.exporters.tables import COLUMNS, MODELS, OTHERS

REPORT = "report.html"
REPLAY_TABLE, REPLAY_PLOT = "replay.csv", "replay.png"

_EVERY_RUN = {*COLUMNS, REPORT, MANIFEST}
_REPLAY_HEADER = b"policy,setting,votes_per_task,error_pct,"


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the long work, a folder that cannot take these files or where one would replace an input."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"--out must be a folder, and {nearest} is a file.")
    names, read = list(names), {path.resolve() for path in inputs}
    for path in (folder / name for name in names):
        if path.is_dir():
            raise UserError(f"Cannot write {path}, which is a folder. Move it, or give --out another folder.")
        if path.resolve() in read:
            raise UserError(f"The output would replace {path}, which is an input. Give --out another folder.")
    _refuse_others(folder, [name for name in names if name in _EVERY_RUN or name not in EXPORTS])


def write_folder(folder: Path, files: Mapping[str, bytes], replaceable: Collection[str] = ()) -> None:
    """Files are written aside and then renamed, so a full disk or Ctrl-C leaves the last run's output whole.

    `replaceable` names files that the caller knows to be ours, though no manifest lists them.
    """
    _refuse_others(folder, [name for name in files if name not in replaceable])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stale = _written_before(folder) - files.keys() if MANIFEST in files else set()
        with TemporaryDirectory(prefix=".crowdjury-", dir=folder) as aside:
            for name, content in files.items():
                Path(aside, name).write_bytes(content)
            _swap(folder, Path(aside), [*files, *stale])
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder}: {error.strerror}. Its earlier files are as they were. "
            "Close any that a spreadsheet holds open, or give --out another folder."
        ) from None


def _swap(folder: Path, aside: Path, names: list[str]) -> None:
    done = []
    try:
        for name in names:
            done.append(name)
            if (folder / name).exists():
                (folder / name).replace(aside / f"{name}.old")
            if (aside / name).exists():
                (aside / name).replace(folder / name)
    except BaseException:
        for name in done:
            if (aside / f"{name}.old").exists():
                (aside / f"{name}.old").replace(folder / name)
            elif not (aside / name).exists():
                (folder / name).unlink(missing_ok=True)
        raise


def _refuse_others(folder: Path, names: Iterable[str]) -> None:
    ours = _written_before(folder) | _replayed_before(folder)
    if others := [name for name in names if name not in ours and os.path.lexists(folder / name)]:
        raise UserError(
            f"The output would replace {', '.join(others)} in {folder}, which no earlier run of crowdjury there "
            "accounts for. Nothing was written. Give --out another folder, or move what is in the way."
        )


def _written_before(folder: Path) -> set[str]:
    """The files that the folder's manifest accounts for. Many programs write a manifest.json, so it must be ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if not {"crowdjury", "format"} <= manifest.keys():
            return set()
        tables = [name for name, key in ((MODELS, "models"), (OTHERS, "unjudged")) if manifest.get(key)]
        return _EVERY_RUN | ({*manifest["files"], *manifest.get("suspects", ()), *tables} & set(EXPORTS))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()


def _replayed_before(folder: Path) -> set[str]:
    """A replay writes no manifest. Its table is known by its header, and its plot by the table."""
    try:
        with (folder / REPLAY_TABLE).open("rb") as table:
            return {REPLAY_TABLE, REPLAY_PLOT} if table.read(len(_REPLAY_HEADER)) == _REPLAY_HEADER else set()
    except OSError:
        return set()
