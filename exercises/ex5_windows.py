"""Exercise 5: does the forecaster do better with a window of 5, 30 or 100?"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .forecasting import Forecaster, chronological_split, sliding_windows, train_forecaster

# In your own words: which window was best, and why need a longer one not help?
WINDOW_EXPLANATION = ""


def window_errors(
    series: Tensor, windows: Sequence[int] = (5, 30, 100), seed: int = 0, epochs: int = 30
) -> dict[int, float]:
    """Return {window: mean squared error on the test part} for a 1-D series.

    For each window: call torch.manual_seed(seed), make a new Forecaster(), split the series' sliding
    windows 80/20 in time order as chronological_split does, train on the first part for `epochs` epochs
    as train_forecaster does, and test on the second. Use the default `hidden`, `lr` and `batch_size`,
    and train in this process. Leave the series unchanged.

    Range: each window and epochs are at least 1, seed is 0 or more, and the series gives both parts a
    row. Report the error after the last epoch. Keep the defaults, and leave `windows` unchanged.

    >>> sorted(window_errors(torch.linspace(0, 1, 20), windows=(2, 4), epochs=1))
    [2, 4]
    """
    raise NotImplementedError("ex5_windows.window_errors")


def window_findings() -> dict[str, str | list[str]]:
    """Return what you conclude from five seeds of each window, as {question: option}.

    `python -m exercises.ex5_windows` runs the experiment on the lesson's series. Judge each window by
    its mean test error. Where seeds can disagree, whatever five seeds can honestly show is accepted.
    Where a question says "all that hold", give a list. A question earns its share only when exactly
    the right options are chosen.

    best: Which window had the lowest error? Choose one.
        window_5: The window of 5.
        window_30: The window of 30.
        window_100: The window of 100.

    gain: A window of 100 holds over three times as much as one of 30. What was its error? Choose one.
        a_third: Less than a third of the error with 30.
        a_half: From a third to half of the error with 30.
        comparable: From half to twice the error with 30.
        double: More than twice the error with 30.

    short_window: What limits a forecaster that sees only 5 values of this series? Choose one.
        under_a_period: A wave cannot be forecast from less than one whole period, 63 values.
        few_weights: An LSTM that is unrolled over 5 steps has too few weights to fit a wave.
        few_examples: A short window cuts the series into too few examples to train on.
        rough_estimate: A few noisy values give only a rough idea of the wave's height and slope.

    long_window: Why need a still longer window not lower the error? Choose all that hold.
        fresh_noise: The next value has noise of its own, which no earlier value reveals.
        more_weights: Each added step adds weights to the LSTM, so that it overfits.
        little_news: Once recent values show where the wave is, older ones add little.
        fixed_memory: An LSTM with 32 units can make use of its last 32 inputs only.
        test_leak: A longer window lets the test targets leak into the training examples.

    >>> sorted(window_findings())
    ['best', 'gain', 'long_window', 'short_window']
    """
    raise NotImplementedError("ex5_windows.window_findings")


if __name__ == "__main__":
    from . import lab

    lab.main(lab.window_experiment, globals())
