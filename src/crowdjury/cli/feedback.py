"""crowdjury feedback"""

from crowdjury.cli import file_flags as flags
from crowdjury.cli.project import ProjectId, open_project
from crowdjury.cli.terminal import printable, printable_errors


@printable_errors()
def feedback(project_id: ProjectId, out: flags.Out) -> None:
    """Write a page for each annotator, to send to them: how they are doing, what they mix up, and examples."""
    from crowdjury.actions.feedback import write_feedback

    written = write_feedback(open_project(project_id), out)
    print("Send each person their own file:")
    for file, name in written.items():
        print(printable(f"  {out / file}  {name}"))
