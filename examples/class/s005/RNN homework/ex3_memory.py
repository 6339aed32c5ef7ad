from collections.abc import Sequence
import torch
from torch import nn
from .memory import Reader, accuracy, memory_task, train_reader

MEMORY_EXPLANATION = ""
import torch
from torch import nn
import torch.nn.functional as F


def set_forget_bias(lstm, value):
    state = {k: v.clone() for k, v in lstm.state_dict().items()}
    state["bias_hh_l0"].view(4, -1)[1] = value - state["bias_ih_l0"].view(4, -1)[1]
    lstm.load_state_dict(state)


import torch
from torch import nn
import torch.nn.functional as F
from .memory import Reader, memory_task, train_reader, accuracy


def memory_accuracies(kind, seeds, length=200, n=2000, steps=400):
    models = []
    for seed in seeds:
        torch.manual_seed(seed)
        models.append(Reader({"gru": nn.GRU}.get(kind, nn.LSTM)))
        if kind.endswith("open"):
            set_forget_bias(models[-1].rnn, 3)
    test = memory_task(length, n, 1)
    train = memory_task(length, n, 0)
    for model in reversed(models):
        train_reader(model, *train, steps)
    return torch.tensor([float(accuracy(m, *test)) for m in models], dtype=torch.float64)


def reliability(accuracies: Sequence[float], threshold: float = 0.9) -> float:
    return 1 - (torch.tensor(accuracies) < threshold).float().mean()


def memory_findings() -> dict[str, str | list[str]]:
    return {
        "learned": "none",
        "failures": "guessing",
        "forget_bias": "reaches_back",
        "evidence": ["start_matters", "b_is_able"],
    }
