"""What spans projects: the page of each annotator's work, and the project that a new one could start from."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from crowdjury.live.jobs.survey import Candidate, last_survey
from crowdjury.live.stored.results import read, summary
from crowdjury.live.stored.store import Store
from crowdjury.model.earlier import Accuracy, EarlierProject
from crowdjury.model.tasks import Id
from crowdjury.readmodel import queries
from crowdjury.report.rendering import render
from crowdjury.report.site import Page
from crowdjury.server.frame import framed, link, title_of
from crowdjury.server.projects import served_projects
from crowdjury.server.routes import backend

MOST_PEOPLE, MOST_PROJECTS = 50, 12  # the busiest of each question, and each person's latest


class Work(NamedTuple):
    project: EarlierProject
    figures: Accuracy
    address: str = ""  # of their page there, unless we no longer serve the project
    flags: tuple[str, ...] = ()


def people() -> str:
    served = {state.project.origin: (store, state) for store, state in served_projects()}
    # A project that has been deleted or disconnected shows as the last one to start from it found it.
    noted = (each for _, state in served.values() for each in state.project.record.earlier_projects)
    gone = {each.created_at: each for each in sorted(noted, key=lambda each: each.taken_at)}
    work = [Work(each, figures) for at, each in gone.items() if at not in served for figures in each.people]
    for origin, (store, state) in served.items():
        work += _work_in(store, EarlierProject(store.project, origin, title_of(store.project, state), 0, []))

    by_person = defaultdict[Id, list[Work]](list)
    for each in sorted(work, key=lambda each: (each.project.created_at, each.project.id), reverse=True):
        by_person[each.figures.worker].append(each)
    listed = []
    for own in sorted(by_person.values(), key=lambda own: own[0].figures.name.casefold()):
        latest = list(dict.fromkeys(each.project.created_at for each in own))[:MOST_PROJECTS]
        listed.append([each for each in own if each.project.created_at in latest])
    return framed(Page("", "People", render("people.html", people=listed, most_projects=MOST_PROJECTS)))


def earlier_projects() -> dict[int, Candidate]:
    """For each project that is not connected: the newest connected one that has its form, and has votes."""
    survey, served = last_survey(backend().redis), {store.project: (store, state) for store, state in served_projects()}
    connected = {number: store for number, (store, state) in served.items() if state.project.record.connected}
    listed = sorted((each for each in survey.projects if each.form), key=lambda each: each.id) if survey else []
    waiting = {each.id: each.form for each in listed if each.id not in connected}
    newest = {
        each.form: each
        for each in listed
        if each.id in connected
        and each.form in waiting.values()
        and (found := summary(connected[each.id]))
        and found.annotators
    }
    return {number: newest[form] for number, form in waiting.items() if form in newest}


def _work_in(store: Store, project: EarlierProject) -> Iterator[Work]:
    with read(store) as result:
        for number, about in enumerate(result.summary.questions if result else ()):
            assert result
            for row in queries.people(result, queries.Query("votes", "desc", question=number), range(MOST_PEOPLE)):
                if row["votes"]:
                    figures = (row[name] for name in ("votes", "accuracy", "accuracy_low", "accuracy_high"))
                    flags = ("Set aside",) if row["excluded"] else tuple(title for title, _ in row["flags"])
                    address = link(store.project, "annotator", worker=row["worker"])
                    yield Work(
                        project, Accuracy(row["worker"], row["name"], about.question.name, *figures), address, flags
                    )
