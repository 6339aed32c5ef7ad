"""What runs on a Dask worker: a private copy of the lesson, and worker processes that stay warm.

Dask's own processes are daemonic and hold other people's data, so nothing is graded inside them.
"""

import io
import pickle
import socket
import threading
import traceback
import zipfile
from typing import Any

import msgspec

from ..errors import InputError, KitError
from ..lesson import Lesson, load_lesson
from ..sandbox.temp_folders import TempFolder
from .settings import Settings
from .workers import Pool

# A coordinator that was killed never says that it has finished.
IDLE_SECONDS = 60.0
_ORDER = "order.json"


def pack(lesson: Lesson, settings: Settings) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in lesson.packed().items():
            archive.writestr(f"lesson/{name}", content)
        order = {"part": lesson.part, "digest": lesson.digest(), "settings": settings}
        archive.writestr(_ORDER, msgspec.json.encode(order))
    return buffer.getvalue()


class _WarmPool:
    def __init__(self, parcel: bytes, threads: int) -> None:
        self.busy = 0
        self.timer: threading.Timer | None = None
        self._folder = TempFolder()
        try:
            with zipfile.ZipFile(io.BytesIO(parcel)) as archive:
                archive.extractall(self._folder.path)
            order = msgspec.json.decode((self._folder.path / _ORDER).read_bytes())
            lesson = load_lesson(self._folder.path / "lesson", order["part"])
            # The lesson's files are the coordinator's own, so only the engine can differ.
            if lesson.digest() != order["digest"]:
                raise InputError(
                    f"The Dask worker on {socket.gethostname()} has a different version of the grader, which "
                    "might give different scores. Install the same one there, and start the worker again."
                )
            self.pool = Pool(lesson, msgspec.convert(order["settings"], Settings), threads)
        except BaseException:
            self._folder.remove()
            raise

    def close(self) -> None:
        if self.timer:
            self.timer.cancel()
        self.pool.close()
        self._folder.remove()


# By the name of the run.
_pools: dict[str, _WarmPool] = {}
_lock = threading.Lock()


def call(run: str, parcel: bytes, request: bytes) -> bytes:
    """Run one job. A fault is returned rather than raised, to tell it from Dask's own."""
    reply: tuple[Any, Exception | None]
    try:
        warm = _enter(run, parcel)
        try:
            reply = warm.pool.call(*pickle.loads(request)), None
        finally:
            _leave(run, warm)
    except (InputError, KitError, OSError) as error:
        reply = None, error
    except Exception:
        reply = None, KitError(traceback.format_exc())
    return pickle.dumps(reply)


def close(run: str, only_if_idle: bool = False) -> None:
    with _lock:
        warm = _pools.get(run)
        if not warm or (only_if_idle and warm.busy):
            return
        del _pools[run]
    warm.close()


def _enter(run: str, parcel: bytes) -> _WarmPool:
    from distributed import get_worker

    with _lock:
        if run not in _pools:
            _pools[run] = _WarmPool(parcel, get_worker().state.nthreads)
        _pools[run].busy += 1
        return _pools[run]


def _leave(run: str, warm: _WarmPool) -> None:
    with _lock:
        warm.busy -= 1
        if warm.timer:
            warm.timer.cancel()
        warm.timer = threading.Timer(IDLE_SECONDS, close, (run, True))
        warm.timer.daemon = True
        warm.timer.start()
