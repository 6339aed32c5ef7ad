# My solution
import torch
import torch.nn as nn

def sliding_windows(series, window):
    xs, ys = [], []
    i = 0
    while i + window < series.numel():
        xs.append(series.narrow(0, i, window).reshape(window, 1))
        ys.append(series.narrow(0, i + window, 1))
        i += 1
    assert len(xs) == len(ys), "lenght mismatch"
    return torch.stack(xs, dim=0), torch.stack(ys, dim=0)

def chronological_split(X, y, train_fraction=0.8):
    split_at = int(round(X.size(0) * train_fraction))
    idx = {"train": slice(None, split_at), "test": slice(split_at, None)}
    return X[idx["train"]], y[idx["train"]], X[idx["test"]], y[idx["test"]]

def naive_mse(X, y):
    total = 0.0
    for r in range(X.size(0)):
        d = X[r][X.size(1) - 1][0].item() - y[r][0].item()
        total = total + d * d
    return total / max(X.size(0), 1)

class Forecaster(nn.Module):
    def __init__(self, hidden=32):
        super(Forecaster, self).__init__()
        self.size = hidden
        self.lstm = nn.LSTM(1, self.size, num_layers=1, batch_first=True)
        self.head = nn.Linear(self.size, 1, bias=True)

    def forward(self, X):
        h0 = torch.zeros(1, X.size(0), self.size)
        seq, _ = self.lstm(X, (h0, h0.clone()))
        return self.head(seq.select(1, seq.size(1) - 1))

def train_forecaster(model, X, y, epochs=30, batch_size=32, lr=0.01):
    # set up the optimizer
    optimizer = torch.optim.Adam(list(model.parameters()), lr=lr)
    losses = []
    for e in range(1, epochs + 1):
        remaining = torch.randperm(X.size(0)).tolist()
        while len(remaining) > 0:
            batch, remaining = remaining[:batch_size], remaining[batch_size:]
            loss_value = torch.mean(torch.pow(model(X[batch]) - y[batch], 2))
            loss_value.backward()
            optimizer.step()
            losses.append(loss_value.item())
        if e % 10 == 0:
            print("epoch", e, "loss", losses[-1])
    return losses
