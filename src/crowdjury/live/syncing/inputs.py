"""Everything that a judgement depends on, besides the tasks."""

import hashlib
import logging
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import msgspec

from crowdjury.errors import UserError
from crowdjury.judge.context import Context
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import Copy, CopyProject
from crowdjury.labelstudio.record import Record
from crowdjury.live.judgement.judging import controls_overlap, judge_tasks
from crowdjury.live.judgement.recording import note_review
from crowdjury.live.judgement.review import QueuePlan
from crowdjury.live.judgement.team import Team
from crowdjury.live.stored import results
from crowdjury.live.stored.state import State
from crowdjury.live.syncing import abandoned
from crowdjury.live.syncing.plan import Mode, Slots
from crowdjury.model.evaluation import Prompt
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy, make_policy
from crowdjury.model.questions import Form
from crowdjury.model.tasks import Id, Task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobInputs:
    details: dict[str, Any]  # the project, as Label Studio describes it
    policy: Policy
    record: Record
    review: CopyProject | None
    state: State
    abandoned_after: float  # the setting
    prompts: list[Prompt] = field(default_factory=list)  # of an evaluation
    others: dict[int, CopyProject | None] = field(default_factory=dict)  # the other projects of copies, by number

    @cached_property
    def form(self) -> Form:
        return parse_config(self.details["label_config"])

    @property
    def spare_slots(self) -> dict[Id, int]:
        return abandoned.spare_slots(self.state.judging.waiting, time.time(), self.abandoned_after)

    @property
    def waited(self) -> bool:
        """Whether it is so long since a new annotator began that we expect no other."""
        return time.time() - self.state.judging.joined_at > self.abandoned_after

    @cached_property
    def rules_digest(self) -> str:
        """Of what the lead decides. A judgement under other rules must not be written."""
        project = self.state.project
        parts = (self.details["label_config"], self.policy.model_dump(), project.record, project.blind)
        return digest(*parts, self.state.mirror.edition, results.FORMAT)

    @property
    def digest(self) -> str:
        """Of all the inputs. A new one calls for a full fit."""
        return digest(self.read_digest, self.spare_slots, self.waited)

    @cached_property
    def read_digest(self) -> str:
        """Of what was read as the job began. The other inputs move with the clock."""
        people = [(each.id, each.name, each.email, each.last_active[:10]) for each in self.state.project.people]
        review, record = self.review, self.record
        copies = review and [(c.original, c.code, c.task.annotations, Slots.of(c.task)) for c in review.copies]
        asked = review and (copies, review.strays, review.details["label_config"])
        return digest(
            self.rules_digest,
            people,
            asked,
            record.answers,
            record.draws,
            record.copies,
            record.rounds,
            len(self.prompts),
        )

    def after(self, plan: QueuePlan) -> Self:
        """As the next job will find them once this plan is written, unless something else changes too."""
        if not self.review:
            return self
        copies = [
            copy._replace(task=msgspec.structs.replace(copy.task, **slots._asdict()))
            if (slots := plan.slots.get(copy.task.id))
            else copy
            for copy in self.review.copies
        ]
        copies += [Copy(Task(0, {}), int(task), draw) for task, draw in plan.copies]
        review = self.review._replace(copies=copies)
        return replace(self, review=review, record=note_review(self.record, review))

    def frozen(self) -> Self:
        """With a state of its own, which later jobs do not change."""
        return replace(self, state=deepcopy(self.state))

    def mode(self, policy: Policy) -> Mode:
        known = self.state.project
        return Mode(known.record.connected, known.blind, controls_overlap(self.form, policy, known.record))

    def judge(self, tasks: Sequence[Task], policy: Policy, team: Team, last_fit: Context | None = None) -> Judgement:
        return judge_tasks(
            tasks,
            self.form,
            policy,
            record=self.record,
            people=self.state.project.people,
            team=team,
            waited=self.waited,
            stalled=self.spare_slots,
            last_fit=last_fit,
        )


def last_good_policy(project: int, state: State, error: UserError) -> Policy:
    """The policy that stays in force when a new one is refused. Without one, the refusal stops the job."""
    if state.judging.policy is None:
        raise error
    if (message := f"{error} The last good policy stays in force.") != state.health.policy_error:
        log.error("project %d: %s", project, message)
    state.health.policy_error = message
    return make_policy(state.judging.policy)


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()
