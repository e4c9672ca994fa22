"""Which messages have been sent, and which wait. They are on disk, as Redis may be emptied and all workers share it.

A row stands for a state that a project is in, and goes when that ends. So a state is told once each time it begins.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from crowdjury.errors import UserError
from crowdjury.live.messages import events
from crowdjury.live.messages.events import FAILING, FELL, Event
from crowdjury.live.stored import results
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.private import private_folder
from crowdjury.settings import Settings

log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE, MOST_TRIES = 5, 3600, 80  # seconds between tries, which end after about three days
CLAIM_SECONDS = 300  # a message whose sender was killed is then tried again

_SCHEMA = """
CREATE TABLE IF NOT EXISTS start (one PRIMARY KEY, at);  -- when the address was set
CREATE TABLE IF NOT EXISTS projects (project PRIMARY KEY, origin);  -- those that have been seen judged
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project, key, began, title, body,
    due,  -- NULL until the state has lasted long enough, and again once it is told
    told DEFAULT 0, tries DEFAULT 0,
    reached DEFAULT 0,  -- a bit for each address that has it
    UNIQUE (project, key)
);
"""


class Message(NamedTuple):
    id: int
    project: int
    title: str
    body: str
    tries: int
    reached: int


class Outbox:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.path: Path = settings.state_dir / "messages.sqlite"

    def start(self) -> None:
        """For a worker that starts. Without an address it forgets all, so that the next one brings no old news."""
        if self.settings.notify_url:
            with _logging_faults(), self._open():
                pass
        else:
            with suppress(OSError):
                self.path.unlink()

    def note(self, store: Store, state: State | None) -> None:
        """Queue what has begun, and drop what has ended. A project that is no longer ours has no `state`."""
        if not self.settings.notify_url:
            return
        summary = results.summary(store) if state and not state.health.failures else None
        with _logging_faults(), self._open() as database:
            project = store.project
            if not state:
                database.execute("DELETE FROM messages WHERE project = ? AND NOT told", [project])
                return
            found, origin = list(events.failing(state)), state.project.origin
            seen = database.execute("SELECT origin FROM projects WHERE project = ?", [project]).fetchone()
            if seen and origin not in ("", seen[0]):  # another project has taken its number
                database.execute("DELETE FROM messages WHERE project = ?", [project])
                database.execute("DELETE FROM projects WHERE project = ?", [project])
                seen = None
            if summary and (seen or not state.mirror.stale):
                names = {str(person.id): person.name for person in state.project.people}
                found += events.judged(project, state, summary, names)
                database.execute("INSERT OR IGNORE INTO projects VALUES (?, ?)", [project, origin])
            rows = database.execute("SELECT key, told FROM messages WHERE project = ?", [project]).fetchall()
            for key, told in rows:
                # A fall near the threshold comes and goes with each vote, so one that was told is remembered.
                can_end = key == FAILING or (summary and not (told and key.startswith(FELL)))
                if can_end and key not in {event.key for event in found}:
                    database.execute("DELETE FROM messages WHERE project = ? AND key = ?", [project, key])
            for event in found:
                if event.may_begin:
                    self._queue(database, project, state, event, first_sight=not seen)

    def _queue(self, database: sqlite3.Connection, project: int, state: State, event: Event, first_sight: bool) -> None:
        now, connected_at = time.time(), state.project.record.connected_at
        began, old = now, False
        if first_sight:
            began = max(event.began, datetime.fromisoformat(connected_at).timestamp() if connected_at else 0)
            old = began + event.patience < database.execute("SELECT at FROM start").fetchone()[0]
        name = events.as_text(state.project.title)
        given = {
            "project": project,
            "key": event.key,
            "title": f"Project {project}{f', “{name}”,' if name else ''} {event.title}",
            "body": f"{event.text}\n{self.settings.dashboard_url}/projects/{project}/{event.page}",
        }
        row = "project = :project AND key = :key"
        if event.key.startswith(FELL):  # one that began after the last was told is another
            database.execute(
                f"DELETE FROM messages WHERE {row} AND told > 0 AND told < :at", given | {"at": event.began}
            )
        database.execute(
            "INSERT OR IGNORE INTO messages (project, key, began, told) VALUES (:project, :key, :began, :told)",
            given | {"began": began, "told": now if old else 0},
        )
        database.execute(
            "UPDATE messages SET title = :title, body = :body,"
            f" due = ifnull(due, CASE WHEN began + :patience <= :now THEN :now END) WHERE {row} AND NOT told",
            given | {"patience": event.patience, "now": now},
        )

    def has_due(self) -> bool:
        """Asked every second. It never waits, and a fault is left for the jobs to log."""
        if self.settings.notify_url and self.path.exists():
            with suppress(sqlite3.Error), closing(sqlite3.connect(self.path, timeout=0)) as database:
                return bool(database.execute("SELECT 1 FROM messages WHERE due <= ?", [time.time()]).fetchall())
        return False

    def claim(self) -> Message | None:
        """The oldest message that is due. No other worker gets it meanwhile."""
        with self._open() as database:
            query = f"SELECT {', '.join(Message._fields)} FROM messages WHERE due <= ? ORDER BY id LIMIT 1"
            if not (row := database.execute(query, [time.time()]).fetchone()):
                return None
            database.execute("UPDATE messages SET due = ? WHERE id = ?", [time.time() + CLAIM_SECONDS, row[0]])
            return Message(*row)

    def settle(self, message: Message, reached: int, sent: bool) -> None:
        now, tries = time.time(), message.tries + 1
        pause, ends = min(FIRST_PAUSE * 2**message.tries, LONGEST_PAUSE), sent or tries >= MOST_TRIES
        with self._open() as database:
            database.execute(
                "UPDATE messages SET due = ?, told = ?, tries = ?, reached = ? WHERE id = ?",
                [None if ends else now + pause, now if ends else 0, tries, reached, message.id],
            )
        if sent:
            log.info("project %d: a message was sent", message.project)
        else:
            then = "It is given up" if ends else f"Trying again in {pause} s"
            log.warning("project %d: a message was not taken at CROWDJURY_NOTIFY_URL. %s.", message.project, then)

    def failed(self) -> int:
        """How many messages wait for another try."""
        if not self.path.exists():
            return 0
        with self._open() as database:
            return database.execute("SELECT count(*) FROM messages WHERE tries AND NOT told").fetchone()[0]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Nothing is sent during one."""
        private_folder(self.path.parent)
        try:
            with closing(sqlite3.connect(self.path, isolation_level=None)) as database, database:
                database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA}")
                database.execute("INSERT OR IGNORE INTO start VALUES (1, ?)", [time.time()])
                yield database
        except sqlite3.Error as error:
            raise UserError(f"Cannot keep messages in {self.path}: {error}. If it is damaged, delete it.") from None


@contextmanager
def _logging_faults() -> Iterator[None]:
    try:
        yield
    except UserError as error:  # the votes go on
        log.error("%s", error)
