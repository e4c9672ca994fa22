"""`connect --like`: take over an earlier project's policy, and what it has learnt of people and models."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from crowdjury.actions.action import counted
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.earlier import Accuracy, EarlierProject, EarlierTask, is_earlier_self, kind_of, scale_of, voters
from crowdjury.model.policy import plain_keys
from crowdjury.model.questions import Form

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

MOST_PROJECTS, MOST_PEOPLE = 12, 50  # the earlier projects that a record keeps, and the people's accuracies in each


class Takeover(NamedTuple):
    policy: dict[str, Any]  # the keys that the project has not set for itself
    record: dict[str, Any]  # the record's fields
    lines: list[str]


def take_over(project: Project, number: int) -> Takeover:
    """Changes neither project. All that is taken is a copy, so the earlier one may be deleted afterwards."""
    if number == project.id:
        raise UserError(f"Project {number} cannot start from itself. Name an earlier project.")
    source = Project.read(project.settings, number, project.observer)
    form = parse_config(project.details["label_config"])
    judgement = source.judge(source.read_tasks(), source.policy(warn=False))
    try:
        tasks = _shared_questions(source, judgement, form)
        people = _still_here(project, tasks)
    except ValueError as error:
        raise UserError(f"Project {project.id} cannot start from project {number}: {error}.") from None
    latest = EarlierProject(
        number, source.details["created_at"], source.details["title"], time.time(), _people(judgement)
    )
    before = [each for each in source.record.earlier_projects if each.created_at != project.details["created_at"]]
    record = {"earlier": tasks, "earlier_projects": [latest, *before][:MOST_PROJECTS]}
    return Takeover(_policy(project, source, form), record, list(_describe(latest, tasks, people, form)))


def _shared_questions(source: Project, judgement: "Judgement", form: Form) -> dict[str, list[EarlierTask]]:
    from crowdjury.judge.earlier.matching import check_classes

    before = {question.name: question for question in parse_config(source.details["label_config"]).questions}
    if not (shared := [question for question in form.questions if question.name in before]):
        theirs, ours = (", ".join(map(repr, names)) for names in (before, [each.name for each in form.questions]))
        raise ValueError(f"its questions ({theirs}) are none of these ({ours}). The controls must have the same names")
    for question in shared:
        earlier = before[question.name]
        if kind_of(earlier) != kind_of(question):
            there, here = kind_of(earlier), kind_of(question)
            raise ValueError(f"{question.name!r} is of the kind {there!r} there, and {here!r} here")
        if (earlier.type, scale_of(earlier)) != (question.type, scale_of(question)):
            raise ValueError(f"{question.name!r} has another control or another scale there")
        check_classes(earlier.options, question.options)
    return {question.name: list(judgement.to_hand_on.get(question.name, ())) for question in shared}


def _still_here(project: Project, tasks: dict[str, list[EarlierTask]]) -> list[str]:
    """The names of the annotators who are known, and are still members."""
    from crowdjury.live.judgement.team import MASKED

    known = {worker for own in tasks.values() for worker in voters(own) if not is_earlier_self(worker)}
    names = sorted(person.name for person in project.client.people() if person.id in known and person.email != MASKED)
    if known and not names:
        raise ValueError("all of its annotators have left Label Studio. Connect this project without an earlier one")
    return names


def _policy(project: Project, source: Project, form: Form) -> dict[str, Any]:
    """Its own keys, and those that the config file has for it alone."""
    theirs = source.policy(warn=False).model_dump(mode="json", exclude_unset=True)
    ours = project.policy(warn=False).model_dump(mode="json", exclude_unset=True)
    names = {question.name for question in form.questions} | {name for name, _ in form.unjudged}
    if questions := {name: own for name, own in theirs.pop("questions", {}).items() if name in names}:
        theirs["questions"] = questions
    own = plain_keys(project.record.policy)
    return {key: value for key, value in theirs.items() if key not in own and ours.get(key) != value}


def _people(judgement: "Judgement") -> list[Accuracy]:
    busiest = judgement.workers.groupby("worker")["votes"].sum().nlargest(MOST_PEOPLE).index
    rows = judgement.workers[judgement.workers["worker"].isin(busiest)]
    rows = rows[["worker", "question", "votes", "accuracy", "accuracy_low", "accuracy_high"]].astype(object)
    return [
        Accuracy(worker, str(judgement.names.get(worker, worker)), question, int(votes), *figures)
        for worker, question, votes, *figures in rows.where(rows.notna(), None).to_numpy().tolist()
    ]


def _describe(
    source: EarlierProject, tasks: dict[str, list[EarlierTask]], people: list[str], form: Form
) -> Iterator[str]:
    name = f"{source.title!r} (project {source.id})"
    if not people:
        yield f"Takes over the policy of {name}, which has no blind votes to start from."
        return
    models = sorted({said.model for own in tasks.values() for task in own for said in task.models})
    known = ", ".join(people) if len(people) <= 8 else counted(len(people), "annotator")
    known += f", and of the model{'s' * (len(models) > 1)} {', '.join(models)}" if models else ""
    yield (
        f"Takes over the policy of {name}, and what {counted(max(map(len, tasks.values())), 'task')} show of {known}. "
        "The votes here can overrule that."
    )
    if afresh := [question.name for question in form.questions if not tasks.get(question.name)]:
        yield f"Starts afresh on: {', '.join(afresh)}."
