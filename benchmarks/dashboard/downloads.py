"""A download of tasks.csv: its first byte against the list of tasks, and the whole against pandas' `to_csv`."""

import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from flask import Flask
from redis import Redis

from benchmarks.dashboard.costs import cpu_ms, fetch, owner_of, request_ms
from crowdjury.exporters.tables import csv_bytes

TARGETS = {"first_byte_ratio": 1, "whole_ratio": 3}
ROUNDS = 5


def download_costs(app: Flask, redis: Redis, project: int, table: pd.DataFrame) -> dict[str, float]:
    """`table` is the project's tasks.csv, as `export` makes it."""
    page, file = f"/projects/{project}/tasks", f"/projects/{project}/downloads/tasks.csv"
    if fetch(app, file) != csv_bytes(table):
        raise RuntimeError("The download is not the exported file.")
    costs = pd.DataFrame(
        {
            "whole_ms": request_ms(app, redis, file),
            "to_csv_ms": cpu_ms(redis, lambda: table.to_csv(index=False)),
            "page_ms": min(request_ms(app, redis, page) for _ in range(3)),
            "first_byte_ms": min(request_ms(app, redis, file, whole=False) for _ in range(3)),
        }
        for _ in range(ROUNDS)
    )
    costs["first_byte_ratio"] = costs["first_byte_ms"] / costs["page_ms"]
    costs["whole_ratio"] = costs["whole_ms"] / costs["to_csv_ms"]
    return costs.median().to_dict() | _meanwhile(app, project, page, file)


def _meanwhile(app: Flask, project: int, page: str, file: str) -> dict[str, float]:
    """Webhooks and pages share a process with downloads, so send some during one. These times are by the clock."""
    requests = {
        "slowest_webhook_s": lambda: owner_of(app).post("/webhook", json={"project": {"id": project}}),
        "slowest_page_s": lambda: fetch(app, page),
    }
    slowest = dict.fromkeys(requests, 0.0)
    for name, request in requests.items():
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(fetch, app, file)
            while not sending.done():
                due = time.perf_counter() + 0.02
                time.sleep(0.02)
                request()
                slowest[name] = max(slowest[name], time.perf_counter() - due)
        sending.result()
    return slowest
