"""Keep compiled templates between runs: compiling them takes longer than judging a small file.

Jinja keeps them in a temporary folder that only this user can read or write. They hold nothing of a project's.
"""

from contextlib import suppress
from importlib.metadata import version

from jinja2.bccache import Bucket, FileSystemBytecodeCache


class _Cache(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full disk, or a folder that was cleared while the server ran
            super().dump_bytecode(bucket)


def template_cache() -> FileSystemBytecodeCache | None:
    """None where there is no such folder. Jinja notices a changed template by itself, but not an upgrade."""
    try:
        return _Cache(pattern=f"crowdjury-{version('crowdjury')}-{version('jinja2')}-%s")
    except (OSError, RuntimeError):
        return None
