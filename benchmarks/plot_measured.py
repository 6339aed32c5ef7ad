"""Draw docs/img/measured.png from the table: python -m benchmarks.plot_measured"""

from pathlib import Path

from matplotlib.figure import Figure

from solutions.lab.display import draw_accuracies, draw_seeds
from solutions.lab.experiments import WINDOWS
from tests.hidden.table import values

PICTURE = Path(__file__).resolve().parent.parent / "docs/img/measured.png"
MEMORY = {
    "Plain RNN, by length": {"20 steps": "rnn_20", "100 steps": "rnn_100", "200 steps": "rnn_200"},
    "Exercise 3: 200 steps": {"LSTM": "lstm", "LSTM, forget bias 3": "lstm_open", "GRU": "gru"},
    "Exercise 4: plain RNN, 50 steps": {"plain": "plain", "clipped at 1.0": "clipped"},
}


def main() -> None:
    figure = Figure(figsize=(10, 7), dpi=100, layout="constrained")
    *panels, last = figure.subplots(2, 2).flat
    for axes, (title, arms) in zip(panels, MEMORY.items(), strict=True):
        draw_accuracies(axes, {label: values(arm) for label, arm in arms.items()}, title)
    draw_seeds(last, {f"window {window}": values(f"window_{window}") for window in WINDOWS})
    for place, window in enumerate(WINDOWS):
        label = "" if place else "repeat the last value"
        last.hlines(values(f"naive_{window}"), place - 0.4, place + 0.4, "grey", "--", label=label)
    last.set(title="Exercise 5: forecasting", ylabel="test MSE, one dot a seed", ylim=(0, None))
    last.legend(loc="lower center", frameon=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PICTURE)
    print(f"Wrote {PICTURE}.")


if __name__ == "__main__":
    main()
