"""The command line that the benchmarks share."""

import argparse
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from kit.output import Output, output_of
from kit.parts import begin, run_parts

Benchmark = Callable[[Path | None, Output], None]


def parse(parser: argparse.ArgumentParser | None = None) -> argparse.Namespace:
    """A benchmark's own flags and the shared ones. It also prepares the folder for the results."""
    parser = parser or argparse.ArgumentParser(description="See docs/benchmarks.md.")
    parser.add_argument("--data", type=Path, help="the folder of public vote sets")
    parser.add_argument("--out", type=Path, default="out/benchmarks", help="the folder for tables and plots")
    parser.add_argument("--afresh", action="store_true", help="forget all that earlier runs have finished there")
    flags = parser.parse_args()
    flags.out, flags.resumed = output_of(parser, flags), begin(flags.out, flags.data, flags.afresh)
    return flags


def run(*benchmarks: Benchmark) -> None:
    flags = parse()
    run_named({_name(each): partial(each, flags.data, flags.out) for each in benchmarks}, flags.out)


def run_named(parts: Mapping[str, Callable[[], None]], out: Output) -> None:
    with threadpool_limits(1):
        run_parts(parts, out.folder)


def _name(benchmark: Benchmark) -> str:
    """From its file, since any module that is run by itself is named `__main__`."""
    file = Path(inspect.getfile(benchmark))
    return f"{file.parent.name}.{file.stem}.{benchmark.__name__}".replace(".__main__", "")
