"""Judge all of a project's tasks, save the result, and write what differs.

Only `write` changes anything, so a large project's fit is worked out without its lock, while votes go on.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.live.judgement.experts import expert_warnings
from crowdjury.live.judgement.judging import borderline
from crowdjury.live.judgement.review import plan_queue, write_queue
from crowdjury.live.judgement.team import find_team
from crowdjury.live.stored import last_fit, results
from crowdjury.live.stored.locks import turn
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing import abandoned
from crowdjury.live.syncing.inputs import JobInputs, last_good_policy
from crowdjury.live.syncing.plan import Edit, plan, runs_past_budget, slots_wanted
from crowdjury.live.syncing.writer import Writer
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Task
from crowdjury.readmodel.result import build

BATCH = 500  # edits in each turn at the lock but the first, which takes all, for a bulk import


class Refill(NamedTuple):
    """How a fit left the review's queue."""

    wrote: bool = False
    unfinished: bool = False  # the next fit must plan it again, even if nothing changes
    warnings: tuple[str, ...] = ()


class FullFit:
    def __init__(self, basis: JobInputs, store: Store, large: bool) -> None:
        """`basis` is frozen."""
        began = time.monotonic()
        self.basis, self.store, self.large = basis, store, large
        known, last = basis.state.project, basis.state.judging
        tasks = store.tasks()
        self.team = find_team(tasks, known.people, basis.record.leads, basis.policy.min_votes)
        last.waiting, last.joined_at = abandoned.still_waiting(last.waiting, tasks), self.team.joined_at
        self.inputs, spare = basis.inputs, basis.spare_slots
        self.judgement = judgement = self._judge(tasks)
        self.borderline = borderline(judgement)
        self.warnings = list(expert_warnings(basis.record, store.project, known.people, tasks, basis.review))

        mode = basis.mode(judgement.policy)
        # A maximum of 0 is left by a job that was killed while it closed them.
        closing = mode.steers and (basis.details["maximum_annotations"] == 0 or runs_past_budget(tasks, judgement))
        self.close_through = tasks[0] if closing and tasks else None  # see `Writer.close_every_task`
        if mode.steers:
            last.waiting = abandoned.start_waiting(last.waiting, tasks, slots_wanted(judgement), time.time())
        self.edits = [] if closing else plan(tasks, judgement, mode, spare)
        self.wrote, self.saved, self.refill = bool(self.edits), False, Refill()
        del tasks
        self._save = self._prepare() if large else None  # a small project's writes come first
        self.seconds = time.monotonic() - began

    def _prepare(self) -> Callable[[Store], None]:
        """Lay the result out, and give what saves it."""
        store, as_of = self.store, self.basis.state.mirror.changed_at
        result, items = build(self.judgement)
        if self.large:
            kept = last_fit.saving(store, self.judgement, result, self.basis.details["label_config"], self.team, as_of)
        else:
            kept = last_fit.removing(store)
        return lambda locked: results.publish(locked, result, items, kept, store.forgetting_changes(as_of))

    def write(self, now: JobInputs, writer: Writer, may_go_on: Callable[[Edit], bool]) -> bool:
        """Under the project's lock. True once nothing is left to write; a refit calls it until then."""
        state, as_of = now.state, self.basis.state.mirror.changed_at
        if not self.saved:
            self._hand_over(now)
            # The expert may be waiting, so their queue comes before the project's own writes.
            self.refill = self._refill(now, writer.client)
            self.wrote |= self.refill.wrote
            if self.close_through:
                writer.store.write(last_fit.removing(writer.store))  # or its older policy would reopen them
                writer.close_every_task(self.close_through, self.judgement.policy.min_votes)
                self.wrote = True
                return True
        size = BATCH if self.saved else len(self.edits)
        batch = self._still_valid(self.edits[:size], writer) if self.large else self.edits
        self.edits[:size] = writer.apply(batch, state.project.blind, may_go_on)
        if not self.saved:
            (self._save or self._prepare())(writer.store)
            state.health.warnings = (*self.judgement.warnings, *self.warnings, *self.refill.warnings)
            self.saved, self._save = True, None
        state.health.progress = f"{len(self.edits):,} tasks still to write" if self.edits else ""
        if not self.edits:
            state.mirror.stale = state.mirror.changed_at > as_of
            state.judging.inputs = "" if self.refill.unfinished else self.inputs
        return not self.edits

    def _judge(self, tasks: list[Task]) -> Judgement:
        basis, state = self.basis, self.basis.state
        is_new = basis.policy.model_dump(mode="json") != state.judging.policy
        try:
            judgement = basis.judge(tasks, basis.policy, self.team)
        except UserError as error:  # the policy does not fit the project: a wrong engine, field or choice
            if not is_new:
                raise
            return basis.judge(tasks, last_good_policy(self.store.project, state, error), self.team)
        if is_new:
            state.judging.policy, state.health.policy_error = basis.policy.model_dump(mode="json"), ""
        return judgement

    def _hand_over(self, now: JobInputs) -> None:
        """What was found out on the way, into the job's own state. Until all is written, another fit is due."""
        ours, state = self.basis.state, now.state
        state.judging = ours.judging
        state.judging.inputs, state.judging.fit_seconds, state.judging.refit_error = "", self.seconds, ""
        state.judging.behind_since = 0
        state.health.policy_error = ours.health.policy_error

    def _still_valid(self, edits: list[Edit], writer: Writer) -> list[Edit]:
        """A task that has changed since the fit read it is left to the next job."""
        now = {task.id: task for task in writer.store.tasks(edit.task.id for edit in edits)}
        writer.mirror.note_changed([edit.task.id for edit in edits if now.get(edit.task.id) != edit.task])
        return [edit for edit in edits if now.get(edit.task.id) == edit.task]

    def _refill(self, now: JobInputs, client: LabelStudio) -> Refill:
        """A fault in the review project is a warning, so that it never stops the votes."""
        if not (review := now.review):
            return Refill()
        if now.record.draws != self.basis.record.draws:  # a command has drawn more during a long fit
            return Refill(unfinished=True)
        writes = client.writes
        try:
            queue = plan_queue(now.record, review, self.judgement)
            if not any(queue) and review.asks_the_same(now.details):
                return Refill()
            with turn(self.store.redis, self.store.project, patience=0) as ours:
                if ours:
                    write_queue(client, now.details, review, queue, self.store.check_lock)
        except UserError as error:
            return Refill(unfinished=True, warnings=(f"The review's queue was not refilled. {error}",))
        return Refill(wrote=client.writes > writes, unfinished=True)
