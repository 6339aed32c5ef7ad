"""Worker processes, each with a `Grader` of its own. The coordinator never imports torch.

Both ends of a worker's pipes are trusted, so pickle is safe here, as it is nowhere near a student's code.
multiprocessing's pools cannot start inside a Dask worker, and lose every job in hand when one process dies.
"""

import contextlib
import math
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
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, Self, TypeVar

import psutil

from ..errors import InputError, KitError
from ..files import DISK_FULL
from ..grades.results import Result
from ..intake.submission import Submission
from ..lesson import Lesson
from ..sandbox import scratch
from ..sandbox.launch import ONE_THREAD, clean_environment, import_path
from ..sandbox.routes import ForkRoute, SandboxFault, forks
from ..sandbox.temp_folders import TempFolder
from .opening import open_grader
from .scoring import grader_error, make_result
from .settings import Settings

if TYPE_CHECKING:
    from .grader import Grader

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# A submission, and its earlier result if parts of that may be kept.
Order = tuple[Submission, Result | None]


class WorkerDied(KitError):
    pass


class NeverStarted(WorkerDied):
    """The worker failed before it saw the job, as the next one would. The run should stop."""


class Runner(Protocol):
    """Workers on this machine, or on a cluster."""

    def run(
        self, job: Callable[[Any, Item], Outcome], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Outcome]]]: ...


def all_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count() or 1
    # A container sees all of its host's cores, whatever its share of them.
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def grade(grader: "Grader", submission: Submission) -> Result:
    return grader.grade(submission)


def regrade(grader: "Grader", order: Order) -> Result:
    return grader.grade(order[0], earlier=order[1])


def result_or_error(lesson: Lesson, submission: Submission, outcome: Callable[[], Result]) -> Result:
    """Raises only for what would stop every other submission too. Any other fault becomes the result."""
    try:
        return outcome()
    except NeverStarted as error:
        raise KitError(f"Grading stopped, as no worker will start. {error}") from None
    except (KitError, OSError) as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise
        result = make_result(lesson, submission, [grader_error(task, str(error)) for task in lesson.tasks])
    result.part = lesson.part
    return result


class Worker:
    """A process that runs `job(grader, *arguments)`. It starts on first use, and again after it dies."""

    def __init__(self, lesson: Lesson, settings: Settings) -> None:
        self._setup = (lesson, settings)
        self._forks = forks(settings.route)
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        # `close` may come from another thread, at any moment.
        self._changing = threading.Lock()

    def call(self, job: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Run a job, and once more if the worker or its sandbox dies under it."""
        try:
            return self._call_once(job, arguments)
        except (WorkerDied, SandboxFault):
            return self._call_once(job, arguments)

    def close(self) -> None:
        self._is_closed = True
        self._end()

    def _call_once(self, job: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
        process = self._process
        if not process or process.poll() is not None:
            self._end()
            process = self._start()
            try:
                self._exchange(process, (self._environment(), *self._setup))
            except Exception as error:
                self._end()
                if isinstance(error, KitError):
                    raise NeverStarted(str(error)) from None
                raise
        return self._exchange(process, (job, arguments))

    def _environment(self) -> dict[str, str]:
        return {**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0", "TMPDIR": str(self._folder.path)}

    def _start(self) -> subprocess.Popen[bytes]:
        code = "import gc, sys; gc.disable(); folder = sys.argv[1]; sys.path[:] = sys.argv[2:]; "
        code += f"import {__name__} as w; w.serve(folder, {self._forks})"
        with self._changing:
            if self._is_closed:
                raise WorkerDied("The run was stopped.")
            # A child that runs as another user must reach its own folder in here.
            self._folder = TempFolder(mode=0o711)
            # A worker that forks the sandbox gets its environment only afterwards, as that may hold a token.
            clean = clean_environment(self._folder.path) | {"TMPDIR": str(self._folder.path)}
            self._process = subprocess.Popen(
                [sys.executable, "-c", code, str(self._folder.path), *import_path()],
                env=clean if self._forks else self._environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Ctrl-C goes to the coordinator alone, which then ends its workers in good order.
                start_new_session=True,
            )
            return self._process

    def _exchange(self, process: subprocess.Popen[bytes], message: object) -> Any:
        assert process.stdin and process.stdout
        # Wrapped twice, so that the worker's listening thread never has to import anything.
        request = pickle.dumps(pickle.dumps(message))
        try:
            process.stdin.write(request)
            process.stdin.flush()
            outcome, error = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._end()
            raise WorkerDied(f"A worker process died, with exit status {process.returncode}.") from None
        if error:
            raise error
        return outcome

    def _end(self) -> None:
        with self._changing:
            process, self._process = self._process, None
            if not process:
                return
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
            self._folder.remove()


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
        self.close()

    def close(self) -> None:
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
                running[self._threads.submit(self.call, job, item)] = item
            if not running:
                return
            # On Windows, Ctrl-C cannot break a wait that has no limit.
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future

    def call(self, job: Callable[[Any, Item], Outcome], item: Item) -> Outcome:
        """Run one job on the first worker that is free."""
        worker = self._idle.get()
        try:
            return worker.call(job, item)
        finally:
            self._idle.put(worker)


def serve(folder: str, forks_sandbox: bool) -> None:
    """The worker's side."""
    # Before anything is read. The two then share one import of torch, and its memory.
    route = ForkRoute(from_here=True) if forks_sandbox else None
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Standard input too: on Windows, importing NumPy waits for any read that is pending on it.
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    opened: list[Grader] = []

    def listen() -> None:
        # Also during a job: a coordinator that is gone must leave nothing running.
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        _leave(Path(folder))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request = inbox.get()
        reply: tuple[Any, Exception | None] = None, None
        try:
            if opened:
                job, arguments = pickle.loads(request)
                reply = job(opened[0], *arguments), None
            else:
                environment, lesson, settings = pickle.loads(request)
                os.environ.update(environment)
                opened.append(open_grader(lesson, settings, route))
        except (InputError, KitError, OSError) as error:
            reply = None, error
        except Exception:
            reply = None, KitError(traceback.format_exc())
        with contextlib.suppress(OSError):
            replies.write(pickle.dumps(reply))
            replies.flush()


def _leave(folder: Path) -> NoReturn:
    try:
        # The folder goes first: without it, a job that is still running cannot start another sandbox.
        scratch.remove(folder)
        family = psutil.Process().children(recursive=True)
        for member in family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        psutil.wait_procs([member for member in family if _is_own(member)], timeout=2)
        scratch.remove(folder)
    finally:
        os._exit(0)


def _is_own(process: psutil.Process) -> bool:
    try:
        return process.ppid() == os.getpid()
    except psutil.Error:
        return False
