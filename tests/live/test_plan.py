import dataclasses

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.record import Record
from crowdjury.live.judgement.judging import controls_overlap, judge_tasks
from crowdjury.live.judgement.team import find_team, keep_names
from crowdjury.live.syncing import abandoned
from crowdjury.live.syncing.plan import Mode, plan
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Prediction
from kit.builders import AGREED, annotation, task, tasks
from kit.forms import BINARY, result
from kit.studio import choice

CONNECTED = Mode(connected=True, blind=True, controls_overlap=True)


MEMBERS = [Person(number, "", "", "2026-01-31T09:00:00Z") for number in (5, 6)]


def judged_live(made, people=(), waited=False, connected=True, **policy):
    policy = Policy(**{"min_votes": 3} | policy)
    context = {"people": people, "team": find_team(made, people, [6], policy.people_wanted), "waited": waited}
    return judge_tasks(made, parse_config(BINARY), policy, record=Record(connected=connected), **context)


def edits(made, mode=CONNECTED, spare=None, **options):
    judgement = judged_live(made, **options)
    return {edit.task.id: edit for edit in plan(made, judgement, mode, spare or {})}


def applied(made, edit):
    if edit is None:
        return made
    ours = (
        (Prediction.of(made.id, edit.write.score, edit.write.result),)
        if edit.write
        else (edit.keep,)
        if edit.keep
        else ()
    )
    return replace(made, ours=ours, **(edit.slots._asdict() if edit.slots else {}))


ROW = st.tuples(st.integers(1, 6), st.sampled_from(["Y", "Y", "N", []]), st.booleans())
TASK = st.tuples(st.lists(ROW, max_size=8), st.integers(0, 8), st.booleans())


@given(st.lists(TASK, max_size=8), st.booleans(), st.booleans(), st.none() | st.integers(0, 30))
def test_one_pass_leaves_nothing_to_write_no_task_stranded_and_no_answer_in_view(rows, connected, blind, budget):
    made = [
        task(n, [annotation(w, a, was_cancelled=skip) for w, a, skip in votes], overlap=overlap, is_labeled=closed)
        for n, (votes, overlap, closed) in enumerate(rows)
    ]
    mode = Mode(connected, blind, connected)
    first = edits(made, mode, budget=budget)
    after = [applied(one, first.get(one.id)) for one in made]
    assert edits(after, mode, budget=budget) == {}
    for one in after:
        if connected:
            people = len({row.worker for row in one.submitted})
            assert one.overlap <= people if one.is_labeled else one.overlap > len(one.submitted)
        if not (one.is_labeled or blind):
            assert all(item["value"] == {"choices": []} for stored in one.ours for item in stored.result)
        assert one.submitted or not one.ours


def test_a_double_vote_takes_a_slot_but_does_not_finish_the_task():
    doubled = task(99, [annotation(1, "Y"), annotation(1, "Y"), annotation(2, "Y")], overlap=3)
    assert edits([doubled, *tasks(*AGREED)])[99].slots == (4, False, 3)


def test_a_task_that_ran_out_of_people_stays_open_for_a_newcomer_but_not_one_at_max_votes():
    assert edits(tasks("YNYN"))[0].slots == (5, False, 4)
    assert edits(tasks("YNYN"), max_votes=4)[0].slots.is_labeled


def test_a_prediction_that_an_annotation_was_made_from_is_emptied_and_not_deleted():
    stored = [{"id": number, "model_version": "crowdjury", "result": [{}]} for number in (1, 2)]
    edit = edits([task(0, [annotation(1, [], parent_prediction=2)], predictions=stored)])[0]
    assert (edit.keep.id, edit.write.result, [prediction.id for prediction in edit.delete]) == (2, [], [1])


def test_the_last_open_tasks_get_a_spare_slot_for_each_wait_until_somebody_votes():
    made = tasks("YY", *AGREED)
    waiting = abandoned.start_waiting({}, made, {0: 1}, now=1000)
    assert [abandoned.spare_slots(waiting, now, 600) for now in (1599, 1600, 99_999)] == [{}, {0: 1}, {0: 3}]
    assert edits(made, spare={0: 1})[0].slots.overlap == 4
    assert abandoned.still_waiting(waiting, tasks("YYY")) == {}
    many = tasks(*["Y"] * 60)
    assert abandoned.start_waiting({}, many, dict.fromkeys(range(60), 2), now=1000) == {}


def test_the_pool_drops_the_long_absent_and_counts_on_other_members_only_while_it_is_small():
    absent = task(9, [annotation(8, "Y", updated_at="2026-01-01T00:00:00Z")])
    assert find_team([absent, *tasks("YYY")], MEMBERS, leads=[6], wanted=3).pool(waited=False) == {1, 2, 3}
    assert find_team([absent, *tasks("Y")], MEMBERS, leads=[6], wanted=3).pool(waited=True) == {1, 5}
    assert find_team(tasks(""), MEMBERS, leads=[6], wanted=3).pool(waited=True) == {5}


