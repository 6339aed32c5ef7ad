"""Taking from a child everything that a right answer does not need."""

import ctypes
import os
import signal
import sys
from pathlib import Path
from typing import Any

import psutil

from .protocol import Setup
from .readable import library_roots, readable_paths

_MB = 2**20
_OPEN_FILES = 64
_SIGNALS_ABI = 6
_SET_PARENT_DEATH_SIGNAL, _KEEP_CAPABILITIES, _SET_CHILD_SUBREAPER = 1, 8, 36
# Ids that systems keep free for short-lived users.
_SPARE_USERS = range(61184, 65520)
_SECCOMP = "seccomp filters (they need the package libseccomp2, and a kernel or container that allows them)"
_REMEDY = "To grade all the same, trusting every submission with your files, pass --unconfined."


class Exposed(Exception):
    """This machine cannot keep a student's code from the answers."""


class Confinement:
    """Prepared once in the warm parent, and applied in each child."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._landlock: Any = None
        self._user: int | None = None
        self._filters: tuple[bytes, bytes] | None = None
        self.name = "none"
        if setup.confinement == "none":
            return
        if sys.platform != "linux":
            raise Exposed(f"Only on Linux can students' code be kept from your files. {_REMEDY}")
        abi = _landlock_abi() if setup.confinement == "best" else 0
        self._filters = _seccomp_filters(may_signal=not 0 < abi < _SIGNALS_ABI)
        if not (abi and self._filters):
            if os.geteuid() != 0:
                # Landlock alone would leave this user's Unix sockets open, and through them everything.
                lacking = _SECCOMP if abi else "Landlock (Linux 5.13 or newer)"
                raise Exposed(
                    f"This machine lacks {lacking}, so students' code could read your files. {_REMEDY}"
                )
            self._user = _SPARE_USERS[os.getpid() % len(_SPARE_USERS)]
        if abi:
            self._landlock = _landlock_rules([Path(secret) for secret in setup.secrets])
        means = {"landlock": abi, "user": self._user, "seccomp": self._filters}
        self.name = "+".join(name for name, used in means.items() if used)

    def enter(self, scratch: Path) -> None:
        """Confine this process for good, before any of a student's code is in it."""
        os.chdir(scratch)
        self._limit_resources()
        if self._landlock:
            from py_landlock import AccessFs as Access

            files = (
                Access.READ_FILE | Access.WRITE_FILE | Access.MAKE_REG | Access.REMOVE_FILE | Access.TRUNCATE
            )
            folders = Access.READ_DIR | Access.MAKE_DIR | Access.REMOVE_DIR | Access.REFER
            self._landlock.add_path_rule(scratch, access=files | folders).apply()
        if self._user is not None:
            os.chown(scratch, self._user, self._user)
            os.setgroups([])
            os.setgid(self._user)
            _prctl(_KEEP_CAPABILITIES, bool(self._landlock))
            os.setuid(self._user)
        if self._landlock:
            _drop_capabilities()
        die_with_parent()
        self._install(0)
        if self.name != "none":
            self._prove()

    def enter_task(self) -> None:
        die_with_parent()
        self._install(1)

    def _install(self, stage: int) -> None:
        if self._filters:
            from .syscalls import install

            install(self._filters[stage])

    def _limit_resources(self) -> None:
        if sys.platform == "win32":
            return
        import resource

        limits = self._setup.limits
        wanted = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: limits.disk_mb * _MB,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
        }
        if sys.platform == "linux":
            wanted[resource.RLIMIT_AS] = psutil.Process().memory_info().vms + limits.memory_mb * _MB
        for kind, value in wanted.items():
            ceiling = resource.getrlimit(kind)[1]
            value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(kind, (value, value))

    def _prove(self) -> None:
        for witness in filter(_can_read, self._setup.witnesses):
            raise Exposed(
                f"Students' code could read {witness}. Without Landlock only file modes protect it: "
                f"`chmod go-rwx` the folders of the lesson, the class and the results. {_REMEDY}"
            )
        if not _can_read(os.__file__):
            raise Exposed(f"An unprivileged user cannot read this Python, {sys.base_prefix}. {_REMEDY}")


def _can_read(file: str) -> bool:
    try:
        Path(file).open("rb").close()
    except OSError:
        return False
    return True


def _drop_capabilities() -> None:
    """Keep only the right to read past file modes, which Landlock then bounds: root's venv may need it."""
    version_3, read_search, libc = 0x20080522, 1 << 2, ctypes.CDLL(None, use_errno=True)
    for kept in (read_search, 0):
        if libc.capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)(kept, kept)) == 0:
            return
    raise OSError(ctypes.get_errno(), "could not drop capabilities")


def die_with_parent() -> None:
    _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL if sys.platform == "linux" else 0)


def adopt_orphans() -> None:
    """A container may have no init to reap what a killed child leaves behind."""
    _prctl(_SET_CHILD_SUBREAPER, 1)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.pythonapi.prctl(option, value, 0, 0, 0)


def _landlock_abi() -> int:
    import py_landlock

    try:
        return int(py_landlock.get_abi_version())
    except (py_landlock.LandlockError, OSError):
        return 0


def _seccomp_filters(may_signal: bool) -> tuple[bytes, bytes] | None:
    try:
        from . import syscalls
    except (RuntimeError, OSError):
        # pyseccomp raises on import when the system has no libseccomp.
        return None
    filters = syscalls.submission_filter(may_signal), syscalls.task_filter()
    # Only trying tells whether the kernel takes a filter, and a filter cannot be taken off again.
    if (trial := os.fork()) == 0:
        try:
            syscalls.install(filters[0])
            os._exit(0)
        finally:
            os._exit(1)
    return None if os.waitpid(trial, 0)[1] else filters


def _landlock_rules(secrets: list[Path]) -> Any:
    from py_landlock import AccessFs, Landlock

    roots = library_roots()
    rules = Landlock(strict=False)
    rules.add_path_rule(*readable_paths(roots, secrets), access=AccessFs.READ_FILE)
    # Imports list folders. That shows names, never content.
    rules.add_path_rule(*(root for root in roots if root.is_dir()), access=AccessFs.READ_DIR)
    return rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
