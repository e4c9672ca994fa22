"""crowdjury audit"""

from typing import Annotated

import typer

from crowdjury.actions.review import review
from crowdjury.cli.project import ProjectId, open_project
from crowdjury.cli.review import print_review


def audit(
    project_id: ProjectId,
    size: Annotated[
        int | None, typer.Option(min=1, max=1000, help="How many tasks to keep waiting.", show_default="10 at first")
    ] = None,
) -> None:
    """Start a review of random draws only, which measures the error soonest. `review` adds doubtful tasks again."""
    print_review(review(open_project(project_id), size, random_only=True))
