"""One pass over one project: read what changed, judge, write what differs."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from crowdjury.errors import UserError
from crowdjury.labelstudio import registration, tabs
from crowdjury.labelstudio.answer_store import load_answers
from crowdjury.labelstudio.client import Counts, LabelStudio, counts_of
from crowdjury.labelstudio.copies import REVIEW, CopyProject, copied_from, read_copies, save_webhook
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.params import is_outdated, take_edits
from crowdjury.labelstudio.predictions import Change
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.record_store import RecordStore
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.judgement.evaluation import write_top_up
from crowdjury.live.judgement.recording import Observation, note, read_others
from crowdjury.live.judgement.team import read_people
from crowdjury.live.stored.locks import action_lock
from crowdjury.live.stored.shared_config import local_tables, project_tables
from crowdjury.live.stored.state import ProjectState, State
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing.changes import Outcome, judge_changes
from crowdjury.live.syncing.copies import mend_practice, read_changed, steer_copies
from crowdjury.live.syncing.full_fit import FullFit
from crowdjury.live.syncing.inputs import JobInputs, digest, last_good_policy
from crowdjury.live.syncing.mirror import Mirror
from crowdjury.live.syncing.plan import Edit
from crowdjury.live.syncing.writer import Writer
from crowdjury.model.evaluation import Prompt
from crowdjury.model.policy import Policy
from crowdjury.settings import Settings, load_policy

# A large project is refitted after a quiet period: QUIET_SECONDS, or QUIET_FITS times a full fit if that is longer.
QUIET_SECONDS, QUIET_FITS = 30, 5
MOST_QUIET_PERIODS = 10  # force a refit this many after the first change, even if the votes never pause
COPIES_BEHIND = "The tasks that are asked again are not kept up to date."
PRACTICE_BEHIND = "The practice is not kept up to date."

RefitStep = Callable[["Sync", JobInputs], None]


class NotOursError(Exception):
    """The project is gone, or is neither connected nor has a backend of ours."""


def is_large(state: State, settings: Settings) -> bool:
    """Whether the project's votes are judged a few tasks at a time, with its full fits beside them.

    An evaluation's never are: each of its next tasks is chosen by a full fit.
    """
    return Counts(*state.mirror.tally).tasks > settings.small_project and not state.project.record.evaluation


def _experts_digest(record: Record) -> str:
    """If a command has changed these, every task must be searched for experts' answers again."""
    return digest(record.experts, len(record.answers))


