"""Other platforms' exports, and Label Studio's other files, are read or refused by name."""

import json

import pytest

from kit import samples
from kit.samples import column, following, judged, read, refusal, votes_of, write

pytestmark = pytest.mark.slow

VOTES = [("1", "a", "cat"), ("1", "b", "cat"), ("2", "a", "dog")]


def _lines(*records):
    return "\n".join(map(json.dumps, records))


def _prodigy(task, worker, **rest):
    return {"text": f"t{task}", "_input_hash": task, "_task_hash": task, "_annotator_id": worker} | rest


READ = {
    "mechanical turk": "HITId,WorkerId,AssignmentStatus,Title,Input.label,Answer.pet.label,Answer.unused\n"
    "1,a,Approved,T,old,cat,\n1,b,Submitted,T,old,cat,\n1,c,Rejected,T,old,dog,\n2,a,Approved,T,old,dog,\n",
    "mechanical turk's radio buttons": "HITId,WorkerId,AssignmentStatus,Answer.pet.cat,Answer.pet.dog\n"
    "1,a,Approved,true,false\n1,b,Approved,true,false\n1,c,Rejected,false,true\n2,a,Approved,false,true\n",
    "mechanical turk's packed form": "HITId;WorkerId;AssignmentStatus;Answer.taskAnswers\n1;c;Rejected;\n"
    + "".join(
        f"{task};{who};Approved;{json.dumps([{'pet': {'cat': pet == 'cat', 'dog': pet == 'dog'}}])}\n"
        for task, who, pet in VOTES
    ),
    "a table that kept the assignments' status": "task,worker,label,assignment_status\n1,c,dog,rejected\n"
    + "".join(f"{','.join(vote)},approved\n" for vote in VOTES),
    "toloka without task ids": "INPUT:n\tOUTPUT:pet\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
    "1\tcat\ta\tAPPROVED\n\t\t\t\n1\tcat\tb\tSUBMITTED\n1\t\tc\tEXPIRED\n2\tdog\ta\tAPPROVED\n",
    "figure eight": "_unit_id,_id,_tainted,_worker_id,pet,pet_gold,label\n"
    "1,7,false,a,cat,,old\n1,8,false,b,cat,,old\n1,9,true,c,dog,,old\n2,10,false,a,dog,,old\n",
    "prodigy": _lines(
        *(_prodigy(int(task), worker, accept=[label], answer="accept") for task, worker, label in VOTES),
        _prodigy(2, "b", accept=["cat"], answer="ignore"),
    ),
}
REFUSED = {
    "Toloka's aggregated": "INPUT:n\tOUTPUT:pet\tCONFIDENCE:pet\n1\tcat\t99%\n",
    "Figure Eight aggregated": "_unit_id,_trusted_judgments,pet,pet:confidence\n1,3,cat,1\n",
    "Figure Eight aggregated or JSON": _lines({"id": 1, "data": {}, "job_id": 2, "judgments_count": 3, "results": {}}),
    "Prodigy dataset of spans": _lines(_prodigy(1, "a", spans=[], answer="accept")),
    "Argilla": _lines({"id": "1", "fields": {"text": "t"}, "responses": {"pet": [{"value": "cat", "user_id": "a"}]}}),
    "an Argilla": "id,text,pet.responses,pet.responses.users\n1,t,['cat'],['a']\n",
    "old doccano": _lines({"id": 1, "text": "t", "annotations": [{"label": 7, "user": 1}], "meta": {}}),
}


@pytest.mark.parametrize("platform", READ)
def test_a_platforms_export_is_read_without_flags_and_without_its_withdrawn_work(platform):
    found = judged(write("export.dat", READ[platform]))
    assert votes_of(found) == VOTES
    assert "left out 1 of 4 rows" in found.warnings[0]


@pytest.mark.parametrize("name", REFUSED)
def test_what_we_do_not_read_is_refused_by_name(name):
    message = refusal(write("export.dat", REFUSED[name]))
    assert name in message
    assert "--column" not in message


