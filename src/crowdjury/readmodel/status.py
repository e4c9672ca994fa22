"""A project's progress as plain data: what `crowdjury status --json` prints and the API serves."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

import msgspec

from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.summary import Summary

if TYPE_CHECKING:
    from crowdjury.labelstudio.record import Record


def progress_of(summary: Summary, record: "Record | None" = None, project: int | None = None) -> dict[str, Any]:
    """A live project has a `record` and a number. Votes from a file have neither."""
    done, review = completion(summary, record, project), summary.review
    return {
        "finished": done.finished,
        "text": done.text,
        "tasks": done.tasks,
        "open": done.open,
        "statuses": summary.statuses,
        "spent": summary.spent,
        "votes_to_come": summary.to_come,
        "budget": summary.policy["budget"],
        "review": {"answered": review.answered, "skipped": review.skipped, "answers_left": review.answers_left},
        "quality": msgspec.to_builtins(done.quality),
        "next_step": {key: getattr(done.next_step, key) for key in ("name", "title", "why", "command")},
        "changes": list(_changes(summary, project)),
    } | ({"evaluation": msgspec.to_builtins(summary.evaluation)} if summary.evaluation else {})


def _changes(summary: Summary, project: int | None) -> Iterator[str]:
    for each in summary.grown:
        yield (
            f"{each.one!r} and {each.other!r} are mixed up more than before: {each.share:.0%} of the {each.wrong:,} "
            f"votes against a verdict since {each.day}, up from {each.share_before:.0%}."
        )
    for found in summary.findings:
        if found.since:
            command = f" Run `crowdjury set-aside {project} {found.workers[0]} --since {found.since}`."
            yield found.text + (command if project else "")
    for _, name, day in summary.cut_off:
        yield f"The votes of {name} from {date.fromordinal(day)} on are set aside."


def project_status(project: int, title: str, record: "Record", summary: Summary | None) -> dict[str, Any]:
    """A project that is not judged yet has no `summary`."""
    progress = progress_of(summary, record, project) if summary else {"finished": False, "text": "Not judged yet."}
    return {"id": project, "title": title, "connected": record.connected} | progress
