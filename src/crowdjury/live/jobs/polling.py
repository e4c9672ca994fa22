"""Notice changes that no webhook tells of, by probing Label Studio and comparing its answer with the last one.

A probe is usually one request, made in the worker's own process. It only adds a notice: the job does the reading.
Probes are frequent for a while after a change that came without a webhook, and otherwise an `interval` apart.
"""

import hashlib
import logging
import time
from functools import cached_property
from typing import Any

import msgspec
from redis.client import Pipeline

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.record_store import copy_stamp
from crowdjury.live.jobs.queue import PROBES, ProjectQueue
from crowdjury.live.stored import metrics
from crowdjury.live.stored.shared_config import local_tables
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store, lock_key
from crowdjury.live.syncing import abandoned
from crowdjury.settings import Settings

log = logging.getLogger(__name__)

FAST_SECONDS = 1.0  # between probes, while people are voting
VOTING_SECONDS = 60.0  # they are taken to be voting for this long after a change
# Edits show only in a project's list of tasks, so every so many probes ask for that in place of the counts.
# It also shows our own writes, each time at the cost of a needless job.
EDITS_EVERY_FAST, EDITS_EVERY_IDLE = 6, 2
# The worker's jobs wait while it probes. So a round of probes is short, and is followed by a longer rest.
ROUND_SECONDS, REST_FACTOR, TIMEOUT = 1.0, 4, 10.0


class Seen(msgspec.Struct):
    """What a project's probes have found so far."""

    probes: int = 0
    digests: dict[str, str] = {}  # of the last answer to each kind of probe
    counted_at: float = 0  # when the counts were last asked for
    changed_after: float = 0  # their last change came between these two times
    changed_before: float = 0


def last_seen(store: Store) -> Seen:
    return msgspec.json.decode(store.redis.get(store.key("seen")) or b"{}", type=Seen)


def webhook_told(store: Store, seen: Seen) -> bool:
    """Whether a webhook has arrived since the last change."""
    return ProjectQueue(store.redis, store.project).webhook_at() > seen.changed_after


def describe_pace(settings: Settings) -> str:
    return (
        f"noticed by polling: within seconds while people are voting, and within {settings.interval:g} s after a pause"
    )


class Poller:
    def __init__(self, settings: Settings, redis: Any) -> None:
        self.settings, self.redis = settings, redis
        self._rests_until = 0.0

    @cached_property
    def client(self) -> LabelStudio:
        """Kept, with its access token. It does not try again, because a failed probe queues a job, which does."""
        client = LabelStudio(self.settings, retries=0)
        client.timeout = min(client.timeout, TIMEOUT)
        return client

    def poll(self) -> None:
        """Probe the projects that are due, the most overdue first. Any number of workers may call it at any time."""
        began = time.monotonic()
        if began < self._rests_until:
            return
        for project in map(int, self.redis.zrangebyscore(PROBES, 0, time.time())):
            queue = ProjectQueue(self.redis, project)
            if queue.claim_probe(self.settings.interval):
                queue.probe_within(self.probe(project))
            if time.monotonic() - began > ROUND_SECONDS:
                break
        ended = time.monotonic()
        self._rests_until = ended + min(REST_FACTOR * (ended - began), self.settings.interval)

    def probe(self, project: int) -> float:
        """Add a notice if the project has changed. Returns the seconds until its next probe."""
        store, queue, began = Store(self.redis, project), ProjectQueue(self.redis, project), time.time()
        state, seen = store.state(), last_seen(store)
        if not state or state.health.failures:  # a job is due in any case, and knows how long to back off
            return min(FAST_SECONDS, self.settings.interval)
        before = dict(seen.digests)
        try:
            self._ask(store, state, seen)
        except Exception as error:  # the job will meet the same fault, and show it
            log.debug("project %d: the probe failed with %s", project, type(error).__name__)
            queue.add()
        else:
            seen.digests["local"] = _digest(self._local_inputs(state))
            if seen.digests == before:
                _note_in_step(store, began)
            else:
                queue.add()
        seen.probes += 1
        self.redis.set(store.key("seen"), msgspec.json.encode(seen), ex=86400)
        metrics.count(self.redis, {"probes": 1})
        return min(FAST_SECONDS, self.settings.interval) if _is_fast(store, seen) else self.settings.interval

    def _ask(self, store: Store, state: State, seen: Seen) -> None:
        """Update `seen` with the answers whose turn it is. Each turn would show a new vote in the project."""
        project, copies = store.project, state.project.record.copy_projects
        every = EDITS_EVERY_FAST if _is_fast(store, seen) else EDITS_EVERY_IDLE

        def changed(name: str, answer: object) -> bool:
            before, seen.digests[name] = seen.digests.get(name), _digest(answer)
            return seen.digests[name] != before

        # A job that is writing would take its own writes for news, and stop to read them.
        if not self.redis.exists(lock_key(project)):
            for purpose, number in copies.items() if seen.probes % (2 * every) == 0 else ():
                changed(purpose, self.client.latest_changes(number))
            if seen.probes % (4 * every) == every:  # a command that cannot reach our Redis has no other way to tell us
                changed("record", copy_stamp(self.client, project))
            if seen.probes % every == 1 and not changed("tasks", self.client.latest_changes(project)):
                return
        asked_at = time.time()
        if changed("counts", self.client.outlines([project, *copies.values()])):
            seen.changed_after, seen.changed_before = seen.counted_at, time.time()
        seen.counted_at = asked_at

    def _local_inputs(self, state: State) -> object:
        """What calls for a new judgement with no change in Label Studio: the config file, and the time."""
        try:
            config: object = local_tables()
        except UserError as error:
            config = str(error)
        now, patience = time.time(), self.settings.abandoned_after
        waited = now - state.judging.joined_at > patience
        return config, abandoned.spare_slots(state.judging.waiting, now, patience), waited


def _is_fast(store: Store, seen: Seen) -> bool:
    return time.time() - seen.changed_before < VOTING_SECONDS and not webhook_told(store, seen)


def _note_in_step(store: Store, at: float) -> None:
    """Nothing has changed, so a project that was in step still is. The state is a job's to write while one is due."""

    def note(pipeline: Pipeline) -> None:
        state = store.state()
        if pipeline.exists(lock_key(store.project)) or ProjectQueue(store.redis, store.project).pending():
            return
        if state and state.health.synced_at and not state.health.behind_since:
            state.health.synced_at = at
            pipeline.multi()
            pipeline.set(store.key("state"), msgspec.json.encode(state))

    store.redis.transaction(note, lock_key(store.project), store.key("state"))


def _digest(answer: object) -> str:
    return hashlib.sha256(msgspec.json.encode(answer)).hexdigest()