def test_by_default_a_tie_between_the_first_two_people_waits_for_a_third_member():
    def statuses(waited):
        made, policy = tasks("YN", *["YY", "NN"] * 5), Policy()
        team = find_team(made, MEMBERS, [6], policy.people_wanted)
        context = {"record": Record(connected=True), "people": MEMBERS, "team": team, "waited": waited}
        return judge_tasks(made, parse_config(BINARY), policy, **context).statuses.loc[0, ["status", "exhausted"]]

    assert statuses(waited=False).tolist() == ["needs_votes", False]
    assert statuses(waited=True).tolist() == ["doubtful", True]


def test_a_team_of_two_settles_at_once_when_alone_and_among_bystanders_after_a_wait_that_locks_nobody_out():
    made = tasks("YY", "NN")
    assert edits(made)[0].slots.is_labeled
    early = judged_live(made, MEMBERS)
    assert set(early.statuses["status"]) == {"collecting"}
    assert "People who vote here: 2" in early.warnings[0]
    assert set(judged_live(made, MEMBERS, waited=True).statuses["status"]) == {"settled"}
    assert edits(made, people=MEMBERS, waited=True)[0].slots == (3, False, 2)


def test_spare_slots_keep_within_the_budget_and_all_but_one_within_max_votes():
    made, spare = tasks("YY", *AGREED), {0: 3}
    assert edits(made, spare=spare, max_votes=5)[0].slots.overlap == 5
    assert edits(made, spare=spare, max_votes=3)[0].slots.overlap == 4
    assert edits(made, spare=spare, budget=52 + 2)[0].slots.overlap == 4


def test_votes_that_will_never_come_are_warned_of():
    assert "The budget of 2 is spent" in judged_live(tasks("YY", ""), budget=2).warnings[0]
    finished = [task(0, "YY", is_labeled=True), task(1, "YYY")]
    assert "fewer than 3 votes: 1" in judged_live(finished, connected=False).warnings[0]


def test_closing_comes_before_opening_and_once_the_budget_is_spent_before_new_votes_too():
    voted = task(0, "YYY", overlap=3, is_labeled=True)
    made = [voted, task(1, "", overlap=0, is_labeled=True), task(2, "", overlap=3)]
    assert list(edits([voted, made[1], task(2, "", overlap=7)])) == [0, 2, 1]
    assert list(edits(made, budget=3)) == [2, 0]
    assert "spent, with 1 more" in judged_live(made, budget=2).warnings[0]


def test_the_lead_hears_of_an_excluded_annotator_only_while_they_can_take_a_task():
    person = Person(3, "Ann", "ann@example.com", "2026-01-31T09:00:00Z")
    policy = {"exclude_annotators": [person.email], "budget": 500}
    (warning,) = judged_live(tasks("YYY", *AGREED), [person], **policy).warnings
    assert "Ann is set aside" in warning
    assert "(11 so far) take slots and spend the budget" in warning
    assert not judged_live(tasks(*AGREED), [person], **policy).warnings
    from_a_day = {"exclude_since": {person.email: "2026-01-31"}, "budget": 500}
    assert judged_live(tasks("YYY", *AGREED), [person], **from_a_day).warnings == (warning,)

    record = Record(people={3: (person.name, person.email)})
    left = judged_live(
        tasks("YYY", *AGREED), keep_names([Person(3, "Deleted User", "Deleted", "x")], record, Policy()), **policy
    )
    assert (left.warnings, left.set_aside) == ((), {"excluded annotator": 11})


def test_every_control_is_steered_whenever_it_was_named_unless_the_policy_leaves_it_alone():
    tone = '<Choices name="tone" toName="text"><Choice value="Calm"/><Choice value="Angry"/></Choices></View>'
    form = parse_config(BINARY.replace("</View>", tone))
    tones = enumerate(["Calm", "Angry"] * 2, 1)
    made = [task(99, [annotation(n, result("Y") + choice("tone", "text", word)) for n, word in tones]), *tasks(*AGREED)]
    context = {"people": (), "team": find_team(made, (), [6], 3), "record": Record(connected=True)}

    without_tone = Policy(questions={"tone": {"judge": False}})
    quiet, asking = (judge_tasks(made, form, policy, **context) for policy in (without_tone, Policy()))
    assert (quiet.statuses.at[99, "status"], quiet.statuses.at[99, "wanted"]) == ("settled", 0)
    assert dict(quiet.unjudged) == {"tone": "the policy says to leave it alone"}
    assert asking.statuses.at[99, "status"] != "settled"
    renamed = dataclasses.replace(form, questions=form.questions[1:])
    assert [controls_overlap(renamed, policy, context["record"]) for policy in (Policy(), without_tone)] == [
        True,
        False,
    ]
