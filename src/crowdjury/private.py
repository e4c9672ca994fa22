"""Folders and files that only their owner may read."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from crowdjury.errors import UserError

SHORTEST_SECRET = 32


def private_folder(folder: Path) -> Path:
    """Make the folder if need be, and close it to other accounts."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        found = folder.stat()
        if found.st_uid != os.geteuid() or found.st_mode & stat.S_ISVTX:  # the second marks a shared one, as /tmp is
            raise UserError(f"{folder} is not this account's alone. Set CROWDJURY_STATE_DIR to a folder of your own.")
        if found.st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise UserError(f"Cannot use {folder}: {error.strerror}. Set CROWDJURY_STATE_DIR to another folder.") from None
    return folder


def kept_secret(path: Path) -> str:
    """The secret in this file, which is made on first use."""
    private_folder(path.parent)
    try:
        if not path.exists():
            # Linked into place whole, so that processes which start together all read the same one.
            with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                draft.write(secrets.token_hex(24))
                draft.flush()
                os.link(draft.name, path)
        secret, owner = path.read_text("ascii", errors="ignore").strip(), path.stat().st_uid
    except OSError as error:
        raise UserError(f"Cannot keep the dashboard's secret in {path}: {error.strerror}.") from None
    if owner != os.geteuid() or len(secret) < SHORTEST_SECRET or not secret.isalnum():
        raise UserError(f"{path} is not a secret that crowdjury made for you. Delete it, and a new one is made.")
    return secret
