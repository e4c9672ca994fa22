from dataclasses import replace

import msgspec
import pandas as pd
import pytest

from crowdjury.actions.export import write_files
from crowdjury.exporters.exports import ExportOptions
from crowdjury.model.tasks import Annotation, Task
from kit import projects
from kit.page_cases import case, flags, people, vote
from kit.projects import GUESSER, LABEL_CONFIG, ONE_ANSWER, SKIPPER, Project


@pytest.mark.parametrize(("name", "habit"), [("labels", "Favours one answer"), ("ranking", "Favours one side")])
def test_each_simulated_fault_is_flagged_for_what_it_is_and_nobody_else_is(name, habit):
    found = flags(case(name)[1])
    assert set(found) == {GUESSER, ONE_ANSWER, SKIPPER}
    assert found[GUESSER] == {"Close to guessing", "Very fast"}
    assert habit in found[ONE_ANSWER]
    assert found[SKIPPER] == {"Skips often"}


def test_the_written_table_has_a_column_for_each_flag(tmp_path):
    write_files(case("labels")[1], "", tmp_path / "out", ExportOptions())
    workers = pd.read_csv(tmp_path / "out" / "workers.csv", index_col="worker")
    raised = {name: set(workers.index[workers[name]]) for name in ("flagged", "very_fast", "leaning", "skips_often")}
    assert raised["flagged"] == {GUESSER, ONE_ANSWER, SKIPPER} == set(workers["flag_evidence"].dropna().index)
    assert (raised["very_fast"], raised["leaning"], raised["skips_often"]) == ({GUESSER}, {ONE_ANSWER}, {SKIPPER})


def test_nobody_is_flagged_on_a_few_votes_however_bad():
    judgement = projects.labels(25).judge()
    assert people(judgement)[GUESSER]["votes"] > 4
    assert flags(judgement) == {}


def test_a_large_team_of_honest_annotators_raises_no_flag():
    project = projects.labels(1500, annotators=100)
    faulty = (GUESSER, ONE_ANSWER, SKIPPER)
    tasks = [
        msgspec.structs.replace(task, annotations=tuple(a for a in task.annotations if a.worker not in faulty))
        for task in project.tasks
    ]
    assert flags(replace(project, tasks=tasks).judge()) == {}


def test_an_annotators_confusion_skips_and_time_are_counted_from_their_own_answers():
    own = [
        vote(9, "Positive", seconds=2),
        vote(9, "Neutral", seconds=4),
        vote(9, "Neutral", seconds=30),
        vote(9, "Positive"),
        Annotation(0, 9, "", (), skipped=True, seconds=500),
    ]
    tasks = [Task(number, {}, (mine, vote(1, "Positive"))) for number, mine in enumerate(own)]
    found = people(Project("", LABEL_CONFIG, tasks, {}, {"experts": ["1"]}).judge())
    assert sorted(found[9]["confusion"]) == [["Positive", "Neutral", 2], ["Positive", "Positive", 2]]
    assert [found[9][name] for name in ("votes", "skips", "seconds", "checked", "checked_right")] == [4, 1, 4, 4, 2]
    assert [found[1][name] for name in ("votes", "gold", "seconds")] == [0, 5, None]
