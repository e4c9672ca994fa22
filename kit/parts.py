"""Run the parts of a long measurement, and list how each ended."""

import os
import sys
import traceback
from collections.abc import Callable, Mapping


def run_parts(parts: Mapping[str, Callable[[], None]]) -> None:
    """A part that fails, or exits because it missed a target, stops no other. The exit status is then 1."""
    lines, failed = [], []
    for name, part in parts.items():
        began = sum(os.times()[:4])  # with the processes that it starts
        try:
            part()
        except (Exception, SystemExit) as error:
            print(traceback.format_exc() if isinstance(error, Exception) else error, file=sys.stderr, flush=True)
            failed.append(name)
        lines.append(f"{'FAILED' if name in failed else 'done':6}{sum(os.times()[:4]) - began:7.0f} s of CPU  {name}")
    print("", *lines, sep="\n", flush=True)
    if failed:
        sys.exit(1)
