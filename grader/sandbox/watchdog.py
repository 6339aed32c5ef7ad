"""Watching a child from outside, where its code cannot interfere.

Time is charged for computing and for sleeping, but not for waiting for a core. A busy machine
therefore makes grading slower, and changes no score.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..lesson import Limits
from . import scratch

TICK = 0.1
_MB = 2**20
# The loader, its successor if it left threads behind, and a task.
_PROCESSES = 3
# What an interpreter with torch holds before a student's code asks for anything.
_BASE_MB = 1024


@dataclass
class Breach:
    # Completes the sentence "Your code ...".
    what: str
    is_time: bool = False
    # The machine was too busy to give the child its time, which is nobody's mistake.
    is_overload: bool = False


class Watchdog:
    """Ends the processes of one child when they pass a limit, which also ends any wait for them."""

    def __init__(self, leader: int, folder: Path, limits: Limits, copied: tuple[int, int] = (0, 0)) -> None:
        """`copied` is the number and the size of the files that are in `folder` by right."""
        self.leader = leader
        self.waiting = False
        self.breach: Breach | None = None
        self.forgiven: Breach | None = None
        self.total = 0.0
        # Processes that a breach leaves alive at first, since only the task's own need go.
        self.spared: set[int] = set()
        self._folder = folder
        self._limits = limits
        self._room = limits.files + copied[0], limits.disk_mb * _MB + copied[1]
        self._cpu: dict[int, float] = {}
        self._lock = threading.Lock()
        self._done = threading.Event()
        self.allow(limits.import_seconds)
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def allow(self, seconds: float, asleep: float | None = None) -> None:
        """Start a new allowance, of which at most `asleep` may be spent sleeping."""
        with self._lock:
            self._seconds, self._may_sleep = seconds, asleep or seconds
            self._computed = self._slept = self._waited = 0.0

    @contextlib.contextmanager
    def starting_over(self) -> Iterator[None]:
        """Look away while the traces of a breach are cleared, and then forget it."""
        with self._lock:
            yield
            self.forgiven, self.breach = self.breach, None

    def stop(self) -> None:
        self._done.set()
        self._thread.join()
        self.kill_all()

    def members(self) -> list[psutil.Process]:
        found = []
        if hasattr(os, "getsid"):
            for pid in psutil.pids():
                with contextlib.suppress(OSError, psutil.Error):
                    if os.getsid(pid) == self.leader:
                        found.append(psutil.Process(pid))
        else:
            with contextlib.suppress(psutil.Error):
                found = [psutil.Process(self.leader), *psutil.Process(self.leader).children(recursive=True)]
        return found

    def kill_all(self) -> None:
        if hasattr(os, "killpg"):
            with contextlib.suppress(OSError):
                os.killpg(self.leader, signal.SIGKILL)
        self.kill_unspared(set())

    def kill_unspared(self, spared: set[int]) -> None:
        for process in self.members():
            if process.pid not in spared:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def _watch(self) -> None:
        grace = 0
        while not self._done.wait(TICK):
            with self._lock:
                if self.breach:
                    grace -= 1
                    if grace < 0:
                        self.kill_all()
                elif breach := self._measure():
                    self.breach, grace = breach, 5
                    self.kill_unspared(self.spared)

    def _measure(self) -> Breach | None:
        limits, computed, threads, memory, states = self._limits, 0.0, 0, 0, []
        for process in self.members():
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu = sum(process.cpu_times()[:2])
                computed += max(0, cpu - self._cpu.get(process.pid, 0 if self._cpu else cpu))
                self._cpu[process.pid] = cpu
                threads += process.num_threads()
                memory = max(memory, process.memory_info().rss)
                states.append(process.status())
        # Windows calls every process running, so there only CPU time tells a sleeper.
        wants_core = psutil.STATUS_RUNNING in states or psutil.STATUS_DISK_SLEEP in states
        wants_core = wants_core and os.name == "posix"
        slept = TICK if self.waiting and not wants_core and computed < TICK / 5 else 0
        self._computed += computed
        self._slept += slept
        # Counted in ticks, so a laptop that is shut midway loses no time.
        self._waited += TICK * self.waiting
        self.total += computed + slept
        if len(states) > _PROCESSES:
            self.kill_all()
            return Breach("started other processes, which is not allowed")
        if threads > limits.threads:
            return Breach(f"started more than {limits.threads} threads")
        if memory > (_BASE_MB + limits.memory_mb) * _MB:
            return Breach(f"used more than {limits.memory_mb} MB of memory")
        if scratch.exceeds(self._folder, *self._room):
            return Breach(f"wrote more than {limits.files} files or {limits.disk_mb} MB")
        if self._computed + self._slept > self._seconds or self._slept > self._may_sleep:
            return Breach("ran out of time. Is there an endless loop, or a wait?", is_time=True)
        if self._waited > self._seconds * limits.wall_factor:
            return Breach("got too little of the machine's time to finish", is_overload=True)
        return None
