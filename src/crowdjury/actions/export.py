"""Write a judgement's tables, training files and report to a folder."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from crowdjury.exporters.carry_over import carry_over_bytes, is_carry_over
from crowdjury.exporters.exports import EXPORTS, MANIFEST, ExportOptions, export_all
from crowdjury.exporters.folder import REPORT, check_folder, write_folder
from crowdjury.importers import saved_votes
from crowdjury.model.earlier import CARRY_OVER
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.readmodel.result import build
from crowdjury.readmodel.summary import Summary
from crowdjury.report.offline import render_report

if TYPE_CHECKING:
    from crowdjury.actions.project import Project
    from crowdjury.labelstudio.record import Record
    from crowdjury.live.judgement.recording import Observation


class Written(NamedTuple):
    judgement: Judgement
    summary: Summary
    title: str
    out: Path
    files: dict[str, bytes]  # by name


def export(project: "Project", out: Path, options: ExportOptions) -> Written:
    from crowdjury.actions.media import studio_media  # it brings `requests`, which `infer` starts without

    check_out(out)
    seen = project.look(project.read_tasks(), project.policy(), project.read_review())
    judgement = project.judge_by(record := project.note(seen), seen)
    votes = {saved_votes.NAME: votes_file(record, seen)} if record.rounds else {}
    options = replace(options, media=studio_media(project.client, options.media))
    title = project.details["title"]
    return write_files(judgement, title, out, options, lambda task: f"{project.link}?task={task}", votes)


def votes_file(record: "Record", seen: "Observation") -> bytes:
    from crowdjury.live.judgement.again import with_new_answers
    from crowdjury.live.judgement.practice import practice_tasks
    from crowdjury.live.judgement.recording import with_expert_answers
    from crowdjury.live.judgement.review import recorded_review

    tasks = with_expert_answers(with_new_answers(seen.tasks, record), record)
    votes = saved_votes.SavedVotes(
        saved_votes.FORMAT,
        seen.details["label_config"],
        seen.policy.model_dump(mode="json", exclude_defaults=True),
        {person.id: (person.name, person.email) for person in seen.people},
        record.first_asked,
        [msgspec.structs.replace(task, ours=()) for task in tasks],
        *recorded_review(record, seen.policy),
        earlier=record.earlier,
        practice=practice_tasks(record),
        borrowed_keys=record.borrowed_keys,
    )
    return msgspec.json.encode(votes)


def check_out(out: Path, inputs: Iterable[Path] = ()) -> None:
    check_folder(out, [*EXPORTS, REPORT], inputs)


def write_files(
    judgement: Judgement,
    title: str,
    out: Path,
    options: ExportOptions,
    task_link: Callable[[Id], str] | None = None,
    votes: Mapping[str, bytes] | None = None,
) -> Written:
    result, _ = build(judgement)
    files = export_all(replace(judgement, workers=result.workers()), options)
    files = (
        {REPORT: render_report(judgement, title, task_link, files[MANIFEST], result).encode(errors="replace")}
        | files
        | {CARRY_OVER: carry_over_bytes(judgement), **(votes or {})}
    )
    ours = [name for name in votes or () if saved_votes.is_saved_votes(out / name)]
    write_folder(out, files, replaceable=[*ours, CARRY_OVER] if is_carry_over(out / CARRY_OVER) else ours)
    return Written(judgement, result.summary, title, out, files)
