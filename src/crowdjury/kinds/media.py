"""The files that tasks point at: what they are called on disk, an image's size and look, and a text's words."""

import io
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import parse_qs, quote, unquote, unquote_to_bytes

T = TypeVar("T")

_ADDRESS = re.compile(r"[a-z][a-z\d+.-]*://\S|/(?:\w+/)*?(?:storage-)?data/\S|data:[\w/.+-]+[;,]", re.IGNORECASE)
_UPLOAD = re.compile(r"(?:^|/data/)upload/(\d+)/([^/]+)$")
_IN_QUERY = {"/data/local-files": "d", "/storage-data/uploaded": "filepath"}
_ORIENTATION, _ON_ITS_SIDE = 0x0112, (5, 6, 7, 8)  # in EXIF
PICTURE_SIDE = 900  # pixels, of an image that goes into a page


class StoredFile(NamedTuple):
    """A file that Label Studio itself serves."""

    path: str  # of an upload, its name; of a local file, its path under LOCAL_FILES_DOCUMENT_ROOT
    project: str = ""  # of an upload, which is in media/upload/PROJECT under Label Studio's data folder

    @property
    def address(self) -> str:
        """On Label Studio."""
        path = quote(self.path)
        return f"/data/upload/{self.project}/{path}" if self.project else f"/data/local-files/?d={path}"


def is_address(value: Any) -> bool:
    """A sentence that only starts with a link is not one. An object's key may hold spaces, though."""
    if not isinstance(value, str) or not _ADDRESS.match(value):
        return False
    return "\n" not in value.strip() and not (value.lower().startswith("http") and " " in value.strip())


def stored_file(address: str) -> StoredFile | None:
    path, _, query = address.partition("?")
    if "://" in path and not path.startswith(("http://", "https://")):
        return None
    key = next((key for end, key in _IN_QUERY.items() if path.rstrip("/").endswith(end)), None)
    path = parse_qs(query).get(key, [""])[0] if key else unquote(path)
    if key == "d":
        return StoredFile(path.lstrip("/")) if path else None
    upload = _UPLOAD.search(path)
    return StoredFile(upload[2], upload[1]) if upload else None


def file_name(address: str) -> str:
    """What a loader joins to its folder of files. The address of a file on another server stays as it is."""
    if stored := stored_file(address):
        return stored.path
    on_our_server = address.startswith("/") and not address.startswith("//")
    return unquote(address.partition("?")[0]).lstrip("/") if on_our_server else address


def _nothing(address: str) -> None:
    return None


class Media:
    """Opens the files at tasks' addresses. By default, only those that a task holds itself, as a data: URI."""

    def __init__(self, read: Callable[[str], bytes | None] = _nothing) -> None:
        self.read = read
        self._sizes: dict[str, tuple[int, int] | None] = {}
        self._texts: dict[str, str | None] = {}
        self._pictures: dict[str, str | None] = {}

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        return cls(partial(_read_from, folder))

    def size(self, address: str) -> tuple[int, int] | None:
        """Width and height as a browser shows the image, which is what the editor gives with a box."""
        return self._opened(address, self._sizes, _measure)

    def text(self, address: str) -> str | None:
        """Decoded as a browser does, so that the editor's offsets fit."""
        return self._opened(address, self._texts, lambda content: content.decode("utf-8-sig", "replace"))

    def picture(self, address: str) -> str | None:
        """A small copy of the image, as a data: URI."""
        return self._opened(address, self._pictures, _shrink)

    def _opened(self, address: str, known: dict[str, T | None], convert: Callable[[bytes], T | None]) -> T | None:
        """A training file's rows are chosen several times, to measure its error, but each file is read once."""
        if address.lower().startswith("data:"):
            return None if (content := _inline(address)) is None else convert(content)
        if address not in known:
            known[address] = None if (content := self.read(address)) is None else convert(content)
        return known[address]


def _inline(address: str) -> bytes | None:
    header, _, content = address.partition(",")
    try:
        return b64decode(content) if header.endswith(";base64") else unquote_to_bytes(content)
    except ValueError:
        return None


def _measure(content: bytes) -> tuple[int, int] | None:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content)) as image:
            width, height = image.size
            return (height, width) if image.getexif().get(_ORIENTATION) in _ON_ITS_SIDE else (width, height)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _shrink(content: bytes) -> str | None:
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content)) as image:
            image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
            upright.save(small := io.BytesIO(), "WEBP", exif=b"")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return f"data:image/webp;base64,{b64encode(small.getvalue()).decode()}"


def _read_from(folder: Path, address: str) -> bytes | None:
    """For an upload, `folder` may be any on the way down from Label Studio's data folder."""
    path, stored = Path(file_name(address)), stored_file(address)
    if path.is_absolute() or any(part.startswith(".") for part in path.parts):  # a task must not lead out of it
        return None
    above = ("media", "upload", stored.project) if stored and stored.project else ()
    for depth in range(len(above) + 1):
        try:
            return folder.joinpath(*above[depth:], path).read_bytes()
        except (OSError, ValueError):
            continue
    return None
