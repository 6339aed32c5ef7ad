"""Grading on dask.distributed. No disk is shared: everything travels as bytes.

Dask's own processes are daemonic and hold other people's data, so each grades in a `Pool` of its own.
"""

import contextlib
import logging
import pickle
import socket
import sys
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from itertools import islice
from typing import Any, Self

from ..errors import InputError, KitError
from ..files import write_atomically
from ..lesson import Lesson, load_lesson
from ..sandbox.temp_folders import TempFolder
from .settings import Settings
from .workers import Item, Outcome, Pool, WorkerDied

try:
    import dask
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask. Install it with: pip install 'rnn-grader[dask]'") from None

IDLE_SECONDS = 60.0


class Cluster:
    """Runs jobs as `Pool` does. `jobs` caps how many are on the cluster at once."""

    def __init__(self, address: str, lesson: Lesson, settings: Settings, jobs: int | None = None) -> None:
        self._address, self._jobs, self._run = address, jobs, uuid.uuid4().hex
        self._parcel = pack(lesson, settings)
        wait = dask.config.get(key := "grader.worker-wait", "60s")
        try:
            self._patience = float(dask.utils.parse_timedelta(wait))
        except (ValueError, LookupError, TypeError):
            raise InputError(f"The Dask setting {key} is {wait!r}. Write a time such as 90s or 2h.") from None
        # Dask logs a traceback for each fault that is put into a sentence here.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            if not address.strip():
                raise ValueError("the address is empty")
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r} ({error}). "
                "Give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # Whatever this misses, a worker clears away by itself.
        with contextlib.suppress(Exception), self._asking():
            self._client.run(_close, self._run, on_error="ignore", callback_timeout=15)
        with contextlib.suppress(Exception):
            self._client.close(timeout=5)

    def run(
        self, job: Callable[[Any, Item], Outcome], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Outcome]]]:
        items, news = iter(items), threading.Event()
        running: dict[distributed.Future, Item] = {}
        while True:
            for item in islice(items, max(self._capacity() - len(running), 0)):
                # The lesson is small, and sending it every time lets any worker join at any moment.
                order = self._run, self._parcel, pickle.dumps((job, item))
                with self._asking():
                    running[remote := self._client.submit(_call, *order, pure=False)] = item
                    remote.add_done_callback(lambda _: news.set())
            if not running:
                return
            news.wait(1)
            news.clear()
            for remote in [remote for remote in running if remote.done()]:
                if future := self._fetch(remote):
                    yield running.pop(remote), future

    def _fetch(self, remote: "distributed.Future") -> Future[Any] | None:
        with self._asking():
            try:
                outcome, error = pickle.loads(remote.result(timeout=10))
            except TimeoutError:
                return None  # its worker died with the answer, and Dask is working it out again
            except distributed.KilledWorker:
                outcome, error = None, WorkerDied("Every Dask worker that was given this submission died.")
        future = Future[Any]()
        future.set_exception(error) if error else future.set_result(outcome)
        return future

    def _capacity(self) -> int:
        """Workers come and go, so this asks each time, and waits if there is none."""
        with self._asking():
            if not (threads := sum(self._client.nthreads().values())):
                print(f"The scheduler has no workers. Waiting up to {self._patience:g} s.", file=sys.stderr)
                with contextlib.suppress(TimeoutError):
                    # Dask takes 0 for no limit.
                    self._client.wait_for_workers(1, timeout=max(self._patience, 0.1))
                threads = sum(self._client.nthreads().values())
        if not threads:
            raise InputError(
                f"The scheduler at {self._address} has no workers. Start some with `dask worker "
                f"{self._address}`, or wait longer with DASK_GRADER__WORKER_WAIT=2h. "
                "The same command then carries on."
            )
        return self._jobs or 2 * threads

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        """Put Dask's own faults into sentences."""
        try:
            if self._client.status != "running":
                raise CancelledError
            yield
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise InputError(
                    f"The scheduler at {self._address} was lost, or cancelled the work. "
                    "Finished results are kept, and the same command carries on."
                ) from None
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise InputError(
                f"The cluster at {self._address} cannot run the grader ({cause}). "
                "Install the same version of the kit on the scheduler and on every worker."
            ) from None


def pack(lesson: Lesson, settings: Settings) -> bytes:
    return zlib.compress(pickle.dumps((lesson.packed(), lesson.part, lesson.digest(), settings)))


class _Copy:
    """A Dask worker's private copy of a run's lesson, with processes that stay warm."""

    def __init__(self, parcel: bytes) -> None:
        files, part, digest, settings = pickle.loads(zlib.decompress(parcel))
        self.jobs_in_hand, self.folder = 0, TempFolder()
        try:
            for name, content in files.items():
                write_atomically(self.folder.path / "lesson" / name, content)
            lesson = load_lesson(self.folder.path / "lesson", part)
            # The lesson's files are the coordinator's own, so only the engine can differ.
            if lesson.digest() != digest:
                raise InputError(
                    f"The Dask worker on {socket.gethostname()} has a different version of the grader, which "
                    "might give different scores. Install the same one there, and start the worker again."
                )
            self.pool = Pool(lesson, settings, distributed.get_worker().state.nthreads)
        except BaseException:
            self.folder.remove()
            raise


# On a Dask worker, by the name of the run.
_copies: dict[str, _Copy] = {}
_lock = threading.RLock()


def _call(run: str, parcel: bytes, request: bytes) -> bytes:
    """Run one job on a Dask worker. A fault is returned rather than raised, to tell it from Dask's own."""
    try:
        with _lock:
            if run not in _copies:
                _copies[run] = _Copy(parcel)
                threading.Thread(target=_close_once_idle, args=[run], daemon=True).start()
            copy = _copies[run]
            copy.jobs_in_hand += 1
        try:
            return pickle.dumps((copy.pool.call(*pickle.loads(request)), None))
        finally:
            with _lock:
                copy.jobs_in_hand -= 1
    except (InputError, KitError, OSError) as error:
        return pickle.dumps((None, error))


def _close_once_idle(run: str) -> None:
    """A coordinator that was killed never says that it has finished."""
    while copy := _copies.get(run):
        time.sleep(IDLE_SECONDS)
        with _lock:
            if not copy.jobs_in_hand:
                _close(run)


def _close(run: str) -> None:
    with _lock:
        if copy := _copies.pop(run, None):
            copy.pool.close()
            copy.folder.remove()
