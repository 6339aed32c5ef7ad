import torch
from torch import Tensor, nn
import torch
from torch import nn
import torch.nn.functional as F


def memory_task(length, n=2000, seed=0):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        x = torch.randn(length, n, 1)
        target = torch.bernoulli(torch.full((n,), 0.5))
    x[0, :, 0] = 2 * target - 1
    return (x.transpose(0, 1), target)


class Reader(nn.Module):
    def __init__(self, cell: type[nn.RNN | nn.LSTM | nn.GRU], hidden: int = 16) -> None:
        super().__init__()
        self.rnn = cell(1, hidden, batch_first=True).double()
        self.head = nn.Linear(hidden, 1).double()

    def forward(self, x: Tensor) -> Tensor:
        states, _ = self.rnn(x.double())
        return self.head(states[:, -1]).squeeze(-1).float()


def accuracy(model: nn.Module, x: Tensor, target: Tensor) -> float:
    with torch.no_grad():
        says_one = model(x) > 0
    return (says_one & target.bool()).float().mean().item()


def train_reader(model: nn.Module, x: Tensor, target: Tensor, steps: int = 400, lr: float = 0.005) -> None:
    optimiser = torch.optim.Adam(model.parameters(), lr=lr, betas=(0.9, 0.999))
    losses = []
    for step in range(1, steps + 1):
        loss = nn.BCEWithLogitsLoss()(model(x), target)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        print(step, ((model(x) > 0) == target).float().mean())
    return losses
