"""Temporary folders that do not outlast `kill -9` for good: making one clears away the abandoned."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from filelock import FileLock, Timeout

from . import scratch

_PREFIX = "grader-worker-"
_YOUNG_SECONDS = 60


class TempFolder:
    def __init__(self, mode: int = 0o700) -> None:
        for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with contextlib.suppress(OSError, Timeout):
                _remove_if_abandoned(other)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.path / "lock", thread_local=False)
        self._lock.acquire()
        (self.path / "claimed").touch()
        self.path.chmod(mode)

    def remove(self) -> None:
        self._lock.release()
        scratch.remove(self.path)


def _remove_if_abandoned(folder: Path) -> None:
    status = folder.lstat()
    if folder.is_symlink() or (hasattr(os, "getuid") and status.st_uid != os.getuid()):
        return
    # A young folder that is not yet claimed may be about to be locked.
    if (folder / "claimed").exists() or time.time() - status.st_mtime > _YOUNG_SECONDS:
        with FileLock(folder / "lock", timeout=0):
            pass
        scratch.remove(folder)
