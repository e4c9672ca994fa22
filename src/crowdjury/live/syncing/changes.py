"""Judge only the tasks of a large project that have changed, with what its last full fit learnt."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from crowdjury.live.judgement.again import with_new_answers
from crowdjury.live.judgement.team import Team, find_team
from crowdjury.live.stored import last_fit, results
from crowdjury.live.stored.last_fit import Entry, LastFit
from crowdjury.live.stored.store import Commands, Store
from crowdjury.live.syncing import abandoned
from crowdjury.live.syncing.inputs import JobInputs
from crowdjury.live.syncing.plan import Edit, plan
from crowdjury.live.syncing.writer import Writer
from crowdjury.model.judgement import Judgement
from crowdjury.model.parameters import NeedsFullFit
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Id
from crowdjury.readmodel.changes import update_of
from crowdjury.readmodel.result import Head

MOST_TASKS = 2000  # in one pass; more are left to a full fit
# Refit once the changed tasks number this share of all votes, and at least this many.
REFIT_SHARE, REFIT_TASKS = 0.01, 10


class Outcome(NamedTuple):
    needs_full_fit: bool
    edits: int = 0  # that Label Studio needed
    left: int = 0  # of them


def judge_changes(inputs: JobInputs, writer: Writer, may_go_on: Callable[[Edit], bool]) -> Outcome:
    store, mirror = writer.store, inputs.state.mirror
    last, head = last_fit.load(store), results.head(store)
    if not (last and head) or last.label_config != inputs.details["label_config"] or mirror.importing:
        return Outcome(needs_full_fit=True)
    changed, changed_to = store.changed_since(last.judged_to, MOST_TASKS + 1), mirror.changed_at
    if not changed:
        return Outcome(last.outdated)
    stored = last_fit.Entries(store)
    entries = stored.of(changed) if len(changed) <= MOST_TASKS else {}
    tasks = store.tasks(entries) if len(entries) <= MOST_TASKS else []
    entries = {task.id: entries[task.id] for task in tasks}
    policy = make_policy(last.policy)  # a new policy comes into force with its full fit
    team = _with_newcomers(last.team, find_team(tasks, [], inputs.record.leads, policy.people_wanted))
    waiting = inputs.state.judging.waiting
    inputs.state.judging.waiting = abandoned.still_waiting(
        waiting, with_new_answers(store.tasks(waiting), inputs.record)
    )

    edits: list[Edit] = []
    updates, judged = [], set[Id]()
    try:
        judgement = inputs.judge(tasks, policy, team, last.context(entries)) if tasks else None
    except NeedsFullFit:
        judgement = None
    if judgement:
        judged = _without_gold(judgement, entries)
        edits = plan([task for task in tasks if task.id in judged], judgement, inputs.mode(policy), inputs.spare_slots)
        last, entries, update = _updated_totals(store, last, head, judgement, {task: entries[task] for task in judged})
        updates.append(update)
    left = writer.apply(edits, inputs.state.project.blind, may_go_on) if edits else []

    over_budget = policy.budget is not None and last.wanted > max(policy.budget - last.spent, 0)
    many_changes = store.changed_count() >= max(REFIT_SHARE * last.spent, REFIT_TASKS)
    last.outdated |= over_budget or many_changes or team != last.team or not judged.issuperset(changed)
    last.team, last.judged_to = team, last.judged_to if left else changed_to
    store.write(*updates, stored.updating(last, {task: entries[task] for task in judged}))
    return Outcome(last.outdated, len(edits), len(left))


def _with_newcomers(team: Team, seen: Team) -> Team:
    return team._replace(annotators=team.annotators | seen.annotators, bystanders=team.bystanders - seen.annotators)


def _without_gold(judgement: Judgement, entries: Mapping[Id, Entry]) -> set[Id]:
    """An expert's answer bears on everybody's skill and on the measured error, so its task waits for a full fit."""
    gold = {*judgement.tasks.loc[judgement.tasks["gold"], "task"], *(task for task in entries if entries[task].gold)}
    together = {entries[task].together for task in gold} - {None}
    return {task for task, entry in entries.items() if task not in gold and entry.together not in together}


def _updated_totals(
    store: Store, last: LastFit, head: Head, judgement: Judgement, before: Mapping[Id, Entry]
) -> tuple[LastFit, dict[Id, Entry], Commands]:
    """The totals, the entries and the saved result, with the new judgement of these tasks."""
    spent, wanted = (judgement.statuses[name].to_dict() for name in ("spent", "wanted"))
    total = last.spent + sum(spent[task] - entry.spent for task, entry in before.items())
    update = update_of(judgement, head, last.listing, {task: entry.listed for task, entry in before.items()}, total)
    after = {
        task: entry._replace(listed=update.listed[task], spent=spent[task], wanted=wanted[task])
        for task, entry in before.items()
    }
    open_slots = last.wanted + sum(wanted[task] - entry.wanted for task, entry in before.items())
    last = replace(last, listing=update.listing, spent=total, wanted=open_slots)
    return last, after, results.updating(store, replace(head, summary=update.summary), update.changes)
