"""Writing large files without holding them, and leaving unchanged ones alone."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..files import write_atomically


def write_if_changed(path: Path, text: str) -> None:
    content = text.encode()
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """Stream into a file that takes the place of `path` only once it is complete, and only if it differs."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        filecmp.clear_cache()
        if not path.is_file() or not filecmp.cmp(partial, path, shallow=False):
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
