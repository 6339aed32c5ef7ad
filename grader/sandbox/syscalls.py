"""Seccomp filters: the system calls that a student's code may make. Linux only."""

import ctypes
import errno
import fcntl
import os
import socket
import tempfile
import termios
from collections.abc import Iterable

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

_CLONE_THREAD = 0x10000
_NEW_NAMESPACES = 0x7E020000
PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 15, 22, 38

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 fsync fdatasync
    ftruncate stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink
    readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 brk mmap mremap munmap mprotect madvise msync membarrier get_mempolicy futex set_robust_list
    set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu rt_sigaction rt_sigprocmask
    rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack pause nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times alarm getitimer setitimer getpid getppid gettid
    getuid geteuid getgid getegid getpgrp getrlimit getrusage sysinfo uname getrandom pipe pipe2 poll
    ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 recvfrom recvmsg sendto
    getsockname getsockopt umask wait4 exit exit_group restart_syscall
"""


class _Program(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p)]


_libc = ctypes.CDLL(None, use_errno=True)


def prctl(option: int, *arguments: object) -> None:
    padded = [*arguments, 0, 0, 0, 0][:4]
    if _libc.prctl(option, *(ctypes.c_ulong(item) if isinstance(item, int) else item for item in padded)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def install(program: bytes) -> None:
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    prctl(_PR_SET_SECCOMP, 2, ctypes.byref(_Program(len(program) // 8, program)))


def submission_filter(may_signal: bool) -> bytes:
    """Refuse every call that is not listed: sockets, exec, chmod, ptrace, mounts and the rest."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: Arg) -> None:
        rules.add_rule(seccomp.ALLOW, name, *conditions)

    def allow_each(name: str, index: int, values: Iterable[int]) -> None:
        for value in values:
            allow(name, Arg(index, EQ, value))

    for name in [*_ALLOWED.split(), *(["kill", "tgkill"] if may_signal else [])]:
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Older Landlock lets a file that is opened for reading be truncated.
        allow(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    allow("clone", Arg(0, MASKED_EQ, _NEW_NAMESPACES, 0))
    # Its flags are out of a filter's sight; on ENOSYS the C library uses clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    # LLVM's OpenMP aborts if it cannot pin its thread, so the call succeeds and does nothing.
    rules.add_rule(seccomp.ERRNO(0), "sched_setaffinity")
    # SQLite and dbm lock their files. A child is alone in its folder, so these too succeed and do nothing.
    for name in ("flock", "fchmod"):
        rules.add_rule(seccomp.ERRNO(0), name)
    for command in (fcntl.F_SETLK, fcntl.F_SETLKW):
        rules.add_rule(seccomp.ERRNO(0), "fcntl", Arg(1, EQ, command))
    # A datagram pair could be aimed at any Unix socket on the machine.
    allow("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    allow("prlimit64", Arg(0, EQ, 0))
    allow_each("prctl", 0, [PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS])
    allow_each(
        "fcntl", 1, [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL]
    )
    allow("fcntl", Arg(1, EQ, fcntl.F_SETFL), Arg(2, MASKED_EQ, os.O_ASYNC, 0))
    allow_each("ioctl", 1, [termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO])
    return _compiled(rules)


def task_filter() -> bytes:
    """On top of the other: threads, but no processes, and no way to outlive the parent."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "clone", Arg(0, MASKED_EQ, _CLONE_THREAD, 0))
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "prctl", Arg(0, EQ, PR_SET_PDEATHSIG))
    return _compiled(rules)


def _compiled(rules: seccomp.SyscallFilter) -> bytes:
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
