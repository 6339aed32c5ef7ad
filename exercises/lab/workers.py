"""Spreading runs over processes."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any

import torch

from .run import Outcome, Run, perform
from .tuning import keep_freed_memory
from .work import LabError

# Called with a run's index, and either the share of it that is done or its outcome.
Listener = Callable[[int, float | Outcome], None]


def can_fork() -> bool:
    # Elsewhere system libraries do not survive a fork, and nor do the threads that drive a GPU.
    return sys.platform == "linux" and torch.cuda.device_count() == 0


def can_spawn(runs: Sequence[Run]) -> bool:
    """A new interpreter must import the functions, which it cannot do from a notebook's cells."""
    main_has_file = hasattr(sys.modules["__main__"], "__file__")
    if not main_has_file and any(getattr(run.function, "__module__", None) == "__main__" for run in runs):
        return False
    try:
        pickle.dumps(runs)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


def perform_all(runs: Sequence[Run], jobs: int, listen: Listener) -> None:
    """Start the runs in order, `jobs` at a time. No worker outlives this call."""
    if can_fork():
        _in_workers("fork", runs, jobs, listen)
    elif can_spawn(runs):
        _in_workers("spawn", runs, jobs, listen)
    else:
        for index, run in enumerate(runs):
            listen(index, perform(run, partial(listen, index)))


def _in_workers(method: str, runs: Sequence[Run], jobs: int, listen: Listener) -> None:
    context: Any = multiprocessing.get_context(method)
    # Plain pickle, because torch would send tensors through shared memory, which may be scarce.
    parcel = runs if method == "fork" else pickle.dumps(runs)
    waiting = list(reversed(range(len(runs))))
    busy: dict[Any, int] = {}
    processes = []

    def assign(pipe: Connection) -> None:
        busy[pipe] = waiting.pop()
        pipe.send(busy[pipe])

    try:
        for _ in range(min(jobs, len(runs))):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, parcel))
            with warnings.catch_warnings():
                # Python warns of other threads at a fork; a worker uses none of theirs.
                warnings.simplefilter("ignore", DeprecationWarning)
                process.start()
            processes.append(process)
            theirs.close()
            assign(ours)
        while busy:
            ready: list[Any] = wait(list(busy), timeout=1)  # Windows sees Ctrl-C only between waits
            for pipe in ready:
                news = _receive(pipe, runs[busy[pipe]])
                listen(busy[pipe], news)
                if isinstance(news, Outcome):
                    del busy[pipe]
                    if waiting:
                        assign(pipe)
    finally:
        for process in processes:
            process.kill()
            process.join()


def _receive(pipe: Connection, run: Run) -> float | Outcome:
    try:
        news: float | Outcome | LabError = pipe.recv()
    except (EOFError, OSError):
        raise LabError(
            f"The process that ran {run.name} for seed {run.seed} died. If memory ran out, use fewer jobs."
        ) from None
    if isinstance(news, LabError):
        raise news
    return news


def _serve(pipe: Connection, parcel: Sequence[Run] | bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # A forked process hangs if it ever uses the parent's pool of threads.
    torch.set_num_threads(1)
    keep_freed_memory()
    runs = pickle.loads(parcel) if isinstance(parcel, bytes) else parcel
    with suppress(EOFError, OSError):  # the parent has no more work
        while True:
            run = runs[pipe.recv()]
            try:
                pipe.send(perform(run, pipe.send))
            except LabError as error:
                pipe.send(error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
