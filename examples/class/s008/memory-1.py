# My solution
import torch
import torch.nn as nn

def memory_task(length, n=2000, seed=0):
    torch.manual_seed(seed)
    label = torch.bernoulli(torch.full((n,), 0.5))
    signal = torch.where(label == 1, 1.0, -1.0).reshape(n, 1, 1)
    return torch.cat((signal, torch.randn(n, length - 1, 1)), dim=1), label

class Reader(nn.Module):
    def __init__(self, cell, hidden=16):
        super(Reader, self).__init__()
        self.rnn = cell(1, hidden, num_layers=1, batch_first=True)
        self.head = nn.Linear(hidden, 1, bias=True)

    def forward(self, x):
        seq, _ = self.rnn(x)
        return self.head(seq.select(1, seq.size(1) - 1)).squeeze()

def accuracy(model, x, target):
    correct = 0
    for p, t in zip(model(x).tolist(), target.tolist()):
        correct += 1 if (p > 0.5) == (t == 1) else 0
    return correct / max(x.size(0), 1)

def train_reader(model, x, target, steps=400, lr=0.005):
    # set up the optimizer
    optimizer = torch.optim.Adam(list(model.parameters()), lr=lr)
    for k in range(1, steps + 1):
        optimizer.zero_grad()
        loss_value = nn.BCEWithLogitsLoss(reduction="mean")(model(x), target)
        loss_value.backward()
        optimizer.step()
        if k % 100 == 0:
            print("step", k, "loss", loss_value.item())
