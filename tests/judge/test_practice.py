import re
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace
from redis import Redis

from crowdjury.actions.practice import fit_to_lend
from crowdjury.engines.practice import is_level
from crowdjury.errors import UserError
from crowdjury.judge.practice.choosing import choose
from crowdjury.judge.practice.keys import keys_of
from crowdjury.kinds.media import Media
from crowdjury.labelstudio.record import Record
from crowdjury.live.judgement.again import with_round
from crowdjury.model.practice import BEHIND, LEVEL, NO_TEAM, TOO_FEW, UNCLEAR
from crowdjury.readmodel.result import build
from crowdjury.report.feedback import Feedback
from crowdjury.settings import Settings
from kit.dashboard import logged_in
from kit.page_cases import words
from kit.practice import EXPERT, config, judged, practised, task
from kit.projects import Project

CONFIG, NEWCOMER = config("ABCD"), 9


def made(*kinds):
    """From (how many, the votes, the expert's answer or "")."""
    rows = [(votes, expert) for count, votes, expert in kinds for _ in range(count)]
    return [
        task(
            number, [*((1 + (number + at) % 4, vote) for at, vote in enumerate(votes)), *((EXPERT, x) for x in expert)]
        )
        for number, (votes, expert) in enumerate(rows)
    ]


# A fifth of the tasks are disputed, most of them between A and B.
CHECKED = [(40, "AA", "A"), (10, "BB", "B"), (10, "CC", "C"), (1, "DD", "D"), (20, "ACA", "A"), (10, "ABB", "B")]
TASKS = made(*CHECKED, (30, "BAA", ""), (90, "AA", ""), (89, "BB", ""))
TRUTH = [expert for count, _, expert in CHECKED for _ in range(count)]
PLAIN = judged(TASKS, CONFIG)
CHOSEN = choose([PLAIN])


def answers(right, answered=25):
    return [TRUTH[task] if at < right else "AB"[TRUTH[task] == "A"] for at, task in enumerate(CHOSEN[:answered])]


def practising(given, tasks=TASKS, labeling_config=CONFIG, **fields):
    return judged(tasks, labeling_config, Record(copies=practised(CHOSEN, given), **fields))


@pytest.mark.parametrize(
    ("right", "answered", "level"),
    [(7, 7, None), (8, 8, True), (0, 2, None), (0, 3, False), (20, 25, True), (19, 25, None), (18, 25, False)],
)
def test_a_finding_takes_strong_evidence_early_and_less_at_the_end(right, answered, level):
    assert is_level(right, answered, 0.9) is level


def test_one_slip_beside_a_spotless_team_decides_nothing():
    assert is_level(1, 2, 1.0) is None


def test_the_tasks_cover_every_class_and_the_usual_mix_up_and_are_no_more_disputed_than_the_project():
    assert len(set(CHOSEN)) == 25
    plain = Counter(TRUTH[task] for task in CHOSEN if task <= 60)
    assert plain["D"] == 1 and min(plain[name] for name in "ABC") >= 4
    disputed = Counter(TRUTH[task] for task in CHOSEN if task > 60)
    assert disputed.total() == 5 and disputed["B"] > disputed["A"] > 0


def test_the_order_of_the_tasks_does_not_give_their_answers_away():
    order = choose([judged(made((20, "AA", "A"), (20, "BB", "B")), CONFIG)])
    assert 6 <= np.count_nonzero(np.diff([task < 20 for task in order])) <= 18


def test_an_expert_who_answered_only_disputed_tasks_leaves_few_that_are_fair():
    assert len(choose([judged(made((4, "AA", "A"), (30, "ABB", "B"), (116, "BB", "")), CONFIG)])) == 5


def test_a_short_practice_is_added_to_and_keeps_its_order():
    longer = choose([PLAIN], [70, 3, 45, 299])  # the expert has not answered the last
    assert longer[:3] == [70, 3, 45] and len(set(longer)) == 25 and 299 not in longer


def test_each_newcomer_is_compared_with_the_team():
    scores = practising({5: answers(23), 6: answers(15), 7: answers(19), 8: answers(3, 4)}).practice.scores
    assert [(each.name, each.right, each.answered, each.finding) for each in scores] == [
        ("person-5", 23, 25, LEVEL),
        ("person-6", 15, 25, BEHIND),
        ("person-7", 19, 25, UNCLEAR),
        ("person-8", 3, 4, TOO_FEW),
    ]
    assert scores[0].team == pytest.approx(0.9)


def test_with_no_votes_yet_there_is_no_team_to_compare_with():
    alone = [task(number, [(EXPERT, label)]) for number, label in enumerate(TRUTH)]
    [score] = practising({NEWCOMER: answers(25)}, alone).practice.scores
    assert (score.right, score.team, score.finding) == (25, None, NO_TEAM)


def test_practice_changes_no_verdict_or_confidence_and_costs_no_vote():
    after = practising({who: answers(0) for who in range(5, 10)})
    assert after.tasks.equals(PLAIN.tasks) and after.statuses.equals(PLAIN.statuses)
    assert after.spent == PLAIN.spent and after.workers.equals(PLAIN.workers)


