"""The JSON API: the four tables, a page at a time."""

import msgspec
from flask import Blueprint, Response, url_for
from werkzeug.exceptions import ServiceUnavailable

from crowdjury.server.projects import find_project, number

TABLES = ("tasks", "workers", "ranking", "pairs")
PAGE_SIZE, LARGEST_PAGE = 100, 1000

blueprint = Blueprint("api", __name__)


@blueprint.get(f"/api/v1/projects/<int:project>/<any({', '.join(TABLES)}):table>")
def rows(project: int, table: str) -> Response:
    # These bring pandas, which the server starts without.
    from crowdjury.exporters import tables
    from crowdjury.live.stored.results import read

    store, _ = find_project(project)
    page, size = number("page", 1), number("page_size", PAGE_SIZE, highest=LARGEST_PAGE)
    with read(store) as result:
        if result is None:
            raise ServiceUnavailable(f"Project {project} has not been judged yet. Try again shortly.", retry_after=5)
        total = result.size(table)
        part = result.judgement(table, range((page - 1) * size, page * size))
        frame = tables.table(part, f"{table}.csv", result.head.fields)
    following = url_for(".rows", project=project, table=table, page=page + 1, page_size=size)
    answer = {
        "total": total,
        "page": page,
        "page_size": size,
        "next": following if page * size < total else None,
        "rows": frame.astype(object).where(frame.notna(), None).to_dict("records"),
    }
    return Response(msgspec.json.encode(answer), mimetype="application/json")
