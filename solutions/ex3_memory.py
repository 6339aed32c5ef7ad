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

    Range: value may be positive, 0 or negative, and an int or a float.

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

    Range: there is at least one seed, each 0 or more, and length, n and steps are at least 1. Report the
    accuracy after the last step. Keep the defaults, and leave `seeds` unchanged.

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

    Range: the accuracies and the threshold are from 0 to 1, both included. Keep the defaults.

    >>> reliability([1.0, 0.5, 0.95, 0.48])
    0.5
    """
    # BEGIN SOLUTION
    return sum(score >= threshold for score in accuracies) / len(accuracies)
    # END SOLUTION


def memory_findings() -> dict[str, str | list[str]]:
    """Return what you conclude from five seeds of each kind at 200 steps, as {question: option}.

    `python -m exercises.ex3_memory` runs the experiment. A run has "learned" when its test accuracy is
    at least 90%. Where seeds can disagree, whatever five seeds can honestly show is accepted.
    Where a question says "all that hold", give a list. A question earns its share only when exactly
    the right options are chosen.

    learned: How many of your fifteen runs learned? Choose one.
        all: All fifteen of them.
        most: From eleven to fourteen.
        some: From one to ten.
        none: Not one of them.

    failures: If any runs did not learn, where did they end, going by their median? Choose one.
        near_miss: From 80% to 90%, so they had almost learned.
        part_way: From 65% to 80%, so they kept part of the signal.
        guessing: From 35% to 65%, so they kept little or none of it.
        reversed: Below 35%, so they learned the opposite of the target.

    forget_bias: What does a forget bias of 3 change, compared with the default? Choose one.
        wipes_noise: The cell forgets more at each step, so the noise is wiped out before it can pile up.
        reaches_back: From the start, far more of the gradient survives the way back to the first step.
        adds_capacity: The model becomes able to hold a value for 200 steps, which no default LSTM can.
        pins_gate: The gate is held at exactly 1 all through training, so the cell never loses anything.
        damps_growth: The gradient, which would otherwise explode over 200 steps, is kept small.

    evidence: Suppose that model A learns on three seeds of five, and model B on two. The data is the
            same in every run. What follows? Choose all that hold.
        a_is_better: A is more reliable than B, and five other seeds would show that too.
        start_matters: For both models, the starting weights can decide whether training succeeds.
        mean_is_typical: A typical run of A ends near A's mean accuracy, about 80%.
        b_has_a_bug: B has a bug, since a correct model learns on every seed or on none.
        b_is_able: There are weights with which B solves the task.

    >>> sorted(memory_findings())
    ['evidence', 'failures', 'forget_bias', 'learned']
    """
    # BEGIN SOLUTION
    return {
        "learned": "some",
        "failures": "guessing",
        # Along 200 steps of the cell path, a gate of sigmoid(3) = 0.95 leaves 6e-5, and 0.5 leaves 6e-61.
        "forget_bias": "reaches_back",
        "evidence": ["start_matters", "b_is_able"],
    }
    # END SOLUTION


if __name__ == "__main__":
    from . import lab

    lab.main(lab.memory_experiment, globals())
