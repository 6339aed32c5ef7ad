"""A line that shows how far the runs are, and how long the rest will take."""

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
        self._draw("")

    def update(self, index: int, share: float, finished: bool = False) -> None:
        now = time.monotonic()
        self.shares[index] = share
        self.finished += finished
        # Starting the workers says nothing about the pace of training.
        self.first_news = self.first_news or now
        if now - self.drawn >= (0.5 if self.redraws else 30):
            elapsed, done = now - self.first_news, self._done()
            self._draw(f"about {duration(elapsed * (1 - done) / done)} left" if elapsed > 2 and done else "")

    def close(self) -> None:
        self._draw(f"took {duration(time.monotonic() - self.began)}")
        if self.redraws:
            print(file=self.stream)

    def _done(self) -> float:
        return sum(share * cost for share, cost in zip(self.shares, self.costs, strict=True)) / sum(
            self.costs
        )

    def _draw(self, remark: str) -> None:
        done, self.drawn = self._done(), time.monotonic()
        count = f"{self.kept + self.finished} of {self.kept + len(self.costs)} runs"
        line = f"[{'#' * int(done * BAR):<{BAR}}] {done:4.0%}  {count}  {remark}"
        self.stream.write(f"\r{line:<72}" if self.redraws else f"{line.rstrip()}\n")
        self.stream.flush()
