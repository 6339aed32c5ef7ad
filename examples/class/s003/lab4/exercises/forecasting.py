import torch
import torch.nn as nn


def sliding_windows(series, window):
    inputs, labels = [], []
    pos = 0
    while pos + window < series.numel():
        inputs.append(series.narrow(0, pos, window).reshape(window, 1))
        labels.append(series.narrow(0, pos + window, 1))
        pos += 1
    assert len(inputs) == len(labels), "lenght mismatch"
    return torch.stack(inputs, dim=0), torch.stack(labels, dim=0)


def chronological_split(X, y, train_fraction=0.8):
    n_train = int(round(X.size(0) * train_fraction))
    parts = {"train": slice(None, n_train), "test": slice(n_train, None)}
    return X[parts["train"]], y[parts["train"]], X[parts["test"]], y[parts["test"]]


def naive_mse(X, y):
    running = 0.0
    for row in range(X.size(0)):
        gap = X[row][X.size(1) - 1][0].item() - y[row][0].item()
        running = running + gap * gap
    return running / max(X.size(0), 1)


class Forecaster(nn.Module):
    def __init__(self, hidden=32):
        super(Forecaster, self).__init__()
        self.size = hidden
        self.lstm = nn.LSTM(1, self.size, num_layers=1, batch_first=True)
        self.head = nn.Linear(self.size, 1, bias=True)

    def forward(self, X):
        blank = torch.zeros(1, X.size(0), self.size)
        out, _ = self.lstm(X, (blank, blank.clone()))
        return self.head(out.select(1, out.size(1) - 1))


def train_forecaster(model, X, y, epochs=30, batch_size=32, lr=0.01):
    adam = torch.optim.Adam(list(model.parameters()), lr=lr)
    history = []
    for ep in range(1, epochs + 1):
        todo = torch.randperm(X.size(0)).tolist()
        while len(todo) > 0:
            picked, todo = todo[:batch_size], todo[batch_size:]
            err = torch.mean(torch.pow(model(X[picked]) - y[picked], 2))
            err.backward()
            adam.step()
            history.append(err.item())
        if ep % 10 == 0:
            print("epoch", ep, "loss", history[-1])
    return history
