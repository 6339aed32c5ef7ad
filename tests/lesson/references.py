"""What the tests of the reference solutions against torch share."""

import torch
from hypothesis import settings, strategies

quick = settings(max_examples=15, derandomize=True, database=None, deadline=None)
seeds = strategies.integers(0, 2**20)
sizes = strategies.integers(1, 5)


def uniform(seed):
    """Return a function that draws float32 tensors from -1 to 1."""
    generator = torch.Generator().manual_seed(seed)
    return lambda *shape: torch.rand(shape, generator=generator) * 2 - 1


def close(got, expected, rtol=1e-4, atol=1e-5):
    torch.testing.assert_close(got, expected, rtol=rtol, atol=atol, check_dtype=False)
