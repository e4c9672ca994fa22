"""Time the start of `crowdjury infer`, and the reading of a large export."""

import argparse
from functools import partial

from benchmarks.command import parse
from benchmarks.files.reading import reading
from benchmarks.files.starting import starting
from kit.parts import run_parts

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000, help="in the large export")
    flags = parse(parser)
    parts = {
        "starting": partial(starting, flags.out),
        f"reading {flags.votes} votes": partial(reading, flags.out, flags.votes),
    }
    run_parts(parts, flags.out.folder)
