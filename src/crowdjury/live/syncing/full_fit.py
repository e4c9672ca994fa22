"""Judge all of a project's tasks, save the result, and write what differs.

Only `write` changes anything, so a large project's fit is worked out without its lock, while votes go on.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.live.judgement.again import with_new_answers
from crowdjury.live.judgement.evaluation import evaluate
from crowdjury.live.judgement.judging import borderline
from crowdjury.live.judgement.recording import expert_warnings
from crowdjury.live.judgement.review import QueuePlan, plan_queue, with_new_draws, write_queue
from crowdjury.live.judgement.team import find_team
from crowdjury.live.stored import last_fit, results
from crowdjury.live.stored.locks import action_lock
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing import abandoned
from crowdjury.live.syncing.copies import copy_slots
from crowdjury.live.syncing.inputs import JobInputs, digest, last_good_policy
from crowdjury.live.syncing.plan import Edit, affordable_spare, plan, runs_past_budget, slots_wanted
from crowdjury.live.syncing.writer import Writer
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Task
from crowdjury.readmodel.result import build

BATCH = 500  # edits in each call of `write` but the first, which takes all, for a bulk import
NO_REFILL = QueuePlan({}, [])


class Refill(NamedTuple):
    """What a fit did to the review's queue."""

    wrote: bool = False
    unfinished: bool = False  # the next fit must try again, even if nothing changes
    warnings: tuple[str, ...] = ()


