"""The table of actions, which the commands and the dashboard both offer.

To add one, write a function that previews it and one that does it, and list them here. To make it a command too,
name it in `cli.TABLE_COMMANDS`.
"""

from crowdjury.actions import again, connect, disconnect, evaluate, people, policy, review, suggest, tasks, withdraw
from crowdjury.actions.action import Action, Field, Outcome, Preview
from crowdjury.actions.practice import do_practice, preview_practice
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.log import Call
from crowdjury.labelstudio.record import Record
from crowdjury.sheets.limits import MAX_ANSWER_BYTES

_WORKER = Field("worker", "Annotator", "person", "Their email or id.", required=True)
_TASKS = Field("tasks", "Tasks", "text", f"Up to {tasks.MOST_TASKS} task numbers, with commas between.", required=True)
_ANSWERS = Field(
    "answers",
    "Answers",
    "file",
    "CSV, .xlsx or JSON Lines, with a row for each answer: prompt, model, answer and, optionally, category. "
    f"A prompt or an answer may be a chat. Up to {MAX_ANSWER_BYTES // 10**6} MB.",
)
QUESTION = Field("question", "Question", "text", "What to find out: best, order, or two models, as in B vs A.")
MARGIN = Field(
    "margin",
    "Margin",
    "text",
    "A difference too small to matter. With 0.05, win rates of 45% to 55% count as equal. 0 for none.",
)

