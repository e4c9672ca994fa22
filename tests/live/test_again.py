"""Which tasks are asked again, and what their old and new answers are then worth."""

import json
from importlib import import_module
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from crowdjury import kinds
from crowdjury.actions.again import pick_tasks
from crowdjury.actions.export import votes_file
from crowdjury.errors import UserError
from crowdjury.exporters.exports import export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import AGAIN, Copy, CopyProject
from crowdjury.labelstudio.record import Copies, ExpertAnswer, Record
from crowdjury.live.judgement.again import asked_again, with_round, without_unanswered
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.judgement.recording import Observation, note
from crowdjury.live.judgement.team import Team
from crowdjury.live.syncing.copies import copy_slots, plan_copies
from crowdjury.live.syncing.plan import Mode, Slots, plan, slots_wanted
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import ModelPrediction
from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.result import build
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation, task
from kit.forms import BINARY
from kit.studio import choice

TEAM, EXPERT = (1, 2, 3), 4
PEOPLE = [Person(number, f"Person {number}", f"{number}@example.com", "2026-01-31") for number in (*TEAM, EXPERT)]
MAYBE = choice("label", "text", "Maybe")
EXAMPLES = {
    f"{name}, {title}": example
    for name in kinds.NAMES
    for title, example in list(import_module(f"tests.kinds.{name}.example").EXAMPLES.items())[:1]
}


def answered(number, *results, data=None):
    rows = [annotation(person, each) for person, each in zip(TEAM, results, strict=False)]
    return task(number, rows, data, overlap=len(rows), is_labeled=True)


class Live:
    """A connected project, and its project of copies."""

    def __init__(self, *tasks, config=BINARY, **policy):
        self.tasks = [
            *tasks,
            *(answered(100 + number, *"YN"[number % 2] * 3) for number in range(8 * (config == BINARY))),
        ]
        self.details = {"label_config": config, "total_annotations_number": 1, "expert_instruction": "Be kind."}
        self.record, self.policy, self.copies = Record(connected=True), make_policy({"reviews": 0} | policy), {}
        self.judge()

    def judge(self):
        beside = self.copies is not None and CopyProject({"id": 8}, list(self.copies.values()), 0, AGAIN)
        self.seen = Observation(self.details, 2e9, self.policy, PEOPLE, 99, self.tasks, None, None, {8: beside or None})
        self.record = note(self.record, self.seen)
        form, team = parse_config(self.details["label_config"]), Team(frozenset(TEAM))
        self.judgement = judge_tasks(self.tasks, form, self.policy, record=self.record, people=PEOPLE, team=team)
        self.rows = self.judgement.tasks.set_index("task")

    def ask(self, *chosen):
        record = self.record.with_copies("again", replace(self.record.copies.get("again", Copies()), project=8))
        self.record = with_round(record, chosen, self.tasks)
        self.judge()

    def answer(self, original, *results, people=TEAM, **fields):
        code = asked_again(self.record)[original].code
        old = self.copies.get(code, Copy(task(1000 + len(self.copies), ""), original, code))
        new = task(0, [annotation(person, each, **fields) for person, each in zip(people, results, strict=False)])
        self.copies[code] = old._replace(task=replace(old.task, annotations=old.task.annotations + new.annotations))
        self.judge()

    def state(self, number):
        row = self.rows.loc[number]
        return row["label"] if isinstance(row["label"], str) else None, row["votes"], row["status"]

    def step(self):
        return completion(build(self.judgement)[0].summary, self.record.brief(), 7).next_step

    def wanted(self):
        return copy_slots(self.record, slots_wanted(self.judgement))


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_new_answers_take_the_place_of_the_old_in_every_kind_and_in_infer(example, tmp_path):
    (question,), results = parse_config(example.config).questions, example.results
    tasks = [answered(number, *[results[number % 2]] * 3, data=example.data(number)) for number in range(1, 9)]
    live = Live(*tasks, config=example.config, questions={question.name: dict(example.policy)})
    old, spent = live.state(2), live.judgement.spent
    live.ask(2)
    assert live.state(2)[1:] == (0, "collecting") and live.step().beside == 8
    for name, content in export_all(live.judgement).items():
        rows = map(json.loads, content.splitlines()) if name.endswith(".jsonl") else ()
        assert not [row for row in rows if row.get("task") == 2], name

    live.answer(2, *[results[1]] * 3)
    assert live.state(2)[0] != old[0] and live.state(2)[1:] == (3, "settled")
    assert live.judgement.spent == spent + 3 and live.step().name == "download"

    (tmp_path / "votes.json").write_bytes(votes_file(live.record, live.seen))
    inferred = judge(*read_votes([tmp_path / "votes.json"], InputOptions()))
    columns = ["task", "label", "confidence", "votes"]
    assert inferred.tasks[columns].equals(live.judgement.tasks[columns])