class Sync:
    records: RecordStore  # once the project has been read

    def __init__(
        self, settings: Settings, client: LabelStudio, store: Store, state: State, queue: ProjectQueue
    ) -> None:
        self.settings, self.client, self.store, self.state, self.queue = settings, client, store, state, queue
        self.mirror = Mirror(client, store, state)
        self.writer = Writer(self.mirror)
        self.wrote_all = self.refit_is_due = False
        self.record = Record()

    def run(self, step: RefitStep | None = None) -> bool:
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
        review = read_copies(self.client, REVIEW, self.store.project, self.record.review)
        others = read_others(
            self.client, self.store.project, self.record, partial(read_changed, self.client, self.store)
        )
        self._note(project, policy, review, others)
        prompts, lost = self._prompts()
        inputs = JobInputs(project, policy, self.record, review, state, self.settings.abandoned_after, prompts, others)
        if self.record.connected and state.project.blind and project["model_version"] != MODEL_VERSION:
            self._set_model_version()
        state.mirror.stale |= inputs.digest != self.state.judging.inputs
        changed_at = state.mirror.changed_at
        in_step = self._judge_large(inputs, step) if is_large(state, self.settings) else self._judge_small(inputs)
        in_step &= self._steer_copies(inputs)
        for warning in {self.records.warning, lost} - {"", *state.health.warnings}:
            state.health.warnings += (warning,)
        # The routine read of a large project takes minutes, so it comes last and gives way to new votes.
        read_all = self.mirror.continue_full_read(
            counts, lambda: time.monotonic() > deadline or self.queue.pending() > 0
        )
        return in_step and read_all and state.mirror.changed_at == changed_at

    def _read_project(self) -> dict[str, Any]:
        if not (project := self.client.find(f"/api/projects/{self.store.project}/")):
            raise NotOursError
        if copied_from(project):  # even if their project was given our backend, copies must get no predictions
            raise NotOursError
        if self.state.project.origin != project["created_at"]:
            self.store.forget()
            for name, value in asdict(State(project=ProjectState(project["created_at"]))).items():
                setattr(self.state, name, value)

        state = self.state.project
        seen = [project[key] for key in ("maximum_annotations", "overlap_cohort_percentage", "show_collab_predictions")]
        backend_due = time.time() - state.backend_read_at >= self.settings.interval or self.queue.recheck_in() == 0
        self.records = RecordStore(self.settings, self.client, project)
        record = self.records.on_disk()
        if backend_due or seen != state.settings_seen or not record or record.brief() != state.record:
            record = self._read_record()
        self._set_record(record)
        if seen[:2] != state.settings_seen[:2]:  # every task's overlap was reset, with no new `updated_at`
            self.mirror.start_full_read()
        state.settings_seen, state.title = seen, project["title"] or ""
        state.blind = not project["show_collab_predictions"]
        state.fixed_overlap = state.record.replaced.get("maximum_annotations", project["maximum_annotations"])
        return project

    def _read_record(self) -> Record:
        """Repair it or its copy, and take any edits from our backend's form. Reads the people too."""
        self.queue.rechecked()
        # In this order: `disconnect` has removed the backend by the time its record stops saying that it is leaving.
        record = self.records.read()
        if record and record.leaving:
            raise NotOursError
        backends = registration.our_backends(self.client, self.store.project)
        if not (backends or (record and record.connected)):
            raise NotOursError
        if len(backends) > 1:
            # Listing them made each call /setup with other extra parameters, which looks like a change. It is none.
            self.queue.rechecked()

        def edited(kept: Record | None) -> Record:
            taken, self.state.project.params_error = take_edits(kept, backends, self.store.project)
            return taken

        if record is None or edited(record) != record:
            record = self.records.change(edited)
        if record.audit:
            tabs.remove_audit_tab(self.client, self.store.project, record.tabs)
            record = self.records.change(lambda kept: edited(kept).without_audit())
        if record.connected and any(registration.keeps_our_password(self.client, backend) for backend in backends):
            registration.remove_backends(self.client, self.store.project, backends)
            backends = []
        if backends and backends[0]["state"] != "DI":  # disconnected: Label Studio would refuse any change
            self._repair_backend(backends[0], record)
        self.state.project.backend_url = backends[0]["url"] if backends else ""
        self.state.project.people, self.state.project.own_id = self.client.people(), self.client.own_id()
        self.state.project.backend_read_at = time.time()
        return record

    def _repair_backend(self, backend: dict[str, Any], record: Record) -> None:
        outdated = not self.state.project.params_error and is_outdated(backend, record)
        if registration.has_login(backend) and not outdated:
            return
        with action_lock(self.store.redis, self.store.project, patience=0) as ours, suppress(UserError):
            if ours and not registration.has_login(backend):
                registration.renew_login(self.client, self.settings, backend)
                backend = backend | self.settings.backend_login
                for beside in record.copy_projects.values():
                    save_webhook(self.client, self.settings, self.store.project, beside, backend["url"])
            if ours and outdated:
                registration.show_policy(self.client, backend, record)

    def _set_record(self, record: Record) -> None:
        if record.leaving or not (record.connected or self.state.project.backend_url):
            raise NotOursError
        self.record, self.state.project.record = record, record.brief()
        self.state.project.expert_tasks = sorted({each.task for each in record.counted if not each.annotation.skipped})

    def _note(
        self, project: dict[str, Any], policy: Policy, review: CopyProject | None, others: dict[int, CopyProject | None]
    ) -> None:
        """Put what is new into the record, before anything is judged by it."""
        state, record = self.state.project, self.record
        changed = self.store.tasks(self.store.changed_since(state.noted_to)) if state.noted_for else []
        state.people = read_people(self.client, state.people, record, policy, changed, review, *others.values())
        at = self.state.mirror.cursor + 1  # a Date header tells whole seconds
        seen = Observation(project, at, policy, state.people, state.own_id, changed, record.review, review, others)
        if _experts_digest(note(record, seen._replace(tasks=[], review=None))) != state.noted_for:
            tasks = self.store.tasks()
            state.people = read_people(self.client, state.people, record, policy, tasks, review)
            seen = seen._replace(tasks=tasks, people=state.people)
        with suppress(UserError):  # `_policy` tells what is wrong with the file
            seen = seen._replace(config=project_tables(local_tables(), self.store.project))
        if note(record, seen) != record:
            self._set_record(self.records.change(lambda kept: note(kept or record, seen)))
        state.noted_for, state.noted_to = _experts_digest(self.record), self.state.mirror.changed_at

    def _policy(self) -> Policy:
        try:
            if self.state.project.params_error:
                raise UserError(self.state.project.params_error)
            policy = load_policy(self.store.project, self.state.project.record.policy)
        except UserError as error:
            return last_good_policy(self.store.project, self.state, error)
        if policy.model_dump(mode="json") == self.state.judging.policy:
            self.state.health.policy_error = ""
        return policy

    def _prompts(self) -> tuple[list[Prompt], str]:
        """An evaluation's, or else why they are missing. Its votes are judged all the same."""
        try:
            return load_answers(self.records, self.record.evaluation.answers) if self.record.evaluation else [], ""
        except UserError as error:
            return [], str(error)

    def _set_model_version(self) -> None:
        """The Data Manager shows only the scores of the project's own model version."""
        if self.mirror.tally.predictions and any(task.ours for task in self.store.tasks()):
            self.store.check_lock()
            # Sent alone, the flag would clear the version.
            both = {"model_version": MODEL_VERSION, "show_collab_predictions": False}
            self.client.call("PATCH", f"/api/projects/{self.store.project}/", both)
            self.writer.written["settings"] += 1

    def _judge_small(self, inputs: JobInputs) -> bool:
        """A full fit costs little, so every vote gets one."""
        self.queue.refit_at(None)
        self.state.judging.refit_error = ""
        if not self.state.mirror.stale:
            self.wrote_all, self.state.health.progress = True, ""
            return True
        fit = FullFit(inputs.frozen(), self.store, large=False)
        self.wrote_all = fit.write(inputs, self.writer, self.write_limit(fit.seconds)) and fit.saved
        self.keep_borderline(fit)
        topped_up = self._top_up(fit, inputs)
        # A write can collide with a Submit, so the project is only in step once a pass has nothing to write.
        return not (fit.wrote or topped_up)

    def _steer_copies(self, inputs: JobInputs) -> bool:
        """A lasting fault in a project of copies is a warning, so that it never stops the votes in this one."""
        health, deadline, in_step = self.state.health, time.monotonic() + self.settings.slice_seconds, True
        steps: dict[str, Callable[[], bool]] = {
            COPIES_BEHIND: lambda: steer_copies(self.client, self.store, inputs, lambda: time.monotonic() < deadline),
            PRACTICE_BEHIND: lambda: mend_practice(self.client, self.store, inputs),
        }
        health.warnings = tuple(each for each in health.warnings if not each.startswith(tuple(steps)))
        for warning, step in steps.items():
            try:
                in_step &= step()
            except UserError as error:
                if isinstance(error, LabelStudioError) and error.status != 400:
                    raise
                health.warnings += (f"{warning} {error}",)
        return in_step

    def _top_up(self, fit: FullFit, inputs: JobInputs) -> bool:
        """Add to an evaluation's queue. True if that changed anything."""
        if not (top_up := fit.top_up) or not (top_up.new or top_up.twins or top_up.asked != self.record.asked):
            return False
        self.state.judging.inputs = ""  # so another fit is due, whatever comes of this
        if counts_of(inputs.details).tasks > self.mirror.tally.tasks:  # those that we have not read may be ours
            return False
        write_top_up(self.client, self.store.project, top_up, self.store.check_lock)
        self.writer.written["tasks"] += len(top_up.new)
        if top_up.asked != self.record.asked:
            self._set_record(self.records.change(lambda kept: replace(kept or self.record, asked=top_up.asked)))
        return True

    def _judge_large(self, inputs: JobInputs, step: RefitStep | None) -> bool:
        """Judge the tasks that have changed, and say when the next full fit is due."""
        mirror, health, judging = self.state.mirror, self.state.health, self.state.judging
        outcome = (
            judge_changes(inputs, self.writer, self.write_limit(0)) if mirror.stale else Outcome(needs_full_fit=False)
        )
        at_once = outcome.needs_full_fit or inputs.digest != judging.inputs
        self.wrote_all = not (at_once or outcome.left)
        health.progress = f"judging all {self.mirror.tally.tasks:,} tasks" if at_once else ""
        quiet = max(min(QUIET_SECONDS, self.settings.interval), QUIET_FITS * judging.fit_seconds)
        # Saved here, because the store knows only each task's latest change.
        judging.behind_since = judging.behind_since or self.store.first_change()
        due = 0 if at_once else min(mirror.changed_at + quiet, judging.behind_since + MOST_QUIET_PERIODS * quiet)
        due = max(due, judging.refit_after)
        self.queue.refit_at(due if mirror.stale else None)
        self.refit_is_due = mirror.stale and due <= time.time()
        if step:
            step(self, inputs)
        return not (outcome.edits or step)  # after a refit's step, another pass checks what it wrote

    def keep_borderline(self, fit: FullFit) -> None:
        if fit.borderline != self.record.borderline:
            self._set_record(self.records.change(lambda kept: replace(kept or self.record, borderline=fit.borderline)))

    def write_limit(self, judging_seconds: float, patient: bool = False) -> Callable[[Edit], bool]:
        """Writes are slow. Give way to other projects after a slice, and sooner to this project's own new votes.

        Unless it is `patient`, a job first shows every vote that it has judged.
        """
        began = time.monotonic()

        def may_go_on(edit: Edit) -> bool:
            spent = time.monotonic() - began
            if self.queue.recheck_in() is not None or spent > max(self.settings.slice_seconds, 3 * judging_seconds):
                return False
            cannot_wait = (edit.urgency == Change.VOTES and not patient) or edit.saves_votes
            return cannot_wait or spent < judging_seconds or not self.queue.pending()

        return may_go_on
