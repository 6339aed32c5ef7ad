"""Puzzles for an LSTM or a GRU with one unit, from a state of zero.

    LSTM   f, i, o   = sigmoid(W [h, x] + b), each with its own W and b
           candidate = tanh(W_c [h, x] + b_c)
           c_new     = f * c + i * candidate
           h_new     = o * tanh(c_new)

    GRU    z, r      = sigmoid(W [h, x]), each with its own W
           candidate = tanh(W_h [r * h, x])
           h_new     = (1 - z) * h + z * candidate

Each W is one row: first the weight of h, then one for each input. An LSTM with two inputs looks like this:

    return {
        "W_f": [[0, 0, 0]], "b_f": [0],
        "W_i": [[0, 0, 0]], "b_i": [0],
        "W_c": [[0, 0, 0]], "b_c": [0],
        "W_o": [[0, 0, 0]], "b_o": [0],
    }

A GRU has "W_z", "W_r" and "W_h", and no biases. Its last input is always 1, and can do their work.
"""

from .stepper import Weights, show


def store() -> Weights:
    """Store the value that a marker points at, through noise as large as the value.

    An LSTM with x = [value, marker]: W_f, W_i, W_c, W_o (1, 3), and b_f, b_i, b_c, b_o (1,).
    Each value lies from -0.5 to 0.5. The marker is 1 at one step at most, and 0 at all others.
    The cell state c must be within 0.05 of 0 before the marker, and of the marked value from then on.
    Sequences have up to 200 steps.

        value    0.5  -0.3   0.4  -0.5
        marker     0     1     0     0
        c          0  -0.3  -0.3  -0.3
    """
    # BEGIN SOLUTION
    return {
        "W_f": [[0, 0, 0]],
        "b_f": [20],
        # The input gate opens for the marker alone.
        "W_i": [[0, 0, 40]],
        "b_i": [-20],
        "W_c": [[0, 1, 0]],
        "b_c": [0],
        "W_o": [[0, 0, 0]],
        "b_o": [0],
    }
    # END SOLUTION


def follow() -> Weights:
    """Follow the last marked value.

    A GRU with x = [value, marker, 1]: W_z, W_r, W_h (1, 4).
    Each value lies from -0.5 to 0.5. The marker is 0 or 1, and may be 1 at any number of steps.
    At every step, h must be within 0.05 of the latest marked value, and of 0 before the first.
    Sequences have up to 200 steps.

        value    0.5  -0.3   0.4   0.2  -0.5
        marker     0     1     0     1     0
        h          0  -0.3  -0.3   0.2   0.2
    """
    # BEGIN SOLUTION
    return {
        # One gate forgets the old value and writes the new one.
        "W_z": [[0, 0, 40, -20]],
        "W_r": [[0, 0, 0, 0]],
        "W_h": [[0, 1, 0, 0]],
    }
    # END SOLUTION


def count_brackets() -> Weights:
    """Count the brackets that are open, and start again at a full stop.

    An LSTM with x = [open, close, stop]: W_f, W_i, W_c, W_o (1, 4), and b_f, b_i, b_c, b_o (1,).
    "(" is [1, 0, 0], ")" is [0, 1, 0], "." is [0, 0, 1], and a letter is [0, 0, 0]. A ")" comes only
    while a bracket is open. At every step, the cell state c must be within 0.25 of the number of "("
    minus the number of ")" since the last full stop. Sequences have up to 200 steps, and up to 20
    brackets are open at once.

        text   (   a   (   )   (   .   (
        c      1   1   2   1   2   0   1
    """
    # BEGIN SOLUTION
    return {
        # The forget gate shuts for the full stop alone.
        "W_f": [[0, 0, 0, -40]],
        "b_f": [20],
        "W_i": [[0, 0, 0, 0]],
        "b_i": [20],
        "W_c": [[0, 10, -10, 0]],
        "b_c": [0],
        "W_o": [[0, 0, 0, 0]],
        "b_o": [0],
    }
    # END SOLUTION


def add_on_request() -> Weights:
    """Add up two marked values, and stay silent until asked.

    An LSTM with x = [value, marker, ask]: W_f, W_i, W_c, W_o (1, 4), and b_f, b_i, b_c, b_o (1,).
    Each value lies from -0.2 to 0.2. The marker is 1 at two steps at most, and 0 at all others. ask is
    0 or 1, and may be 1 at any step that has no marker. Where ask is 1, h must be within 0.05 of the sum
    of the values marked so far. At every other step, it must be within 0.05 of 0. Sequences have up to
    200 steps.

        value    0.2  -0.2   0.1   0.1  -0.1
        marker     1     0     0     1     0
        ask        0     0     1     0     1
        h          0     0   0.2     0   0.3
    """
    # BEGIN SOLUTION
    return {
        "W_f": [[0, 0, 0, 0]],
        "b_f": [20],
        "W_i": [[0, 0, 40, 0]],
        "b_i": [-20],
        "W_c": [[0, 1, 0, 0]],
        "b_c": [0],
        # The cell knows the sum all along, and the output gate decides when to tell.
        "W_o": [[0, 0, 0, 40]],
        "b_o": [-20],
    }
    # END SOLUTION


def light_switch() -> Weights:
    """Work a lamp: one button flips it, and another puts it out.

    A GRU with x = [flip, off, 1]: W_z, W_r, W_h (1, 4). At each step, one of flip and off is 1 and the
    other 0, or both are 0. The lamp starts dark. At every step, h must be within 0.1 of 1 if the lamp is
    now lit, and of 0 if it is dark. Sequences have up to 200 steps.

        flip   1   0   1   1   0   0   1
        off    0   0   0   0   1   1   0
        h      1   1   0   1   0   0   1
    """
    # BEGIN SOLUTION
    return {
        "W_z": [[0, 40, 40, -20]],
        # For "off" the reset gate hides the state, so the candidate is 0 whatever the lamp was.
        "W_r": [[0, 0, -40, 20]],
        "W_h": [[-10, 10, 0, 0]],
    }
    # END SOLUTION


if __name__ == "__main__":
    # Put any puzzle and any sequence here, and run: python -m exercises.gate_puzzles
    show(store, [[0.5, 0], [-0.3, 1], [0.4, 0], [-0.5, 0]])
