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
    early = torch.arange(len(y)) < int(len(y) * train_fraction)
    return [X[early].clone(), y[early].clone(), X[~early].clone(), y[~early].clone()]


def naive_mse(X: Tensor, y: Tensor) -> float:
    return nn.MSELoss()(y, X[:, -1, :])


class Forecaster(nn.Module):
    def __init__(self, hidden: int = 32) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, hidden, batch_first=True)
        self.head = nn.Linear(hidden, 1)

    def forward(self, X: Tensor) -> Tensor:
        return self.head(self.lstm(X)[1][1][0])


def train_forecaster(
    model: nn.Module, X: Tensor, y: Tensor, epochs: int = 30, batch_size: int = 32, lr: float = 0.01
) -> None:
    optimiser = torch.optim.Adam(model.parameters(), lr=lr)
    for _ in range(epochs):
        for rows in torch.randperm(len(X)).split(batch_size):
            optimiser.zero_grad()
            loss = nn.functional.mse_loss(model(X[rows]), y[rows])
            loss.backward()
            optimiser.step()
            print(nn.functional.mse_loss(model(X), y).item())
