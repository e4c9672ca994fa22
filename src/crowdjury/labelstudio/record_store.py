"""Keep a project's record in two places, of which each mends the other: a file of ours, and a copy in Label Studio.

The copy is one of the organisation's "labels": rows of JSON in which the editor keeps the classes that annotators
add to a Taxonomy. Ours is linked to no project, so no page of Label Studio loads it, and no form overwrites it.
"""

import base64
import fcntl
import hashlib
import os
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.record import Record
from crowdjury.private import private_folder
from crowdjury.settings import Settings

FORMAT = 2  # format 1 was kept in our ML backend's row: see params.py
NEWER = "A newer crowdjury connected this project. Upgrade this one."
LARGEST = 2**30  # bytes of a record's JSON

Label = tuple[int, str]  # a copy's id, and its `updated_at`


class DamagedError(UserError):
    """The project has had a record, and neither place holds it whole."""


class Revision(msgspec.Struct, frozen=True):
    title: str  # names the project, and tells it from an earlier one with its number
    number: int
    saved_at: float
    record: Record

    @property
    def age(self) -> tuple[int, float]:
        return self.number, self.saved_at


class Sealed(msgspec.Struct, frozen=True):
    """A revision as it is stored. Whatever has been edited or damaged fails its checksum."""

    format: int
    sha256: str
    data: str  # JSON, compressed and in base 64


class _File(msgspec.Struct, frozen=True):
    sealed: Sealed
    label: Label | None = None  # as it was when it last held the same


class RecordStore:
    def __init__(self, settings: Settings, client: LabelStudio, details: Mapping[str, Any]) -> None:
        self.client, self.project = client, details["id"]
        self.title = record_title(details)
        self.path = _folder(settings, client) / f"{self.project}-{_digest(self.title)[:12]}.json"
        self.warning = ""  # why the copy is behind

    def on_disk(self) -> Record | None:
        """With no request to Label Studio."""
        return _record(self._read_file()[0])

    def read(self) -> Record | None:
        """The later of the two, which then replaces the other. None if the project has no record."""
        if not self.path.exists() and not self._find_label(None):
            return None
        with self._lock():
            return _record(self._mend()[0])

    def change(self, change: Callable[[Record | None], Record]) -> Record:
        """Save what `change` makes of the record. No other process that shares our folder comes in between."""
        with self._lock():
            found, label = self._mend()
            record = change(_record(found))
            if not found or record != found.record:
                self._write(Revision(self.title, found.number + 1 if found else 1, time.time(), record), label)
        return record

    def clear(self) -> None:
        """Save an empty record, even over a damaged one. Were it deleted, another machine's file would restore it."""
        with self._lock():
            label = self._find_label(None)
            known = (self._read_file()[0], self._read_label(label[0]) if label else None)
            number = max((each.number for each in known if each), default=0) + 1
            self._write(Revision(self.title, number, time.time(), Record()), label)

    def write_beside(self, path: Path, content: bytes) -> None:
        """Write another file of the project's, in the record's folder."""
        with self._lock():
            _replace_file(path, content)

    def _mend(self) -> tuple[Revision | None, Label | None]:
        """The later revision, and its copy's place. Both places hold it afterwards."""
        ours, last_seen = self._read_file()
        label = self._find_label(last_seen)
        if ours and label and label == last_seen:
            return ours, label
        theirs = self._read_label(label[0]) if label else None
        if theirs and (not ours or theirs.age >= ours.age):
            self._write_file(_File(seal(theirs), label))
            return theirs, label
        if ours:
            return ours, self._write(ours, label)
        if label or self.path.exists():
            raise DamagedError(
                f"Project {self.project}'s record is lost or damaged, both in Label Studio and at {self.path}. "
                f"Put that file back from a backup, or start anew with `crowdjury forget {self.project}`."
            )
        return None, None

    def _write(self, revision: Revision, label: Label | None) -> Label | None:
        file = _File(seal(revision))
        self._write_file(file)
        try:
            label = save_label(self.client, self.project, self.title, msgspec.to_builtins(file.sealed), label)
        except LabelStudioError as error:
            self.warning = f"The record is saved at {self.path}, but its copy in Label Studio is behind. {error}"
            return label
        self._write_file(replace(file, label=label))
        self.warning = ""
        return label

    @contextmanager
    def _lock(self) -> Iterator[None]:
        try:
            for folder in reversed(self.path.parents[:3]):
                private_folder(folder)
            with open(self.path.with_suffix(".lock"), "wb", opener=_for_owner) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        except OSError as error:
            raise UserError(
                f"Cannot keep the record in {self.path.parent}: {error.strerror}. "
                "Set CROWDJURY_STATE_DIR to a folder that you may write to, and that lasts."
            ) from None

    def _read_file(self) -> tuple[Revision | None, Label | None]:
        try:
            file = msgspec.json.decode(self.path.read_bytes(), type=_File)
        except (OSError, ValueError):
            return None, None
        return unseal(file.sealed, self.title), file.label

    def _write_file(self, file: _File) -> None:
        _replace_file(self.path, msgspec.json.encode(file))

    def _find_label(self, last_seen: Label | None) -> Label | None:
        found = last_seen and self.client.find(f"/api/labels/{last_seen[0]}/", fields="id,title,updated_at")
        if not found or found["title"] != self.title:
            return find_label(self.client, self.title)
        return found["id"], found["updated_at"]

    def _read_label(self, label: int) -> Revision | None:
        found = self.client.find(f"/api/labels/{label}/") or {}
        try:
            return unseal(msgspec.convert(found.get("value"), Sealed), self.title)
        except msgspec.ValidationError:
            return None


