"""Prometheus metrics. They are read from Redis, so every server process gives the same figures."""

import time
from collections.abc import Iterable, Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crowdjury.live.jobs.queue import live_workers, open_queue
from crowdjury.live.stored.metrics import counters
from crowdjury.server.projects import served_projects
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

_PROGRESS = {  # each gauge's meaning, and its labels beside the project
    "finished": ("1 once a project is finished",),
    "tasks": ("Tasks by status", "status"),
    "votes_spent": ("Annotations submitted",),
    "votes_to_come": ("A forecast of the votes that finishing takes",),
    "review_answers_left": ("Answers that the review still asks of the expert",),
    "quality": ("The quality of the complete file, measured or only claimed", "questions", "measure", "measured"),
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
        for store, state in served_projects():
            project, health = [str(store.project)], state.health
            lag.add_metric(project, time.time() - (health.synced_at or health.behind_since or time.time()))
            failing.add_metric(project, bool(health.error or health.policy_error))
        yield from (lag, failing, *_progress())


def _progress() -> Iterable[Metric]:
    # These bring pandas, which the server starts without.
    from crowdjury.live.stored.results import summary
    from crowdjury.readmodel.status import progress_of

    gauges = {
        name: GaugeMetricFamily(f"crowdjury_{name}", meaning, labels=["project", *labels])
        for name, (meaning, *labels) in _PROGRESS.items()
    }
    for store, state in served_projects():
        if (judged := summary(store)) is None:
            continue
        found, project = progress_of(judged, state.project.record, store.project), str(store.project)
        gauges["finished"].add_metric([project], found["finished"])
        gauges["votes_spent"].add_metric([project], found["spent"])
        gauges["votes_to_come"].add_metric([project], found["votes_to_come"])
        gauges["review_answers_left"].add_metric([project], found["review"]["answers_left"])
        for status, count in found["statuses"].items():
            gauges["tasks"].add_metric([project, status], count)
        for each in found["quality"]:
            labels = [project, ",".join(each["questions"]), each["measure"], str(each["measured"]).lower()]
            if each["value"] is not None:
                gauges["quality"].add_metric(labels, each["value"])
    return gauges.values()


@blueprint.get("/metrics")
def metrics() -> Response:
    registry = CollectorRegistry()
    registry.register(_FromRedis())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
