"""One annotator's feedback, as a file to send to them.

It holds nobody else's name or votes, no open task, and no link. So it is built from their grades alone, and a kind's
view is given only their own vote.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple
from unicodedata import normalize

from markupsafe import Markup

from crowdjury import kinds
from crowdjury.kinds.media import Media, is_address, stored_file
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id
from crowdjury.readmodel.grading import MOST_TASKS, Grade, finished_tasks, grades, practice_grades
from crowdjury.readmodel.result import Result
from crowdjury.report import content
from crowdjury.report.rendering import asset, kind_part, render, source_hash
from crowdjury.report.site import Site

MARK = b'<meta name="generator" content="crowdjury feedback">'  # near the start, so that a later run may replace it
MOST_EXAMPLES = 12  # shared among the questions
MOST_MIX_UPS = 5
FEWEST_COMPARED = 10  # answers, for a share of them to be given. Fewer would tell how a colleague voted
FEWEST_COLLEAGUES = 2  # for the team's figure, which must be nobody's own
LONGEST_TEXT = 5000


class Tally(NamedTuple):
    right: int
    of: int


class Feedback:
    """A project's pages. What they have in common is worked out once."""

    def __init__(self, result: Result, title: str, earlier: Result | None = None) -> None:
        """`earlier` is of the project that lent tasks to this one's practice."""
        self.result, self.title, self.earlier = result, title, earlier and Feedback(earlier, title)
        self.questions = [about.question for about in result.summary.questions]

    @cached_property
    def people(self) -> dict[Id, str]:
        """The names of those who get a page."""
        voters = "SELECT worker, name FROM people WHERE listed AND votes ORDER BY place"
        newcomers = {score.worker: score.name for score in self.result.summary.practice.scores}
        return dict(self.result.sql(voters)) | newcomers if self.questions else {}

    def file_name(self, worker: Id) -> str:
        """Safe on any disk and in any header. The id tells namesakes apart."""
        plain = normalize("NFKD", self.people[worker].partition("@")[0]).encode("ascii", "ignore").decode()
        words = re.findall(r"[a-z0-9]+", f"feedback {worker} {plain[:40]}".lower())
        return f"{'-'.join(words)}.html"

    def page(self, worker: Id, media: Media) -> bytes:
        """`media` opens the images that go into the file."""
        site = Site(lambda *_, **__: None, lambda _: None, partial(_image, media), longest_text=LONGEST_TEXT)
        style = asset("style.css")
        return render(
            "feedback.html",
            mark=Markup(MARK.decode()),
            title=self.title,
            name=self.people[worker],
            today=datetime.now(UTC).date(),
            site=site,
            questions=[self._about(number, worker, site) for number in range(len(self.questions))],
            most_tasks=MOST_TASKS,
            style=Markup(style),
            policy=f"default-src 'none'; img-src data: http: https:; style-src {source_hash(style)}",
        ).encode(errors="replace")

    @cached_property
    def _finished(self) -> set[Id]:
        return finished_tasks(self.result)

    @cached_property
    def _team(self) -> list[list[Grade]]:
        """By question: the grades against other voters of those whose votes count."""
        set_aside = {worker for (worker,) in self.result.sql("SELECT worker FROM people WHERE excluded")}
        every = (grades(self.result, question, self._finished) for question in self.questions)
        return [[each for each in found if not each.by_expert and each.worker not in set_aside] for found in every]

    def _about(self, number: int, worker: Id, site: Site) -> dict[str, Any]:
        question = self.questions[number]
        own = grades(self.result, question, self._finished, worker)
        team = [each for each in self._team[number] if each.worker != worker]
        practice = practice_grades(self.result, question, worker)
        missed = [*{each.task: each for each in (*own, *practice) if each.answer is not None}.values()]
        sources = [each for each in (self, self.earlier) if each]
        examples = (
            source._example(question.name, grade, site) for grade in _varied(question, missed) for source in sources
        )
        return {
            "question": question,
            "practice": _tally(practice, 1),
            "graded": bool(own),
            "expert": _tally([each for each in own if each.by_expert], 1),
            "others": _tally([each for each in own if not each.by_expert], FEWEST_COMPARED),
            "team": len({each.worker for each in team}) >= FEWEST_COLLEAGUES and _tally(team, FEWEST_COMPARED),
            "missed": len(missed),
            "mix_ups": Counter(chain(*(_mix_ups(question, each) for each in missed))).most_common(MOST_MIX_UPS),
            "examples": [*islice(filter(None, examples), MOST_EXAMPLES // len(self.questions) or 1)],
        }

    def _example(self, name: str, grade: Grade, site: Site) -> dict[str, Any] | None:
        """None unless it is a finished task of this project, and still has that answer."""
        result = self.result
        clauses = "WHERE question = ? AND task = ? AND verdict = ?"
        if grade.task not in self._finished or not (
            found := result.select("tasks", clauses, name, grade.task, grade.answer)
        ):
            return None
        [verdict] = found
        question = self.questions[verdict["number"]]
        # Annotators are not told whose answers they compare, nor how the items rank.
        verdict |= dict.fromkeys(["left", "right", "left_rank", "right_rank", "overturned"])
        data = _without_keys(result.data([grade.task])[grade.task])
        vote = {"value": grade.said, "answer": grade.said, "gold": False, "weight": None, "agrees": False}
        given = {"data": data, "verdict": verdict, "votes": [(vote, {"label": "You", "worker": grade.worker})]}
        return {
            "grade": grade,
            "context": content.context(site, [question], data, blind=True),
            "drawn": kind_part(question, "task", site=site, result=result, withheld=False, **given),
        }


def _tally(found: Sequence[Grade], fewest: int) -> Tally | None:
    return Tally(sum(each.right for each in found), len(found)) if len(found) >= fewest else None


def _mix_ups(question: Question, grade: Grade) -> Iterator[tuple[str, str]]:
    """What they gave and what was right. One is "" where they only added an option or a label, or left one out."""
    view, answer = kinds.of(question).view, grade.answer or ""
    if view.classes(question):
        yield view.text(question, grade.said), view.text(question, answer)
        return
    said, right = view.parts(grade.said), view.parts(answer)
    added, left_out = sorted(said - right), sorted(right - said)
    if len(added) == len(left_out) == 1:
        yield added[0], left_out[0]
    else:
        yield from chain(((each, "") for each in added), (("", each) for each in left_out))


def _varied(question: Question, missed: Sequence[Grade]) -> list[Grade]:
    """One of each mix-up in turn, from the commonest. Within each, an expert's answers come first."""
    alike = defaultdict(list)
    for grade in sorted(missed, key=lambda each: not each.by_expert):
        alike[next(_mix_ups(question, grade), None)].append(grade)
    return [grade for grade in chain(*zip_longest(*sorted(alike.values(), key=len, reverse=True))) if grade]


def _image(media: Media, address: str) -> dict[str, Any] | None:
    """Label Studio's own files need a login, so they go into the page. Another server's are never fetched."""
    if picture := media.picture(address):
        return {"src": picture}
    return None if address.startswith("/") or stored_file(address) else {"src": address}


def _without_keys(value: Any) -> Any:
    """A task's data, less any password or query in its addresses: a signed one lets its holder in."""
    if isinstance(value, Mapping):
        return {key: _without_keys(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_without_keys, value)]
    if not is_address(value) or value.lower().startswith("data:"):
        return value
    if file := stored_file(value):
        return file.address
    return re.sub(r"(?<=://)[^/]*@", "", re.split(r"[?#]", value)[0], count=1)
