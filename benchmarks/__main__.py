"""`make bench`: every benchmark that needs no Label Studio, one after another so that none disturbs the next."""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", required=True, help="the folder of public vote sets (docs/benchmarks.md)")
parser.add_argument("--out", required=True)
flags = parser.parse_args()

for name in (
    "labels",
    "pairs",
    "ratings",
    "sets",
    "regions",
    "review",
    "replay",
    "models",
    "budget",
    "files",
    "dashboard",
):
    print(f"\n======== {name}", flush=True)
    data = (
        ["--data", flags.data]
        if name in ("labels", "pairs", "ratings", "sets", "regions", "review", "replay", "models")
        else []
    )
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *data, "--out", flags.out], check=True)
