"""A Label Studio of its own, with prediction validation on. The upgrade test's release cannot write to such a one."""

import pytest

from kit.forms import PAIRWISE
from kit.stack import serving
from kit.studio import label_studio
from tests.e2e.projects import Projects

VALIDATION = {"DJANGO_SETTINGS_MODULE": "hurried_settings", "fflag_feat_utc_210_prediction_validation_15082025": "true"}


def test_verdicts_are_created_updated_and_withheld_where_predictions_are_validated(redis_url, tmp_path):
    with (
        label_studio(tmp_path / "studio", environment=VALIDATION) as studio,
        serving(studio, tmp_path / "stack", redis_url) as stack,
        Projects(stack) as projects,
    ):
        votes = {"elm": "LLLL", "ash": "LLLL", "fir": "LLLL", "yew": "L"}
        project = projects.create(PAIRWISE, [({"a": "oak", "b": tree}, row) for tree, row in votes.items()])
        empty = {"from_name": "pw", "to_name": "a", "type": "pairwise", "value": {}}
        with pytest.raises(RuntimeError, match="Error validating prediction"):
            studio.lead.call("POST", "/api/predictions/", {"task": project.task_ids[0], "result": [empty]})

        project.connect()
        project.vote(0, 4, "L")
        project.wait_for_meta(0, verdict="left", votes=5)
        assert project.meta(3)["verdict"] == "left"
        project.lead.call("PATCH", f"/api/projects/{project.id}/", {"show_collab_predictions": True})
        project.settle()
        assert project.meta(3)["votes"] == 1 and "verdict" not in project.meta(3)
        project.command("disconnect", "--yes")
