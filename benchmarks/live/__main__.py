"""`make bench-live`: the live loop against a real Label Studio. Give it an idle machine."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.live import load
from benchmarks.live.soak.run import SETTINGS, soak
from kit.output import Output, output_of
from kit.proxy import Proxy
from kit.redis_server import RedisServer
from kit.stack import Stack, serving
from kit.studio import label_studio

LOADS = {"latency": load.latency, "polling": load.polling, "join": load.join, "projects": load.many_projects}
NAMES = [*LOADS, "idle", "soak"]


def run(name: str, folder: Path, minutes: float, out: Output) -> bool:
    with RedisServer(folder) as redis, label_studio(folder, stock=name in ("polling", "idle")) as studio:
        if name == "soak":
            with Stack(studio, folder, redis.url, **SETTINGS) as stack:
                return soak(stack, minutes, out)
        if name == "idle":
            with Proxy(studio.url) as proxy, serving(studio, folder, redis.url, LABEL_STUDIO_URL=proxy.url) as stack:
                load.idle(stack, proxy, minutes, out)
            return True
        # Counting a vote's requests and a burst's jobs needs the timer out of the way.
        timer = {"CROWDJURY_INTERVAL": "3600"} if name == "join" else {}
        with serving(studio, folder, redis.url, **timer) as stack:
            LOADS[name](stack, out)
    return True


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.live", description=__doc__)
    parser.add_argument("only", metavar="NAME", nargs="*", default=NAMES, help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument(
        "--minutes", type=float, default=30, help="of idleness, and of the soak's faults; by default 30"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the logs and the database in a new folder")
    parser.add_argument("--out", type=Path, default="out/benchmarks", help="the folder for tables")
    given = parser.parse_args()
    if unknown := set(given.only) - set(NAMES):
        parser.error(f"there is no {', '.join(unknown)}")
    if given.keep and given.keep.exists():
        parser.error(f"{given.keep} is there already")
    given.out.mkdir(parents=True, exist_ok=True)
    out = output_of(parser, given)
    with TemporaryDirectory() as scratch:
        passed = [run(name, (given.keep or Path(scratch)).absolute() / name, given.minutes, out) for name in given.only]
    sys.exit(not all(passed))