class FullFit:
    def __init__(self, inputs: JobInputs, store: Store, large: bool) -> None:
        """`inputs` are frozen."""
        began = time.monotonic()
        self.inputs, self.store, self.large = inputs, store, large
        people, judging = inputs.state.project.people, inputs.state.judging
        tasks = store.tasks()
        self.team = find_team(tasks, people, inputs.record.leads, inputs.policy.people_wanted)
        renewed = with_new_answers(tasks, inputs.record)
        judging.waiting, judging.joined_at = abandoned.still_waiting(judging.waiting, renewed), self.team.joined_at
        spare, waited = inputs.spare_slots, inputs.waited
        judgement, self.top_up = evaluate(self._judge(tasks), tasks, inputs.record, inputs.prompts, self.team)
        self.judgement = judgement
        self.borderline = borderline(judgement)
        self.warnings = list(expert_warnings(inputs.record, store.project, people, renewed, inputs.review))
        # The result and the digest allow for our own refill of the review, so that it calls for no second fit.
        self.queue = plan_queue(inputs.record, inputs.review, judgement) if inputs.review else NO_REFILL
        self.digest = digest(inputs.after(self.queue).read_digest, spare, waited)

        mode = inputs.mode(judgement.policy)
        # A maximum of 0 is left by a job that was killed while it closed them.
        closing = mode.controls_overlap and (
            inputs.details["maximum_annotations"] == 0 or runs_past_budget(tasks, judgement)
        )
        self.close_all_with = tasks[0] if closing and tasks else None  # see `Writer.close_every_task`
        judging.copy_slots = None
        if mode.controls_overlap:
            wanted = slots_wanted(judgement)
            judging.waiting = abandoned.start_waiting(judging.waiting, renewed, wanted, time.time())
            wanted |= {task: wanted[task] + more for task, more in affordable_spare(spare, judgement, wanted).items()}
            judging.copy_slots = copy_slots(inputs.record, wanted)
        self.edits = [] if closing else plan(tasks, judgement, mode, spare)
        self.wrote, self.saved, self.refill = bool(self.edits), False, Refill()
        del tasks, renewed
        self._save = self._prepare_save() if large else None  # a small project's writes come first
        self.seconds = time.monotonic() - began

    def _prepare_save(self) -> Callable[[Store], None]:
        """Build the result, which is slow, and return the function that saves it."""
        store, as_of = self.store, self.inputs.state.mirror.changed_at
        result, items = build(with_new_draws(self.judgement, self.queue))
        if self.large:
            kept = last_fit.saving(store, self.judgement, result, self.inputs.details["label_config"], self.team, as_of)
        else:
            kept = last_fit.removing(store)
        return lambda locked: results.publish(locked, result, items, kept, store.forgetting_changes(as_of))

    def write(self, now: JobInputs, writer: Writer, may_go_on: Callable[[Edit], bool]) -> bool:
        """Under the project's lock. True once nothing is left to write; a refit calls it until then."""
        state, as_of = now.state, self.inputs.state.mirror.changed_at
        if not self.saved:
            self._update_state(state)
            # The expert may be waiting, so their queue comes before the project's own writes.
            self.refill = self._refill(now, writer.client)
            self.wrote |= self.refill.wrote
            if self.refill.warnings:  # the fault may last, so the result must not show those draws as waiting
                self.queue, self._save = NO_REFILL, None
            if self.close_all_with:
                writer.store.write(last_fit.removing(writer.store))  # or its older policy would reopen them
                writer.close_every_task(self.close_all_with, self.judgement.policy.min_votes)
                self.wrote = True
                return True
        size = BATCH if self.saved else len(self.edits)
        batch = self._still_valid(self.edits[:size], writer) if self.large else self.edits
        self.edits[:size] = writer.apply(batch, state.project.blind, may_go_on)
        if not self.saved:
            (self._save or self._prepare_save())(writer.store)
            state.health.warnings = (*self.judgement.warnings, *self.warnings, *self.refill.warnings)
            self.saved, self._save = True, None
        state.health.progress = f"{len(self.edits):,} tasks still to write" if self.edits else ""
        if not self.edits:
            state.mirror.stale = state.mirror.changed_at > as_of
            state.judging.inputs = "" if self.refill.unfinished else self.digest
        return not self.edits

    def _judge(self, tasks: list[Task]) -> Judgement:
        inputs, state = self.inputs, self.inputs.state
        is_new = inputs.policy.model_dump(mode="json") != state.judging.policy
        try:
            judgement = inputs.judge(tasks, inputs.policy, self.team)
        except UserError as error:  # the policy does not fit the project: a wrong engine, field or choice
            if not is_new:
                raise
            return inputs.judge(tasks, last_good_policy(self.store.project, state, error), self.team)
        if is_new:
            state.judging.policy, state.health.policy_error = inputs.policy.model_dump(mode="json"), ""
        return judgement

    def _update_state(self, state: State) -> None:
        """Copy what the fit noted in its frozen state to the job's. Until all is written, another fit stays due."""
        frozen = self.inputs.state
        state.judging = frozen.judging
        state.judging.inputs, state.judging.fit_seconds, state.judging.refit_error = "", self.seconds, ""
        state.judging.behind_since = 0
        state.health.policy_error = frozen.health.policy_error

    def _still_valid(self, edits: list[Edit], writer: Writer) -> list[Edit]:
        """A task that has changed since the fit read it is left to the next job."""
        now = {task.id: task for task in writer.store.tasks(edit.task.id for edit in edits)}
        writer.mirror.note_changed([edit.task.id for edit in edits if now.get(edit.task.id) != edit.task])
        return [edit for edit in edits if now.get(edit.task.id) == edit.task]

    def _refill(self, now: JobInputs, client: LabelStudio) -> Refill:
        """A fault in the review project is a warning, so that it never stops the votes."""
        if not (review := now.review):
            return Refill()
        if now.record.draws != self.inputs.record.draws:  # a command has drawn more during a long fit
            return Refill(unfinished=True)
        writes = client.writes
        try:
            moved_on = now.read_digest != self.inputs.read_digest  # as when the expert answered during a long fit
            queue = plan_queue(now.record, review, self.judgement) if moved_on else self.queue
            if not any(queue) and review.asks_the_same(now.details):
                return Refill()
            with action_lock(self.store.redis, self.store.project, patience=0) as ours:
                if ours:
                    write_queue(client, now.details, review, queue, self.store.check_lock)
        except UserError as error:
            return Refill(unfinished=True, warnings=(f"The review's queue was not refilled. {error}",))
        return Refill(wrote=client.writes > writes, unfinished=client.writes == writes)
