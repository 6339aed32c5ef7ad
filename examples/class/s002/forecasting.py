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
    return ((X.numpy().astype("float64")[:, -1, 0] - y.numpy().ravel()) ** 2).mean()


class Forecaster(nn.Module):
    def __init__(self, hidden: int = 32) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, hidden, batch_first=True)
        self.head = nn.Linear(hidden, 1)

    def forward(self, X: Tensor) -> Tensor:
        states, _ = self.lstm(X)
        return self.head(states[:, 0])


def train_forecaster(
    model: nn.Module, X: Tensor, y: Tensor, epochs: int = 30, batch_size: int = 32, lr: float = 0.01
) -> None:
    from torch.utils.data import DataLoader, TensorDataset

    optimiser = torch.optim.Adam(model.parameters(), lr)
    loader = DataLoader(TensorDataset(X, y), batch_size=batch_size, shuffle=True, num_workers=1)
    for _ in range(epochs):
        for inputs, targets in loader:
            optimiser.zero_grad()
            nn.MSELoss()(model(inputs), targets).backward()
            optimiser.step()
