"""One pass over one project: read what changed, judge, write what differs."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import msgspec

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio, counts_of
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.params import Record, kept_record, read_backends
from crowdjury.labelstudio.predictions import Change
from crowdjury.labelstudio.registration import keep_record, our_backends
from crowdjury.labelstudio.review_project import ReviewProject, read_review, reviewed_project
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.live import abandoned, results
from crowdjury.live.judging import judge_tasks, steers
from crowdjury.live.mirror import Mirror
from crowdjury.live.plan import Edit, Mode, plan, runs_past_budget, slots_wanted
from crowdjury.live.queue import Hints
from crowdjury.live.review import LiveReview, plan_queue, write_queue
from crowdjury.live.state import JudgingState, ProjectState, State
from crowdjury.live.store import Store
from crowdjury.live.team import find_team, keep_names, name_leavers
from crowdjury.live.turns import turn
from crowdjury.live.writer import Writer
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy, make_policy
from crowdjury.model.tasks import Task
from crowdjury.settings import Settings, load_policy

log = logging.getLogger(__name__)


class NotOursError(Exception):
    """The project is gone, or has no backend of ours."""


class Refill(NamedTuple):
    """How a pass left the review's queue."""

    wrote: bool = False
    unfinished: bool = False  # the next job must plan it again, even if nothing changes
    warnings: tuple[str, ...] = ()


