"""Write each annotator's feedback to a folder."""

from pathlib import Path

from crowdjury.actions.media import studio_media
from crowdjury.actions.practice import judge_earlier
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.exporters.folder import check_folder, write_folder
from crowdjury.kinds.media import Media
from crowdjury.readmodel.result import Result, build
from crowdjury.report.feedback import MARK, Feedback


def write_feedback(project: Project, out: Path) -> dict[str, str]:
    """Returns the annotator's name for each file name."""
    check_folder(out, [])
    feedback = Feedback(build(project.judge(project.read_tasks()))[0], project.details["title"], _lender(project))
    if not feedback.people:
        raise UserError(f"Nobody has voted or practised in project {project.id} yet, so there is no feedback to write.")
    media = studio_media(project.client, Media())
    people = project.observer.track(feedback.people, "Writing feedback", len(feedback.people))
    files = {feedback.file_name(worker): feedback.page(worker, media) for worker in people}
    write_folder(out, files, replaceable=[name for name in files if _is_feedback(out / name)])
    return {feedback.file_name(worker): name for worker, name in feedback.people.items()}


def _lender(project: Project) -> Result | None:
    """The project whose tasks the practice has borrowed."""
    try:
        return (
            build(judge_earlier(project))[0]
            if project.record.borrowed_keys and project.record.earlier_projects
            else None
        )
    except UserError as error:
        project.observer.warn(f"The practice tasks from the earlier project are left out of the examples. {error}")
        return None


def _is_feedback(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return MARK in file.read(1000)
    except OSError:
        return False
