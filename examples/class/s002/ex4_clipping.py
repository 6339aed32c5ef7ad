from collections.abc import Sequence
import torch
from torch import Tensor, nn
from .clipping import clip_gradients
from .memory import Reader, accuracy, memory_task, train_reader

CLIPPING_EXPLANATION = ""


def train_clipped(
    model: nn.Module, x: Tensor, target: Tensor, max_norm: float = 1.0, steps: int = 400, lr: float = 0.005
) -> None:
    optimiser = torch.optim.Adam(model.parameters(), lr=lr)
    for _ in range(steps):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(model(x), target)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_norm)
        optimiser.step()


def compare_clipping(
    seeds: Sequence[int], length: int = 50, n: int = 2000, steps: int = 400, max_norm: float = 1.0
) -> dict[str, list[float]]:
    (x, target), test = (memory_task(length, n, seed=0), memory_task(length, n, seed=1))
    results = {"plain": [], "clipped": []}
    for seed in seeds:
        models = {arm: (torch.manual_seed(seed), Reader(nn.RNN))[1] for arm in results}
        optimisers = [torch.optim.Adam(model.parameters(), lr=0.005) for model in models.values()]
        for _ in range(steps):
            sum((nn.BCEWithLogitsLoss()(model(x), target) for model in models.values())).backward()
            nn.utils.clip_grad_norm_(models["clipped"].parameters(), max_norm)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
        for arm, model in models.items():
            results[arm].append(accuracy(model, *test))
    return results


def clipping_findings() -> dict[str, str | list[str]]:
    return {"outcome": ["both"], "effect": {"can_be_idle", "tames_spikes"}, "faded": "same_share"}
