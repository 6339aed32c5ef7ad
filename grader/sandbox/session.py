"""The trusted side's hold on one loaded submission. Nothing that comes back is believed unchecked."""

import contextlib
import functools
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ..errors import KitError
from ..kit.checks.cases import Case
from ..kit.checks.failure import Overran, Stopped
from ..kit.checks.student import Ask, Probe
from ..kit.checks.values import Malformed
from ..kit.loader.findings import Finding
from ..kit.probes import name_of
from . import private_copy, scratch
from .protocol import IS_CLEAN, TOO_MUCH_OUTPUT, Load, Loaded, Setup, as_message
from .routes import Process, SandboxFault, expect_greeting
from .watchdog import Breach, Watchdog
from .wire import Channel, pack, unpack

_RESTARTS = 12
_STATEMENTS = 50_000
# A call that had less than this share of its task's time when that ran out was slow, not endless.
_ENDLESS_SHARE = 0.5
_BROKEN = (EOFError, OSError, Malformed, msgspec.ValidationError)


class Killed(Stopped):
    """Something outside the sandbox may have ended the child, such as the kernel when memory is short."""


class Session:
    """A submission in a confined child. If the child dies, the next task gets a new one."""

    def __init__(self, start: Callable[[Setup], Process], setup: Setup, folder: Path, request: Load) -> None:
        self.request = request
        self.confinement = ""
        # Why no task can run, if the submission cannot be loaded at all.
        self.unloadable = ""
        self._start = start
        self._setup = setup
        self._folder = folder
        self._process: Process | None = None
        self._fork: tuple[socket.socket, Channel] | None = None
        # Whether the current task's process has run other tasks before.
        self.is_reused = False
        # What the current task's code lacked or ran into, if anything.
        self.hindrance: Finding | None = None
        self._spent = 0.0
        # What the child's folder held once the submission was loaded.
        self._kept: dict[str, tuple[int, int] | None] | None = None
        self._copy = private_copy.contents(request.sources, request.files)
        self._extent = private_copy.extent(self._copy)
        self.loaded = self._load()

    @property
    def spent(self) -> float:
        """Seconds charged to the submission so far."""
        return self._spent + (self._watchdog.total if self._process else 0)

    def close(self) -> int | None:
        """End every process of the child, and return the first one's exit status."""
        process, self._process = self._process, None
        if not process:
            return None
        self._watchdog.stop()
        self._drop_fork()
        self._spent += self._watchdog.total
        process.channel.close()
        if process.link:
            process.link.close()
        try:
            return process.reap()
        finally:
            scratch.remove(Path(self.request.scratch))

    @contextlib.contextmanager
    def task(self, name: str, seconds: float) -> Iterator[Ask]:
        """Give a task `seconds`. It runs where the last one did, unless that one left a trace there."""
        self.is_reused = self._fork is not None
        self.hindrance, self._seconds = None, seconds
        self._begin()
        yield functools.partial(self.ask, name)
        if self._fork:
            if self._listing() != self._kept or not self._is_clean():
                self.refresh()
        elif self._process and (self._watchdog.breach or not self._clear_scratch()):
            self.close()

    def ask(self, task: str, probe: Probe, case: Case) -> Any:
        return self._ask([task, name_of(probe), case])

    def _begin(self) -> None:
        if not self._process and not self.unloadable:
            self._load()
        self._stopped = Stopped(self.unloadable) if self.unloadable else None
        if self._process:
            self._watchdog.allow(self._seconds)
            if not self._fork:
                self._start_fork(self._process)

    def _stop(self, cause: Stopped) -> Stopped:
        """Give up the tasks' process, whatever it is doing."""
        self._watchdog.kill_unspared(self._watchdog.spared)
        self.refresh() if self._fork else self.close()
        self._stopped = cause
        return cause

    def refresh(self) -> int | None:
        """End the tasks' process, so that the next starts from the loaded submission. Return its status."""
        process, fork = self._process, self._fork
        if not process or not fork:
            return None
        self._drop_fork()
        try:
            with self._waiting():
                status = msgspec.convert(process.channel.receive(), int)
        except _BROKEN:
            return self.close()
        with self._watchdog.starting_over():
            is_whole = self._clear_scratch()
        if not is_whole:
            self.close()
        return status

    def _listing(self) -> dict[str, tuple[int, int] | None] | None:
        return scratch.listing(Path(self.request.scratch), self._setup.limits.files + self._extent[0])

    def _clear_scratch(self) -> bool:
        """Remove what tasks wrote. Return False if only loading again can put the folder back as it was."""
        now, kept = self._listing(), self._kept
        if now is None or kept is None or not kept.keys() <= now.keys():
            return False
        folder = Path(self.request.scratch)
        if not all(scratch.remove_within(folder, Path(path)) for path in sorted(now.keys() - kept.keys())):
            return False
        # A file that top-level code made, such as a log, may go on growing.
        self._kept = {path: now[path] for path in kept}
        copied = (str(Path(self.request.scratch, name)) for name in self._copy)
        return all(now.get(path) == kept.get(path) for path in copied)

    def _start_fork(self, process: Process) -> None:
        if process.link:
            ours, theirs = socket.socketpair()
            self._fork = ours, Channel.over(ours, self._setup.limits.reply_mb * 2**20)
            # If the loader is gone, the first question finds that out.
            with theirs, contextlib.suppress(OSError), self._waiting():
                socket.send_fds(process.link, [b"."], [theirs.fileno()])

    def _drop_fork(self) -> None:
        if self._fork:
            self._fork[1].close()
            self._fork[0].close()
        self._fork = None

    def _is_clean(self) -> bool:
        try:
            return self._ask(IS_CLEAN) is True and not self._watchdog.breach
        except Stopped:
            return False

    def _ask(self, question: Any) -> Any:
        return self.read(self.carry(pack(question)))

    def carry(self, question: bytes) -> bytes:
        """Exchange a packed question for its packed reply."""
        if self._stopped:
            raise type(self._stopped)(self._stopped.seen)
        assert self._process
        channel, spent_before = self._fork[1] if self._fork else self._process.channel, self.spent
        try:
            with self._waiting():
                channel.send_packed(question)
                return channel.receive_packed()
        except _BROKEN as error:
            was_brief = self.spent - spent_before < self._seconds * _ENDLESS_SHARE
            if isinstance(stop := self._give_up(error), Overran) and was_brief:
                self.hindrance = Finding("time")
            raise stop from None

    def read(self, packed: bytes) -> Any:
        try:
            reply = unpack(packed)
            if isinstance(reply, dict) and "hindrance" in reply:
                self.hindrance = msgspec.convert(reply.pop("hindrance"), Finding)
        except _BROKEN as error:
            raise self._give_up(error) from None
        return reply

    def _give_up(self, error: Exception) -> Stopped:
        self._stopped = self._explain(error, self.refresh if self._fork else self._see_out)
        return type(self._stopped)(self._stopped.seen)

    def _see_out(self) -> int | None:
        """Let a spawned child end by itself or at a limit, so that our own kill is not taken for a crash."""
        assert self._process
        with self._waiting():
            self._process.reap()
        return self.close()

    def _explain(self, error: Exception, end: Callable[[], int | None]) -> Stopped:
        """Work out why the child stopped answering. `end` finishes it off and gives its status."""
        watchdog = self._watchdog
        breach = watchdog.breach
        if not breach and not isinstance(error, EOFError | OSError):
            cause = error if isinstance(error, Malformed) else "it has the wrong form"
            breach = Breach(f"sent the grader something that is not an answer: {cause}")
            watchdog.kill_unspared(watchdog.spared)
        watchdog.forgiven = None
        status = end()
        # A child that closes its channel and carries on meets a limit only while it is being waited for.
        breach = breach or watchdog.breach or watchdog.forgiven
        if breach and breach.is_overload:
            raise KitError("The machine was too busy to run this task in time. Grade again.")
        is_signal = status is not None and -status in set(signal.Signals)
        if (not breach.is_time) if breach else (is_signal or status == TOO_MUCH_OUTPUT):
            self.hindrance = Finding("limit")
        if breach:
            sentence = f"Your code {breach.what}" + ("" if breach.what.endswith("?") else ".")
            return Overran(sentence) if breach.is_time else Stopped(sentence)
        if status == TOO_MUCH_OUTPUT:
            return Stopped(f"Your code printed more than {self._setup.limits.output_mb} MB.")
        if status is not None and is_signal:
            name = signal.Signals(-status).name
            return (Killed if name == "SIGKILL" else Stopped)(f"Your code crashed Python ({name}).")
        return Stopped(f"Your code ended Python, with exit status {status}, instead of returning.")

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        self._watchdog.waiting = True
        try:
            yield
        finally:
            self._watchdog.waiting = False

    def _load(self) -> Loaded:
        """Load the submission; if a statement ends the child, start again without it."""
        allowance = self._setup.limits.load_seconds
        for only_definitions in sorted({self.request.definitions_only, True}):
            self.request.definitions_only = only_definitions
            deadline = self.spent + allowance
            for _ in range(_RESTARTS):
                self._place = ""
                try:
                    return self._try_to_load(deadline)
                except _BROKEN as error:
                    cause = self._explain(error, self.close).seen
                    self.request.skip[self._place] = "it" + cause.removeprefix("Your code")
                if self.spent > deadline:
                    break
        self.unloadable = f"The submission could not be loaded. {cause} Keep top-level code to definitions."
        return Loaded(started=self.request.wanted)

    def _try_to_load(self, deadline: float) -> Loaded:
        limits = self._setup.limits
        process = self._start(self._setup)
        self.request.scratch = tempfile.mkdtemp(dir=self._folder)
        watchdog = Watchdog(process.pid, Path(self.request.scratch), limits, self._extent)
        self._process, self._watchdog = process, watchdog
        try:
            process.channel.send(as_message(self.request))
            self.confinement = expect_greeting(process.channel)["confined"]
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise SandboxFault("A child ended before it was given any work.") from None
            raise
        for _ in range(_STATEMENTS):
            # The child stops a slow statement itself. This catches one that sleeps, or will not stop.
            seconds = min(limits.import_seconds + limits.statement_seconds, max(deadline - self.spent, 0.1))
            watchdog.allow(seconds, asleep=limits.statement_seconds)
            with self._waiting():
                message = process.channel.receive()
            match message:
                case {"at": str(place)} if self.spent <= deadline:
                    self._place = place[:300]
                case {"at": _}:
                    watchdog.breach = Breach("ran out of time while loading", is_time=True)
                    raise EOFError
                case {"loaded": loaded}:
                    return self._settle(msgspec.convert(loaded, Loaded))
                case _:
                    raise Malformed("it has the wrong form")
        raise Malformed(f"it has more than {_STATEMENTS} top-level statements")

    def _settle(self, loaded: Loaded) -> Loaded:
        """Leave nothing running that a task would be charged for."""
        watchdog = self._watchdog
        members = watchdog.members()
        if self._process and self._process.link:
            watchdog.spared = {member.pid for member in members} if loaded.moved else {watchdog.leader}
            if len(members) > len(watchdog.spared):
                watchdog.kill_unspared(watchdog.spared)
            if loaded.moved:
                next(member for member in members if member.pid == watchdog.leader).suspend()
        self._kept = self._listing()
        self.request.skip.update(loaded.slow)
        return loaded
