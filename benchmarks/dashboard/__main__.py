"""Page cost at 100,000 tasks against 1,000: python -m benchmarks.dashboard --out DIR.

A page's cost is the CPU time of the server and of Redis together.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Flask
from redis import Redis

from benchmarks.command import parse
from benchmarks.dashboard.costs import request_ms
from benchmarks.dashboard.downloads import TARGETS, download_costs
from crowdjury.exporters import tables
from crowdjury.live.stored import results
from crowdjury.live.stored.store import Store
from crowdjury.model.judgement import Judgement
from crowdjury.report.offline import render_report
from crowdjury.server.app import create_app
from crowdjury.settings import Settings
from kit import projects
from kit.output import Output, cells
from kit.parts import saved
from kit.redis_server import RedisServer

TARGET = 3
SMALL, LARGE = 1, 2  # project numbers
ROUNDS = 15

# Annotators, items and groups grow with the tasks: at 100,000 there are 5,000, 20,000 and 2,000 of them.
SHAPES: dict[str, Callable[[int], projects.Project]] = {
    "labels": lambda tasks: projects.labels(tasks, tasks // 20),
    "ranking": lambda tasks: projects.ranking(tasks, tasks // 20, items=tasks // 5),
    "groups": lambda tasks: projects.ranking(tasks, tasks // 20, items=tasks // 5, groups=tasks // 50),
    "leaderboard": lambda tasks: projects.leaderboard(tasks, tasks // 20),
}
TOTALS = {
    "Judging, CPU seconds": "{judge_s:.1f}",
    "Saving the result, CPU seconds": "{save_s:.1f}",
    "The result in Redis, MB (besides the mirror)": "{redis_mb:.0f}",
    "`report.html`, MB": "{report_mb:.1f}",
    "The first page after a full fit, CPU ms": "{first_page_after_save_ms:,.0f}",
    "Tasks by verdict, CPU ms": "{by_verdict_ms:,.0f}",
    "Tasks by annotator, CPU ms": "{by_annotator_ms:,.0f}",
    "Searching the tasks' text, CPU ms": "{by_text_ms:,.0f}",
    "Downloading `tasks.csv`, CPU ms": "{whole_ms:,.0f}",
    "The same against pandas' `to_csv` (target: at most 3)": "{whole_ratio:.2f}",
    "Its first byte against the Tasks page (target: at most 1)": "{first_byte_ratio:.2f}",
    "The slowest webhook meanwhile, seconds by the clock": "{slowest_webhook_s:.2f}",
}


def addresses(project: int, judgement: Judgement) -> dict[str, str]:
    base, tasks = f"/projects/{project}", len(judgement.data)
    found = {
        "overview": f"{base}/",
        "tasks": f"{base}/tasks",
        "tasks, a middle page by confidence": f"{base}/tasks?sort=confidence&page={tasks // 100}",
        "tasks, filtered and sorted": f"{base}/tasks?status=doubtful&trait=unsure&sort=difficulty&order=desc",
        "why": f"{base}/tasks/{judgement.statuses['votes'].idxmax()}",
        "annotators": f"{base}/annotators",
        "annotator": f"{base}/annotators/1",
        "progress": f"{base}/progress",
        "guideline": f"{base}/guideline",
        "downloads": f"{base}/downloads",
        "API, a middle page of tasks": f"/api/v1{base}/tasks?page={tasks // 200}",
        "API, workers": f"/api/v1{base}/workers?page_size=50",
    }
    if len(judgement.ranking):
        found |= {"ranking": f"{base}/ranking", "API, pairs": f"/api/v1{base}/pairs"}
    return found


def page_costs(app: Flask, redis: Redis, small: dict[str, str], large: dict[str, str]) -> dict[str, dict[str, float]]:
    costs = {}
    for page in small:
        rounds = [
            (request_ms(app, redis, small[page]), request_ms(app, redis, large[page])) for _ in range(1 + ROUNDS)
        ][1:]
        few, many = map(statistics.median, zip(*rounds, strict=True))
        costs[page] = {"small_ms": few, "large_ms": many, "ratio": many / few}
    return costs


def after_changes(app: Flask, redis: Redis) -> dict[str, float]:
    def cost(project: int, turn: int) -> float:
        store = Store(redis, project)
        store.write(results.updating(store, results.head(store), {"statuses": {n: {"votes": turn} for n in range(20)}}))
        return request_ms(app, redis, f"/projects/{project}/tasks")

    few, many = (statistics.median(cost(project, turn) for turn in range(ROUNDS)) for project in (SMALL, LARGE))
    return {"small_ms": few, "large_ms": many, "ratio": many / few}


def slow_pages(app: Flask, redis: Redis) -> dict[str, float]:
    """These grow with the project, so they stand outside the target."""
    address, verdict = f"/projects/{LARGE}/tasks", results.summary(Store(redis, LARGE)).questions[0].verdicts[0][0]
    redis.hset(Store(redis, LARGE).key(results.KEY), "stamp", "as after a save")
    pages = {"first_page_after_save": "", "by_verdict": f"?verdict={verdict}", "by_text": "?text=77"}
    pages |= {"by_annotator": "?worker=1"}
    return {f"{name}_ms": request_ms(app, redis, address + query) for name, query in pages.items()}


def measure(shape: str, sizes: dict[int, int], server: RedisServer) -> dict[str, Any]:
    redis, pages, totals = server.client, {}, {}
    redis.flushall()
    for number, size in sizes.items():
        project = SHAPES[shape](size)
        judgement, judging = _timed(project.judge)
        store = project.publish(redis, number, judgement)
        report, reporting = _timed(render_report, judgement, project.title)
        pages[number] = addresses(number, judgement)
        totals[size] = {
            "answers": len(judgement.answers),
            "judge_s": judging,
            "save_s": min(_timed(results.save, store, judgement)[1] for _ in range(2)),
            "redis_mb": redis.memory_usage(store.key(results.KEY), samples=0) / 1e6,
            "report_mb": len(report.encode()) / 1e6,
            "report_s": reporting,
        }
        table = tables.table(judgement, "tasks.csv")
        del project, judgement  # a server does not hold these, and they would slow its garbage collector
    app = create_app(Settings(redis_url=server.url, state_dir=server.folder / "state"))
    costs = page_costs(app, redis, pages[SMALL], pages[LARGE])
    costs["tasks, after each change of 20 rows"] = after_changes(app, redis)
    totals[sizes[LARGE]] |= slow_pages(app, redis) | download_costs(app, redis, LARGE, table)
    return {"pages": costs, "totals": totals}


def publish(found: dict[str, dict[str, Any]], tasks: int, out: Output) -> None:
    cost = "{small_ms:.0f}, {large_ms:.0f}: **{ratio:.2f}**"
    pages = pd.concat({shape: cells(pd.DataFrame(each["pages"]).T, cost) for shape, each in found.items()}, axis=1)
    out.publish("dashboard-pages", pages.rename_axis("Page"))
    totals = pd.DataFrame({shape: each["totals"][tasks] for shape, each in found.items()}).T
    table = pd.DataFrame({name: cells(totals, template) for name, template in TOTALS.items()}).T
    out.publish("dashboard-totals", table.rename_axis(f"At {tasks:,} tasks"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000, help="of the large project")
    parser.add_argument("--shape", choices=SHAPES, action="append", help="by default, all")
    arguments, found = parse(parser), {}
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        for shape in arguments.shape or SHAPES:
            sizes = {SMALL: 1000, LARGE: arguments.tasks}
            found[shape] = saved(
                arguments.out.folder, f"dashboard, {shape}, {arguments.tasks}", measure, shape, sizes, server
            )
    (arguments.out / "dashboard.json").write_text(json.dumps(found, indent=2) + "\n")
    publish(found, arguments.tasks, arguments.out)
    worst = {"page_ratio": max(cost["ratio"] for shape in found.values() for cost in shape["pages"].values())}
    worst |= {name: max(shape["totals"][arguments.tasks][name] for shape in found.values()) for name in TARGETS}
    targets = {"page_ratio": TARGET} | TARGETS
    for name, most in targets.items():
        print(f"The worst {name} is {worst[name]:.2f}, against {most}: {'met' if worst[name] <= most else 'MISSED'}.")
    return int(any(worst[name] > most for name, most in targets.items()))


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return function(*arguments), time.process_time() - began


if __name__ == "__main__":
    sys.exit(main())
