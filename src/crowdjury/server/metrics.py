"""Prometheus metrics. They are read from Redis, so every server process gives the same figures."""

import time
from collections.abc import Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crowdjury.live.jobs.queue import live_workers, open_queue
from crowdjury.live.stored.metrics import counters
from crowdjury.live.stored.store import Store, known_projects
from crowdjury.server.routes import backend

blueprint = Blueprint("metrics", __name__)

_COUNTERS = {
    "jobs": "Jobs run",
    "failures": "Jobs that failed",
    "job_seconds": "Time spent in jobs",
    "probes": "Probes that asked Label Studio whether a project had changed",
    "reads": "Read requests to Label Studio",
    "tasks_read": "Tasks read from Label Studio",
    "writes": "Write requests to Label Studio",
}


class _FromRedis(Collector):
    def collect(self) -> Iterator[Metric]:
        redis = backend().redis
        counted = counters(redis)
        yield GaugeMetricFamily("crowdjury_queue_depth", "Jobs waiting", len(open_queue(redis)))
        yield GaugeMetricFamily("crowdjury_workers", "Workers alive", len(live_workers(redis)))
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"crowdjury_{name}", meaning, counted.get(name, 0))
        lag = GaugeMetricFamily(
            "crowdjury_lag_seconds", "Time since last in step with Label Studio", labels=["project"]
        )
        failing = GaugeMetricFamily("crowdjury_project_error", "1 while a project shows an error", labels=["project"])
        for project in known_projects(redis):
            if state := Store(redis, project).state():
                lag.add_metric(
                    [str(project)], time.time() - (state.health.synced_at or state.health.behind_since or time.time())
                )
                failing.add_metric([str(project)], bool(state.health.error or state.health.policy_error))
        yield from (lag, failing)


@blueprint.get("/metrics")
def metrics() -> Response:
    registry = CollectorRegistry()
    registry.register(_FromRedis())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
