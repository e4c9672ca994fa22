"""A Label Studio of its own, with prediction validation on. The upgrade test's release cannot write to such a one."""

import pytest

from kit.forms import PAIRWISE
from kit.processes import wait_for
from kit.stack import serving
from kit.studio import label_studio
from tests.e2e.projects import Projects, meta

VALIDATION = {"DJANGO_SETTINGS_MODULE": "hurried_settings", "fflag_feat_utc_210_prediction_validation_15082025": "true"}


def test_verdicts_are_created_updated_and_withheld_where_predictions_are_validated(redis_url, tmp_path):
    with (
        label_studio(tmp_path / "studio", environment=VALIDATION) as studio,
        serving(studio, tmp_path / "stack", redis_url) as stack,
        Projects(stack) as projects,
    ):
        project = projects.create(PAIRWISE, [({"a": "oak", "b": tree}, "LLLL") for tree in ("elm", "ash", "fir")])
        empty = {"from_name": "pw", "to_name": "a", "type": "pairwise", "value": {}}
        with pytest.raises(RuntimeError, match="Error validating prediction"):
            studio.lead.call("POST", "/api/predictions/", {"task": project.task_ids[0], "result": [empty]})

        project.connect()
        project.vote(0, 4, "L")
        project.wait_for_meta(0, verdict="left", votes=5)
        project.command("audit")
        wait_for(lambda: project.in_tab("Audit") == set(project.task_ids), "the verdicts to be withheld")
        assert not any("verdict" in meta(task) for task in project.tasks())
        project.command("disconnect", "--yes")
