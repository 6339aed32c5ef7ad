"""Puzzles for the plain recurrence, h_t = tanh(W_xh x_t + W_hh h_{t-1} + b), from h_0 = 0.

Each function returns a dict of weights, as lists or tensors. Row i of a matrix holds the weights into
unit i. For two units and one input, that looks like this:

    return {
        "W_xh": [[1], [0]],
        "W_hh": [[0, 0], [0.5, 0]],  # unit 1 gets half of what unit 0 held a step before
        "b": [0, 0],
    }
"""

from .stepper import Weights, show


def echo() -> Weights:
    """Repeat the input two steps later.

    Three units: W_xh (3, 1), W_hh (3, 3), b (3,). Each input is -1, 0 or 1.
    At every step, h[0] must be within 0.1 of the input of two steps before, and of 0 in the first
    two steps. Sequences have up to 200 steps.

        x      1  -1   0   1   1   0
        h[0]   0   0   1  -1   0   1
    """
    # BEGIN SOLUTION
    return {
        "W_xh": [[0], [0], [5]],
        # A bucket chain: unit 2 takes the input, unit 1 takes unit 2, and unit 0 takes unit 1.
        "W_hh": [[0, 5, 0], [0, 0, 5], [0, 0, 0]],
        "b": [0, 0, 0],
    }
    # END SOLUTION


def latch() -> Weights:
    """Keep the first input through 200 steps of noise that is louder than it.

    One unit: W_xh (1, 1), W_hh (1, 1), b (1,). No weight or bias may be larger than 10 in size.
    The first input is 1 or -1, and each later one is noise from -3 to 3.
    At every step, h must be within 0.1 of the first input.

        x   -1   3   0.4   -2   3
        h   -1  -1    -1   -1  -1
    """
    # BEGIN SOLUTION
    return {
        "W_xh": [[2]],
        # The state pulls with about 10, and the loudest noise with 6.
        "W_hh": [[10]],
        "b": [0],
    }
    # END SOLUTION


def swing() -> Weights:
    """After one push, swing with a period of 12 steps.

    Two units: W_xh (2, 1), W_hh (2, 2), b (2,). One input is the push, 1 or -1, and all others are 0.
    Before the push, h[0] must be within 0.03 of 0. At the push (k = 0) and k steps after it, up to
    k = 60, h[0] must be within 0.03 of push * 0.1 * cos(30 degrees * k). Sequences have up to 200 steps.

        x      0     1      0      0   0       0       0     0
        h[0]   0   0.1  0.087   0.05   0   -0.05  -0.087  -0.1
    """
    # BEGIN SOLUTION
    return {
        # So small a state stays where tanh is nearly a straight line.
        "W_xh": [[0.1], [0]],
        "W_hh": [[0.87, -0.5], [0.5, 0.87]],
        "b": [0, 0],
    }
    # END SOLUTION


def surge() -> Weights:
    """Make a gradient that first explodes and then vanishes.

    Two units, and only one matrix: return {"W_hh": ...}, of shape (2, 2). With no input and no bias the
    state rests at 0, where tanh has slope 1, so the Jacobian over t steps is the t-th power of W_hh.
    Its "stretch" is the largest factor by which it lengthens any vector: its largest singular value.

        over 1 step             the stretch must be at most 3
        over 10 to 20 steps     from 5 to 25
        over 150 to 200 steps   at most 0.1
    """
    # BEGIN SOLUTION
    # Both eigenvalues are 0.9, yet the corner of the t-th power is 2 t 0.9^(t-1).
    return {"W_hh": [[0.9, 2], [0, 0.9]]}
    # END SOLUTION


def parity() -> Weights:
    """Say whether an odd number of ones came before this step.

    Three units: W_xh (3, 1), W_hh (3, 3), b (3,). Each input is 0 or 1.
    At every step, h[0] must be within 0.1 of 1 if the inputs before this one hold an odd number of
    ones, and otherwise within 0.1 of -1. Sequences have up to 200 steps.

        x       1   0   1   1   0   0
        h[0]   -1   1   1  -1   1   1
    """
    # BEGIN SOLUTION
    return {
        # Unit 1 is "odd OR x", and unit 2 "odd AND x". Half their difference is the new "odd", 0 or 1.
        "W_xh": [[0], [10], [10]],
        "W_hh": [[0, 5, -5], [0, 5, -5], [0, 5, -5]],
        "b": [-5, -5, -15],
    }
    # END SOLUTION


if __name__ == "__main__":
    # Put any puzzle and any sequence here, and run: python -m exercises.rnn_puzzles
    show(echo, [1, -1, 0, 1, 1, 0])
