"""What must hold after the soak. Each check yields what it finds wrong."""

import io
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import Any

import pandas as pd

from benchmarks.live.soak.gauges import Keys, Sample
from benchmarks.live.soak.people import People
from crowdjury.labelstudio.predictions import SCORE_TOLERANCE, metas
from crowdjury.labelstudio.tasks import MODEL_VERSION

Tasks = Sequence[Mapping[str, Any]]  # as Label Studio's API gives them
KEPT = ("task", "completed_by", "result", "was_cancelled", "ground_truth", "lead_time", "created_at", "updated_at")
MOST_GROWTH = 1.1  # of a process's memory
MOST_REDIS, MOST_REDIS_EVER = 1.1, 2.0  # times the fresh stack's: at rest, and at any time
KEYS_FOR_AN_EVENT = 3  # an order, or a killed job or worker, leaves keys that expire


def table(text: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(text), dtype={"label": str})


def annotations(tasks: Tasks, people: People) -> Iterator[str]:
    stored = {row["id"]: row for task in tasks for row in task["annotations"]}
    for number, row in people.confirmed.items():
        if changed := [name for name in KEPT if stored.get(number, {}).get(name) != row[name]]:
            yield f"annotation {number} has another {', '.join(changed)}"
    for number in stored.keys() - people.confirmed.keys():
        if tuple(stored[number][name] for name in ("task", "completed_by", "result")) not in people.unconfirmed:
            yield f"annotation {number} was submitted by nobody"


def stranded(tasks: Tasks, team: set[int]) -> Iterator[str]:
    """The annotators have worked until the stream was empty, so only a task that all have seen may be open."""
    for task in tasks:
        name, rows = f"task {task['id']}", [row for row in task["annotations"] if not row["was_cancelled"]]
        statuses = {meta["status"] for meta in _metas(task).values()}
        if len(_ours(task)) != 1:
            yield f"{name} has {len(_ours(task))} predictions of ours"
        elif not statuses <= {"settled", "doubtful", "needs_expert"}:
            yield f"{name} is still {', '.join(sorted(statuses))}"
        if task["total_annotations"] != len(rows):
            yield f"{name} counts {task['total_annotations']} of {len(rows)} annotations"
        if task["is_labeled"] and task["overlap"] > len({row["completed_by"] for row in rows}):
            yield f"{name} is closed below its overlap"
        seen_by_all = team <= {row["completed_by"] for row in task["annotations"]}
        if not task["is_labeled"] and not (seen_by_all and task["overlap"] > len(rows)):
            yield f"{name} is still open"


def saved_verdicts(saved: pd.DataFrame, undisturbed: pd.DataFrame) -> Iterator[str]:
    """Both are a tasks.csv."""
    columns = ["task", "question", "label", "confidence", "votes", "status", "gold"]
    both = saved[columns].merge(undisturbed[columns], how="outer", indicator="side")
    for *row, side in both[both["side"] != "both"].itertuples(index=False):
        yield f"only the {'dashboard' if side == 'left_only' else 'undisturbed run'} has {row}"


def predictions(tasks: Tasks, undisturbed: pd.DataFrame) -> Iterator[str]:
    said = {(task["id"], question): meta for task in tasks for question, meta in _metas(task).items()}
    for row in undisturbed.itertuples():
        meta = said.get((row.task, row.question), {})
        stored, due = [meta.get(name) for name in ("verdict", "votes", "status")], [row.label, row.votes, row.status]
        if stored != due or abs(meta["confidence"] - row.confidence) > SCORE_TOLERANCE + 1e-3:
            yield f"task {row.task} has {stored} at {meta.get('confidence')}, and not {due} at {row.confidence}"


def memory_of(samples: Sequence[Sample], part: str) -> tuple[float, float]:
    """The medians of the run's second sixth, when it is warm, and of its last."""
    sizes, sixth = [getattr(sample, part) for sample in samples], max(len(samples) // 6, 1)
    return median(sizes[sixth : 2 * sixth]), median(sizes[-sixth:])


def memory(samples: Sequence[Sample]) -> Iterator[str]:
    for part in ("server", "worker"):
        early, late = memory_of(samples, part)
        if not 0 < late <= MOST_GROWTH * early:
            yield f"the {part} went from {early:.0f} to {late:.0f} MB"


def redis(soaked: Keys, fresh: Keys, samples: Sequence[Sample], events: int) -> Iterator[str]:
    """What the votes explain is what a fresh stack needs for them."""
    if soaked.megabytes > MOST_REDIS * fresh.megabytes:
        yield f"it holds {soaked.megabytes:.2f} MB, and the fresh stack {fresh.megabytes:.2f}"
    peak = max((sample.keys for sample in samples), key=lambda keys: keys.megabytes)
    if peak.megabytes > MOST_REDIS_EVER * fresh.megabytes:
        yield f"it once held {peak.megabytes:.2f} MB, and the fresh stack {fresh.megabytes:.2f}; most in {peak.largest}"
    if len(extra := soaked.lasting - fresh.lasting) > 5:  # the server's own, and RQ's lists of failed jobs
        yield f"{len(extra)} more keys never expire, such as {sorted(extra)[:8]}"
    if soaked.expiring > fresh.expiring + KEYS_FOR_AN_EVENT * events:
        yield f"{soaked.expiring} keys are yet to expire, after {events} orders and faults"


def _ours(task: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [prediction for prediction in task["predictions"] if prediction["model_version"] == MODEL_VERSION]


def _metas(task: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return metas(ours[0]["result"]) if (ours := _ours(task)) else {}