def test_a_platforms_worker_is_one_person_in_every_batch():
    header = "HITId,WorkerId,Answer.pet\n"
    paths = write("one.csv", header + "1,a,cat\n"), write("two.csv", header + "1,b,cat\n2,a,dog\n")
    assert votes_of(judged(*paths)) == VOTES


def test_checkboxes_on_mechanical_turk_are_judged_and_comments_are_not():
    rows = "".join(f"{at // 3},w{at % 3},cat,remark {at},fur|tail\n" for at in range(9))
    found = judged(write("v.csv", "HITId,WorkerId,Answer.pet,Answer.why,Answer.parts\n" + rows))
    assert set(found.tasks["verdict"]) == {"cat", '["fur","tail"]'}
    assert (sorted(dict(found.unjudged)), found.set_aside) == (["Answer.why"], {})


def test_a_platforms_comparisons_take_the_sides_that_are_named():
    path = write("v.csv", "HITId,WorkerId,Input.a,Input.b,Answer.best\n1,w,x,y,right\n")
    assert judged(path, left="Input.a", right="Input.b").tasks["winner"].tolist() == ["y"]


def test_a_figure_eight_report_without_test_questions_asks_for_the_answers():
    path = write("v.csv", "_unit_id,_worker_id,pet,label\n1,a,cat,old\n")
    assert "Figure Eight" in refusal(path)
    assert votes_of(judged(path, columns=["label=pet"])) == VOTES[:1]


def test_a_platforms_known_answers_are_used_unless_declined():
    path = write("v.csv", '_unit_id,_worker_id,pet,pet_gold\n1,a,dog,cat\n1,b,cat,cat\n2,a,dog,"cat\ndog"\n3,a,dog,\n')
    for found in judged(path), judged(path, gold=path):
        assert (column(found, "label")["1"], column(found, "gold")) == ("cat", {"1": True, "2": False, "3": False})
        assert (found.data["1"], found.set_aside) == ({}, {})
    assert not judged(path, **following(found.warnings[0])).tasks["gold"].any()
    assert column(judged(path, gold=write("g.csv", "task,label\n1,dog\n")), "label")["1"] == "dog"


def test_prodigys_decisions_on_a_suggested_label_are_the_votes():
    found = judged(write("v.jsonl", _lines(*(_prodigy(1, who, label="CAT", answer="reject") for who in "ab"))))
    assert (column(found, "label"), found.data) == ({"1": "reject"}, {"1": {"text": "t1", "label": "CAT"}})


def test_doccanos_file_for_each_person_is_read():
    def record(task, *labels):
        return {"id": task, "text": f"t{task}", "label": labels, "Comments": []}

    paths = (
        write("a.jsonl", _lines(record(1, "cat"), record(2, "dog"))),
        write("b.jsonl", _lines(record(1, "cat"), record(2))),
    )
    found = judged(*paths)
    assert (votes_of(found), found.set_aside) == (VOTES, {"empty result": 1})


def test_several_choices_in_one_persons_file_make_it_a_question_of_several_in_all():
    header = "id,text,label,Comments\n"
    found = judged(write("a.csv", header + "1,t,cat#dog,\n2,u,cat#eel,\n"), write("b.csv", header + "1,t,cat,\n"))
    assert sorted(found.answers["answer"]) == ['["cat","dog"]', '["cat","eel"]', '["cat"]']


def test_a_file_for_each_task_is_the_whole_export():
    tasks = samples.reviews()
    paths = [write(f"bucket/{task['id']}.json", json.dumps(task)) for task in tasks]
    found = judged(*paths)
    assert (votes_of(found), found.warnings) == (votes_of(judged(samples.export(tasks))), ())


@pytest.mark.parametrize("together", [True, False])
def test_a_target_storages_annotations_are_the_whole_export(together):
    tasks = samples.reviews()
    saved = [
        each | {"task": {"id": task["id"], "data": task["data"]}} for task in tasks for each in task["annotations"]
    ]
    paths = (
        [write("all.json", json.dumps(saved))]
        if together
        else [write(str(each["id"]), json.dumps(each)) for each in saved]
    )
    assert votes_of(judged(*paths)) == votes_of(judged(samples.export(tasks)))


