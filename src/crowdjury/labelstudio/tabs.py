"""The Data Manager tabs that we add."""

import json
from typing import Any

from crowdjury.labelstudio.client import LabelStudio, task_filter
from crowdjury.labelstudio.predictions import AUDIT, HARD, status_token

# The labeling page loads the first tab's rows, so that tab shows nothing of ours, and nobody's votes.
FIRST = "Tasks (no verdicts)"
TOKENS = {
    "Needs votes": status_token("needs_votes"),
    "Needs expert": status_token("needs_expert"),
    "Hard tasks": HARD,
    "Consensus": status_token("settled"),
}
AUDIT_TAB = "Audit"
_ALL_TOKENS = TOKENS | {AUDIT_TAB: AUDIT}

_VERDICT_COLUMNS = ["predictions_score", "predictions_results"]
# fmt: off
_CLUTTER = [
    "inner_id", "completed_at", "cancelled_annotations", "total_predictions", "annotators", "annotations_results",
    "annotations_ids", "predictions_model_versions", "file_upload", "storage_filename", "created_at", "updated_at",
    "updated_by", "avg_lead_time", "draft_exists", "state",
]
# fmt: on


def our_tabs(client: LabelStudio, project: int) -> dict[str, int]:
    """Title -> id. A user's own tab of the same title is not ours, since it lacks our filter."""
    return _ours(client.call("GET", "/api/dm/views/", project=project))


def add_tabs(client: LabelStudio, project: int, titles: list[str]) -> dict[str, int]:
    """Add those that are missing, and keep the blind tab first."""
    views = client.call("GET", "/api/dm/views/", project=project)
    ours, order = _ours(views), [view["id"] for view in views]
    for title in titles:
        if title not in ours:
            ours[title] = client.call("POST", "/api/dm/views/", {"project": project, "data": _tab(title)})["id"]
            order.append(ours[title])
    wanted = sorted(order, key=lambda view: view != ours.get(FIRST))
    if wanted != [view["id"] for view in views]:
        client.call("POST", "/api/dm/views/order/", {"project": project, "ids": wanted})
    return ours


def _ours(views: list[dict[str, Any]]) -> dict[str, int]:
    found = {}
    for view in views:
        data = view.get("data") or {}
        title = data.get("title", "")
        if title == FIRST or (title in _ALL_TOKENS and _ALL_TOKENS[title] in json.dumps(data.get("filters"))):
            found[title] = view["id"]
    return found


def _tab(title: str) -> dict[str, Any]:
    blind = title in (FIRST, AUDIT_TAB)
    filters = [task_filter("predictions_results", "contains", "String", _ALL_TOKENS[title])] if title != FIRST else []
    return {
        "title": title,
        "type": "list",
        "target": "tasks",
        "filters": {"conjunction": "and", "items": filters},
        "ordering": [] if blind else ["tasks:predictions_score"],
        "columnsWidth": {"tasks:predictions_results": 330},
        # Without this key, the prediction columns appear but get no values.
        "hiddenColumns": {
            "explore": [f"tasks:{column}" for column in _CLUTTER + (_VERDICT_COLUMNS if blind else [])],
            "labeling": [f"tasks:{column}" for column in _CLUTTER + _VERDICT_COLUMNS],
        },
    }
