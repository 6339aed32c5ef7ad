"""Builders, for public and hidden tests alike: each turns sizes into a task's arguments, by name."""

import math

import torch

# The functions of torch that would do a task's work for it.
SOFTMAXES = [r"\w*softmax\w*", r"\w*softmin", r"\w*logsumexp"]
ATTENTIONS = [r"\w*scaled_dot_product\w*", r"\w*multi_head_attention\w*"]


def logits(numbers, n, m, leading=(), dim=-1):
    return {"x": numbers(*leading, n, m, low=-3, high=3), "dim": dim}


def vector(numbers, m):
    """Leaves dim to its default."""
    return {"x": numbers(m, low=-3, high=3)}


def far_logits(numbers, n, m, offset, dim=-1):
    """Slices that lie around offset, 0 and -offset in turn, so that no one shift suits them all."""
    centres = torch.tensor([(offset, 0, -offset)[i % 3] for i in range(n)])
    x = numbers(n, m) + centres[:, None]
    return {"x": x if dim == -1 else x.T.contiguous(), "dim": dim}


def spread_logits(numbers, n, m):
    """Entries that lie far apart within a row."""
    return {"x": numbers(n, m, low=-5000, high=5000)}


def masked_logits(numbers, n, m):
    x = numbers(n, m)
    x[torch.arange(n), numbers.integers(n, below=m)] = -math.inf
    return {"x": x}


def queries_and_keys(numbers, n, m, d, leading=()):
    return {"q": numbers(*leading, n, d), "k": numbers(*leading, m, d)}


def scores(numbers, n, leading=()):
    return {"scores": numbers(*leading, n, n)}


def scores_with_zeros(numbers, n):
    values = numbers(n, n)
    values[-1, 0] = 0
    return {"scores": values}


def features(numbers, batch, n, heads, d):
    return {"x": numbers(batch, n, heads * d), "heads": heads}


def one_head(numbers, batch, n, m, d, d_v, scale=2):
    """Leaves heads and causal to their defaults."""
    return {
        "q": numbers(batch, n, d, low=-scale, high=scale),
        "k": numbers(batch, m, d, low=-scale, high=scale),
        "v": numbers(batch, m, d_v),
    }


def many_heads(numbers, batch, n, m, heads, d, d_v):
    return one_head(numbers, batch, n, m, heads * d, heads * d_v) | {"heads": heads}


def causal_heads(numbers, batch, n, heads, d, d_v):
    return many_heads(numbers, batch, n, n, heads, d, d_v) | {"causal": True}


def large_scores(numbers, n, causal):
    """Whole numbers and a width of 4 make the scores exact, so rounding cannot move the weights."""
    q, k = (20.0 * (numbers.integers(1, n, 4, below=5) - 2) for _ in range(2))
    q[0, 0] = k[0, -1] = 40
    return {"q": q, "k": k, "v": numbers(1, n, 2), "causal": causal}