def test_each_persons_folder_of_old_completions_is_one_annotator():
    def saved(person, task, label):
        done = {"id": 1001, "created_at": 1600000000, "result": [samples.result("pet", label)]}
        return write(f"{person}/{task}.json", json.dumps({"id": task, "data": {"n": task}, "completions": [done]}))

    found = judged(*(saved(person, task, label) for person in "ab" for task, label in [(1, "cat"), (2, "dog")]))
    assert (column(found, "votes"), found.workers["worker"].nunique()) == ({1: 2, 2: 2}, 2)


def test_annotations_of_an_unknown_kind_are_not_taken_for_empty_ones():
    assert "no worker column" in refusal(write("v.json", '[{"id": 1, "annotations": [{"by": "a", "tag": "x"}]}]'))


@pytest.mark.parametrize("form", ["csv", "min.json"])
@pytest.mark.parametrize("name", ["history", "agreement"])
def test_a_field_or_control_may_have_a_name_that_enterprise_uses(form, name):
    rows = [({"text": f"t{at}", name: f"own {at}"}, ["Yes", "No", "Yes"]) for at in range(3)]
    assert read(samples.export(samples.project("pet", rows), form))[0].data[1] == {"text": "t0", name: "own 0"}
    rows = [({"text": f"t{at}"}, ["Yes", "No", "Yes"]) for at in range(3)]
    assert set(judged(samples.export(samples.project(name, rows), form)).tasks["question"]) == {name}


def test_data_after_a_tasks_own_id_is_no_question():
    rows = [({"text": f"t{at}", "id": 9, "source": "web"}, ["Yes", "No", "Yes"]) for at in range(6)]
    assert set(judged(samples.export(samples.project("pet", rows), "min.json")).tasks["question"]) == {"pet"}


def test_one_own_id_on_two_tasks_among_many_is_refused_with_a_key_that_works():
    tasks = samples.project("pet", [({"text": f"t{at}"}, ["Yes", "No", "Yes"]) for at in range(20)])
    tasks[1]["id"] = 1
    path = samples.export(tasks, "csv")
    assert column(judged(path, **following(refusal(path))), "votes") == {f"t{at}": 3 for at in range(20)}


def test_potatos_json_is_read_with_its_ticks_scales_and_spans():
    def record(task, who):
        given = {"pet": {"cat": "1", "dog": "2"} if task else {"cat": "1"}, "size": {"scale_3": "3"}, "why": {}}
        spans = [{"start": 2, "end": 5, "span": "cat", "annotation": "PET"}]
        return {"user_id": who, "instance_id": task, "displayed_text": "A cat", "label_annotations": given} | {
            "span_annotations": spans,
            "behavioral_data": {"time_string": who},
        }

    ballots, _ = read(
        write("v.jsonl", _lines(*(record(task, who) for task in (0, 1, "consent.html") for who in "abc")))
    )
    assert [vote[2:] for vote in samples.cast(ballots)][-3:] == [
        ("pet", '["cat","dog"]'),
        ("size", "3"),
        ("spans", '[{"start":2,"end":5,"label":"PET"}]'),
    ]
    assert ballots.data == {task: {"displayed_text": "A cat"} for task in "01"}


@pytest.mark.parametrize(
    "marked",
    [
        {"entities": [{"id": 9, "label": "PET", "start_offset": 2, "end_offset": 5}], "relations": []},
        {"labels": [[2, 5, "PET"]]},
    ],
)
def test_doccanos_other_spans_are_read(marked):
    paths = [write(f"{who}.jsonl", _lines({"id": 1, "text": "A cat"} | marked)) for who in "ab"]
    assert [vote[3] for vote in samples.cast(read(*paths)[0])] == ['[{"start":2,"end":5,"label":"PET"}]'] * 2
