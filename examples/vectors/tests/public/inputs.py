"""Builders, for public and hidden tests alike: each turns sizes into a task's arguments, by name."""

from grader.kit.api import Unsuitable

# The functions of torch that would do row_lengths' work for it.
NORMS = [r"\w*norm", "normalize", r"\w*dist\w*"]


def rows(numbers, n, d):
    return {"x": numbers(n, d)}


def nonzero_rows(numbers, n, d):
    x = numbers(n, d)
    if x.abs().amax(dim=1).min() < 0.1:
        raise Unsuitable
    return {"x": x}


def layer(numbers, n, d_in, d_out):
    return {"x": numbers(n, d_in), "W": numbers(d_out, d_in), "b": numbers(d_out)}


def two_sets(numbers, n, m, d):
    return {"x": nonzero_rows(numbers, n, d)["x"], "y": nonzero_rows(numbers, m, d)["x"]}
