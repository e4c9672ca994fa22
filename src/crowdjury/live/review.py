"""Take the expert's answers from the review project, and keep a short queue of copies waiting there."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.people import find_people
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.labelstudio.client import LabelStudio, Person
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.review_project import Copy, ReviewProject, add_copies
from crowdjury.live.plan import Slots, slots_for
from crowdjury.model.ballots import Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.model.tasks import Annotation, Id, Task


class LiveReview(NamedTuple):
    """A review project, and who may answer in it."""

    project: ReviewProject
    people: Sequence[Person]
    own_id: int  # of the token's owner

    def experts(self, policy: Policy) -> set[Id]:
        """Those whom the policy lists, the token's owner, and whoever made the review with their token."""
        names: dict[Id, str] = {person.id: person.name for person in self.people}
        emails: dict[Id, str] = {person.id: person.email for person in self.people}
        everyone = replace(collect_ballots([], Form(())), names=names, emails=emails)
        return find_people(everyone, policy.experts) | {self.own_id, self.project.creator or self.own_id}

    def added_to(self, ballots: Ballots, policy: Policy) -> Ballots:
        experts, copies = self.experts(policy), self.project.copies
        answered = [Task(copy.original, {}, _by(experts, copy)) for copy in copies]
        done = _done(copies, experts)
        rows = dict.fromkeys((copy.original, copy.draw, copy.draw in done) for copy in copies if not copy.chosen)
        draws = pd.DataFrame(list(rows), columns=["task", "draw", "done"], dtype=object).astype({"done": bool})
        return add_review(ballots, draws, collect_ballots(answered, ballots.form).answers)

    def warnings(self, policy: Policy) -> Iterator[str]:
        experts = self.experts(policy)
        others = [row for copy in self.project.copies for row in copy.task.submitted if row not in _by(experts, copy)]
        if others:
            authors = {row.editor if row.worker in experts else row.worker for row in others}
            names = ", ".join(person.name for person in self.people if person.id in authors) or "other people"
            yield (
                f"Answers in the review that are set aside, and asked again: {len(others):,}, by {names}. "
                "To have them count, list their authors under `experts`."
            )


class QueuePlan(NamedTuple):
    slots: dict[Id, Slots]  # of the copies to reopen or to close
    copies: list[tuple[Id, str]]  # to add: the original task and its draw's code


def plan_queue(review: LiveReview, judgement: Judgement, size: int) -> QueuePlan:
    """What makes `size` tasks wait for the expert. A copy that waits is never withdrawn or moved."""
    policy, copies = judgement.policy, review.project.copies
    experts = review.experts(policy)
    done, newest = _done(copies, experts), {copy.draw: copy for copy in copies}
    waiting = [copy for draw, copy in newest.items() if draw not in done]
    # Somebody changed the expert's answer. Label Studio serves nobody a task twice, so it takes another copy.
    spoilt = [copy for copy in waiting if any(row.worker in experts for row in copy.task.annotations)]
    served = {copy.task.id for copy in waiting if copy not in spoilt}
    slots = {copy.task.id: found for copy in copies if (found := slots_for(copy.task, int(copy.task.id in served)))}

    new: list[tuple[Id, str]] = [(copy.original, copy.draw) for copy in spoilt]
    room = size - len(waiting) - review.project.strays
    if policy.reviews is not None:
        room = min(room, policy.reviews - len(newest))
    if room > 0 and not judgement.review.target_met and judgement.tasks["verdict"].notna().any():
        # The seed decides which steps are random draws, so it must stay the same for the whole review.
        drawn = next_reviews(judgement, room, seed=review.project.id)
        new += zip(drawn["task"].tolist(), drawn["draw"].tolist(), strict=True)
    return QueuePlan(slots, new)


def write_queue(
    client: LabelStudio,
    original: Mapping[str, Any],
    review: ReviewProject,
    plan: QueuePlan,
    before_write: Callable[[], None] = lambda: None,
) -> int:
    """Needs the project's turn. Returns how many copies it added."""
    if not review.asks_the_same(original):
        before_write()
        _copy_config(client, original, review)
    for copy, slots in plan.slots.items():
        before_write()
        client.call("PATCH", f"/api/tasks/{copy}/", slots._asdict())
    # If a command has added copies since the review was read, the plan would draw the same steps again.
    if not plan.copies or client.counts(review.id).tasks != (review.details["task_number"] or 0):
        return 0
    before_write()
    return add_copies(client, original["id"], review, plan.copies)


def _copy_config(client: LabelStudio, original: Mapping[str, Any], review: ReviewProject) -> None:
    try:
        client.call("PATCH", f"/api/projects/{review.id}/", {"label_config": original["label_config"]})
    except LabelStudioError as error:
        if error.status != 400:
            raise
        raise UserError(
            f"The review (project {review.id}) asks other questions than project {original['id']}, so it gets no new "
            "tasks. Paste the project's labeling config into the review's settings: Label Studio says which answers "
            "are in the way."
        ) from None


def _by(experts: Collection[Id], copy: Copy) -> tuple[Annotation, ...]:
    """The answers and skips that count: an expert's own, which nobody else has edited."""
    return tuple(
        row for row in copy.task.annotations if row.worker in experts and (row.editor or row.worker) in experts
    )


def _done(copies: Sequence[Copy], experts: Collection[Id]) -> set[str]:
    return {copy.draw for copy in copies if _by(experts, copy)}
