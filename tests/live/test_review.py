"""Whose answers count in a review, and what its queue gets next."""

import pytest
from msgspec.structs import replace

from crowdjury.engines.review.draws import decode
from crowdjury.judge.context import Context
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import Copy, CopyProject
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.review_copies import chosen_code
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.judgement.recording import expert_warnings, note_experts, note_review
from crowdjury.live.judgement.review import plan_queue
from crowdjury.live.judgement.team import Team
from crowdjury.live.syncing.plan import Slots
from crowdjury.model.policy import Policy
from kit.builders import annotation, task
from kit.forms import BINARY

pytestmark = pytest.mark.slow

OWNER, CREATOR, LISTED, OTHER = 90, 91, 92, 93
PEOPLE = [Person(number, f"Person {number}", f"{number}@example.com", "") for number in range(90, 94)]
TASKS = [task(number, votes) for number, votes in enumerate(["YYYY", "NNNN", "YYYN"] * 20, 1)]


class Reviewed:
    def __init__(self, size=4, tasks=TASKS, **policy):
        self.tasks = tasks
        self.copies, self.policy = [], Policy(experts=["92@example.com"], **policy)
        self.record = Record(connected=True, review_size=size, people={p.id: (p.name, p.email) for p in PEOPLE})
        self.refill()

    def refill(self):
        review = CopyProject({"id": 8, "created_by": {"id": CREATOR}}, self.copies)
        self.record = note_review(note_experts(self.record, self.policy, PEOPLE, OWNER, "2027"), review)
        context = {"record": self.record, "people": PEOPLE, "team": Team()}
        self.judgement = judge_tasks(self.tasks, parse_config(BINARY), self.policy, **context)
        self.warnings = list(expert_warnings(self.record, 7, PEOPLE, self.tasks, review))
        plan = plan_queue(self.record, review, self.judgement)
        for original, draw in plan.copies:
            self.copies.append(Copy(task(1000 + len(self.copies), "", overlap=1), original, draw))
        return plan

    def answer(self, place, who, letter=None, **fields):
        copy = self.copies[place]
        letter = letter or ("N" if copy.original % 3 == 2 else "Y")
        answered = task(copy.task.id, [annotation(who, letter, **fields)])
        self.copies[place] = copy._replace(task=replace(answered, overlap=1, is_labeled=bool(answered.submitted)))

    def gold(self):
        return set(self.judgement.tasks.loc[self.judgement.tasks["gold"], "task"])


def test_a_full_queue_needs_nothing():
    review = Reviewed()
    assert len(review.copies) == 4 and not any(review.refill())


def test_the_owner_the_creator_and_a_listed_expert_give_gold_at_no_cost_and_the_queue_is_refilled():
    review = Reviewed()
    for place, who in enumerate((OWNER, CREATOR, LISTED)):
        review.answer(place, who)
    plan = review.refill()
    assert review.gold() == {copy.original for copy in review.copies[:3]}
    assert (len(plan.copies), plan.slots, review.judgement.spent) == (3, {}, 240)
    assert len({copy.original for copy in review.copies}) == 7


def test_anybody_elses_answer_is_set_aside_and_its_copy_reopens_in_its_place():
    review = Reviewed()
    review.answer(0, OTHER, ground_truth=True)
    assert review.refill() == ({1000: Slots(2, False, 1)}, [])
    assert not review.gold() and any("by Person 93" in text for text in review.warnings)


def test_an_experts_answer_that_somebody_edited_is_asked_again_under_the_same_code():
    review = Reviewed()
    review.answer(0, OWNER, updated_by=OTHER)
    assert review.refill().copies == [review.copies[0][1:]] and not review.gold()
    assert not any(review.refill())
    review.answer(4, OWNER)
    review.refill()
    assert review.gold() == {review.copies[0].original} and len(review.judgement.review.draws) == 4


def test_only_an_experts_skip_means_cannot_tell():
    review = Reviewed()
    review.answer(0, OWNER, was_cancelled=True)
    review.answer(1, OTHER, was_cancelled=True)
    plan = review.refill()
    assert (review.judgement.review.skipped, review.gold(), len(plan.copies)) == (1, set(), 1)
    assert plan.slots == {1000: Slots(0, True, 0)}


