"""A limit on the CPU time of a stretch of code, from inside its own process."""

import signal
import threading
import time
from collections.abc import Iterator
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
    runs the code object `barrier` are not the body's. Windows has no such timer, so no limit.
    """
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    started = time.process_time()

    def interrupt(number: int, frame: FrameType | None) -> None:
        while frame and frame.f_code is not barrier:
            if "importlib._bootstrap" in frame.f_code.co_filename:
                if time.process_time() - started < import_seconds:
                    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _AGAIN)
                    return
                break
            frame = frame.f_back
        raise OutOfTime

    outer_handler = signal.signal(signal.SIGVTALRM, interrupt)
    outer_timer = signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _AGAIN)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)
        signal.signal(signal.SIGVTALRM, outer_handler)
