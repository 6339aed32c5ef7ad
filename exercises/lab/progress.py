"""Each result as it arrives, and a line that shows how far the runs are and how long the rest will take."""

import sys
import time
from collections.abc import Sequence

from .display import in_notebook

BAR = 24


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{round(seconds / 60)} min"


class Progress:
    def __init__(self, costs: Sequence[float], kept: int) -> None:
        self.costs, self.kept = costs, kept
        self.shares = [0.0] * len(costs)
        self.finished = 0
        # Held on to, because sys.stdout is redirected while a run is in this process.
        self.stream = sys.stdout
        self.redraws = self.stream.isatty() or in_notebook()
        self.began = self.drawn = time.monotonic()
        self.first_news: float | None = None
        self._draw()

    def update(self, index: int, share: float, finished: bool = False, result: str = "") -> None:
        now = time.monotonic()
        self.shares[index] = share
        self.finished += finished
        # Starting the workers says nothing about the pace of training.
        self.first_news = self.first_news or now
        if result or now - self.drawn >= (0.5 if self.redraws else 30):
            elapsed, done = now - self.first_news, self._done()
            left = (
                f"about {duration(elapsed * (1 - done) / done)} left" if elapsed > 2 and 0 < done < 1 else ""
            )
            if result:
                self._write(result if self.redraws else f"{result:<44}  {left}", stays=True)
            if self.redraws or not result:
                self._draw(left)

    def close(self) -> None:
        self._draw(f"took {duration(time.monotonic() - self.began)}", stays=True)

    def _done(self) -> float:
        return sum(s * cost for s, cost in zip(self.shares, self.costs, strict=True)) / sum(self.costs)

    def _draw(self, remark: str = "", stays: bool = False) -> None:
        done, count = self._done(), f"{self.kept + self.finished} of {self.kept + len(self.costs)} runs"
        self._write(f"[{'#' * int(done * BAR):<{BAR}}] {done:4.0%}  {count}  {remark}", stays)

    def _write(self, line: str, stays: bool) -> None:
        self.stream.write(f"\r{line:<72}" + "\n" * stays if self.redraws else f"{line.rstrip()}\n")
        self.stream.flush()
        self.drawn = time.monotonic()