def test_a_split_class_leads_to_asking_again_and_votes_are_then_bought_as_for_a_new_task():
    live = Live(answered(1, MAYBE, MAYBE, MAYBE), answered(2, MAYBE, MAYBE, "Y"))
    assert (live.step().title, live.step().command) == ("Ask 2 tasks again", "crowdjury again 7")
    assert pick_tasks(live.judgement, {}) == pick_tasks(live.judgement, {"verdict": "Maybe"}) == [1, 2]

    live.ask(1, 2)
    assert live.wanted() == {"again-1-1": (0, 2), "again-1-2": (0, 2)} and not live.rows["outdated"].any()
    edits = plan(live.tasks, live.judgement, Mode(True, True, True), {})
    assert not [edit for edit in edits if edit.slots or edit.task.id in (1, 2)]  # the tasks themselves stay closed
    live.answer(1, "Y", "Y")
    live.answer(2, "Y", "N")
    assert live.state(1)[:2] == ("Yes", 2) and live.wanted() == {"again-1-2": (2, 1)}


def test_new_answers_count_against_the_budget():
    live = Live(answered(1, *"YYY"), answered(2, *"YYY"), budget=33)
    live.ask(1, 2)
    assert sum(slots for _, slots in live.wanted().values()) == 3
    live.answer(1, "Y", "N")
    live.answer(2, "N")
    assert live.wanted() == {} and live.step().title.startswith("Raise the budget")


def test_answers_outlive_their_copies_and_only_their_author_can_edit_them():
    live = Live(answered(1, *"YYY"), answered(2, *"YYY"))
    live.ask(1, 2)
    live.answer(1, "N", "N")
    copy = live.copies["again-1-1"]
    edited = [replace(row, items=live.tasks[0].annotations[0].items, editor=3) for row in copy.task.annotations]
    live.copies["again-1-1"] = copy._replace(task=replace(copy.task, annotations=tuple(edited)))
    live.judge()
    live.copies = None
    live.judge()
    live.record = msgspec.json.decode(msgspec.json.encode(live.record), type=Record)
    live.judge()
    assert live.state(1)[:2] == ("No", 2) and live.step().title == "Go on asking again"


def test_a_task_can_be_asked_a_third_time_and_an_undo_leaves_what_has_been_answered():
    live = Live(answered(1, *"YYY"), answered(2, *"YYY"))
    live.ask(1)
    live.answer(1, "N", "N")
    live.ask(1, 2)
    assert live.state(1) == (None, 0, "collecting")
    live.answer(2, "N", "N")
    live.record = without_unanswered(live.record, 1)
    live.judge()
    assert live.state(1)[:2] == live.state(2)[:2] == ("No", 2)


def test_an_old_skip_bars_nobody_and_an_old_prediction_is_no_evidence():
    old = task(1, [annotation(1, "Y"), annotation(2, [], was_cancelled=True), annotation(3, [], was_cancelled=True)])
    live = Live(replace(old, models=(ModelPrediction(1, "model", 1, old.annotations[0].items, "2026-01-31T12"),)))
    assert len(live.judgement.model_answers) == 1
    live.ask(1)
    assert live.judgement.statuses.at[1, "room"] == 3 and live.judgement.model_answers.empty


