"""The warm parent: a clean interpreter that has torch loaded, and forks a child for each submission.

It never sees an answer or anybody's work, so a child that searches its own memory finds neither.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import msgspec

from ..integrity import observing
from ..kit.checks.run_probe import probes_in
from ..kit.diagnosis import inspection
from ..kit.state import tune_for_grading
from . import self_check
from .child import Child
from .confine import Confinement, Exposed, adopt_orphans
from .protocol import Setup
from .torch_setup import keep_loaders_in_process, lighten_optimisers
from .wire import Channel


def serve_forks() -> NoReturn:
    """Talk to the trusted side over standard input, which is a Unix socket."""
    link = socket.socket(fileno=os.dup(0))
    channel = Channel.over(link)
    children: set[int] = set()
    try:
        child = _prepare(channel, warm=True)
        adopt_orphans()
        while True:
            match channel.receive():
                case {"fork": modules}:
                    (descriptor,) = socket.recv_fds(link, 1, 1)[1]
                    _preload(modules)
                    if (pid := os.fork()) == 0:
                        _become(child, link, descriptor)
                    os.close(descriptor)
                    children.add(pid)
                    channel.send(pid)
                case {"reap": pid}:
                    # Reaping only on request keeps the id from being reused while it may still be signalled.
                    children.remove(pid)
                    status = os.waitpid(pid, 0)[1]
                    with contextlib.suppress(ChildProcessError):
                        while True:
                            os.waitpid(-pid, 0)
                    channel.send(os.waitstatus_to_exitcode(status))
                case _:
                    channel.send(True)
    except (EOFError, ConnectionError):
        for pid in children:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        os._exit(0)


def serve_alone() -> NoReturn:
    """Be the child of one submission, talking over standard input and output."""
    channel = Channel(os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0))
    os.dup2(2, 1)
    child = _prepare(channel, warm=False)
    try:
        child.run_alone(channel)
    finally:
        os._exit(1)


def _become(child: Child, link: socket.socket, descriptor: int) -> NoReturn:
    try:
        os.setsid()
        os.close(link.fileno())
        child.run_forking(socket.socket(fileno=descriptor))
    except Exception:
        # Heard only before confinement, where it is the machine's fault.
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def _prepare(channel: Channel, warm: bool) -> Child:
    tune_for_grading()
    keep_loaders_in_process()
    lighten_optimisers()
    # No student should be charged for what torch does on first use.
    self_check.known_answer()
    setup = msgspec.convert(channel.receive(), Setup)
    modules = [_import_probes(Path(file)) for file in setup.probe_files]
    for module in modules if warm else []:
        vars(module).get("warm_up", lambda: None)()
    try:
        child = Child(setup, Confinement(setup), probes_in([self_check, inspection, observing, *modules]))
    except Exposed as cause:
        channel.send({"exposed": str(cause)})
        os._exit(0)
    # Without this, a child's first collection would copy every page of the parent.
    gc.collect()
    gc.freeze()
    gc.enable()
    channel.send("ready")
    return child


def _preload(modules: list[str]) -> None:
    for name in modules:
        if name not in sys.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
            gc.freeze()


def _import_probes(file: Path) -> ModuleType:
    """Import a file of probes, which may import others, without running anything else of the tests."""
    package = f"probes_{file.parent.name}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(file.parent)]
    return importlib.import_module(f"{package}.{file.stem}")
