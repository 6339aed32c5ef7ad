import numpy as np
import torch
from torch import nn


def memory_task(length, n=2000, seed=0):
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((n, length, 1), dtype=np.float32)
    data[:, 0, 0] = rng.choice([-1, 1], n)
    x = torch.from_numpy(data)
    return x, (x[:, 0, 0] > 0).float()


class Reader(nn.Module):
    def __init__(self, cell, hidden=16):
        super().__init__()
        self.rnn = cell(input_size=1, hidden_size=hidden)
        self.head = nn.Linear(hidden, 1)

    def forward(self, x):
        return self.head(self.rnn(x.transpose(0, 1))[0][-1])[:, 0]


@torch.no_grad()
def accuracy(model, x, target):
    return int(((model(x) > 0) == (target == 1)).sum()) / len(target)


def train_reader(model, x, target, steps=400, lr=0.005, before_step=None):
    opt, bce = torch.optim.Adam(model.parameters(), lr), nn.BCEWithLogitsLoss()
    for step in range(steps):
        model.zero_grad()
        bce(model(x), target).backward()
        if before_step:  # for exercise 4
            before_step()
        opt.step()
