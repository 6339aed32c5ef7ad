"""Exercise 4: does clipping at 1.0 help a plain RNN to remember across 50 steps?"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .clipping import clip_gradients
from .memory import Reader, accuracy, memory_task, train_reader

# In your own words: did clipping help, and why?
CLIPPING_EXPLANATION = ""


def train_clipped(
    model: nn.Module, x: Tensor, target: Tensor, max_norm: float = 1.0, steps: int = 400, lr: float = 0.005
) -> None:
    """Train `model` in place as train_reader does, with the gradients clipped before each update.

    That is: exactly `steps` full-batch updates of one torch.optim.Adam, with its defaults apart from
    `lr`, on the mean binary cross-entropy of the logits. Clip the norm of all the gradients together
    to `max_norm`, with your clip_gradients or with torch's. Leave x and target unchanged.

    >>> model = nn.Sequential(nn.Linear(1, 1), nn.Flatten(0))
    >>> x, target = torch.tensor([[[9.]], [[-9.]]]), torch.tensor([1., 0.])
    >>> _ = train_clipped(model, x, target, max_norm=0.5, steps=50, lr=0.1)
    >>> (model(x) > 0).tolist()
    [True, False]
    """
    # BEGIN SOLUTION
    optimiser = torch.optim.Adam(model.parameters(), lr=lr)
    for _ in range(steps):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(model(x), target)
        loss.backward()
        # The gradients exist only after backward, and matter only before the step.
        clip_gradients(model.parameters(), max_norm)
        optimiser.step()
    # END SOLUTION


def compare_clipping(
    seeds: Sequence[int], length: int = 50, n: int = 2000, steps: int = 400, max_norm: float = 1.0
) -> dict[str, list[float]]:
    """Return {"plain": [...], "clipped": [...]}: test accuracies of Reader(nn.RNN), one for each seed.

    Both arms of a seed start from the same weights, made after torch.manual_seed(seed). One trains as
    train_reader does and the other as train_clipped does, for `steps` steps on
    memory_task(length, n, seed=0); both are tested on memory_task(length, n, seed=1).
    Use the default `hidden` and `lr`, and train in this process.

    >>> results = compare_clipping(seeds=[0, 1], length=3, n=8, steps=2)
    >>> len(results["plain"]), len(results["clipped"])
    (2, 2)
    """
    # BEGIN SOLUTION
    training, test = memory_task(length, n, seed=0), memory_task(length, n, seed=1)
    results: dict[str, list[float]] = {"plain": [], "clipped": []}
    for seed in seeds:
        for arm, accuracies in results.items():
            # Seeding again gives both arms the same start, so clipping is all that differs.
            torch.manual_seed(seed)
            model = Reader(nn.RNN)
            if arm == "clipped":
                train_clipped(model, *training, max_norm=max_norm, steps=steps)
            else:
                train_reader(model, *training, steps=steps)
            accuracies.append(accuracy(model, *test))
    return results
    # END SOLUTION
