"""Put a run's files in a folder, all of them or none."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdjury.errors import UserError
from crowdjury.exporters.exports import EXPORTS, MANIFEST
from crowdjury.exporters.tables import MODELS, OTHERS


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the long work, a folder that cannot take these files or where one would replace an input."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"--out must be a folder, and {nearest} is a file.")
    read = {path.resolve() for path in inputs}
    for path in (folder / name for name in names):
        if path.is_dir():
            raise UserError(f"Cannot write {path}, which is a folder. Move it, or give --out another folder.")
        if path.resolve() in read:
            raise UserError(f"The output would replace {path}, which is an input. Give --out another folder.")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Files are written aside and then renamed, so a full disk or Ctrl-C leaves the last run's output whole."""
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


def _written_before(folder: Path) -> set[str]:
    """The files of the last run here that not every run writes. One that this run lacks would pass for its own."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        tables = [name for name, key in ((MODELS, "models"), (OTHERS, "unjudged")) if manifest.get(key)]
        return {*manifest["files"], *tables} & set(EXPORTS)
    except (OSError, ValueError, KeyError, TypeError):
        return set()
