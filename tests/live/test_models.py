import msgspec

from crowdjury.judge.models.evidence import is_measured
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.record import Record
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.judgement.team import find_team
from crowdjury.live.syncing.plan import Mode, plan
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Task
from kit.forms import BINARY
from kit.modelled import history, predicted

NEW = next(number for number in range(1, 9) if not is_measured([number])[0])


def judged_live(made, **policy):
    record, team = Record(connected=True), find_team(made, (), [6], 3)
    return judge_tasks(made, parse_config(BINARY), Policy(**policy), record=record, people=(), team=team)


def edit_of(made, **policy):
    edits = plan(made, judged_live(made, **policy), Mode(connected=True, blind=True, controls_overlap=True), {})
    return next(edit for edit in edits if edit.task.id == NEW)


def test_a_task_that_models_settle_alone_closes_and_gets_no_prediction():
    edit = edit_of([*history(), predicted(NEW, "", "Y")], settle_on_models=True, confidence=0.8)
    assert (edit.slots.is_labeled, edit.write) == (True, None)


def test_a_verdict_that_no_person_chose_is_withheld_from_the_prediction():
    edit = edit_of([*history(300, [("llm", 1)], people=0.8, voters=5), predicted(NEW, "N", "Y")])
    assert "verdict" not in metas(edit.write.result)["label"]
    assert edit.write.result[0]["value"] == {"choices": []}


def test_a_task_that_was_mirrored_before_models_counted_is_still_read():
    stored = b'[7,{},[[1,2,"",[],false,false,null,null,null,false]],0,3,false,1,[],2]'
    task = msgspec.json.decode(stored, type=Task)
    assert (task.other_predictions, task.models, task.annotations[0].prefilled) == (2, (), False)
