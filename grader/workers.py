"""Worker processes, each with a `Grader` of its own. The coordinator never imports torch.

Both ends of a worker's pipes are trusted, so pickle is safe here, as it is nowhere near a student's code.
"""

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, Self, TypeVar

import psutil

from .errors import InputError, KitError
from .lesson import Lesson
from .sandbox.launch import ONE_THREAD, import_path
from .settings import Settings

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class WorkerDied(KitError):
    pass


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count() or 1


class Worker:
    """A process that runs `job(grader, *arguments)`. It starts on first use, and again after it dies."""

    def __init__(self, lesson: Lesson, settings: Settings) -> None:
        self._setup = (lesson, settings)
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def call(self, job: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Run a job, and once more in a new process if this one dies."""
        try:
            return self._call_once(job, arguments)
        except WorkerDied:
            return self._call_once(job, arguments)

    def close(self) -> None:
        self._is_closed = True
        self._end()

    def _call_once(self, job: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
        if self._is_closed:
            raise WorkerDied("The run was stopped.")
        messages: list[Any] = [(job, arguments)]
        if not self._process:
            messages.insert(0, self._setup)
            code = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as w; w.serve()"
            self._process = subprocess.Popen(
                [sys.executable, "-c", code, *import_path()],
                env={**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Ctrl-C goes to the coordinator alone, which then ends its workers in good order.
                start_new_session=True,
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(b"".join(map(pickle.dumps, messages)))
            process.stdin.flush()
            outcome, error = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._end()
            raise WorkerDied(f"A worker process died, with exit status {process.returncode}.") from None
        if error:
            raise error
        return outcome

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            assert process.stdin and process.stdout
            # The worker takes the end of its input as the order to clear up and go.
            with contextlib.suppress(OSError):
                process.stdin.close()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            process.stdout.close()


class Pool:
    def __init__(self, lesson: Lesson, settings: Settings, jobs: int | None = None) -> None:
        self._workers = [Worker(lesson, settings) for _ in range(jobs or all_cores())]
        # Last in, first out: a worker that is already warm is preferred to one that has yet to start.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def run(
        self, job: Callable[[Any, Item], Outcome], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Outcome]]]:
        """Yield each item with its finished future. Only a few items are held at a time."""
        items = iter(items)
        running: dict[Future[Outcome], Item] = {}
        while True:
            for item in islice(items, 2 * len(self._workers) - len(running)):
                running[self._threads.submit(self._call, job, item)] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future

    def _call(self, job: Callable[[Any, Item], Outcome], item: Item) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.call(job, item)
        finally:
            self._idle.put(worker)


def serve() -> None:
    """The worker's side."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDWR), 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    opened: list[Any] = []

    def listen() -> None:
        # Also during a job: a coordinator that is gone must leave nothing running.
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        try:
            for grader in opened:
                grader.close()
        finally:
            os._exit(0)

    gc.disable()
    from .grading import Grader

    gc.freeze()
    gc.enable()
    threading.Thread(target=listen, daemon=True).start()
    setup = inbox.get()
    while True:
        job, arguments = inbox.get()
        reply: tuple[Any, Exception | None]
        try:
            opened[:] = opened or [Grader(*setup)]
            reply = job(opened[0], *arguments), None
        except (InputError, KitError, OSError) as error:
            reply = None, error
        except Exception:
            reply = None, KitError(traceback.format_exc())
        with contextlib.suppress(OSError):
            replies.write(pickle.dumps(reply))
            replies.flush()
