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
    to `max_norm`, with your clip_gradients or with torch's. Keep the weights of the last update.
    Leave x and target unchanged.

    Range: N is at least 1, steps is from 1 to 400, max_norm and lr are positive, and a logit is from -25
    to 15. Keep the defaults.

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

    Range: there is at least one seed, each 0 or more; length, n and steps are at least 1, and max_norm is
    1e-10 or more. Report the accuracy after the last step. Keep the defaults, and leave `seeds`
    unchanged.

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


def clipping_findings() -> dict[str, str | list[str]]:
    """Return what you conclude from five seeds of each arm at 50 steps, as {question: option}.

    `python -m exercises.ex4_clipping` runs the experiment. A run has "learned" when its test accuracy
    is at least 90%. Where seeds can disagree, whatever five seeds can honestly show is accepted.
    Where a question says "all that hold", give a list. A question earns its share only when exactly
    the right options are chosen.

    outcome: Did the plain RNN need clipping to learn? Choose one.
        clipped_only: Yes: some clipped runs learned, and no plain run did.
        both: No: some runs learned with clipping, and some without it.
        plain_only: No, it did harm: some plain runs learned, and no clipped run did.
        neither: It made no difference: no run learned, with clipping or without.

    effect: What does clipping at 1.0 do during training? Choose all that hold.
        limits_weights: It keeps the spectral radius of the recurrent weights at or below 1.
        evens_out: It hands the optimiser a gradient of the same norm at every update.
        tames_spikes: It keeps one huge gradient from swamping the optimiser's running averages.
        acts_per_step: It rescales the gradient at each of the 50 steps as it flows backwards.
        can_be_idle: It may leave many updates exactly as they would have been without it.

    faded: On a longer task, suppose that the last steps give a gradient of norm 5, and the first step
            adds a part that is a billion times smaller. What does clipping do to that part? Choose one.
        lifts_it: It raises that part towards norm 1, so the first step is heard again.
        gains_share: It cuts the large parts only, so that part gains a larger share.
        drops_it: It sets that part to zero, because it lies below the threshold.
        same_share: It scales that part with the rest, so its share stays as it was.

    >>> sorted(clipping_findings())
    ['effect', 'faded', 'outcome']
    """
    # BEGIN SOLUTION
    return {
        "outcome": "both",
        "effect": ["tames_spikes", "can_be_idle"],
        # Clipping sees only the sum over all steps, so it cannot bring back what has vanished.
        "faded": "same_share",
    }
    # END SOLUTION


if __name__ == "__main__":
    from . import lab

    lab.main(lab.clipping_experiment, globals())
