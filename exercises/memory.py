"""The memory task: after a long stretch of noise, say what the first step was."""

import torch
from torch import Tensor, nn


def memory_task(length: int, n: int = 2000, seed: int = 0) -> tuple[Tensor, Tensor]:
    """Return (x, target): n sequences, and what to remember of each.

    x is a float tensor (n, length, 1). Each sequence's first step is +1 or -1, at random with equal
    chance, and all its other steps are independent standard normal noise. target is a float tensor
    (n,): 1 where the first step is +1, else 0.

    The same seed gives the same data, and another seed other signs and other noise. Leave torch's
    global random state alone: draw from a generator of your own.

    Range: length and n are at least 1, and seed is 0 or more. Keep the defaults.

    >>> x, target = memory_task(length=5, n=3)
    >>> x.shape, target.shape, x[:, 0, 0].abs()
    (torch.Size([3, 5, 1]), torch.Size([3]), tensor([1., 1., 1.]))
    """
    raise NotImplementedError("memory.memory_task")


class Reader(nn.Module):
    """Map sequences (N, T, 1) to logits (N,), from the recurrent layer's last hidden state.

    `cell` is a class: nn.RNN, nn.LSTM or nn.GRU. The model has two layers, under these names: `rnn`,
    one layer of that class with input size 1 and `hidden` units (either `batch_first` setting, and
    torch's defaults otherwise), and `head`, one nn.Linear with a bias. Gradients must reach both, and
    the input. Keep no state between calls, and leave the input unchanged.

    Range: N and hidden are at least 1, T is from 1 to 210, and a logit may be of any size. Keep the
    defaults.

    >>> Reader(nn.GRU, hidden=4)(torch.zeros(1, 20, 1)).shape
    torch.Size([1])
    """

    def __init__(self, cell: type[nn.RNN | nn.LSTM | nn.GRU], hidden: int = 16) -> None:
        super().__init__()
        raise NotImplementedError("memory.Reader")

    def forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError("memory.Reader")


def accuracy(model: nn.Module, x: Tensor, target: Tensor) -> float:
    """Return the share, from 0 to 1, of rows where `logit > 0` agrees with the target.

    `model` maps x (N, T, 1) to logits (N,); target (N,) holds 0s and 1s. Leave the model's weights,
    x and target unchanged.

    Range: N is at least 1, and a logit is 0 or from 0.01 to 100 in size.

    >>> x = torch.tensor([0.2, -1., 3., -2.]).reshape(4, 1, 1)
    >>> accuracy(nn.Flatten(0), x, torch.tensor([1., 0., 0., 0.]))  # this model's logit is its input
    0.75
    """
    raise NotImplementedError("memory.accuracy")


def train_reader(model: nn.Module, x: Tensor, target: Tensor, steps: int = 400, lr: float = 0.005) -> None:
    """Train `model` in place, on the mean binary cross-entropy of its logits.

    `model` is any module that maps x (N, T, 1) to logits (N,); target is (N,). Make exactly `steps`
    updates, each on all the rows, with one torch.optim.Adam that has its defaults apart from `lr`.
    Keep the weights of the last update. Leave x and target unchanged.

    Range: N is at least 1, steps is from 1 to 400, lr is positive, and a logit is from -25 to 15. Keep
    the defaults.

    >>> model = nn.Sequential(nn.Linear(1, 1), nn.Flatten(0))
    >>> x, target = torch.tensor([[[1.]], [[-1.]]]), torch.tensor([1., 0.])
    >>> _ = train_reader(model, x, target, steps=50, lr=0.1)
    >>> (model(x) > 0).tolist()
    [True, False]
    """
    raise NotImplementedError("memory.train_reader")


if __name__ == "__main__":
    from . import lab

    lab.main(lab.length_experiment, globals())
