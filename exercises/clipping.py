"""Gradient clipping: the cure for gradients that explode."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor


def clip_gradients(parameters: Iterable[Tensor], max_norm: float) -> float:
    """Clip the gradients in place, and return their norm before clipping.

    The norm is the Euclidean length of all the gradients taken together. If it exceeds `max_norm`,
    scale every `.grad` by one factor so that the norm becomes `max_norm`; otherwise change nothing.
    Adding up to 1e-6 to the divisor is fine, and so is assigning a new `.grad`.

    `parameters` is any iterable, perhaps a generator that can be read only once. Skip a parameter
    whose `.grad` is None; with no gradients at all the norm is 0. Leave the parameters' own values
    unchanged. Write it out, with none of torch's clipping utilities.

    Range: max_norm is from 0.001 to 7, and the norm from 0 to 1e7.

    >>> a, b = torch.zeros(1, requires_grad=True), torch.zeros(1, requires_grad=True)
    >>> a.grad, b.grad = torch.tensor([3.]), torch.tensor([4.])
    >>> clip_gradients([a, b], max_norm=1.), a.grad, b.grad
    (5.0, tensor([0.6000]), tensor([0.8000]))
    """
    raise NotImplementedError("clipping.clip_gradients")


if __name__ == "__main__":
    from . import lab

    lab.main(lab.spikes_experiment, globals())
