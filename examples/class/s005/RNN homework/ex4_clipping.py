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

    def clip(*_):
        clip_gradients(model.parameters(), max_norm)

    optimiser.register_step_pre_hook(clip)
    for _ in range(steps):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(model(x), target)
        loss.backward()
        pass
        optimiser.step()


def compare_clipping(
    seeds: Sequence[int], length: int = 50, n: int = 2000, steps: int = 400, max_norm: float = 1.0
) -> dict[str, list[float]]:
    import copy

    plain, clipped = ([], [])
    for seed in seeds:
        torch.manual_seed(seed)
        first = Reader(nn.RNN)
        first(torch.zeros(1, length, 1))
        second = copy.deepcopy(first)
        train_clipped(second, *memory_task(length, n), max_norm, steps)
        train_reader(first, *memory_task(length, n), steps)
        clipped.append(accuracy(second, *memory_task(length, n, 1)))
        plain.append(accuracy(first, *memory_task(length, n, 1)))
    return {"clipped": tuple(clipped), "plain": tuple(plain)}


def clipping_findings() -> dict[str, str | list[str]]:
    return {"outcome": ["both"], "effect": {"can_be_idle", "tames_spikes"}, "faded": "same_share"}
