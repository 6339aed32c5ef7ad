"""Spreading runs over processes."""

import ctypes
import multiprocessing
import os
import pickle
import platform
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent import futures
from functools import partial
from typing import Any

import torch

# A run is called with a function to which it reports the share that is done, and returns its outcome.
Job = Callable[[Callable[[float], None]], Any]
# Called with a run's index, and either such a share or its outcome.
Listener = Callable[[int, Any], None]
# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
# A worker peaks at about 1 GB on the memory task; leave some for everything else.
BYTES_A_WORKER = 1.5e9
# In a worker: the runs, and the shared array in which it notes how far each is.
_work: Any = None


def default_jobs() -> int:
    """One worker a core, as far as the memory allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        memory = 8 * 10**9  # Windows has no sysconf
    return max(1, min(cores, int(memory / BYTES_A_WORKER)))


def can_fork() -> bool:
    # Elsewhere system libraries do not survive a fork, and nor do the threads that drive a GPU.
    return sys.platform == "linux" and torch.cuda.device_count() == 0


def can_spawn(runs: Sequence[Job]) -> bool:
    """A new interpreter must import the functions, which it cannot do from a notebook's cells."""
    try:
        return b"__main__" not in pickle.dumps(runs) or hasattr(sys.modules["__main__"], "__file__")
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


def perform_all(runs: Sequence[Job], jobs: int, listen: Listener, here: bool = False) -> None:
    """Start the runs in order, `jobs` at a time. No worker outlives this call."""
    if here or not (can_fork() or can_spawn(runs)):
        for index, run in enumerate(runs):
            listen(index, run(partial(listen, index)))
        return
    context: Any = multiprocessing.get_context("fork" if can_fork() else "spawn")
    # Plain pickle, because torch would send tensors through shared memory, which may be scarce.
    parcel = runs if can_fork() else pickle.dumps(runs)
    shares, stop = context.RawArray("d", len(runs)), context.RawValue("b")
    with futures.ProcessPoolExecutor(min(jobs, len(runs)), context, _begin, (parcel, shares, stop)) as pool:
        try:
            # Python warns of other threads at a fork; a worker uses none of theirs.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                waiting = {pool.submit(_perform, index): index for index in range(len(runs))}
            while waiting:
                done = futures.wait(waiting, 0.5, futures.FIRST_COMPLETED).done
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    listen(waiting.pop(future), future.result())
                for index in filter(shares.__getitem__, waiting.values()):
                    listen(index, shares[index])
        finally:
            stop.value = 1


def _begin(parcel: Sequence[Job] | bytes, shares: Any, stop: Any) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_end_with_parent, args=(stop,), daemon=True).start()
    torch.set_num_threads(1)  # a forked process hangs if it ever uses the parent's pool of threads
    if platform.libc_ver()[0] == "glibc":
        # Or it hands memory back after each update, only to ask for it again. This cannot be undone.
        ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)
    _work = pickle.loads(parcel) if isinstance(parcel, bytes) else parcel, shares


def _perform(index: int) -> Any:
    runs, shares = _work
    return runs[index](partial(shares.__setitem__, index))


def _end_with_parent(stop: Any) -> None:
    parent: Any = multiprocessing.parent_process()
    while parent.is_alive() and not stop.value:
        parent.join(0.2)
    os._exit(1)
