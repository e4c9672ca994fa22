"""Time the start of `crowdjury infer`, and the reading of a large export."""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.files.reading import reading
from benchmarks.files.starting import starting
from kit.parts import run_parts

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder for tables")
    parser.add_argument("--votes", type=int, default=1_000_000, help="in the large export")
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    run_parts({"starting": partial(starting, flags.out), "reading": partial(reading, flags.out, flags.votes)})
