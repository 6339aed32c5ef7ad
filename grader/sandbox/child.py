"""The confined side: load a submission, then answer questions about its tasks.

Once a student's code has run here, nothing in this process is trusted.
"""

import functools
import gc
import io
import os
import socket
import sys
import tempfile
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from ..kit.checks.run_probe import Probes, serve
from ..kit.loader.findings import Finding
from ..kit.loader.importer import loaded_modules
from ..kit.loader.work import Options, Work, load_with_stand_ins
from ..kit.probes import TESTS
from ..kit.state import restore_settings
from . import private_copy
from .confine import Confinement, Exposed
from .protocol import IS_CLEAN, NOTES, TOO_MUCH_OUTPUT, Load, Loaded, Setup, as_message
from .proxies.server import Server
from .wire import Channel

# Python's own ways to start a process. The kernel refuses them in a task; this also covers loading.
_STARTS_A_PROCESS = {"os.fork", "os.forkpty", "os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"}
_OFTEN_PATCHED = {"builtins", "math", "torch", "torch.nn", "torch.nn.functional", "torch.optim"}
_fork, _exit, _waitpid = getattr(os, "fork", None), os._exit, os.waitpid


class _Meter(io.RawIOBase):
    """Counts what is printed, and keeps none of it."""

    def __init__(self, limit: int) -> None:
        self.limit = self.left = limit

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        self.left -= len(data)
        if self.left < 0:
            _exit(TOO_MUCH_OUTPUT)
        return len(data)


class _Snapshot:
    """What the student's modules, and those most often patched, had in them before any task ran."""

    def __init__(self) -> None:
        own = [vars(sys.modules[name]) for name in loaded_modules()]
        self._live = own + [vars(sys.modules[name]) for name in _OFTEN_PATCHED]
        self._copies = [dict(namespace) for namespace in self._live]
        values = (value for namespace in own for value in namespace.values())
        self._containers = [value for value in values if type(value) in (list, dict, set)]
        self._sizes = list(map(len, self._containers))

    def still_holds(self) -> bool:
        try:
            is_same = self._live == self._copies and list(map(len, self._containers)) == self._sizes
        except Exception:
            # A name was bound to another tensor, which cannot be compared.
            return False
        return is_same and threading.active_count() == 1


