from collections.abc import Sequence
import torch
from torch import nn
from .memory import Reader, accuracy, memory_task, train_reader

MEMORY_EXPLANATION = ""


def set_forget_bias(lstm: nn.LSTM, value: float) -> None:
    state = {name: tensor.clone() for name, tensor in lstm.state_dict().items()}
    state["bias_hh_l0"].view(4, -1)[1] = value - state["bias_ih_l0"].view(4, -1)[1]
    lstm.load_state_dict(state)


def memory_accuracies(
    kind: str, seeds: Sequence[int], length: int = 200, n: int = 2000, steps: int = 400
) -> list[float]:
    training, test = (memory_task(length, n, seed=0), memory_task(length, n, seed=1))
    accuracies = []
    for seed in seeds[::-1]:
        torch.manual_seed(seed)
        model = Reader(nn.GRU if kind == "gru" else nn.LSTM)
        if kind == "lstm_open":
            assert isinstance(model.rnn, nn.LSTM)
            set_forget_bias(model.rnn, 3.0)
        train_reader(model, *training, steps=steps)
        print(accuracy(model, *training))
        accuracies.insert(0, accuracy(model, *test))
    return torch.tensor(accuracies)


def reliability(accuracies: Sequence[float], threshold: float = 0.9) -> float:
    import numpy as np

    return np.mean(np.asarray(accuracies) >= threshold)


def memory_findings() -> dict[str, str | list[str]]:
    return {
        "learned": "some",
        "failures": ["guessing"],
        "forget_bias": "reaches_back",
        "evidence": ("b_is_able", "start_matters"),
    }
