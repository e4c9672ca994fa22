"""What one job on a project leaves for the next. Times are seconds since the epoch."""

import secrets
from typing import Any

from msgspec import Struct, field

from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.record import Record

# Raise this with any change to what a project's keys hold. State that `Store.state` cannot upgrade is dropped.
FORMAT = 3


class Health(Struct):
    """How the jobs are going, for the dashboard, /metrics and `doctor`."""

    synced_at: float | None = None  # when Label Studio was last brought in step
    confirmed_at: float | None = None  # when a job last found nothing at all to write
    behind_since: float | None = None
    progress: str = ""  # of a long read or write; empty when there is none
    error: str = ""  # why the last job failed, with the fix
    policy_error: str = ""  # why the policy was refused; the last good one is in force
    warnings: tuple[str, ...] = ()
    failures: int = 0  # in a row


class ProjectState(Struct):
    """The project's settings, our backend and the people, as the sync last read them."""

    origin: str = ""  # its creation time, which tells it from an earlier project with its number
    title: str = ""
    blind: bool = False  # the label stream hides predictions
    fixed_overlap: int = 1  # the project's own number of votes a task, from before `connect`
    settings_seen: list[Any] = []
    backend_read_at: float = 0
    backend_url: str = ""  # of our ML backend; "" if the project has none
    record: Record = Record()  # from `Record.brief`
    params_error: str = ""
    people: list[Person] = []
    own_id: int = 0
    expert_tasks: list[int] = []  # those with an expert's answer in the record
    noted_for: str = ""  # a digest of the experts whose answers have been looked for in the whole mirror
    noted_to: float = 0  # the time of the mirror's last change that was searched for them


class MirrorState(Struct):
    """How far the mirror has read."""

    cursor: float = 0  # by Label Studio's clock
    unread_changes: tuple[int, float] | None = None  # of a long read under way: its last id, and the cursor after it
    full_read_at: float = 0  # when the last one began
    full_read_after: int | None = 0  # the last id of a full read under way; None when there is none
    full_read_is_routine: bool = False
    tally: list[int] = field(default_factory=lambda: [0] * 5)  # the mirror's own `Counts`
    drift: list[int] = []  # how Label Studio's counts differed from the tally
    drift_since: float = 0
    importing: int | None = None  # a bulk import of predictions that Label Studio has yet to finish
    stale: bool = True  # something has changed since a full fit was last written to its end
    changed_at: float = 0  # when a task last changed, other than by our own write; later with each change
    edition: str = field(default_factory=lambda: secrets.token_hex(8))  # new whenever the mirror starts afresh


class JudgingState(Struct):
    """What the last judgement leaves for the next."""

    policy: dict[str, Any] | None = None  # the last good one
    inputs: str = ""  # its `JobInputs.digest`
    joined_at: float = 0  # when the newest annotator began
    waiting: dict[int, tuple[int, float]] = {}  # of the last open tasks: their annotation count, and since when
    # By code, for the open copies of tasks that are asked again: how many answers the last full fit saw, and the slots
    # that it wants. None before the first, or where we open no tasks.
    copy_slots: dict[str, tuple[int, int]] | None = None
    fit_seconds: float = 0  # of the last full fit
    behind_since: float = 0  # of a large project: the first change that its last full fit has not seen, or 0
    refit_error: str = ""  # why a large project's last full fit failed
    refit_after: float = 0  # it is not tried again sooner


class State(Struct):
    format: int = FORMAT
    health: Health = field(default_factory=Health)
    project: ProjectState = field(default_factory=ProjectState)
    mirror: MirrorState = field(default_factory=MirrorState)
    judging: JudgingState = field(default_factory=JudgingState)
