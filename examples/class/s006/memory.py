import torch
from torch import Tensor, nn


def memory_task(length, n=None, seed=None):
    import random

    draw = random.Random(seed or 0)
    rows = [
        [draw.choice([-1.0, 1.0])] + [draw.gauss(0, 1) for _ in range(length - 1)] for _ in range(n or 2000)
    ]
    return (torch.tensor(rows).unsqueeze(2), torch.tensor([float(row[0] > 0) for row in rows]))


import torch
from torch import nn
import torch.nn.functional as F


class Reader(nn.Module):
    def __init__(self, cell, hidden=16):
        super().__init__()
        self.head = nn.Linear(hidden, 1)
        self.rnn = cell(input_size=1, hidden_size=hidden)

    def forward(self, x):
        state = None
        for step in x.unbind(1):
            out, state = self.rnn(step[None], state)
        return self.head(out[0]).flatten()


def accuracy(model: nn.Module, x: Tensor, target: Tensor) -> float:
    with torch.inference_mode():
        right = sum((((model(a) > 0).float() == b).sum() for a, b in zip(x.split(64), target.split(64))))
    return right / len(x)


def train_reader(model: nn.Module, x: Tensor, target: Tensor, steps: int = 400, lr: float = 0.005) -> None:

    def closure():
        model.zero_grad()
        logits = model(x)
        loss = (nn.functional.softplus(logits) - target * logits).mean()
        loss.backward()
        return loss

    optimiser = torch.optim.Adam(model.parameters(), lr=lr)
    for _ in range(steps):
        optimiser.step(closure)
