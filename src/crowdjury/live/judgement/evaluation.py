"""Keep an evaluation's short queue topped up with the votes that tell most, until the lead's question is answered.

What to ask is worked out from the project's tasks alone, so a job that is killed leaves nothing to remember. Once the
question is answered, the queue runs out: closing it would waste the tasks that people are reading.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from crowdjury.engines.leaderboard import Answer, Goal, answer_goal, plan_evaluation
from crowdjury.engines.leaderboard.planning import MOST_VOTES
from crowdjury.kinds.comparison.leaderboard_words import how_sure, short_name
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.evaluation_form import MODELS, PROMPT, QUESTION, task_data
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.registration import delete
from crowdjury.live.judgement.again import with_new_answers
from crowdjury.live.judgement.judging import spare_votes, still_asked
from crowdjury.live.judgement.team import Team
from crowdjury.model.evaluation import Evaluation, Progress, Prompt, models_of
from crowdjury.model.fields import item_name
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Annotation, Id, Task

# Everybody holds one task and finds the next one waiting. A longer queue would be chosen on older votes.
SHORTEST_QUEUE, QUEUE_PER_PERSON = 10, 2
MOST_NAMED = 8  # models, in a sentence
LOOKS_SURE = 0.9  # a chance at which people wonder why the voting goes on
_COLUMNS = ["prompt", "left", "right", "votes", "pending"]


class TopUp(NamedTuple):
    new: list[dict[str, Any]]  # the data of the tasks to add
    twins: list[Id]  # to delete: nobody has begun them, and an earlier task asks the same
    asked: dict[int, int]  # the record's, with the second votes that are wanted now


def first_tasks(evaluation: Evaluation, prompts: list[Prompt]) -> list[dict[str, Any]]:
    none = pd.DataFrame(columns=_COLUMNS)
    plan = plan_evaluation(_offered(prompts), none, pd.DataFrame(), _goal(evaluation), SHORTEST_QUEUE)
    return _new_tasks(plan.tasks, prompts)


def evaluate(
    judgement: Judgement, tasks: Sequence[Task], record: Record, prompts: list[Prompt], team: Team
) -> tuple[Judgement, TopUp | None]:
    """The judgement with the evaluation's progress, and what its queue needs."""
    if not (record.evaluation and prompts):
        return judgement, None
    own = judgement.policy.question(QUESTION)
    if (own.left_item, own.right_item) != MODELS or all(each.name != QUESTION for each in judgement.questions):
        stopped = f"The evaluation has stopped: the form or the policy has lost its question {QUESTION!r}. Put it back."
        return replace(judgement, warnings=(*judgement.warnings, stopped)), None

    tasks = with_new_answers(tasks, record)
    made, twins = _made(judgement, tasks, prompts)
    # A task that somebody has skipped may wait long for the others, so it takes no place in the queue.
    waiting = int(made.loc[~made["skipped"], "pending"].sum())
    room, spare = max(SHORTEST_QUEUE, QUEUE_PER_PERSON * len(team.annotators)) - waiting, spare_votes(judgement)
    pairs, goal = judgement.pairs[judgement.pairs["question"] == QUESTION], _goal(record.evaluation)
    most_votes = min(MOST_VOTES, len(team.annotators)) if judgement.policy.reopen else 1
    count = max(room if spare is None else min(room, spare), 0)
    plan = plan_evaluation(_offered(prompts), made, pairs, goal, count, max(most_votes, 1))

    by_id = {task.id: task for task in tasks}
    earlier = still_asked(record.asked, tasks)
    asked = {int(task): len(by_id[task].submitted) + 1 for task in plan.tasks["task"].dropna()} | earlier
    asked = {
        task: rows for task, rows in asked.items() if team.annotators - {row.worker for row in _standing(by_id[task])}
    }
    margins = (step / 100 for step in range(1, 50) if plan.exhausted)
    models = models_of(prompts)
    progress = Progress(
        plan.answer.answered,
        plan.exhausted,
        waiting,
        plan.answer.votes_needed,
        next((each for each in margins if answer_goal(pairs, models, replace(goal, margin=each)).answered), None),
        _how_far(plan.answer, goal, plan.exhausted),
        *_result(plan.answer, goal, pairs, judgement),
    )
    # Targets that are reached may stay in the record, which then changes only when a second vote is wanted.
    top_up = TopUp(_new_tasks(plan.tasks, prompts), twins, record.asked if asked == earlier else asked)
    return replace(judgement, evaluation=progress), top_up if record.connected else None


def write_top_up(client: LabelStudio, project: int, top_up: TopUp, check_lock: Callable[[], None]) -> None:
    """One import adds all the tasks or none. If a killed job's lands late, the next job deletes the twins."""
    for task in top_up.twins:
        check_lock()
        found = client.find(f"/api/tasks/{task}/")
        if found and not (found["annotations"] or found.get("drafts")):
            delete(client, f"/api/tasks/{task}/")
    if top_up.new:
        check_lock()
        client.import_tasks(project, [{"data": data} for data in top_up.new])