def test_practice_sets_how_much_a_first_vote_counts():
    tasks = [*TASKS, task(300, [(8, "A"), (NEWCOMER, "B")])]
    for good, poor, verdict in ((8, NEWCOMER, "A"), (NEWCOMER, 8, "B")):
        judgement = practising({good: answers(24), poor: answers(10)}, tasks)
        accuracy = judgement.workers.set_index("worker")["accuracy"]
        assert accuracy[good] > accuracy[poor] + 0.15 and judgement.tasks["verdict"].iloc[-1] == verdict


def test_a_task_is_no_longer_marked_once_its_experts_answer_or_its_class_is_gone():
    withdrawn = [replace(each, annotations=each.annotations[:2]) if each.id == CHOSEN[0] else each for each in TASKS]
    assert practising({NEWCOMER: answers(25)}, withdrawn).practice.scores[0][3:5] == (24, 24)
    assert practising({NEWCOMER: answers(25)}, TASKS, config("ABCE")).practice.scores[0][3:5] == (24, 24)


@pytest.mark.parametrize(
    ("added", "borrowed", "marked"), [("2100", False, 20), ("2000", False, 25), ("2000", True, 20)]
)
def test_a_class_that_the_expert_could_not_choose_is_not_marked_wrong(added, borrowed, marked):
    history = {"label": dict.fromkeys(["", *"ABCD"], "") | {"E": f"{added}-01-01T00:00:00+00:00"}}
    dated = [
        replace(each, annotations=tuple(replace(row, stamp="2026-03-01T09:00:00Z") for row in each.annotations))
        for each in TASKS
    ]
    tasks, keys = ([task(1000, [])], keys_of(PLAIN.answers, PLAIN.questions, CHOSEN)) if borrowed else (dated, {})
    given = {NEWCOMER: [*answers(20, 20), *"EEEEE"]}
    [score] = practising(given, tasks, config("ABCDE"), first_asked=history, borrowed_keys=keys).practice.scores
    assert (score.right, score.answered) == (20, marked)


def test_a_project_from_before_a_class_was_added_lends_no_tasks():
    for classes in ("ABCD", "ABC", "ABCEF"):
        assert fit_to_lend(PLAIN, judged([task(1000, [])], config(classes))) is PLAIN
    with pytest.raises(UserError, match="lacks the class 'E'"):
        fit_to_lend(PLAIN, judged([task(1000, [])], config("ABCDE")))


def borrowing(given):
    fresh = [task(number, []) for number in range(1000, 1005)]
    return practising(given, fresh, borrowed_keys=keys_of(PLAIN.answers, PLAIN.questions, CHOSEN))


def test_a_new_project_compares_by_the_earlier_ones_tasks_and_team():
    assert sorted(choose([borrowing({}), PLAIN])) == sorted(CHOSEN)
    [score] = borrowing({NEWCOMER: answers(15)}).practice.scores
    assert (score.right, score.team, score.finding) == (15, 0.9, BEHIND)


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_newcomers_page_shows_their_misses_and_no_task_that_they_have_yet_to_practise(borrowed):
    given = {NEWCOMER: answers(4, 6), 8: answers(0)}
    result = build(borrowing(given) if borrowed else practising(given))[0]
    feedback = Feedback(result, "Pets", build(PLAIN)[0] if borrowed else None)
    page = feedback.page(NEWCOMER, Media()).decode()
    assert feedback.file_name(NEWCOMER) == "feedback-9-person-9.html" and "4 of 6" in page
    assert [task for task in CHOSEN if f">text {task}<" in page] == CHOSEN[4:6]
    assert page.count("person-") == page.count("person-9") and "Too few to say" not in page


def test_the_lead_sees_each_finding_the_link_and_a_page_for_somebody_who_has_only_practised(redis_url):
    record = Record(connected=True, copies=practised(CHOSEN, {5: answers(23), 6: answers(3, 4)}))
    Project("Pets", CONFIG, TASKS, {}).publish(
        Redis.from_url(redis_url), 1, judged(TASKS, CONFIG, record), record=record
    )
    client = logged_in(Settings(redis_url=redis_url))
    said = words(client.get("/projects/1/annotators"))
    assert re.search(r"person-5 92% \S+ 25 of 25 90% In line with the team", said)
    assert re.search(r"person-6 75% \S+ 4 of 25 90% Too few answers to tell", said)
    assert "/projects/2/data?labeling=1" in said
    assert "In practice 75% 3 of 4" in words(client.get("/projects/1/feedback/6"))
    assert "In line with the team" in client.get("/projects/1/downloads/report.html").text


def test_a_task_that_is_asked_again_leaves_the_practice_and_everybodys_feedback():
    record, disputed = Record(copies=practised(CHOSEN, {NEWCOMER: answers(0, 3)})), 91
    first_voter = TASKS[disputed].annotations[0].worker

    def shown(record):
        feedback = Feedback(build(judged(TASKS, CONFIG, record))[0], "")
        return "".join(feedback.page(who, Media()).decode() for who in (NEWCOMER, first_voter))

    asked = [CHOSEN[0], disputed]
    before, after = shown(record), shown(with_round(record, asked, TASKS))
    assert all(f">text {task}<" in before and f">text {task}<" not in after for task in asked)
    assert "0 of 3" in before and "0 of 2" in after
