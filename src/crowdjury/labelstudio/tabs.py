"""The Data Manager tabs that we add."""

import json
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from crowdjury.labelstudio.client import LabelStudio, task_filter
from crowdjury.labelstudio.predictions import HARD, status_token
from crowdjury.labelstudio.record import AUDIT_TAB
from crowdjury.labelstudio.registration import delete

# The labeling page loads the first tab's rows, so that tab shows nothing of ours, and nobody's votes.
FIRST = "Tasks (no verdicts)"
TOKENS = {
    "Needs votes": status_token("needs_votes"),
    "Needs expert": status_token("needs_expert"),
    "Doubtful": status_token("doubtful"),
    "Hard tasks": HARD,
    "Consensus": status_token("settled"),
}
STANDARD = (FIRST, *TOKENS)
_ALL_TOKENS = TOKENS | {AUDIT_TAB: "cj_audit"}

_VERDICT_WIDTH = {"tasks:predictions_results": 330}
_VERDICT_COLUMNS = ["predictions_score", "predictions_results"]
# fmt: off
_CLUTTER = [
    "inner_id", "completed_at", "cancelled_annotations", "total_predictions", "annotators", "annotations_results",
    "annotations_ids", "predictions_model_versions", "file_upload", "storage_filename", "created_at", "updated_at",
    "updated_by", "avg_lead_time", "draft_exists", "state",
]
# fmt: on


View = dict[str, Any]
Known = Sequence[tuple[int, str]]  # the id and title of each tab in our record


class Survey(NamedTuple):
    """The titles of the tabs that need mending."""

    missing: list[str]
    doubled: list[str]
    unfiltered: list[str]


def survey_tabs(client: LabelStudio, project: int, known: Known) -> Survey:
    ours = _ours(_views(client, project), known)
    return Survey(
        missing=[title for title in STANDARD if title not in ours],
        doubled=[title for title, views in ours.items() if len(views) > 1],
        unfiltered=[title for title, views in ours.items() if not _has_filter(views[0], title)],
    )


def add_tabs(
    client: LabelStudio, project: int, titles: Sequence[str], known: Known = (), hidden: Sequence[str] = ()
) -> dict[str, int]:
    """Add those that are missing, mend the others, and keep the blind tab first. Returns title -> id.

    `hidden` are the fields of the tasks that annotators should not see.
    """
    present = _ours(_views(client, project), known)
    for title in titles:
        if title not in present:
            client.call("POST", "/api/dm/views/", {"project": project, "data": _tab(title)})
    views, kept, copies = _views(client, project), {}, set()
    for title, (view, *others) in _ours(views, known).items():
        kept[title] = view["id"]
        copies |= {other["id"] for other in others}
        data = _hiding(view["data"], hidden) | ({} if _has_filter(view, title) else {"filters": _tab(title)["filters"]})
        if data != view["data"]:
            client.call("PATCH", f"/api/dm/views/{view['id']}/", {"project": project, "data": data})
    for copy in copies:
        delete(client, f"/api/dm/views/{copy}/")
    order = [view["id"] for view in views if view["id"] not in copies]
    if (wanted := sorted(order, key=lambda view: view != kept.get(FIRST))) != order:
        client.call("POST", "/api/dm/views/order/", {"project": project, "ids": wanted})
    return kept


def remove_tabs(client: LabelStudio, project: int, known: Known) -> None:
    for views in _ours(_views(client, project), known).values():
        for view in views:
            delete(client, f"/api/dm/views/{view['id']}/")


def remove_audit_tab(client: LabelStudio, project: int, known: Known) -> None:
    for view in _ours(_views(client, project), known).get(AUDIT_TAB, []):
        delete(client, f"/api/dm/views/{view['id']}/")


def _views(client: LabelStudio, project: int) -> list[View]:
    return client.call("GET", "/api/dm/views/", project=project)


def _ours(views: list[View], known: Known) -> dict[str, list[View]]:
    """Our tabs under the titles that we gave them, the oldest first."""
    titles = dict(known)
    found: dict[str, list[View]] = {}
    for view in sorted(views, key=itemgetter("id")):
        if title := titles.get(view["id"]) or _recognise(view):
            found.setdefault(title, []).append(view)
    return found


def _recognise(view: View) -> str | None:
    """A tab that is not in the record. A user's own tab of the same title lacks our filter and our column width."""
    data = view.get("data") or {}
    title = data.get("title", "")
    has_width = _VERDICT_WIDTH.items() <= (data.get("columnsWidth") or {}).items()
    return title if title == FIRST or (title in _ALL_TOKENS and (has_width or _has_filter(view, title))) else None


def _hiding(data: dict[str, Any], fields: Sequence[str]) -> dict[str, Any]:
    own, columns = data.get("hiddenColumns") or {}, [f"tasks:data.{field}" for field in fields]
    hidden = {mode: list(dict.fromkeys([*own.get(mode, ()), *columns])) for mode in ("explore", "labeling")}
    return data | {"hiddenColumns": hidden} if fields else data


def _has_filter(view: View, title: str) -> bool:
    return title == FIRST or _ALL_TOKENS[title] in json.dumps((view.get("data") or {}).get("filters"))


def _tab(title: str) -> dict[str, Any]:
    blind = title == FIRST
    filters = [task_filter("predictions_results", "contains", "String", _ALL_TOKENS[title])] if not blind else []
    return {
        "title": title,
        "type": "list",
        "target": "tasks",
        "filters": {"conjunction": "and", "items": filters},
        "ordering": [] if blind else ["tasks:predictions_score"],
        "columnsWidth": _VERDICT_WIDTH,
        # Without this key, the prediction columns appear but get no values.
        "hiddenColumns": {
            "explore": [f"tasks:{column}" for column in _CLUTTER + (_VERDICT_COLUMNS if blind else [])],
            "labeling": [f"tasks:{column}" for column in _CLUTTER + _VERDICT_COLUMNS],
        },
    }