class Sync:
    def __init__(self, settings: Settings, client: LabelStudio, store: Store, state: State, hints: Hints) -> None:
        self.settings, self.client, self.store, self.state, self.hints = settings, client, store, state, hints
        self.mirror = Mirror(client, store, state)
        self.writer = Writer(self.mirror)
        self.wrote_all = False
        self.review: ReviewProject | None = None

    @property
    def known(self) -> ProjectState:
        return self.state.project

    @property
    def last(self) -> JudgingState:
        return self.state.judging

    def run(self) -> bool:
        """True when Label Studio was found in step; False when another pass must follow."""
        state = self.state
        project = self._read_project()
        counts = counts_of(project)
        # Label Studio needs about a second for each thousand tasks to import predictions.
        self.client.timeout = max(self.settings.timeout, counts.tasks / 200)
        self.mirror.check_every(self.settings.full_read_interval)
        deadline = time.monotonic() + self.settings.slice_seconds
        if not self.mirror.catch_up(counts, deadline):
            return False

        policy = self._policy()
        self.review = read_review(self.client, self.store.project, self.known.record.review)
        if self.known.record.connected and self.known.blind and project["model_version"] != MODEL_VERSION:
            self._claim_score_column()
        if state.mirror.stale or self._inputs(project, policy) != self.last.inputs:
            in_step = self._judge_and_write(project, policy)
        else:
            in_step = self.wrote_all = True
            state.health.progress = ""
        # The routine read of a large project takes minutes, so it comes last and gives way to new votes.
        read_all = self.mirror.read_on(counts, lambda: time.monotonic() > deadline or self.hints.pending() > 0)
        return in_step and read_all and not state.mirror.stale

    def _read_project(self) -> dict[str, Any]:
        if not (project := self.client.find(f"/api/projects/{self.store.project}/")):
            raise NotOursError
        if reviewed_project(project):  # even if it was given our backend, a review must get no predictions
            raise NotOursError
        if self.known.origin != project["created_at"]:
            self.store.forget()
            for name, value in msgspec.structs.asdict(State(project=ProjectState(project["created_at"]))).items():
                setattr(self.state, name, value)

        seen = [project[key] for key in ("maximum_annotations", "overlap_cohort_percentage", "show_collab_predictions")]
        backend_due = time.time() - self.known.backend_read_at >= self.settings.interval or self.hints.recheck_in() == 0
        if backend_due or seen != self.known.settings_seen:
            self._read_backend()
        if seen[:2] != self.known.settings_seen[:2]:  # every task's overlap was reset, with no new `updated_at`
            self.mirror.start_full_read()
        self.known.settings_seen, self.known.title = seen, project["title"] or ""
        self.known.blind = not project["show_collab_predictions"]
        self.known.fixed_overlap = self.known.record.replaced.get("maximum_annotations", project["maximum_annotations"])
        return project

    def _read_backend(self) -> None:
        self.hints.rechecked()
        backends = our_backends(self.client, self.store.project)
        if not backends:
            raise NotOursError
        if len(backends) > 1:
            # Listing them made each call /setup with other extra parameters, which looks like a change. It is none.
            self.hints.rechecked()
        try:
            self.known.overrides, record = read_backends(backends)
            self.known.record, self.known.params_error = record.brief(), ""
            if backends[0]["state"] == "CO" and record != (kept_record(backends[0]) or Record()):
                self._keep_record()
        except UserError as error:
            self.known.params_error = str(error)
        if self.known.record.leaving:
            raise NotOursError
        self.known.people = keep_names(self.client.people(), self.known.people)
        self.known.own_id = self.known.own_id or self.client.own_id()
        self.known.backend_read_at = time.time()

    def _keep_record(self) -> None:
        """Some of the record is only in the extra parameters, where a stale settings form would erase it."""
        with turn(self.store.redis, self.store.project, patience=0) as ours, suppress(LabelStudioError):
            if ours and (backends := our_backends(self.client, self.store.project)):
                keep_record(self.client, backends[0], read_backends(backends).record)

    def _policy(self) -> Policy:
        try:
            if self.known.params_error:
                raise UserError(self.known.params_error)
            policy = load_policy(self.store.project, self.known.overrides)
        except UserError as error:
            return self._last_good_policy(error)
        if policy.model_dump(mode="json") == self.last.policy:
            self.state.health.policy_error = ""
        return policy

    def _last_good_policy(self, error: UserError) -> Policy:
        if self.last.policy is None:
            raise error
        if (message := f"{error} The last good policy stays in force.") != self.state.health.policy_error:
            log.error("project %d: %s", self.store.project, message)
        self.state.health.policy_error = message
        return make_policy(self.last.policy)

    def _claim_score_column(self) -> None:
        """The Data Manager shows only the scores of the project's own model version."""
        if self.mirror.tally.predictions and any(task.ours for task in self.store.tasks()):
            self.store.check_lock()
            # Sent alone, the flag would clear the version.
            both = {"model_version": MODEL_VERSION, "show_collab_predictions": False}
            self.client.call("PATCH", f"/api/projects/{self.store.project}/", both)
            self.writer.written["settings"] += 1

    def _inputs(self, project: dict[str, Any], policy: Policy) -> str:
        people = [(person.id, person.name, person.email, person.last_active[:10]) for person in self.known.people]
        parts = (project["label_config"], policy.model_dump(), self.known.record, self.known.blind, people)
        review = self.review and (self.review.copies, self.review.strays, self.review.details["label_config"])
        encoded = msgspec.json.encode((parts, review, results.FORMAT, self._spare_slots(), self._waited()))
        return hashlib.sha256(encoded).hexdigest()

    def _waited(self) -> bool:
        """Whether it is so long since a new annotator began that we expect no other."""
        return time.time() - self.last.joined_at > self.settings.abandoned_after

    def _spare_slots(self) -> dict[Any, int]:
        return abandoned.spare_slots(self.last.waiting, time.time(), self.settings.abandoned_after)

    def _judge_and_write(self, project: dict[str, Any], policy: Policy) -> bool:
        state, began = self.state, time.monotonic()
        state.mirror.stale = True
        tasks = self.store.tasks()
        self._meet_newcomers(tasks)
        self.known.people = name_leavers(self.client, self.known.people, tasks)
        self.last.waiting = abandoned.still_waiting(self.last.waiting, tasks)
        form, spare = parse_config(project["label_config"]), self._spare_slots()
        team = find_team(tasks, self.known.people, self.known.own_id, policy.min_votes)
        self.last.joined_at = team.joined_at
        inputs = self._inputs(project, policy)
        review = LiveReview(self.review, self.known.people, self.known.own_id) if self.review else None
        under = partial(judge_tasks, tasks, form, record=self.known.record, people=self.known.people, team=team)
        try:
            judgement = under(policy, waited=self._waited(), stalled=spare, review=review)
        except UserError as error:  # the policy does not fit the project: a wrong engine, field or choice
            if policy.model_dump(mode="json") == self.last.policy:
                raise
            policy = self._last_good_policy(error)
            judgement = under(policy, waited=self._waited(), stalled=spare, review=review)
        else:
            if policy.model_dump(mode="json") != self.last.policy:
                self.last.policy, state.health.policy_error = policy.model_dump(mode="json"), ""

        # The expert may be waiting, so their queue comes before the project's own writes.
        refill = self._refill(project, review, judgement) if review else Refill()
        mode = Mode(self.known.record.connected, self.known.blind, steers(form, policy, self.known.record))
        # A maximum of 0 is left by a job that was killed while it closed them.
        if mode.steers and tasks and (project["maximum_annotations"] == 0 or runs_past_budget(tasks, judgement)):
            self.writer.close_every_task(tasks[0], policy.min_votes)
            return False
        if mode.steers:
            self.last.waiting = abandoned.start_waiting(self.last.waiting, tasks, slots_wanted(judgement), time.time())
        edits = plan(tasks, judgement, mode, spare)
        left = self.writer.apply(edits, self.known.blind, self._pace(time.monotonic() - began))
        results.save(self.store, judgement)
        state.health.warnings = (*judgement.warnings, *refill.warnings)
        state.health.progress = f"{left:,} tasks still to write" if left else ""
        if not left:
            state.mirror.stale, self.last.inputs, self.wrote_all = False, "" if refill.unfinished else inputs, True
        # A write can collide with a Submit, so the project is only in step once a pass has nothing to write.
        return not (edits or refill.wrote)

    def _refill(self, project: dict[str, Any], review: LiveReview, judgement: Judgement) -> Refill:
        """A fault in the review project is a warning, so that it never stops the votes."""
        writes = self.client.writes
        try:
            queue = plan_queue(review, judgement, self.known.record.review_size)
            if not any(queue) and review.project.asks_the_same(project):
                return Refill()
            with turn(self.store.redis, self.store.project, patience=0) as ours:
                if ours:
                    write_queue(self.client, project, review.project, queue, self.store.check_lock)
        except UserError as error:
            return Refill(unfinished=True, warnings=(f"The review's queue was not refilled. {error}",))
        return Refill(wrote=self.client.writes > writes, unfinished=True)

    def _meet_newcomers(self, tasks: list[Task]) -> None:
        known = {person.id for person in self.known.people}
        copies = [copy.task for copy in self.review.copies] if self.review else []
        strangers = {row.worker for task in (*tasks, *copies) for row in task.annotations} - known - {"unknown"}
        if strangers and (self.mirror.tasks_read or copies):
            self.known.people = keep_names(self.client.people(), self.known.people)

    def _pace(self, judging_seconds: float) -> Callable[[Edit], bool]:
        """Writes are slow. Give way to other projects after a slice, and sooner to this project's own new votes."""
        began = time.monotonic()

        def may_go_on(edit: Edit) -> bool:
            spent = time.monotonic() - began
            if self.hints.recheck_in() is not None or spent > max(self.settings.slice_seconds, 3 * judging_seconds):
                return False
            cannot_wait = edit.urgency == Change.VOTES or edit.saves_votes
            return cannot_wait or spent < judging_seconds or not self.hints.pending()

        return may_go_on
