import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def sliding_windows(series, window):
    chunks = series.unfold(0, window + 1, 1)
    return chunks[:, :window].unsqueeze(2), chunks[:, window:]


def chronological_split(X, y, train_fraction=0.8):
    k = int(train_fraction * X.shape[0])
    return X[:k], y[:k], X[k:], y[k:]


def naive_mse(X, y):
    return float(nn.MSELoss()(X[:, -1, :], y))


class Forecaster(nn.Module):
    def __init__(self, hidden=32):
        super().__init__()
        self.lstm = nn.LSTM(input_size=1, hidden_size=hidden, batch_first=True)
        self.head = nn.Linear(hidden, 1)

    def forward(self, X):
        _, (h_n, _) = self.lstm(X)
        return self.head(h_n[-1])


def train_forecaster(model, X, y, epochs=30, batch_size=32, lr=0.01):
    batches = DataLoader(TensorDataset(X, y), batch_size=batch_size, shuffle=True)
    opt = torch.optim.Adam(model.parameters(), lr)
    model.train()
    for epoch in range(epochs):
        for xb, yb in batches:
            nn.MSELoss()(model(xb), yb).backward()
            opt.step()
            opt.zero_grad()
