"""Exercise 3: how reliably do a default LSTM, an LSTM with forget bias 3 and a GRU remember 200 steps?"""

from collections.abc import Sequence

import torch
from torch import nn

from .memory import Reader, accuracy, memory_task, train_reader

# In your own words: how reliable was each of the three, and why?
MEMORY_EXPLANATION = ""


def set_forget_bias(lstm: nn.LSTM, value: float) -> None:
    """Make the forget gate's two biases add up to `value` for every unit, in place.

    `lstm` has one layer and one direction, and any size. torch keeps two bias vectors, `bias_ih_l0`
    and `bias_hh_l0`, and adds them; each holds the gates in the order input, forget, candidate, output.
    Leave every other number as it is, and keep the parameters trainable.

    >>> lstm = nn.LSTM(1, 1)
    >>> _ = set_forget_bias(lstm, 3.)
    >>> round((lstm.bias_ih_l0 + lstm.bias_hh_l0)[1].item(), 4)
    3.0
    """
    # BEGIN SOLUTION
    forget = slice(lstm.hidden_size, 2 * lstm.hidden_size)
    with torch.no_grad():
        lstm.get_parameter("bias_ih_l0")[forget] = value
        lstm.get_parameter("bias_hh_l0")[forget] = 0
    # END SOLUTION


def memory_accuracies(
    kind: str, seeds: Sequence[int], length: int = 200, n: int = 2000, steps: int = 400
) -> list[float]:
    """Return one test accuracy for each seed, in order.

    `kind` is "lstm", "lstm_open" (an LSTM with forget bias 3) or "gru". For each seed: call
    torch.manual_seed(seed), make a new Reader, train it for `steps` steps as train_reader does on
    memory_task(length, n, seed=0), and test it on memory_task(length, n, seed=1).
    Use the default `hidden` and `lr`, and train in this process.

    >>> len(memory_accuracies("gru", seeds=[0, 1], length=3, n=8, steps=2))
    2
    """
    # BEGIN SOLUTION
    training, test = memory_task(length, n, seed=0), memory_task(length, n, seed=1)
    accuracies = []
    for seed in seeds:
        torch.manual_seed(seed)
        model = Reader(nn.GRU if kind == "gru" else nn.LSTM)
        if kind == "lstm_open":
            assert isinstance(model.rnn, nn.LSTM)
            set_forget_bias(model.rnn, 3.0)
        train_reader(model, *training, steps=steps)
        accuracies.append(accuracy(model, *test))
    return accuracies
    # END SOLUTION


def reliability(accuracies: Sequence[float], threshold: float = 0.9) -> float:
    """Return the share, from 0 to 1, of the runs whose accuracy is at or above the threshold.

    `accuracies` is a list with at least one number. Leave it unchanged.

    >>> reliability([1.0, 0.5, 0.95, 0.48])
    0.5
    """
    # BEGIN SOLUTION
    return sum(score >= threshold for score in accuracies) / len(accuracies)
    # END SOLUTION
