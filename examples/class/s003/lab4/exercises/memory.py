import torch
import torch.nn as nn


def memory_task(length, n=2000, seed=0):
    torch.manual_seed(seed)  # reproducable
    coin = torch.bernoulli(torch.full((n,), 0.5))
    first = torch.where(coin == 1, 1.0, -1.0).reshape(n, 1, 1)
    return torch.cat((first, torch.randn(n, length - 1, 1)), dim=1), coin


class Reader(nn.Module):
    def __init__(self, cell, hidden=16):
        super(Reader, self).__init__()
        self.rnn = cell(1, hidden, num_layers=1, batch_first=True)
        self.head = nn.Linear(hidden, 1, bias=True)

    def forward(self, x):
        out, _ = self.rnn(x)
        return self.head(out.select(1, out.size(1) - 1)).squeeze()


def accuracy(model, x, target):
    hits = 0
    for guess, truth in zip(model(x).tolist(), target.tolist()):
        hits += 1 if (guess > 0.5) == (truth == 1) else 0
    return hits / max(x.size(0), 1)


def train_reader(model, x, target, steps=400, lr=0.005):
    adam = torch.optim.Adam(list(model.parameters()), lr=lr)
    for it in range(1, steps + 1):
        adam.zero_grad()
        err = nn.BCEWithLogitsLoss(reduction="mean")(model(x), target)
        err.backward()
        adam.step()
        if it % 100 == 0:
            print("step", it, "loss", err.item())
