"""The record: the lead's own work on one project, and all else that cannot be read back from its tasks."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from crowdjury.labelstudio.log import Entry
from crowdjury.labelstudio.overlaps import Overlaps
from crowdjury.model.earlier import EarlierProject, EarlierTask
from crowdjury.model.evaluation import Evaluation
from crowdjury.model.practice import Key
from crowdjury.model.tasks import Annotation

AUDIT_TAB = "Audit"  # earlier releases made it
REVIEW_SIZE = 10


class ExpertAnswer(Struct, frozen=True, omit_defaults=True):
    """An answer or a skip, as an expert last left it."""

    task: int  # in the project itself, also for an answer in its review
    annotation: Annotation
    draw: str = ""  # the code of the review's copy that it answers; "" for an answer in the project itself
    # It was given before its author was named an expert, or a lead has since made their answers votes again.
    only_while_listed: bool = False
    withdrawn: bool = False

    @property
    def key(self) -> tuple[int, int]:
        return self.task, self.annotation.id


class Copies(Struct, frozen=True, omit_defaults=True):
    """Tasks that were copied for one purpose, and what anybody answered. It outlives their project."""

    project: int | None = None  # while there is one
    tasks: dict[str, int] = {}  # each copy's code -> its task, in order
    answers: dict[str, list[Annotation]] = {}  # by code, with skips, as their authors last left them


class Round(Struct, frozen=True):
    """Tasks that a lead has asked again."""

    up_to: str  # the stamp of the project's latest answer at the time. Theirs up to it no longer count
    tasks: list[int]


class Record(Struct, frozen=True):
    """To extend it, add a field whose default is right for the records that lack it."""

    connected: bool = False  # `connect` has handed us the project
    leaving: bool = False  # `disconnect` is under way: keep off
    connected_at: str = ""
    backend_url: str = ""  # where `connect` registered our backend and webhook; "" where Label Studio calls neither
    replaced: dict[str, Any] = {}  # the project's settings from before `connect`
    overlaps: Overlaps | None = None  # the tasks' overlaps from before `connect`; None in an older record
    tabs: list[tuple[int, str]] = []  # each tab of ours: its id, and the title that we gave it
    first_asked: dict[str, dict[str, str]] = {}  # see model/history.py

    policy: dict[str, Any] = {}  # the project's own keys
    config: dict[str, Any] = {}  # what the workers' config file says of it, for commands that have no such file
    forms: dict[str, dict[str, Any]] = {}  # the keys last taken from each edited Settings > Model form

    people: dict[int, tuple[str, str]] = {}  # name and email, which Label Studio hides once somebody has left
    experts: dict[int, str] = {}  # whom the policy lists now, and since when; "" for "from the start"
    leads: dict[int, str] = {}  # whose token we have used, and since when. In the review they are experts too
    answers: list[ExpertAnswer] = []

    review: int | None = None  # the review project, while there is one
    review_size: int = REVIEW_SIZE  # how many drawn tasks are kept waiting there; 0 while it only has sent ones
    review_random_only: bool = False  # as `crowdjury audit` asks; otherwise doubtful tasks are picked too
    review_seed: int = 0  # decides which steps are random draws, so it outlives the review project
    draws: dict[str, int] = {}  # each draw's code -> its task, in order
    sent: dict[str, int] = {}  # the same for the copies of tasks that a lead has sent there
    copies: dict[str, Copies] = {}  # by purpose, for all but the review: see copies.py
    borrowed_keys: dict[int, dict[str, Key]] = {}  # of the practice's tasks from the project that this one started from
    rounds: list[Round] = []  # of asking again, in order
    instructions: str | None = None  # a digest of those that annotators are shown
    changed: tuple[str, str] | None = None  # when and how they or the classes changed since the last round

    earlier: dict[str, list[EarlierTask]] = {}  # by question: what `connect --like` took over
    earlier_projects: list[EarlierProject] = []  # where from, and then what that one had started from

    evaluation: Evaluation | None = None  # where we make the project's tasks from models' answers

    audit: list[Any] = []  # what an earlier release's audit drew, until the worker has removed its tab
    asked: dict[int, int] = {}  # task -> the annotations that it is to reach, where a lead asked for one more vote
    borderline: list[tuple[int, str, str, int]] = []  # task, question, status, votes: see `judging.borderline`
    log: list[Entry] = []  # what the lead has done

    @property
    def reviewing(self) -> bool:
        """The review is started: tasks are drawn for it, and not only sent."""
        return bool(self.review and self.review_size)

    @property
    def copy_projects(self) -> dict[str, int]:
        """The number of each project of copies, the review's too, by its purpose."""
        numbers = {"review": self.review} | {purpose: each.project for purpose, each in self.copies.items()}
        return {purpose: number for purpose, number in numbers.items() if number}

    def with_copies(self, purpose: str, copies: Copies) -> "Record":
        return replace(self, copies=self.copies | {purpose: copies})

    @property
    def counted(self) -> list[ExpertAnswer]:
        """The experts' answers that stand."""
        up_to = {task: each.up_to for each in self.rounds for task in each.tasks}
        return [
            each
            for each in self.answers
            if (each.task not in up_to or each.annotation.stamp > up_to[each.task])
            and not each.withdrawn
            and (not each.only_while_listed or each.annotation.worker in self.experts)
        ]

    def without_audit(self) -> "Record":
        return replace(self, audit=[], tabs=[(tab, title) for tab, title in self.tabs if title != AUDIT_TAB])

    def brief(self) -> "Record":
        """What pages need. It lacks the fields that grow with the project."""
        copies = {purpose: Copies(each.project) for purpose, each in self.copies.items()}
        short = replace(self, borrowed_keys={}, copies=copies, rounds=[], earlier={})
        return replace(
            short, overlaps=None, forms={}, config={}, people={}, answers=[], draws={}, sent={}, borderline=[]
        )
