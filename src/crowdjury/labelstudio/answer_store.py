"""Keep an evaluation's prompts and answers as the record is kept: in a file of ours, and a copy in Label Studio.

They are large and seldom change, so they lie beside the record, which names them by their digest.
"""

import base64
import hashlib
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from crowdjury.errors import UserError
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.record_store import Label, RecordStore, find_label, save_label
from crowdjury.model.evaluation import Prompt


def save_answers(records: RecordStore, prompts: list[Prompt]) -> str:
    """Returns their digest. If the copy cannot be written, `records.warning` says so."""
    packed = zlib.compress(msgspec.json.encode(prompts))
    digest = hashlib.sha256(packed).hexdigest()
    records.write_beside(path := _path(records, digest), packed)
    try:
        copy = {"data": base64.b64encode(packed).decode()}
        save_label(records.client, records.project, _title(records), copy, _find_copy(records))
    except LabelStudioError as error:
        records.warning = f"The answers are saved at {path}, but their copy in Label Studio is behind. {error}"
    return digest


def load_answers(records: RecordStore, digest: str) -> list[Prompt]:
    """A file that is missing or damaged is mended from the copy. Callers share the list, and must not change it."""
    path = _path(records, digest)
    with suppress(OSError, ValueError):
        return _read(path, path.stat().st_mtime_ns, digest)
    with suppress(OSError, ValueError, LookupError, TypeError):
        if label := _find_copy(records):
            copy = records.client.find(f"/api/labels/{label[0]}/")
            records.write_beside(path, base64.b64decode(copy["value"]["data"]))
            return _read(path, path.stat().st_mtime_ns, digest)
    raise UserError(
        f"The models' answers are lost or damaged, both in Label Studio and at {path}. The votes are kept. "
        f"Give every model's answers again, with `crowdjury evaluate FILE --project {records.project}`."
    )


def erase_answers(records: RecordStore, but: str = "") -> None:
    """All of the project's, but for those with this digest."""
    if not but and (label := _find_copy(records)):
        records.client.call("DELETE", f"/api/labels/{label[0]}/")
    for path in {*records.path.parent.glob(_path(records, "*").name)} - {_path(records, but)}:
        path.unlink()


def _find_copy(records: RecordStore) -> Label | None:
    return find_label(records.client, _title(records))


@lru_cache(4)
def _read(path: Path, changed_at: int, digest: str) -> list[Prompt]:
    if hashlib.sha256(packed := path.read_bytes()).hexdigest() != digest:
        raise ValueError("the file is damaged")
    return msgspec.json.decode(zlib.decompress(packed), type=list[Prompt])


def _path(records: RecordStore, digest: str) -> Path:
    return records.path.with_suffix(f".{digest}.answers")


def _title(records: RecordStore) -> str:
    return f"{records.title}, answers"
