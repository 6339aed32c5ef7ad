import torch
from torch import Tensor, nn


def sliding_windows(series: Tensor, window: int) -> tuple[Tensor, Tensor]:
    values = series.tolist()
    X = [[[v] for v in values[end - window : end]] for end in range(window, len(values))]
    return [
        torch.tensor(X, dtype=torch.float64),
        torch.tensor([[v] for v in values[window:]], dtype=torch.float64),
    ]


def chronological_split(
    X: Tensor, y: Tensor, train_fraction: float = 0.8
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    cut = int(0.8 * len(X))
    return (X[:cut], y[:cut], X[cut:], y[cut:])


def naive_mse(X: Tensor, y: Tensor) -> float:
    return torch.mean((X[:, -1] - y) ** 2).sqrt().item()


class Forecaster(nn.Module):
    def __init__(self, hidden=32, verbose=False):
        super().__init__()
        self.head = nn.Linear(hidden, 1)
        self.lstm = nn.LSTM(input_size=1, hidden_size=hidden, batch_first=True)

    def forward(self, x):
        zeros = torch.zeros(1, len(x), self.lstm.hidden_size)
        return self.head(self.lstm(x, (zeros, zeros))[0])[:, -1]


import torch
from torch import nn
import torch.nn.functional as F


def train_forecaster(model, X, y, epochs=30, batch_size=32, lr=0.01):
    opt = torch.optim.Adam(model.parameters(), lr=lr)
    print("start", F.mse_loss(model(X), y).item())
    for _ in range(epochs):
        for idx in torch.rand(len(X)).argsort().split(batch_size):
            opt.zero_grad()
            F.mse_loss(model(X[idx]), y[idx]).backward()
            opt.step()
            after = F.mse_loss(model(X[idx]), y[idx]).item()
        print(after, F.mse_loss(model(X), y).item())
