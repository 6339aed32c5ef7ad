from collections.abc import Sequence
import torch
from torch import nn
from .memory import Reader, accuracy, memory_task, train_reader

MEMORY_EXPLANATION = ""


def set_forget_bias(lstm: nn.LSTM, value: float) -> None:
    for name, parameter in lstm.named_parameters():
        if name.startswith("bias"):
            parameter.data.chunk(4)[1].fill_(value / 2)
    return lstm


def memory_accuracies(
    kind: str, seeds: Sequence[int], length: int = 200, n: int = 2000, steps: int = 400
) -> list[float]:
    training, test = (memory_task(length, n, seed=0), memory_task(length, n, seed=1))
    accuracies = []
    for seed in seeds:
        torch.manual_seed(seed)
        model = Reader(nn.GRU if kind == "gru" else nn.LSTM)
        if kind == "lstm_open":
            assert isinstance(model.rnn, nn.LSTM)
            set_forget_bias(model.rnn, 3.0)
        order = torch.randperm(n)
        train_reader(model, *(part[order] for part in training), steps=steps)
        accuracies.append(
            sum((accuracy(model, x, y) * len(x) for x, y in zip(*(part.split(50) for part in test)))) / n
        )
    return accuracies


def reliability(accuracies: Sequence[float], threshold: float = 0.9) -> float:
    return 1 - (torch.tensor(accuracies) < threshold).float().mean()


def memory_findings() -> dict[str, str | list[str]]:
    return {
        "learned": "none",
        "failures": "guessing",
        "forget_bias": "reaches_back",
        "evidence": ["start_matters", "b_is_able"],
    }