def test_an_experts_old_answer_is_stale_too_and_the_review_asks_for_it_again():
    live = Live(answered(1, *"YYY"), task(2, [annotation(EXPERT, "Y")]), experts=["4"])
    reviewed = ExpertAnswer(1, task(0, [annotation(EXPERT, "N")]).annotations[0], "chosen-1")
    live.record = replace(live.record, answers=[*live.record.answers, reviewed], draws={"chosen-1": 1})
    live.judge()
    assert live.rows["gold"].sum() == 2 and not live.judgement.review.waiting
    live.ask(1, 2)
    assert live.state(1)[0] is live.state(2)[0] is None and live.judgement.review.waiting == (1,)
    live.answer(2, "N", people=[EXPERT])
    assert live.state(2) == ("No", 0, "settled") and live.rows.at[2, "gold"]


def test_infer_gives_the_live_figures_with_a_review_a_practice_and_a_policy(tmp_path):
    live = Live(answered(1, *"YYY"), answered(2, *"YNY"), answered(3, *"NYN"), exclude_annotators=["3@example.com"])
    reviewed = ExpertAnswer(2, task(0, [annotation(EXPERT, "N")]).annotations[0], "chosen-2")
    practice = Copies(None, {"one": 2}, {"one": list(task(0, [annotation(5, "Y")]).annotations)})
    live.record = replace(live.record.with_copies("practice", practice), answers=[reviewed])
    live.ask(1)
    live.answer(1, "N", "Y", people=[1, 5])
    (tmp_path / "votes.json").write_bytes(votes_file(live.record, live.seen))
    inferred, columns = judge(*read_votes([tmp_path / "votes.json"], InputOptions())), ["label", "confidence", "gold"]
    assert inferred.tasks[columns].equals(live.judgement.tasks[columns])
    assert inferred.review.corrected == live.judgement.review.corrected and inferred.review.answered == 1
    assert inferred.practice == live.judgement.practice and inferred.practice.scores


def test_options_that_replace_a_class_still_leave_the_other_tasks_in_the_file():
    config = BINARY.replace("<Choices ", '<Choices choice="multiple" ')
    tasks = [answered(number, *[MAYBE if number == 1 else "Y"] * 3) for number in range(1, 6)]
    live = Live(*tasks, config=config.replace("</Choices>", '<Choice value="Maybe"/></Choices>'))
    live.details["label_config"] = config.replace("</Choices>", '<Choice value="Unsure"/></Choices>')
    live.record = replace(live.record, first_asked={"label": dict.fromkeys(["", "Yes", "No", "Maybe"], "")})
    live.judge()
    live.ask(1)
    assert live.rows["unasked"].isna().all()


