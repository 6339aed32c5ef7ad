"""The two ways to get a child: fork it from a warm parent, or spawn a new interpreter."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, KitError
from .launch import launch
from .protocol import Setup, as_message
from .wire import Channel

# macOS has fork, but its system libraries do not survive one.
DEFAULT_ROUTE = "fork" if sys.platform == "linux" else "spawn"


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


class ForkRoute:
    def __init__(self, folder: Path) -> None:
        """Start the parent at once: it imports torch while the caller does."""
        self._link, theirs = socket.socketpair()
        with theirs:
            self.parent = launch("serve_forks", folder, stdin=theirs, stdout=subprocess.DEVNULL)
        self._channel = Channel.over(self._link)
        self._is_ready = False

    def start(self, setup: Setup) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                if not self._is_ready:
                    self._channel.send(as_message(setup))
                    self._is_ready = bool(expect_greeting(self._channel))
                self._channel.send("fork")
                socket.send_fds(self._link, [b"."], [theirs.fileno()])
                pid = self._channel.receive()
            except (EOFError, OSError):
                raise SandboxFault("The warm parent died.") from None
        return Process(pid, Channel.over(ours, setup.limits.reply_mb * 2**20), ours, lambda: self._reap(pid))

    def _reap(self, pid: int) -> int:
        try:
            self._channel.send(pid)
            return int(self._channel.receive())
        except (EOFError, OSError):
            raise SandboxFault("The warm parent died.") from None

    def close(self) -> None:
        self.parent.kill()
        self.parent.wait()
        self._channel.close()
        self._link.close()


class SpawnRoute:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def start(self, setup: Setup) -> Process:
        child = launch("serve_alone", self._folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.stdin and child.stdout
        channel = Channel(child.stdout, child.stdin, setup.limits.reply_mb * 2**20)
        try:
            channel.send(as_message(setup))
        except OSError:
            raise SandboxFault("A new interpreter ended at once.") from None
        expect_greeting(channel)
        return Process(child.pid, channel, None, child.wait)

    def close(self) -> None:
        pass


def open_route(name: str, folder: Path) -> ForkRoute | SpawnRoute:
    return ForkRoute(folder) if name == "fork" and hasattr(os, "fork") else SpawnRoute(folder)
