"""Settings that make small recurrent networks train faster, and leave the protocol as it is."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
# A worker peaks at about 1 GB on the memory task; leave some for everything else.
BYTES_A_WORKER = 1.5e9


@contextmanager
def tuned_torch() -> Iterator[None]:
    """Compute on one thread, with numbers below 1e-38 rounded to zero.

    These layers are too small to share between threads well. A vanishing gradient passes through
    such "denormal" numbers, on which many processors are very slow.
    """
    threads, was_flushing = torch.get_num_threads(), (torch.tensor(1e-30) * 1e-10).item() == 0
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(threads)


def keep_freed_memory() -> None:
    """Stop glibc from handing memory back after each update, only to ask for it again.

    This cannot be undone, so it is for worker processes only.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)


def default_jobs() -> int:
    """One worker a core, as far as the memory allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        memory = 8 * 10**9  # Windows has no sysconf
    return max(1, min(cores, int(memory / BYTES_A_WORKER)))
