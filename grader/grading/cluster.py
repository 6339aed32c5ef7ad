"""The coordinator's side of grading on dask.distributed. No disk is shared: everything travels as bytes."""

import contextlib
import logging
import pickle
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from itertools import islice
from typing import Any, Self

from ..errors import InputError
from ..lesson import Lesson
from . import dask_worker
from .settings import Settings
from .workers import Item, Outcome, WorkerDied

try:
    import dask.config
    import distributed
    from dask.utils import parse_timedelta
except ImportError:
    raise InputError("--scheduler needs Dask. Install it with: pip install 'rnn-grader[dask]'") from None

_LOOK_SECONDS = 1
_SAME_KIT = "Install the same version of the kit on the scheduler and on every worker."


class Cluster:
    """Runs jobs as `workers.Pool` does. `jobs` caps how many are on the cluster at once."""

    def __init__(self, address: str, lesson: Lesson, settings: Settings, jobs: int | None = None) -> None:
        self._address, self._jobs = address, jobs
        self._name = uuid.uuid4().hex
        self._parcel = dask_worker.pack(lesson, settings)
        self._patience = _seconds("grader.worker-wait", "60s")
        self._threads, self._looked = 0, -float("inf")
        self._news = threading.Event()
        self._alone_since: float | None = None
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
        # Whatever this misses, a worker clears away by itself once it has been idle for a while.
        with contextlib.suppress(Exception):
            if self._client.status == "running":
                self._client.run(dask_worker.close, self._name, on_error="ignore", callback_timeout=15)
        with contextlib.suppress(Exception):
            self._client.close(timeout=5)

    def run(
        self, job: Callable[[Any, Item], Outcome], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Outcome]]]:
        items = iter(items)
        running: dict[distributed.Future, Item] = {}
        while True:
            with self._connected():
                room = max(self._capacity() - len(running), 0)
            for item in islice(items, room):
                running[self._submit(job, item)] = item
            if not running:
                return
            self._news.wait(_LOOK_SECONDS)
            self._news.clear()
            for remote in [remote for remote in running if remote.done()]:
                try:
                    outcome, error = self._fetch(remote)
                except TimeoutError:
                    continue  # its worker died with the answer, and Dask is working it out again
                item = running.pop(remote)
                future: Future[Outcome] = Future()
                future.set_exception(error) if error else future.set_result(outcome)
                yield item, future

    def _submit(self, job: Callable[..., object], item: object) -> "distributed.Future":
        request, key = pickle.dumps((job, item)), f"grade-{uuid.uuid4().hex}"
        with self._connected():
            # The lesson is small, and sending it every time lets any worker join at any moment.
            remote = self._client.submit(dask_worker.call, self._name, self._parcel, request, key=key)
            remote.add_done_callback(lambda _: self._news.set())
        return remote

    def _fetch(self, remote: "distributed.Future") -> tuple[Any, BaseException | None]:
        with self._connected():
            error = remote.exception(timeout=10) if remote.status == "error" else None
            if error is None:
                return pickle.loads(remote.result(timeout=10))
        if isinstance(error, distributed.KilledWorker):
            return None, WorkerDied("Every Dask worker that was given this submission died.")
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        raise InputError(f"The cluster at {self._address} cannot run the grader ({cause}). {_SAME_KIT}")

    def _capacity(self) -> int:
        """Workers come and go, so ask again now and then."""
        now = time.monotonic()
        if now - self._looked >= _LOOK_SECONDS:
            self._threads, self._looked = sum(self._client.nthreads().values()), now
        if self._threads:
            self._alone_since = None
        elif self._alone_since is None:
            self._alone_since = now
            print(f"The scheduler has no workers. Waiting up to {self._patience:g} s.", file=sys.stderr)
        elif now - self._alone_since > self._patience:
            raise InputError(
                f"The scheduler at {self._address} has no workers. Start some with `dask worker "
                f"{self._address}`, or wait longer with DASK_GRADER__WORKER_WAIT=2h. "
                "The same command then carries on."
            )
        return self._jobs or max(2 * self._threads, 1)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        lost = InputError(
            f"The scheduler at {self._address} was lost, or cancelled the work. "
            "Finished results are kept, and the same command carries on."
        )
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (InputError, TimeoutError):
            raise
        except (OSError, CancelledError):
            raise lost from None
        except Exception:
            if self._client.status != "running":
                raise lost from None
            raise


def _seconds(key: str, default: str) -> float:
    value = dask.config.get(key, default)
    try:
        return float(parse_timedelta(value))
    except (ValueError, KeyError, IndexError, TypeError):
        raise InputError(f"The Dask setting {key} is {value!r}. Write a time such as 90s or 2h.") from None
