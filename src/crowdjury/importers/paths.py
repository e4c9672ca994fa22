"""Name files briefly. A report is passed on, and should not show a whole path."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crowdjury.model.ballots import Ballots


def short_names(paths: Sequence[Path]) -> list[str]:
    """What tells these files apart: their stems if those differ, else as few of their last folders as will do."""
    stems = [path.stem or path.resolve().name for path in paths]
    return stems if len(set(stems)) == len(paths) else _endings(paths)


def _endings(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of these paths that differ."""
    whole = [path.resolve().parts for path in paths]
    depths = range(1, max(map(len, whole)) + 1)
    depth = next(depth for depth in depths if len({parts[-depth:] for parts in whole}) == len(set(whole)))
    return [str(Path(*parts[-depth:])) for parts in whole]


def without_folders(ballots: Ballots, paths: list[Path]) -> Ballots:
    short = {str(path): name for path, name in zip(paths, _endings(paths), strict=True) if path.parent != Path()}
    if not short:
        return ballots
    typed = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return replace(ballots, notes=tuple(typed.sub(lambda found: short[found[0]], note) for note in ballots.notes))