ACTIONS = {
    "connect": Action(
        "Connect",
        "Make voting blind, and give each task as many votes as it needs. On a connected project, mend the connection.",
        connect.preview_connect,
        connect.do_connect,
        (
            Field("team", "Team", "number", "How many people annotate. No task is asked of more."),
            Field("budget", "Budget", "number", "The most votes that the whole project may take. Empty for no limit."),
            Field("experts", "Expert", "person", "The email of somebody whose answer settles a task."),
            Field(
                "like",
                "Start from",
                "number",
                "The number of an earlier project with the same form. "
                "This one takes over its policy, and what is known of each annotator and model.",
            ),
            Field("backend_url", "Backend URL", "text", "Where Label Studio reaches crowdjury. Usually left empty."),
        ),
        reads_mirror=False,
    ),
    "policy": Action(
        "Edit the policy",
        "The budget, how sure a verdict must be, and whose answers count. Write a list with commas, or [] for none.",
        policy.preview_form,
        policy.do_change,
        policy.fields,
    ),
    "set-aside": Action(
        "Set aside",
        "Stop counting an annotator's votes. Nothing is deleted.",
        people.preview_set_aside,
        policy.do_change,
        (_WORKER, Field("since", "From", "date", "Their votes from this day on, in UTC. Empty for all of them.")),
    ),
    "restore": Action(
        "Restore",
        "Count the answers of somebody who was set aside, or named an expert, as votes again.",
        people.preview_restore,
        policy.do_change,
        (_WORKER,),
    ),
    "expert": Action(
        "Name as an expert",
        "Let somebody's answers settle tasks, and count in the review.",
        people.preview_expert,
        policy.do_change,
        (_WORKER,),
    ),
    "review": Action(
        "Start the review",
        "An expert answers a few tasks blind, which corrects verdicts and measures the error.",
        review.preview_review,
        review.do_review,
        (Field("size", "Tasks kept waiting", "number", "From 1 to 200. Empty for 10, or as many as before."),),
    ),
    "send": Action(
        "Send to the review",
        "Have the expert answer tasks that you choose.",
        review.preview_send,
        review.do_send,
        (_TASKS,),
    ),
    "withdraw-answers": Action(
        "Withdraw an expert's answers",
        "Stop counting them. Deleting or editing one in Label Studio does not.",
        withdraw.preview_withdraw,
        withdraw.do_withdraw,
        (
            Field("tasks", "Tasks", "text", "Task numbers, with commas between. Empty for all of the expert's."),
            Field("expert", "Expert", "person", "Their email or id. Empty for any expert."),
        ),
    ),
    "vote": Action(
        "Ask for one more vote",
        "Reopen finished tasks for one vote each.",
        tasks.preview_vote,
        tasks.do_vote,
        (_TASKS,),
    ),
    "again": Action(
        again.TITLE,
        "After a class is split or the guideline changes, have the same people answer tasks afresh. A task must fit "
        "all that you give. With nothing given, it takes those that were answered with a class that is gone.",
        again.preview_again,
        again.do_again,
        (
            Field("verdict", "Verdict", "text", "A class or a label that the task's verdict has."),
            Field("mixed_with", "Mixed up with", "text", "A second class: the tasks where votes mix the two up."),
            Field("before", "Answered before", "text", "A day or a time in UTC, such as 2026-03-01 14:30."),
            Field("since", "Answered since", "text", "The same, from that day or time on."),
            Field("tasks", "Tasks", "text", "Task numbers, with commas between."),
            Field("question", "Question", "text", "The control's name, where several have that class."),
        ),
    ),
    "practice": Action(
        "Practice for newcomers",
        "Make a link to tasks that the expert has answered, and see how each newcomer compares with the team.",
        preview_practice,
        do_practice,
    ),
    "suggest": Action(
        "Add suggested comparisons",
        "Add the tasks that would tell most about the ranking.",
        suggest.preview_suggest,
        suggest.do_suggest,
        (
            Field("count", "Comparisons", "number", f"From 1 to {tasks.MOST_TASKS}. Empty for 20."),
            Field("top", "Aim at the best", "number", "A number of items. Empty for the whole ranking."),
            Field("question", "Question", "text", "The control's name, where several compare items."),
        ),
        reads_mirror=False,
    ),
    "evaluate": Action(
        "Add answers, or change the question",
        "Add a model or more prompts to this evaluation. What you leave empty stays as it is.",
        evaluate.preview_change,
        evaluate.do_change,
        (_ANSWERS, QUESTION, MARGIN),
    ),
    "check": Action(
        "Check the connection", "Test each link with Label Studio. Changes nothing.", connect.preview_check
    ),
    "disconnect": Action(
        "Disconnect",
        "Stop judging the project, and put its settings back.",
        disconnect.preview_disconnect,
        disconnect.do_disconnect,
        reads_mirror=False,
    ),
}
# The form for an evaluation that has no project yet. `actions.job` makes one.
NEW_EVALUATION = ACTIONS["evaluate"]._replace(
    title="Evaluate models",
    about="Upload models' answers. crowdjury makes a project to compare them, and asks only for the votes that decide.",
    fields=(
        _ANSWERS._replace(required=True),
        QUESTION._replace(otherwise="best"),
        MARGIN._replace(otherwise="0"),
        Field("title", "Title", "text", "Annotators see it, so name no model.", otherwise=evaluate.TITLE),
    ),
)
# These are given what an earlier action stored, and never what a person typed. The log keeps their names.
UNDOS = {
    "revert": Action("Undo", "", policy.preview_revert, policy.do_change),
    "reconnect": Action("Undo", "", connect.preview_reconnect, connect.do_connect, reads_mirror=False),
    "withdraw": Action("Undo", "", tasks.preview_delete_added, tasks.do_delete_added, reads_mirror=False),
    "reinstate": Action("Undo", "", withdraw.preview_reinstate, withdraw.do_reinstate),
    "unvote": Action("Undo", "", tasks.preview_unvote, tasks.do_unvote),
    "unask": Action("Undo", "", again.preview_unask, again.do_unask),
}
EVERY = ACTIONS | UNDOS


def can_undo(undo: Call | None, record: Record) -> bool:
    """False also where another action has had the same effect, as Restore has after Set aside."""
    match undo:
        case Call("revert", given):
            return any(record.policy.get(key) != value for key, value in given["changes"].items())
        case Call("unvote", given):
            return any(task in record.asked for task in given["tasks"])
        case Call("reconnect"):
            return not record.connected
    return bool(undo and undo.action in EVERY)


def perform(project: Project, call: Call, preview: Preview, who: str, entry: str = "") -> Outcome:
    """Do what the preview of `call` said, and log it under the id `entry`."""
    do = EVERY[call.action].do
    assert do, "an action that changes nothing has no plan to confirm"
    try:
        with project.locked() as project:
            outcome = do(project, preview.plan)
            try:
                project.read_again().log(who, preview.title, outcome.undo, done=call, entry=entry)
            except UserError as error:
                outcome.lines.append(f"It is done, but is missing from the log. {error}")
            return outcome
    finally:
        project.tell_workers()
