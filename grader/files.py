"""Writing files so that a stop at any moment leaves either the old content or the new."""

import errno
import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

# What a write leaves when it is killed.
PARTIAL = ".*[0-9].partial"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Stream into a file that takes the place of `path` only once it is complete, and only if it differs."""
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        filecmp.clear_cache()
        if not path.is_file() or not filecmp.cmp(partial, path, shallow=False):
            partial.replace(path)
    except OSError as error:
        # A full disk names no file, and the partial one means nothing to a user.
        error.filename = str(path) if error.filename in (None, str(partial)) else error.filename
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes | Iterable[str]) -> None:
    data = content.encode() if isinstance(content, str) else content
    if not isinstance(data, bytes) or not path.is_file() or path.read_bytes() != data:
        with replacing(path) as file:
            file.writelines([data] if isinstance(data, bytes) else (text.encode() for text in data))
