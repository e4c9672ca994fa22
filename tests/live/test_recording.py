"""Whether an answer is an expert's is decided when it is given."""

import dataclasses

import pytest
from msgspec.structs import replace

from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import Copy, CopyProject
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.review_copies import chosen_code
from crowdjury.live.judgement.judging import borderline, judge_tasks
from crowdjury.live.judgement.recording import note_answers, note_experts, note_review, with_expert_answers
from crowdjury.live.judgement.team import Team, keep_names
from crowdjury.model.policy import Policy
from crowdjury.model.statuses import DOUBTFUL, SETTLED
from kit.builders import AGREED, annotation, task, tasks
from kit.forms import BINARY, result

LEAD, ANN, MEMBER = 90, 91, 92
PEOPLE = [Person(number, f"Person {number}", f"{number}@example.com", "") for number in (LEAD, ANN, MEMBER)]
BEFORE, AFTER, LATER = "2026-01-01", "2026-02-01", "2026-03-01T00:00:00.000000Z"  # the builders' stamps are in January
NAMED = Policy(experts=["91@example.com"])


def naming(policy, at, record=None, lead=LEAD):
    return note_experts(record or Record(), policy, PEOPLE, lead, at)


def experts_say(record, row):
    (found,) = with_expert_answers([task(1, [row] if row else [])], record)
    return [(each.worker, "Y" if "Yes" in each.items[0].value else "N") for each in found.annotations if each.expert]


@pytest.mark.parametrize(("named_at", "stays"), [(BEFORE, True), (AFTER, False)])
def test_an_answer_outlasts_its_authors_listing_only_if_it_was_given_as_an_experts(named_at, stays):
    row = annotation(ANN, "Y")
    record = note_answers(naming(NAMED, named_at), [task(1, [row])])
    assert experts_say(record, row) == [(ANN, "Y")]
    assert experts_say(naming(Policy(), LATER, record), row) == [(ANN, "Y")] * stays


@pytest.mark.parametrize(("editor", "answer"), [(ANN, "N"), (LEAD, "N"), (MEMBER, "Y")])
def test_an_answer_follows_the_edits_of_an_expert_or_the_lead_alone(editor, answer):
    row = annotation(ANN, "Y")
    record = note_answers(naming(NAMED, BEFORE), [task(1, [row])])
    changed = row | {"result": result("N"), "updated_by": editor, "updated_at": LATER}
    record = note_answers(record, [task(1, [changed])])
    assert experts_say(record, changed) == experts_say(record, None) == [(ANN, answer)]
    assert note_answers(record, [task(1, [row])]) == record  # as a mirror that lags behind shows it


def test_an_answer_that_somebody_edited_before_we_saw_it_is_no_experts():
    made = [task(1, [annotation(ANN, "N", updated_by=MEMBER)])]
    record = note_answers(naming(NAMED, BEFORE), made)
    judgement = judge_tasks(made, parse_config(BINARY), NAMED, record=record, people=PEOPLE, team=Team())
    assert not record.answers and not judgement.tasks["gold"].any()


def test_an_edit_does_not_come_to_count_when_its_editor_is_handed_the_token():
    row = annotation(ANN, "Y")
    record = note_answers(naming(NAMED, BEFORE), [task(1, [row])])
    changed = row | {"result": result("N"), "updated_by": MEMBER, "updated_at": AFTER}
    record = note_answers(naming(NAMED, LATER, record, lead=MEMBER), [task(1, [changed])])
    assert experts_say(record, changed) == [(ANN, "Y")]


def test_an_experts_correction_outlasts_the_voters_next_edit():
    row = annotation(MEMBER, "N", updated_by=ANN)
    record = note_answers(naming(NAMED, BEFORE), [task(1, [row])])
    back = row | {"result": result("Y"), "updated_by": MEMBER, "updated_at": LATER}
    assert experts_say(note_answers(record, [task(1, [back])]), back) == [(ANN, "N")]


def test_a_withdrawn_answer_is_no_vote_and_counts_again_once_the_expert_updates_it():
    row = annotation(ANN, "Y")
    record = note_answers(naming(NAMED, BEFORE), [task(1, [row])])
    record = note_answers(replace(record, answers=[replace(record.answers[0], withdrawn=True)]), [task(1, [row])])
    assert with_expert_answers([task(1, [row])], record)[0].annotations == ()
    again = row | {"updated_at": LATER}
    assert experts_say(note_answers(record, [task(1, [again])]), again) == [(ANN, "Y")]


def test_a_new_tokens_owner_is_an_expert_in_the_review_from_then_on():
    rows = [annotation(LEAD, "Y"), annotation(MEMBER, "Y"), annotation(MEMBER, "Y", updated_at=LATER)]
    copies = [Copy(task(100 + number, [row]), number, chosen_code(number)) for number, row in enumerate(rows)]
    record = naming(Policy(), AFTER, naming(Policy(), BEFORE), lead=MEMBER)
    assert [each.task for each in note_review(record, CopyProject({"id": 8}, copies)).counted] == [0, 2]


def test_a_copy_that_was_edited_to_name_another_task_answers_nothing():
    record = note_review(naming(Policy(), BEFORE), CopyProject({"id": 8}, [Copy(task(100, ""), 1, "code")]))
    moved = Copy(task(100, [annotation(LEAD, "Y")]), 2, "code")
    assert note_review(record, CopyProject({"id": 8}, [moved])) == record


def test_a_name_that_the_policy_lists_can_be_neither_shed_nor_taken():
    record = Record(people={1: ("Ann", "1@example.com"), 2: ("Bo", "2@example.com"), 3: ("Cy", "3@example.com")})
    now = [Person(number, name, f"{number}@example.com", "") for number, name in enumerate(["X", "ann", "Y", "Ann"], 1)]
    found = keep_names(now, record, Policy(exclude_annotators=["Ann"]))
    assert [person.name for person in found] == ["Ann", "Bo", "Y", "4@example.com"]


def test_a_task_that_stayed_settled_on_a_little_less_confidence_stays_so_without_its_prediction():
    made, form = tasks("YYYN", *AGREED), parse_config(BINARY)

    def judged(record, confidence):
        return judge_tasks(
            made, form, Policy(confidence=confidence), record=record, people=(), team=Team(frozenset(range(1, 6)))
        )

    stricter = 1 - (1 - judged(Record(), 0.9).tasks.at[0, "confidence"]) / 1.2
    assert judged(Record(), stricter).statuses.at[0, "status"] != SETTLED
    held = [(0, "label", SETTLED, 4)]
    kept = judged(Record(borderline=held), stricter)
    assert (kept.statuses.at[0, "status"], borderline(kept)) == (SETTLED, held)


def test_the_record_keeps_only_the_doubtful_tasks_that_would_reopen_without_it():
    policy, team = Policy(), Team(frozenset(range(1, 6)))
    judged = judge_tasks(tasks("YY", "NN"), parse_config(BINARY), policy, record=Record(), people=(), team=team)
    worth_a_third_vote = 3 * policy.price
    rows = judged.tasks.assign(status=DOUBTFUL, stake=[0.9 * worth_a_third_vote, 1.1 * worth_a_third_vote])
    assert borderline(dataclasses.replace(judged, tasks=rows)) == [(1, "label", DOUBTFUL, 2)]
