"""Set up a practice for newcomers, add to it, or mend it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from crowdjury.actions.action import Given, Outcome, Preview, counted
from crowdjury.actions.copies import open_copies
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import copies
from crowdjury.labelstudio.copies import PRACTICE, CopyProject
from crowdjury.labelstudio.record import Copies
from crowdjury.model.practice import FEWEST_TASKS, TASKS, Key, Score

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement


def preview_practice(project: Project, given: Given) -> Preview:
    from crowdjury.judge.practice.choosing import choose
    from crowdjury.judge.practice.keys import keys_of

    record, found = project.connected_record("Practice"), project.read_copies(PRACTICE)
    judgement, kept = project.judge(project.read_tasks()), [*record.copies.get(PRACTICE.name, Copies()).tasks.values()]
    chosen, earlier, lines = choose([judgement], kept), None, []
    lender = record.earlier_projects[0].id if record.earlier_projects else None
    if lender and (len(chosen) < TASKS or record.borrowed_keys):
        try:
            earlier = fit_to_lend(judge_earlier(project), judgement)
            chosen = choose([judgement, earlier], kept)
        except UserError as error:
            lines.append(f"Project {lender}, which this one started from, cannot lend its tasks. {error}")
    more = _how_to_get_more(project, judgement, len(chosen))
    if len(chosen) < FEWEST_TASKS and not found:
        raise UserError(" ".join([*lines, more, "Then start the practice again."]))

    there = {copy.original for copy in found.copies} if found else set()
    new = [task for task in chosen if task not in there]
    lines += [f"{more} Then add to the practice."] * (len(chosen) < TASKS)
    if found and not new and _is_sound(project, found) and record.copy_projects.get(PRACTICE.name) == found.id:
        many = len(judgement.questions) > 1
        return Preview(
            "Practice", [*(_sentence(each, many) for each in judgement.practice.scores), *lines, _link(project, found)]
        )
    borrowed = keys_of(earlier.answers, earlier.questions, new) if earlier else {}
    lines[:0] = [
        f"Keeps the practice, project {found.id}, and mends its settings."
        if found
        else "Makes a second project in Label Studio, with the same labeling config and instructions.",
        *[f"Copies {counted(len(new), 'task')} that the expert has answered, with no answers."] * bool(new),
        *[f"{len(borrowed):,} of them are from project {lender}."] * bool(borrowed),
        "Answers there are no votes, and cost none of the budget. They set their author's starting skill.",
    ]
    plan = {"tasks": new, "borrowed": msgspec.to_builtins(borrowed, str_keys=True)}
    return Preview("Mend the practice" if found else "Start a practice", lines, plan)


def do_practice(project: Project, plan: Mapping[str, Any]) -> Outcome:
    record = project.connected_record("Practice")
    borrowed = msgspec.convert(plan["borrowed"], dict[int, dict[str, Key]], str_keys=True)
    project.save(borrowed_keys=record.borrowed_keys | borrowed)
    beside = open_copies(project, PRACTICE, {str(task): task for task in plan["tasks"]})
    new = [task for task in plan["tasks"] if task not in {copy.original for copy in beside.copies}]
    copies.add_copies(project.client, project.id, beside, [(task, str(task)) for task in new if task not in borrowed])
    if lent := [(task, str(task)) for task in new if task in borrowed]:
        copies.add_copies(project.client, record.earlier_projects[0].id, beside, lent)
    return Outcome([_link(project, beside), "The Annotators page shows how each newcomer compares with the team."])


def judge_earlier(project: Project) -> "Judgement":
    """The project that this one started from, as it is now."""
    known = project.record.earlier_projects[0]
    earlier = Project.read(project.settings, known.id, project.observer)
    if earlier.details["created_at"] != known.created_at:
        raise UserError("It was deleted, and another project has its number.")
    return earlier.judge(earlier.read_tasks())


def fit_to_lend(earlier: "Judgement", judgement: "Judgement") -> "Judgement":
    """New classes beside all the old ones were split from some of those, and nothing says from which."""
    before = {question.name: set(question.options) for question in earlier.questions}
    for question in judgement.questions:
        if (old := before.get(question.name)) and old < set(question.options):
            new = min(set(question.options) - old)
            raise UserError(f"It lacks the class {new[:60]!r}, so its expert's answers may be wrong here.")
    return earlier


def _is_sound(project: Project, found: CopyProject) -> bool:
    outdated = found.wrong_settings() or copies.stale_guideline(project.details, found)
    return not outdated and found.asks_the_same(project.details)


def _how_to_get_more(project: Project, judgement: "Judgement", suitable: int) -> str:
    answered = judgement.tasks.loc[judgement.tasks["gold"], "task"].nunique()
    has = f"The expert has answered {counted(answered, 'task')} here"
    if answered > suitable:
        has += f", but the team disagreed on so many of them that only {suitable:,} make a fair practice"
    elif answered < suitable:
        has = f"Only {counted(suitable, 'task')} that an expert has answered suit a practice"
    needs = f"Practice takes {FEWEST_TASKS} at the least, and {TASKS} to tell most newcomers from the team"
    if judgement.tasks["verdict"].isna().all():
        how = f"Name one with `crowdjury expert {project.id} EMAIL`, and have them answer {TASKS} tasks in the project"
    else:
        size = 2 * (TASKS - suitable)
        how = f"Run `crowdjury audit {project.id} --size {size}`, and have the expert answer those tasks"
    return f"{has}. {needs}. {how}."


def _sentence(score: Score, name_question: bool) -> str:
    on = f" on {score.question}" * name_question
    team = "" if score.team is None else f", and the team gets {score.team:.0%}"
    return f"{score.name}{on}: {score.right} of {score.answered} right{team}. {score.words}."


def _link(project: Project, beside: CopyProject) -> str:
    return f"Send each newcomer this link: {copies.stream_link(project.settings, beside.id)}"
