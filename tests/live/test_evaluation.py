"""What an evaluation asks for next, and when it stops. tests/e2e/test_evaluation.py has Label Studio."""

import pytest
from msgspec.structs import replace

from crowdjury.actions.open_points import open_points, with_answers
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.evaluation_form import POLICY, QUESTION, label_config, task_data
from crowdjury.labelstudio.record import Copies, Record
from crowdjury.live.judgement.again import with_round
from crowdjury.live.judgement.evaluation import evaluate
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.judgement.team import Team
from crowdjury.model.evaluation import Evaluation, Prompt
from crowdjury.model.policy import make_policy
from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.result import build
from kit.builders import annotation, judged, task
from kit.studio import choice

TEAM = Team(frozenset({1, 2, 3}))


def prompts(count, models=("ash", "oak")):
    return [
        Prompt(f"Say {n}.", "", {model: f"Answer {n}.{at}" for at, model in enumerate(models)}) for n in range(count)
    ]


def made(offered, *votes):
    """A task for each prompt in turn. A letter for each annotator: Ash, Oak, a Tie, or a Skip."""
    tasks = []
    for number, (prompt, letters) in enumerate(zip(offered, votes, strict=False), 1):
        sides = ("ash", "oak") if number % 2 else ("oak", "ash")
        said = {sides[0][0].upper(): "A is better", sides[1][0].upper(): "B is better", "T": "Tie"}
        rows = [
            annotation(
                (number + at) % 3 + 1, choice(QUESTION, "prompt", said.get(letter, "")), was_cancelled=letter == "S"
            )
            for at, letter in enumerate(letters)
        ]
        tasks.append(task(number, rows, task_data(prompt, *sides)))
    return tasks


def look(offered, tasks, asked=None, policy=None, again=(), **question):
    """The overview's answers, the evaluation's progress, and the top-up."""
    record = Record(connected=True, evaluation=Evaluation("", **question), asked=asked or {})
    if again:
        record = with_round(record.with_copies("again", Copies(8)), again, tasks)
    form, policy = parse_config(label_config(offered[0])), make_policy(POLICY | (policy or {}))
    judgement = judge_tasks(tasks, form, policy, record=record, people=(), team=TEAM)
    judgement, top_up = evaluate(judgement, tasks, record, offered, TEAM)
    return completion(build(judgement)[0].summary, record, 7), judgement.evaluation, top_up


def test_the_queue_is_filled_up_with_new_prompts_and_a_skipped_task_takes_no_place_in_it():
    offered = prompts(30)
    done, progress, top_up = look(offered, made(offered, "A", "O", "A", "", "", "S"))
    assert len(top_up.new) == 8 and top_up.asked == {}
    assert len({data["prompt"] for data in top_up.new} - {prompt.content for prompt in offered[:6]}) == 8
    assert (done.finished, done.next_step.name, progress.headline) == (False, "votes", "ash leads")


def test_an_empty_project_gets_a_queue():
    done, progress, top_up = look(prompts(30), [])
    assert (len(top_up.new), done.next_step.name, progress.headline) == (10, "votes", "")


def test_once_it_is_answered_nothing_is_added_and_it_is_finished_when_the_queue_has_run_out():
    offered = prompts(60)
    done, progress, top_up = look(offered, made(offered, *"O" * 30, ""))
    assert (top_up.new, progress.headline, done.finished) == ([], "oak wins", False)
    done, progress, _ = look(offered, made(offered, *"O" * 31), top=None, between=("ash", "oak"))
    assert (progress.headline, done.finished) == ("oak beats ash", True)


def test_a_model_that_is_added_reopens_the_question_and_is_in_every_new_task():
    offered = prompts(60, ("ash", "oak", "elm"))
    done, progress, top_up = look(offered, made(offered, *"O" * 30))
    assert ["elm" in (data["model_a"], data["model_b"]) for data in top_up.new] == [True] * 10
    assert (done.finished, progress.headline, progress.words[1]) == (False, "oak leads", "elm has no votes yet.")


