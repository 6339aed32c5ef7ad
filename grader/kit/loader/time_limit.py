"""A limit on the CPU time of a stretch of code, from inside its own process."""

import _thread
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

# Code that catches everything is interrupted again this often.
_AGAIN = 0.05


class OutOfTime(BaseException):
    """Not an Exception, so that `except Exception` in a student's loop does not swallow it."""


@contextmanager
def cpu_budget(seconds: float, import_seconds: float, barrier: object = None) -> Iterator[None]:
    """Raise OutOfTime in the body after `seconds`, or after `import_seconds` while it imports.

    An interrupted import would leave a library half loaded for every task. Frames beyond one that
    runs the code object `barrier` are not the body's.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    started = time.process_time()
    due = started + seconds

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal due
        while frame and frame.f_code is not barrier:
            if "importlib._bootstrap" in frame.f_code.co_filename:
                if time.process_time() - started < import_seconds:
                    due = time.process_time() + seconds
                break
            frame = frame.f_back
        if time.process_time() >= due:
            raise OutOfTime

    with (_timer if hasattr(signal, "setitimer") else _ticker)(seconds, interrupt):
        yield


@contextmanager
def _timer(seconds: float, handler: Callable[..., None]) -> Iterator[None]:
    outer_handler = signal.signal(signal.SIGVTALRM, handler)
    outer_timer = signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _AGAIN)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)
        signal.signal(signal.SIGVTALRM, outer_handler)


@contextmanager
def _ticker(seconds: float, handler: Callable[..., None]) -> Iterator[None]:
    """Windows has no timer signal, so there a thread has Python call the handler of another signal."""
    due, done = time.process_time() + seconds, threading.Event()

    def tick() -> None:
        while not done.wait(_AGAIN):
            if time.process_time() >= due:
                _thread.interrupt_main(signal.SIGABRT)

    outer_handler = signal.signal(signal.SIGABRT, handler)
    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        signal.signal(signal.SIGABRT, signal.SIG_DFL if outer_handler is None else outer_handler)