@pytest.mark.parametrize(
    ("given", "picked"),
    [
        ({"verdict": "Yes"}, [1, 2]),
        ({"verdict": "No", "mixed_with": "Yes"}, [2, 3]),
        ({"before": "2026-01-02"}, [4]),
        ({"since": "2026-01-02 09:30", "verdict": "No"}, [3]),
        ({"before": "2026-01-01T12:00+02:00"}, []),
    ],
)
def test_tasks_are_picked_by_verdict_mix_up_and_date(given, picked):
    early = task(4, [annotation(person, "N") | {"updated_at": "2026-01-01T11:00:00Z"} for person in TEAM])
    live = Live(answered(1, *"YYY"), answered(2, *"YYN"), answered(3, *"NNY"), early)
    assert pick_tasks(live.judgement, given, {1, 2, 3, 4}) == picked


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"verdict": "yes"}, "Choose from No, Yes"),
        ({"mixed_with": "Yes"}, "two classes"),
        ({"before": "last week"}, "such as 2026-03-01"),
        ({"question": "other"}, "Choose from label"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(given, message):
    with pytest.raises(UserError, match=message):
        pick_tasks(Live().judgement, given)


def test_a_change_to_the_instructions_or_a_new_class_is_noted_but_not_one_of_spacing():
    live = Live()
    live.details["expert_instruction"] = " Be  kind.\n"
    live.judge()
    assert live.record.changed is None
    live.details["expert_instruction"] = "Be strict."
    live.judge()
    assert live.record.changed[1] == "The instructions changed"
    live.details["label_config"] = BINARY.replace("</Choices>", '<Choice value="Maybe"/></Choices>')
    live.judge()
    assert live.record.changed[1] == "The labeling config gained 'Maybe'"


def test_copies_are_made_once_opened_as_wanted_and_left_alone_until_a_new_answer_is_judged():
    codes = {f"again-1-{number}": number for number in range(1, 5)}
    voted = task(13, "Y", overlap=1, is_labeled=True)
    kept = Copies(8, codes, {"again-1-3": list(voted.annotations)})
    made = [(task(10, "", overlap=1), 2), (task(12, "", overlap=1), 2), (voted, 3), (task(14, "", overlap=2), 4)]
    beside = SimpleNamespace(copies=[Copy(each, original, f"again-1-{original}") for each, original in made])
    missing, slots = plan_copies(kept, beside, {f"again-1-{number}": (0, 2) for number in (1, 2, 3)})
    assert missing == [(1, "again-1-1")]
    assert slots == {10: Slots(0, True, 0), 12: Slots(2, False, 0), 14: Slots(0, True, 0)}


OURS = {"id": 7, "model_version": "crowdjury", "result": [{"meta": {"by": "crowdjury", "votes": 2}}]}


@pytest.mark.parametrize(
    ("copied", "listed", "warns"),
    [
        (OURS, [8], True),  # deleted, and made anew from the new answers
        (OURS, [], True),  # no new answer yet
        ({}, [OURS | {"result": [{"meta": {"by": "crowdjury", "votes": 3}}]}], True),
        (OURS, [7], False),
        (OURS, [OURS], False),
        (OURS, None, False),
        (OURS | {"model_version": "another"}, [8], False),
    ],
)
def test_label_studios_own_export_is_called_outdated_where_our_predictions_show_it(tmp_path, copied, listed, warns):
    said = [{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["Pet"]}}]
    votes = [{"id": who, "completed_by": who, "result": said, "prediction": copied} for who in (1, 2)]
    exported = [{"id": 4, "project": 3, "data": {"text": "a"}, "annotations": votes, "predictions": listed}]
    (tmp_path / "export.json").write_bytes(msgspec.json.encode(exported))
    notes = " ".join(read_votes([tmp_path / "export.json"], InputOptions())[0].notes)
    assert ("asked again, such as task 4" in notes and "`crowdjury export 3`" in notes) == warns


def test_a_votes_file_of_the_first_format_opens_and_a_damaged_or_later_one_is_refused(tmp_path):
    said = [["label", "choices", '{"choices":["Yes"]}']]
    rows = [[number, number, "2026-01-31T12:00:00Z", said] for number in TEAM]
    fields = {"label_config": BINARY, "policy": {"exclude_annotators": ["ann@example.com"]}, "history": {}}
    fields |= {"people": {1: ["Ann", "ann@example.com"]}, "tasks": [[5, {}, rows]], "draws": [], "reviewed": []}
    text, path = msgspec.json.encode({"crowdjury_votes": 1} | fields), tmp_path / "votes.json"
    path.write_bytes(text)
    assert judge(*read_votes([path], InputOptions())).tasks[["label", "votes"]].values.tolist() == [["Yes", 2]]
    for content, message in ((text[:-9], "is damaged"), (text.replace(b":1,", b":2,", 1), "A newer crowdjury")):
        path.write_bytes(content)
        with pytest.raises(UserError, match=message):
            read_votes([path], InputOptions())
