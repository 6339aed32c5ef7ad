"""Attention with several heads, each working on its own slice of the features."""

import torch
from torch import Tensor

from .weights import causal_mask, scaled_scores, softmax


def split_heads(x: Tensor, heads: int) -> Tensor:
    """Return x with its features dealt out to the heads, in consecutive slices.

    Shapes: x (batch, n, heads * d); the result is (batch, heads, n, d).

    - At every position, head h gets the features from h * d up to, but not including, (h + 1) * d.
    - heads divides the number of features. The axis of heads is there even when heads is 1.
    - Gradients must reach x. Leave it unchanged.

    >>> split_heads(torch.tensor([[[0., 1., 2., 3.], [4., 5., 6., 7.]]]), heads=2)[0, 1]
    tensor([[2., 3.],
            [6., 7.]])
    """
    # BEGIN SOLUTION
    batch, n, features = x.shape
    # reshape keeps the order of the numbers, so it can cut an axis in two but cannot move one.
    sliced = x.reshape(batch, n, heads, features // heads)  # checkpoint: the features cut into slices
    return sliced.transpose(1, 2)
    # END SOLUTION


def attention(q: Tensor, k: Tensor, v: Tensor, heads: int = 1, causal: bool = False) -> Tensor:
    """Return, for each query, an average of the values, weighted by how well their keys match it.

    Shapes: q (batch, n, heads * d), k (batch, m, heads * d), v (batch, m, heads * d_v);
    the result is (batch, n, heads * d_v). There are no learned projections here.

    - q, k and v are divided among the heads as in split_heads.
    - Each head computes softmax(Q K^T / sqrt(d)) V, with the softmax over the keys. Scores may be large.
    - If causal is true, n equals m, and query i shares all its weight among the keys 0 to i.
    - The result holds the heads' outputs side by side, head 0 first.
    - Gradients must reach q, k and v. Leave all three unchanged.
    - Build on your earlier tasks: use neither torch's scaled_dot_product_attention nor its multi-head layer.

    Equal scores give a plain mean, or a running mean under the mask:

    >>> q = k = torch.zeros(1, 3, 2)
    >>> v = torch.tensor([[[3.], [6.], [9.]]])
    >>> attention(q, k, v).flatten()
    tensor([6., 6., 6.])
    >>> attention(q, k, v, causal=True).flatten()
    tensor([3.0000, 4.5000, 6.0000])
    """
    # BEGIN SOLUTION
    # Split first, so that the scale comes from the width of one head.
    scores = scaled_scores(split_heads(q, heads), split_heads(k, heads))  # checkpoint: each head's scores
    if causal:
        scores = causal_mask(scores)
    weights = softmax(scores, dim=-1)  # checkpoint: the attention weights
    mixed = weights @ split_heads(v, heads)  # checkpoint: each head's output
    # The steps of split_heads, undone in reverse order.
    return torch.flatten(mixed.transpose(1, 2), start_dim=2)
    # END SOLUTION