def test_an_audit_adds_random_draws_only_until_the_review_takes_over_again():
    tasks = [task(number, votes) for number, votes in enumerate(["YYYY", "NNNN", "YYNN"] * 50, 1)]
    review, picked = Reviewed(tasks=tasks, reviews=80), []
    for size, random_only in ((24, True), (44, False)):
        review.record = replace(review.record, review_size=size, review_random_only=random_only)
        picked.append(sum(not decode(draw).chance for _, draw in review.refill().copies))
    assert picked[0] == 0 and picked[1] > 5
    assert len({copy.original for copy in review.copies}) == 44


def test_the_policy_caps_the_answers_asked_for():
    review = Reviewed(reviews=5)
    for place in range(4):
        review.answer(place, OWNER)
    assert (len(review.refill().copies), review.refill().copies) == (1, [])


def test_with_no_settings_the_queue_ends_after_the_usual_answers_and_an_audit_goes_on():
    review = Reviewed(size=12)
    for places in (range(12), range(12, 20)):
        for place in places:
            review.answer(place, OWNER)
        review.refill()
        assert len(review.copies) == 20
    assert review.judgement.review.answers_left == 0
    review.record = replace(review.record, review_random_only=True)
    assert len(review.refill().copies) == 12


def test_a_skipped_task_that_is_sent_again_waits_until_it_is_answered():
    review = Reviewed(size=0)
    for place in range(2):
        code = chosen_code(5, [copy.code for copy in review.copies])
        review.copies.append(Copy(task(1000 + place, "", overlap=1), 5, code))
        assert not review.refill().copies and review.judgement.review.waiting == (5,)
        review.answer(place, OWNER, was_cancelled=not place)
        review.refill()
        found = review.judgement.review
        assert (found.waiting, found.skipped, found.answered, found.error.sampled) == ((), 1 - place, place, 0)


def test_the_queue_stops_once_the_measurement_supports_the_target():
    with_target, without = Reviewed(30, target_error=0.3), Reviewed(30, reviews=60)
    for review in (with_target, without):
        for place in range(30):
            review.answer(place, OWNER)
    assert (len(with_target.refill().copies), len(without.refill().copies)) == (0, 30)
    assert with_target.judgement.review.target_met


def test_a_few_tasks_get_the_correction_that_the_review_gave_the_whole_project():
    review = Reviewed(size=8)
    for place in range(8):
        review.answer(place, OWNER, "YN"[place % 2])
    review.refill()
    whole = review.judgement
    drawn = {copy.original for copy in review.copies}
    few = [each for each in TASKS if each.id not in drawn and each.annotations][:4]
    expected = whole.tasks[whole.tasks["task"].isin([each.id for each in few])]
    assert (expected["confidence"] < expected["untempered"] - 0.01).all()
    last_fit = Context(last_fit=whole.fitted)
    context = {"record": Record(connected=True), "people": PEOPLE, "team": Team(), "last_fit": last_fit}
    found = judge_tasks(few, parse_config(BINARY), review.policy, **context).tasks
    assert found["confidence"].tolist() == pytest.approx(expected["confidence"].tolist(), abs=1e-6)


def test_draws_whose_copies_are_gone_are_asked_again_and_the_answers_stay():
    review = Reviewed()
    review.answer(0, LISTED)
    review.refill()
    review.refill()
    gold, waiting, review.copies = review.gold(), [copy[1:] for copy in review.copies[1:]], []
    assert (review.refill().copies, review.gold()) == (waiting, gold)


def test_setting_an_expert_aside_sets_their_review_aside_but_a_leads_stays():
    review = Reviewed()
    review.answer(0, LISTED)
    review.answer(1, OWNER)
    review.refill()
    review.policy = Policy()
    review.refill()
    assert len(review.gold()) == 2
    review.policy = Policy(exclude_annotators=[LISTED, OWNER])
    assert review.refill().slots == {1000: Slots(2, False, 1)}
    assert review.gold() == {review.copies[1].original}
