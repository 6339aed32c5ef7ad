"""What is worked out once for a lesson: drawn cases, the reference's answers, and how known mistakes behave.

These are answers, so only their owner can read the files. Deleting them loses nothing.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..files import write_atomically
from ..kit.checks.values import Malformed, decode, encode

# Every edit of a lesson starts a new folder.
_FOLDERS_KEPT = 12


def cache_root() -> Path:
    return user_cache_path("rnn-grader", appauthor=False)


class Cache:
    """Plain values, in a file for each task. Without a `digest` to name them by, they stay in memory."""

    def __init__(self, digest: str | None = None) -> None:
        self._folder = cache_root() / digest[:32] if digest else None
        self._values: dict[str, dict[str, Any]] = {}
        self._grown: set[str] = set()

    def remember(self, task: str, key: str, compute: Callable[[], Any]) -> Any:
        if task not in self._values:
            self._values[task] = self._read(task)
        if key not in self._values[task]:
            self._values[task][key] = compute()
            self._grown.add(task)
        return self._values[task][key]

    def save(self) -> None:
        """Write what is new, and take in what other workers have written meanwhile."""
        if not self._folder or not self._grown:
            return
        # A cache that cannot be written only costs time.
        with contextlib.suppress(OSError):
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self._folder.parent.chmod(0o700)
            for task in self._grown:
                self._values[task] = self._read(task) | self._values[task]
                body = encode(self._values[task])
                write_atomically(self._folder / task, hashlib.sha256(body).digest() + body)
            for old in sorted(cache_root().iterdir(), key=lambda path: path.stat().st_mtime)[:-_FOLDERS_KEPT]:
                shutil.rmtree(old)
        self._grown.clear()

    def _read(self, task: str) -> dict[str, Any]:
        with contextlib.suppress(OSError, Malformed):
            content = (self._folder / task).read_bytes() if self._folder else b""
            # One damaged digit in an answer would cost a whole class its points.
            if hashlib.sha256(content[32:]).digest() == content[:32]:
                return dict(decode(content[32:]))
        return {}