def test_second_votes_are_asked_once_the_prompts_are_used_up_and_dropped_when_nobody_is_left_to_give_them():
    offered = prompts(12)
    tasks = made(offered, *"AO" * 6)
    first = look(offered, tasks)[2]
    assert first.new == [] and list(first.asked.values()) == [2] * 10
    assert look(offered, tasks, first.asked)[2] == first
    assert look(offered, made(offered, "ASS", *"OA" * 5, "O"), {1: 2})[2].asked.keys() <= set(range(2, 13))


def test_prompts_that_cannot_tell_ask_for_more_or_for_a_margin_which_then_ends_it():
    offered = prompts(40)
    tasks = made(offered, *["AOT", "OAT"] * 20)
    done, progress, top_up = look(offered, tasks)
    assert (top_up.new, top_up.asked, done.next_step.name) == ([], {}, "evaluate")
    assert not look(offered, tasks, margin=progress.margin_needed - 0.01)[0].finished
    done, progress, _ = look(offered, tasks, margin=progress.margin_needed)
    assert done.finished and progress.headline.endswith(" are about equal")


def test_the_queue_keeps_within_the_budget():
    offered = prompts(30)
    assert len(look(offered, made(offered, "A", "O", ""), policy={"budget": 5})[2].new) == 2
    done, _, top_up = look(offered, made(offered, "A", "O"), policy={"budget": 2})
    assert top_up.new == [] and done.next_step.title.startswith("Raise the budget")


def test_of_two_tasks_that_ask_the_same_the_one_without_a_vote_goes():
    offered = prompts(30)
    voted, waiting = made(offered, "A", "")
    tasks = [replace(voted, annotations=()), waiting, replace(voted, id=3), replace(waiting, id=4)]
    top_up = look(offered, tasks)[2]
    assert (top_up.twins, len(top_up.new)) == ([1, 4], 9)


@pytest.mark.parametrize(("choices", "is_offered"), [("A is better", True), ("A is longer", False)])
def test_connect_offers_the_leaderboard_where_the_tasks_name_models_and_the_choices_name_sides(choices, is_offered):
    offered = prompts(30)
    tasks, config = made(offered, *"O" * 30), label_config(offered[0]).replace("A is better", choices)
    points = open_points(judged(tasks, config))
    assert len(points) == is_offered
    for point in points:
        assert with_answers({}, {}, [point | {"answer": False}]) == {}
        judgement = judged(tasks, config, with_answers({}, {}, [point | {"answer": True}]))
        assert judgement.leaderboards[0].words[0].startswith("oak is the best model")
        assert open_points(judgement) == []


def test_a_high_chance_that_decides_nothing_yet_says_why():
    offered = prompts(60)
    high, even = (look(offered, made(offered, *votes))[1].words[0] for votes in ("OOOA" * 5, "OA" * 5 + "O"))
    assert high.endswith("because we look after every vote.") and "every vote" not in even


def test_the_votes_to_come_are_those_that_the_question_needs_and_not_only_the_queue():
    offered = prompts(60)
    tasks, record = made(offered, *"OOA" * 4, ""), Record(connected=True, evaluation=Evaluation(""))
    form = parse_config(label_config(offered[0]))
    judgement = judge_tasks(tasks, form, make_policy(POLICY), record=record, people=(), team=TEAM)
    judgement = evaluate(judgement, tasks, record, offered, TEAM)[0]
    assert build(judgement)[0].summary.to_come == judgement.evaluation.votes_needed > 10


def test_an_answered_evaluation_waits_for_a_task_that_is_asked_again_and_leads_to_its_copy():
    offered = prompts(60)
    tasks = made(offered, *"O" * 30)
    assert look(offered, tasks)[0].finished
    done, progress, _ = look(offered, tasks, again=[1])
    assert (done.finished, done.next_step.beside, progress.waiting) == (False, 8, 1)
