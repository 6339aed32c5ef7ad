"""The two ways to get a child: fork it from a warm parent, or spawn a new interpreter."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from ..errors import InputError, KitError
from . import scratch
from .launch import fork_parent, launch
from .protocol import Setup, as_message
from .wire import Channel

_LAST_WORDS = 600


class SandboxFault(KitError):
    """The sandbox itself broke. The submission deserves another try."""


@dataclass
class Process:
    pid: int
    channel: Channel
    # The socket under the channel, if the child can fork for each task.
    link: socket.socket | None
    # Waits for the child, which must have ended or been killed, and returns its exit status.
    reap: Callable[[], int]


def expect_greeting(channel: Channel) -> Any:
    """Receive a message that was sent before any student's code ran."""
    try:
        message = channel.receive()
    except (EOFError, OSError):
        raise SandboxFault("A process of the sandbox ended before it was given any work.") from None
    if isinstance(message, dict) and "exposed" in message:
        raise InputError(message["exposed"])
    return message


class Route:
    """Spawns an interpreter for each child. That works everywhere, and takes seconds."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="grader-"))
        # A child that runs as another user must reach its own folder in here, and list no other.
        self.folder.chmod(0o711)
        # Never the terminal: a sandbox that is stopped halfway through its start has much to complain of.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115

    def start(self, setup: Setup) -> Process:
        pipe = subprocess.PIPE
        child = launch("serve_alone", self.folder, stdin=pipe, stdout=pipe, stderr=self._errors)
        assert child.stdin and child.stdout
        channel = Channel(child.stdout, child.stdin, setup.limits.reply_mb * 2**20)
        with contextlib.suppress(OSError):
            channel.send(as_message(setup))
        expect_greeting(channel)
        return Process(child.pid, channel, None, child.wait)

    def preload(self, modules: list[str]) -> None:
        """Import these for the children to come, where that saves them the time."""

    def last_words(self) -> str:
        """The end of what the sandbox's interpreters said before any student's code was in them."""
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_WORDS))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        # Of a traceback, that leaves the error itself.
        return " ".join(line for line in lines[-2:] if not line.startswith(" "))

    def close(self) -> None:
        self._errors.close()
        scratch.remove(self.folder)


class ForkRoute(Route):
    def __init__(self, from_here: bool = False) -> None:
        """Start the parent at once: it imports torch while the caller does, or is forked `from_here`."""
        super().__init__()
        self._is_ready = False
        self._preloads: list[str] = []
        self._launch(from_here)

    def start(self, setup: Setup) -> Process:
        if self._is_ready and not self._is_alive():
            self._end()
            self._launch()
            self._is_ready = False
        if not self._is_ready:
            with contextlib.suppress(OSError):
                self._channel.send(as_message(setup))
            self._is_ready = bool(expect_greeting(self._channel))
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask({"fork": self._preloads}, theirs)
        return Process(
            pid, Channel.over(ours, setup.limits.reply_mb * 2**20), ours, lambda: self._ask({"reap": pid})
        )

    def preload(self, modules: list[str]) -> None:
        self._preloads = modules

    def close(self) -> None:
        self._end()
        super().close()

    def _launch(self, from_here: bool = False) -> None:
        self._link, theirs = socket.socketpair()
        with theirs:
            streams = {"stdin": theirs, "stdout": subprocess.DEVNULL, "stderr": self._errors}
            self.parent = (
                fork_parent(self.folder, theirs.fileno(), self._errors.fileno())
                if from_here
                else launch("serve_forks", self.folder, **streams)
            )
        self._channel = Channel.over(self._link)

    def _is_alive(self) -> bool:
        with contextlib.suppress(SandboxFault):
            return bool(self._ask("alive?"))
        return False

    def _ask(self, request: Any, passed: socket.socket | None = None) -> int:
        try:
            self._channel.send(request)
            if passed:
                socket.send_fds(self._link, [b"."], [passed.fileno()])
            return int(self._channel.receive())
        except (EOFError, OSError):
            raise SandboxFault("The warm parent died.") from None

    def _end(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            self.parent.kill()
        self.parent.wait()
        self._channel.close()
        self._link.close()


def forks(name: str | None) -> bool:
    # macOS has fork, but its system libraries do not survive one.
    return name == "fork" and hasattr(os, "fork") if name else sys.platform == "linux"


def open_route(name: str | None) -> Route:
    return ForkRoute() if forks(name) else Route()