def find_label(client: LabelStudio, title: str) -> Label | None:
    return next(((label["id"], label["updated_at"]) for label in all_labels(client) if label["title"] == title), None)


def save_label(client: LabelStudio, project: int, title: str, value: Any, label: Label | None = None) -> Label:
    number = label[0] if label else _create_label(client, project, title, value)
    saved = client.call("PATCH", f"/api/labels/{number}/", {"value": value})
    for link in saved["links"]:
        client.call("DELETE", f"/api/label_links/{link}/")
    return number, saved["updated_at"]


def _create_label(client: LabelStudio, project: int, title: str, value: Any) -> int:
    """Label Studio wants a link to a project, and gives back any label that already has the title."""

    def linked_to(project: int) -> int:
        new = {"value": value, "title": title, "project": project, "from_name": "crowdjury"}
        return int(client.call("POST", "/api/labels/", [new])[0]["id"])

    try:
        return linked_to(project)
    except LabelStudioError as error:
        if error.status != 500:
            raise
    # Version 1.23 crashes as it tells a project's webhook of the link, and every ML backend brings a webhook.
    without_webhooks = client.call("POST", "/api/projects/", {"title": "crowdjury (temporary)"})["id"]
    try:
        return linked_to(without_webhooks)
    finally:
        client.call("DELETE", f"/api/projects/{without_webhooks}/")


def record_title(details: Mapping[str, Any]) -> str:
    return f"crowdjury's record of project {details['id']}, created {details['created_at']}"


def left_behind(settings: Settings, client: LabelStudio, project: int) -> tuple[list[Path], list[int]]:
    """The files and the labels of a project that has been deleted."""
    labels = [label["id"] for label in _labels_of(client, project)]
    return list(_folder(settings, client).glob(f"{project}-*")), labels


def copy_stamp(client: LabelStudio, project: int) -> list[str]:
    """Changes with the copy of one project's record."""
    return [label["updated_at"] for label in _labels_of(client, project)]


def record_stamps(client: LabelStudio) -> dict[int, str]:
    """For every project, a text that changes with its record's copy, and when its number is used again."""
    stamps = {label["title"]: label["updated_at"] for label in all_labels(client)}
    listed = client.projects("created_at")
    return {each["id"]: f"{each['created_at']} {stamps.get(record_title(each), '')}" for each in listed}


def recorded_projects(client: LabelStudio) -> list[int]:
    """Those of which Label Studio holds our record."""
    titles = {label["title"] for label in all_labels(client)}
    return sorted(each["id"] for each in client.projects("created_at") if record_title(each) in titles)


def seal(revision: Revision) -> Sealed:
    data = base64.b64encode(zlib.compress(msgspec.json.encode(revision))).decode()
    return Sealed(FORMAT, _digest(f"{FORMAT} {data}"), data)


def unseal(sealed: Sealed, title: str) -> Revision | None:
    """None unless it is whole, and this project's."""
    if _digest(f"{sealed.format} {sealed.data}") != sealed.sha256:
        return None
    if sealed.format > FORMAT:
        raise UserError(NEWER)
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(sealed.data), LARGEST)
        revision = msgspec.json.decode(text, type=Revision)
    except (ValueError, zlib.error):
        return None
    return revision if revision.title == title else None


def _record(revision: Revision | None) -> Record | None:
    """An empty one is what `clear` leaves."""
    return revision.record if revision and revision.record != Record() else None


def _labels_of(client: LabelStudio, project: int) -> list[dict[str, Any]]:
    start = record_title({"id": project, "created_at": ""})
    return [label for label in all_labels(client) if label["title"].startswith(start)]


def all_labels(client: LabelStudio) -> Iterator[dict[str, Any]]:
    for page in count(1):
        reply = client.call("GET", "/api/labels/", page=page, fields="id,title,updated_at")
        yield from reply["results"]
        if not reply["next"]:
            return


def _folder(settings: Settings, client: LabelStudio) -> Path:
    """One for each Label Studio. At a new address, the copies fill a new folder."""
    return settings.state_dir / "records" / _digest(client.url)[:12]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _replace_file(path: Path, content: bytes) -> None:
    with open(draft := path.with_suffix(".new"), "wb", opener=_for_owner) as out:
        out.write(content)
        out.flush()
        os.fsync(out.fileno())
    draft.replace(path)


def _for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