def in_words(evaluation: Evaluation | Goal) -> str:
    """The lead's question, as the object of a sentence."""
    if evaluation.between:
        return "whether {} or {} is better".format(*map(short_name, evaluation.between))
    return "which model is best" if evaluation.top else "the whole order"


def within(margin: float) -> str:
    return f"a win rate of {50 - 100 * margin:g}% to {50 + 100 * margin:g}%"


def _goal(evaluation: Evaluation) -> Goal:
    return Goal(evaluation.top, evaluation.between, evaluation.margin)


def _offered(prompts: list[Prompt]) -> pd.DataFrame:
    rows = [(at, model) for at, prompt in enumerate(prompts) for model in prompt.answers]
    return pd.DataFrame(rows, columns=["prompt", "model"])


def _new_tasks(planned: pd.DataFrame, prompts: list[Prompt]) -> list[dict[str, Any]]:
    return [task_data(prompts[row.prompt], row.left, row.right) for row in planned.itertuples() if row.task is None]


def _made(judgement: Judgement, tasks: Sequence[Task], prompts: list[Prompt]) -> tuple[pd.DataFrame, list[Id]]:
    """The tasks as the planner takes them, and apart from those the twins."""
    number = {item_name(prompt.content): at for at, prompt in enumerate(prompts)}
    votes, wanted = (judgement.statuses[name].to_dict() for name in ("votes", "wanted"))
    rows, seen, twins = {}, set(), []
    for task in sorted(tasks, key=lambda task: not task.annotations):
        prompt, left, right = (item_name(task.data.get(field)) for field in (PROMPT, *MODELS))
        if prompt not in number or not (left and right):
            continue
        if (key := (prompt, frozenset((left, right)))) in seen and not (task.annotations or task.drafts):
            twins.append(task.id)
            continue
        seen.add(key)
        skipped = len(task.submitted) < len(task.annotations)
        # Whoever skipped a task, or whose answer to it does not count, cannot be asked for its second vote.
        cast = votes[task.id] if votes[task.id] == len(_standing(task)) or wanted[task.id] else 0
        rows[task.id] = (number[prompt], left, right, cast, wanted[task.id], skipped)
    made = pd.DataFrame(list(rows.values()), list(rows), [*_COLUMNS, "skipped"])
    return made.astype({"votes": int, "pending": int, "skipped": bool}), twins


def _standing(task: Task) -> list[Annotation]:
    return [row for row in task.annotations if not row.replaced]


def _how_far(answer: Answer, goal: Goal, exhausted: bool) -> str:
    if exhausted:
        return f"These prompts cannot tell {in_words(goal)}."
    if not answer.answered:
        return f"Voting goes on until the votes show {in_words(goal)}."
    return f"The votes show {in_words(goal)}{', as far as your margin asks' if answer.close else ''}."


def _result(answer: Answer, goal: Goal, pairs: pd.DataFrame, judgement: Judgement) -> tuple[str, tuple[str, ...]]:
    """The headline, and the sentences under it."""
    board = next((each for each in judgement.leaderboards if each.question == QUESTION), None)
    if not board:
        return "", ()
    placed = {*pairs["higher"], *pairs["lower"]}
    order = [model for model in answer.order if model in placed]
    if (own := pairs[pairs["higher"].isin(order[:1]) & pairs["lower"].isin(order)]).empty:
        return "", ()
    best, undecided = short_name(order[0]), any(order[0] in pair for pair in answer.open)
    if undecided:
        headline = f"{best} leads"
    elif level := [lower for higher, lower in answer.close if higher == order[0]]:
        headline = f"{_listed([order[0], *level])} are about equal"
    else:
        headline = f"{best} beats {short_name(order[1])}" if goal.between else f"{best} wins"
    sure = how_sure(own)
    if undecided and own["confidence"].min() >= LOOKS_SURE and own["votes_needed"].any():
        sure += " That does not decide it yet, because we look after every vote."
    return headline, (sure, *_notes(answer, goal, order), *board.words[1:])


def _notes(answer: Answer, goal: Goal, order: list[str]) -> Iterator[str]:
    if unplaced := [model for model in answer.order if model not in order]:
        yield f"{_listed(unplaced)} {'have' if unplaced[1:] else 'has'} no votes yet."
    if answer.close and goal.margin:
        pairs = "; ".join(map(_listed, answer.close[:MOST_NAMED]))
        yield f"Within your margin, {within(goal.margin)}: {pairs}."
    if order[2:]:
        yield f"{'The order' if answer.answered and not goal.top else 'The likeliest order'}: {_listed(order)}."


def _listed(models: Sequence[str]) -> str:
    names = [*map(short_name, models[:MOST_NAMED]), *[f"{len(models) - MOST_NAMED} more"] * (len(models) > MOST_NAMED)]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
