"""Exercise 6."""


def cell_path_gradient(forget_gates):
    """Product over time."""
    return forget_gates.log().sum(dim=0).exp()


def bound(max_gate, steps):
    """Every gate at its largest."""
    return max_gate**steps


def proof():
    """See below."""
    return (
        "Along the cell path, each step multiplies the gradient by that step's forget gate. "
        "After fifty steps it is therefore the product of fifty gates. None of them is negative "
        "and none is larger than 0.9, so the product cannot be larger than 0.9 to the power 50."
    )