class Child:
    def __init__(self, setup: Setup, confinement: Confinement, probes: Probes) -> None:
        self._setup = setup
        self._confinement = confinement
        self._probes = probes
        self._tasks = {task.name: task for task in setup.tasks}
        self._meter = _Meter(setup.limits.output_mb * 2**20)
        self._forking = False

    def run_forking(self, link: socket.socket) -> NoReturn:
        """Run tasks in a fork of the loaded submission, and in a new fork whenever that is asked for."""
        channel = Channel.over(link)
        work, loaded = self._load(channel)
        if threading.active_count() > 1:
            loaded.moved = True
            if successor := self._fork():
                _waitpid(successor, 0)
                _exit(0)
        gc.freeze()
        channel.send({"loaded": as_message(loaded)})
        while descriptors := socket.recv_fds(link, 1, 1)[1]:
            if (task := self._fork()) == 0:
                os.close(link.fileno())
                self._confinement.enter_task()
                self._answer(work, Channel.over(socket.socket(fileno=descriptors[0])))
            os.close(descriptors[0])
            channel.send(os.waitstatus_to_exitcode(_waitpid(task, 0)[1]))
        _exit(0)

    def run_alone(self, channel: Channel) -> NoReturn:
        """Where there is no fork, one process answers for every task."""
        work, loaded = self._load(channel)
        self._confinement.enter_task()
        channel.send({"loaded": as_message(loaded)})
        self._answer(work, channel)

    def _fork(self) -> int:
        assert _fork
        self._forking = True
        try:
            return _fork()
        finally:
            self._forking = False

    def _load(self, channel: Channel) -> tuple[Work, Loaded]:
        request = msgspec.convert(channel.receive(), Load)
        self._settle_in(request.scratch, channel)
        setup = self._setup
        folder = private_copy.write(Path(request.scratch), request.sources, request.files)
        options = Options(
            prelude=setup.prelude,
            statement_seconds=setup.limits.statement_seconds,
            import_seconds=setup.limits.import_seconds,
            skip=request.skip,
            definitions_only=request.definitions_only,
            announce=lambda place: channel.send({"at": place}),
            folder=folder,
            after=request.after,
        )
        texts = [id.partition(".")[2] for id in setup.explanations]
        tasks = [replace(task, explanations=texts) for task in setup.tasks]
        handout = Work(setup.handout, tasks, Options(folder=folder))
        work = load_with_stand_ins(
            lambda stand_ins: Work(request.sources, tasks, replace(options, stand_ins=stand_ins)),
            Work(request.stand_in_sources, tasks, Options(folder=folder, origin="stand-in/")),
            request.stand_ins,
            handout,
            setup.supplied,
        )
        loaded = Loaded(started=[name for name in request.wanted if work.is_started(name)])
        if not request.stand_ins:
            self._describe(work, handout, request.wanted, loaded)
        loaded.slow = work.slow
        return work, loaded

    def _describe(self, work: Work, handout: Work, wanted: list[str], loaded: Loaded) -> None:
        for id in self._setup.explanations:
            loaded.explanations[id] = work.text(*id.split("."))
            if not loaded.explanations[id] and (garbled := work.garbled_text(*id.split("."))):
                label, loaded.explanations[id] = garbled
                loaded.findings.append(Finding("garbled", label, [id.partition(".")[2]]))
        loaded.blank = list(filter(work.is_blank, loaded.started))
        loaded.obstacles = {name: obstacle for name in wanted if (obstacle := work.obstacle(name))}
        loaded.rebound = {name: rebound for name in wanted if (rebound := work.rebound(name))}
        loaded.findings += [*work.strays(wanted).values(), *work.hindrances()[:NOTES]]
        loaded.uses = work.uses(handout)
        notes = sorted(work.notes(), key=lambda note: note.kind != "setting" and not note.names)
        loaded.notes, loaded.note_count = notes[:NOTES], len(notes)

    def _settle_in(self, scratch: str, channel: Channel) -> None:
        os.environ.update(dict.fromkeys(["HOME", "TMPDIR", "MPLCONFIGDIR", "GRADER_SCRATCH"], scratch))
        tempfile.tempdir = scratch
        try:
            self._confinement.enter(Path(scratch))
        except Exposed as cause:
            channel.send({"exposed": str(cause)})
            _exit(0)
        silence = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(silence, descriptor)
        sys.stdout = sys.stderr = io.TextIOWrapper(io.BufferedWriter(self._meter), "utf-8", "replace")
        private_copy.ignore_modes_and_times(scratch)
        sys.addaudithook(self._refuse_processes)
        channel.send({"confined": self._confinement.name})

    def _refuse_processes(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_A_PROCESS and not self._forking:
            raise PermissionError("A new process cannot be started.")

    def _answer(self, work: Work, channel: Channel) -> NoReturn:
        current = None
        snapshot = _Snapshot()
        server = Server(work, self._setup.limits.reply_mb * 2**20 - 1)

        def exchange(message: bytes) -> bytes:
            channel.send(message)
            return channel.receive()

        self._probes[TESTS] = lambda task, test: server.serve(exchange, test)
        while True:
            try:
                question = channel.receive()
            except EOFError:
                _exit(0)
            if question == IS_CLEAN:
                channel.send(snapshot.still_holds())
                continue
            task, probe, case = question
            if task != current:
                current, self._meter.left = task, self._meter.limit
                restore_settings()
            channel.send(self._reply(work, task, self._probes[probe], case))

    def _reply(self, work: Work, task: str, probe: Any, case: dict[str, Any]) -> dict[str, Any]:
        """Answer a question, and say so if the code failed on something that it lacks here."""
        lacked = {}

        @functools.wraps(probe)
        def watched(subject: Any, /, **arguments: Any) -> Any:
            try:
                return probe(subject, **arguments)
            except Exception as error:
                if hindrance := work.hindrance(error):
                    lacked["hindrance"] = asdict(hindrance)
                raise

        return serve(work, self._tasks[task], self._probes, watched, case) | lacked
