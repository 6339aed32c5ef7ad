"""Showing tables and plots, in a terminal or a notebook."""

import io
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

RUNS = Path("runs")


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading, and the first column holds names."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for name, *cells in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print()


def show_plot(name: str, draw: Callable[..., None], panels: int = 1) -> None:
    """Call `draw` with the axes of each panel; show the plot inline, or else save it."""
    try:
        from matplotlib import __version_info__ as version
        from matplotlib.figure import Figure

        can_plot = version >= (3, 7)
    except ImportError:
        can_plot = False
    if not can_plot:
        print("For a plot as well, get matplotlib 3.7 or newer: python -m pip install matplotlib --upgrade")
        return
    # Without pyplot, no window opens and no display is needed.
    figure = Figure(figsize=(5 + 2.5 * panels, 4.2), dpi=110, layout="constrained")
    draw(*(figure.add_subplot(1, panels, index + 1) for index in range(panels)))
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    if in_notebook():
        ipython, picture = sys.modules["IPython.display"], io.BytesIO()
        figure.savefig(picture, format="png")
        ipython.display(ipython.Image(picture.getvalue()))
        return
    path = RUNS / f"{name}.png"
    try:
        RUNS.mkdir(exist_ok=True)
        figure.savefig(path)
    except OSError as error:
        print(f"The plot could not be saved as {path}: {error.strerror}.")
    else:
        print(f"The plot is in {path}.")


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
    axes.axhline(90, color="grey", linestyle="--", linewidth=1, label="learned: 90% or more")
    axes.axhline(50, color="grey", linestyle=":", linewidth=1, label="guessing")
    lowest = min(min(values) for values in arms.values())
    axes.set(title=title, ylabel="test accuracy (%), one dot a seed", ylim=(min(35, 100 * lowest - 10), 104))
    axes.legend(loc="lower center", ncols=2, frameon=False)
