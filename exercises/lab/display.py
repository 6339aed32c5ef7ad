"""Showing progress, tables and plots, in a terminal or a notebook."""

import io
import math
import sys
import textwrap
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

RUNS = Path("runs")
BAR = 24
QUICK = "These are not the exercise's settings. Base your findings on a run with the defaults."
# They stay apart for readers who confuse red and green.
BLUE, ORANGE, GREEN, PURPLE, GREY = "#2f6bc2", "#e07b1a", "#14967a", "#a254b5", "#8a9099"
STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, PURPLE, GREY]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
}


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def present(
    name: str,
    heading: str,
    rows: Sequence[Sequence[str]],
    draw: Callable[..., None],
    *,
    panels: str = "a",
    look_for: str = "",
    is_full: bool = True,
) -> None:
    """End an experiment: show its table and its plot, and keep the table for the hand-in.

    The first row is the table's heading. `draw` is called with the axes of each of the `panels`, which
    are laid out as matplotlib's mosaic: "ab" is two side by side, and "a;b" one above the other.
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for first, *cells in [rows[0], ["-" * width for width in widths], *rows[1:]]
    )
    print(f"\n{table}\n")
    _keep(RUNS / f"{name}.txt", f"{heading}\n\n{table}\n" + ("" if is_full else f"\n{QUICK}\n"))
    _plot(name, draw, panels)
    if look_for:
        say(f"What to look for: {look_for}")
    if not is_full:
        print(QUICK)


def say(text: str) -> None:
    print(textwrap.fill(text, 100), flush=True)


def doubt_unless(is_shown: bool, tasks: str) -> None:
    if not is_shown:
        say(f"This run does not show that. Check {tasks}; if all is well, try other settings.")


def _keep(path: Path, text: str) -> None:
    """A quick look never replaces the table that the findings rest on."""
    try:
        if QUICK not in text or not path.is_file() or QUICK.encode() in path.read_bytes():
            RUNS.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        print(f"The table could not be kept in {path}: {error.strerror}.")


def _plot(name: str, draw: Callable[..., None], panels: str) -> None:
    try:
        import matplotlib
        from matplotlib.figure import Figure

        can_plot = matplotlib.__version_info__ >= (3, 7)
    except ImportError:
        can_plot = False
    if not can_plot:
        print("For a plot as well, get matplotlib 3.7 or newer: python -m pip install matplotlib --upgrade")
        return
    picture, rows = io.BytesIO(), panels.split(";")
    with matplotlib.rc_context(STYLE):
        # Without pyplot, no window opens and no display is needed.
        size = 5.5 + 2 * len(rows[0]), 3.8 + 0.5 * len(rows)
        figure = Figure(figsize=size, dpi=110, layout="constrained")
        draw(*figure.subplot_mosaic(panels).values())
        figure.savefig(picture, format="png")
    if in_notebook():
        ipython = sys.modules["IPython.display"]
        ipython.display(ipython.Image(picture.getvalue()))
        return
    path = RUNS / f"{name}.png"
    try:
        RUNS.mkdir(exist_ok=True)
        path.write_bytes(picture.getvalue())
    except OSError as error:
        print(f"The plot could not be saved as {path}: {error.strerror}.")
    else:
        print(f"The plot is in {path}.")


def positive(values: Sequence[float]) -> list[float]:
    """A logarithmic axis has no place for 0 or inf."""
    return [value if 0 < value < math.inf else math.nan for value in values]


def draw_seeds(axes: Any, arms: Mapping[str, Sequence[float]]) -> None:
    """One dot for each seed, side by side so that equal results stay visible."""
    for place, values in enumerate(arms.values()):
        gap = min(0.08, 0.6 / len(values))
        offsets = [place + gap * (index - (len(values) - 1) / 2) for index in range(len(values))]
        axes.plot(offsets, values, "o", markersize=6 if len(values) < 10 else 4, zorder=3)
    axes.set_xticks(range(len(arms)), list(arms))
    axes.set_xlim(-0.5, len(arms) - 0.5)


def draw_accuracies(axes: Any, arms: Mapping[str, Sequence[float]], title: str) -> None:
    draw_seeds(axes, {name: [100 * value for value in values] for name, values in arms.items()})
    axes.axhline(90, color=GREY, linestyle="--", linewidth=1, label="learned: 90% or more")
    axes.axhline(50, color=GREY, linestyle=":", linewidth=1, label="guessing")
    lowest = min(min(values) for values in arms.values())
    axes.set(title=title, ylabel="test accuracy (%), one dot a seed", ylim=(min(35, 100 * lowest - 10), 104))
    axes.legend(loc="lower center", ncols=2)


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{round(seconds / 60)} min"


class Progress:
    """Each result as it arrives, above a line that shows how long the rest will take."""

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

    def update(self, index: int, share: float, result: str = "") -> None:
        now = time.monotonic()
        self.shares[index] = share
        self.finished += bool(result)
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
