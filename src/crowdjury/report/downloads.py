"""The Downloads page: each file, with what it holds and how good it is."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from crowdjury.exporters.exports import MANIFEST, ExportOptions, applicable
from crowdjury.kinds.training import BY_MODELS, overruled_note
from crowdjury.model.review import Quality
from crowdjury.readmodel.result import Result
from crowdjury.report.ranking import ranked_questions
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site


def downloads_page(
    result: Result,
    site: Site,
    options: ExportOptions,
    manifest: Mapping[str, Any] | None,
    unread: int,
    api: Mapping[str, str],
) -> Page:
    """`manifest` is of the files with these `options`. A large project has none, nor one that has `unread` files.

    `api` has the address of each table that the API serves.
    """
    unused = () if ranked_questions(result) else ("ranking.csv", "pairs.csv")
    names = [name for name in applicable(result.judgement("tasks")) if name not in (*unused, MANIFEST)]
    chosen = {
        "min_confidence": options.min_confidence or "",
        "include_unsettled": "" if options.include_unsettled else "false",
    }
    body = render(
        "downloads.html",
        project=site.project,
        summary=result.summary,
        options=options,
        unread=unread,
        training={name: manifest and _about(manifest, name) for name in names if not name.endswith(".csv")},
        tables=[name for name in names if name.endswith(".csv")],
        notes=[note for note in manifest["warnings"] if note not in result.summary.warnings] if manifest else [],
        address=partial(site.link, "download"),
        chosen=chosen,
        api={table: address for table, address in api.items() if f"{table}.csv" in names},
    )
    return Page("downloads", "Downloads", body)


def _about(manifest: Mapping[str, Any], name: str) -> dict[str, Any]:
    quality = [Quality(**each) for each in manifest["quality"][name]]
    file, short = manifest["files"][name], manifest["short_classes"][name]
    overruled = file["left_out"].get(BY_MODELS)
    return {**file, "quality": quality, "short": short, "overruled": overruled and overruled_note(overruled)}
