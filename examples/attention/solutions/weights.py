"""From queries and keys to attention weights: the softmax, the scores and the causal mask."""

import math

import torch
from torch import Tensor


def softmax(x: Tensor, dim: int = -1) -> Tensor:
    """Return exp(x) divided by its sum along the axis dim, without overflow.

    x has one axis or more, and the result has its shape. dim may be negative.

    - Entries may be as large as 10,000 or as small as -10,000, and one slice may lie far from another.
    - An entry of -inf gets a weight of exactly 0. Every slice along dim has a finite entry.
    - Gradients must reach x, and stay finite when it holds -inf.
    - Write it out: use none of torch's softmax, log_softmax, softmin or logsumexp.
    - Leave x unchanged.

    >>> softmax(torch.tensor([[1000., 1000.], [-1000., -math.inf]]))
    tensor([[0.5000, 0.5000],
            [1.0000, 0.0000]])
    """
    # BEGIN SOLUTION
    # A shift cancels in the ratio. This one makes each slice's largest term exp(0) = 1,
    # so no term overflows and no sum is 0.
    shifted = x - x.amax(dim=dim, keepdim=True)  # checkpoint: the shifted entries
    terms = shifted.exp()  # checkpoint: their exponentials
    return terms / terms.sum(dim=dim, keepdim=True)
    # END SOLUTION


def scaled_scores(q: Tensor, k: Tensor) -> Tensor:
    """Return the dot product of every query with every key, divided by the square root of their width d.

    Shapes: q (..., n, d), k (..., m, d); the result is (..., n, m), with [..., i, j] for query i and key j.

    - "..." stands for any number of leading axes, or none. They are the same in q and k.
    - Gradients must reach q and k. Leave both unchanged.

    >>> scaled_scores(torch.ones(1, 4), torch.tensor([[1., 2., 3., 4.], [0., 0., 0., -2.]]))
    tensor([[ 5., -1.]])
    """
    # BEGIN SOLUTION
    # A sum of d independent terms of variance 1 has standard deviation sqrt(d). Unscaled,
    # wide vectors would saturate the softmax, and its gradient would vanish.
    d = q.shape[-1]
    return q @ k.transpose(-2, -1) / math.sqrt(d)
    # END SOLUTION


def causal_mask(scores: Tensor) -> Tensor:
    """Return scores with -inf wherever a query would look at a later key.

    Shapes: scores and the result are (..., n, n), with any number of leading axes, or none.

    - Entry [..., i, j] becomes -inf if j > i. A large negative number will not do.
    - Every other entry keeps its value, even a 0. So a position sees itself.
    - Gradients must reach the entries that are kept. Leave scores unchanged.

    >>> causal_mask(torch.tensor([[1., 2.], [0., 4.]]))
    tensor([[1., -inf],
            [0., 4.]])
    """
    # BEGIN SOLUTION
    position = torch.arange(scores.shape[-1], device=scores.device)
    future = position[None, :] > position[:, None]  # checkpoint: the map of later keys
    # exp(-inf) is 0, so the softmax shares all the weight among the keys that are left.
    return scores.masked_fill(future, -math.inf)
    # END SOLUTION


# In a sentence or two: what would go wrong if you masked after the softmax, by setting weights to 0?
MASK_EXPLANATION = ""
