"""Take an expert's answers back. The record keeps them, so deleting one in Label Studio does not."""

from collections.abc import Sequence

from msgspec.structs import replace

from crowdjury.actions.action import Given, Outcome, Preview, counted
from crowdjury.actions.effects import describe_verdicts
from crowdjury.actions.project import Project
from crowdjury.actions.tasks import task_numbers
from crowdjury.errors import UserError
from crowdjury.labelstudio.log import Call
from crowdjury.labelstudio.record import Record

Keys = Sequence[Sequence[int]]  # each answer's task and annotation


def preview_withdraw(project: Project, given: Given) -> Preview:
    """Of the answers to these tasks, or by this expert, or both."""
    from crowdjury.live.judgement.recording import listed

    tasks, expert = task_numbers(given), given.get("expert", "").strip()
    if not (tasks or expert):
        raise UserError("Name the tasks whose answers are to be withdrawn, or the expert, or both.")
    if not project.stored:
        raise UserError(f"Project {project.id} has no record yet. Run `crowdjury connect {project.id}` first.")
    seen = project.look(project.read_tasks(), project.policy(), project.read_review())
    record, authors = project.note(seen), listed(seen.people, [expert] if expert else [])
    if expert and not authors:
        raise UserError(f"{expert[:80]!r} fits nobody in Label Studio. Give the expert's email or id.")
    found = [
        each
        for each in record.counted
        if (not tasks or each.task in tasks) and (not expert or each.annotation.worker in authors)
    ]
    if (missing := sorted({*tasks} - {each.task for each in found})) or not found:
        whose, where = expert[:80] or "an expert", f" to task {missing[0]}" if missing else ""
        raise UserError(f"No answer by {whose}{where} counts. To undo a mark as ground truth, use Label Studio.")

    keys, writers = [each.key for each in found], {each.annotation.worker for each in found}
    names = ", ".join(person.name for person in seen.people if person.id in writers)
    what = f"the answer to task {found[0].task}" if len(found) == 1 else f"{len(found):,} answers"
    lines = [
        f"Withdraws {what}, by {names}. Nothing is deleted in Label Studio.",
        *describe_verdicts(project.judge_by(record, seen), project.judge_by(_marked(record, keys, True), seen)),
    ]
    if again := sum(bool(each.draw) for each in found):
        lines.append(f"The review asks again for the {again:,} that it had asked for.")
    return Preview(f"Withdraw {what}, by {names}", lines, keys)


def do_withdraw(project: Project, keys: Keys) -> Outcome:
    project.change(lambda record: _marked(record, keys, True))
    return Outcome([f"Withdrew {counted(len(keys), 'answer')}."], Call("reinstate", {"keys": keys}))


def preview_reinstate(project: Project, given: Given) -> Preview:
    withdrawn = {each.key for each in project.record.answers if each.withdrawn}
    if not (keys := [key for key in given["keys"] if tuple(key) in withdrawn]):
        return Preview("Undo", ["None of these answers is still withdrawn. There is nothing to undo."])
    what = counted(len(keys), "withdrawn answer")
    return Preview(f"Reinstate {what}", [f"{what} will count as an expert's again."], keys)


def do_reinstate(project: Project, keys: Keys) -> Outcome:
    project.change(lambda record: _marked(record, keys, False))
    return Outcome([f"Reinstated {counted(len(keys), 'answer')}."])


def _marked(record: Record, keys: Keys, withdrawn: bool) -> Record:
    chosen = set(map(tuple, keys))
    answers = [replace(each, withdrawn=withdrawn) if each.key in chosen else each for each in record.answers]
    return replace(record, answers=answers)
