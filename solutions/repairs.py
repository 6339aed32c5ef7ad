"""Four programs that run without an error, but learn badly. Each has one fault, in one line.

The docstrings are right: mend each program so that it does what its docstring says.
`python -m exercises.repairs` trains with all four, and shows how far each loss falls.

Every program trains its two layers in place, with one Adam optimiser, and leaves its tensors unchanged.
It returns a list with the loss of each update, as it was before that update.
"""

import torch
from torch import Tensor, nn


def train_on_stream(
    rnn: nn.RNN, head: nn.Linear, xs: Tensor, ys: Tensor, chunk: int, lr: float = 0.02
) -> list[float]:
    """Go once through a long stream, with one update after every `chunk` steps. Return the losses.

    Shapes: xs (T, N, n_x) and ys (T, N, n_y), time first, as `rnn` reads them. The last chunk may be
    short. The state starts at zero and runs on through the whole stream, but gradients stop at the
    start of their chunk. The loss is the chunk's mean squared error between head(state) and ys.

    Range: every size and chunk are at least 1, chunk may exceed T, and lr is positive. Keep the default,
    and leave xs and ys unchanged.
    """
    # BEGIN SOLUTION
    optimiser = torch.optim.Adam([*rnn.parameters(), *head.parameters()], lr=lr)
    state = torch.zeros(1, xs.shape[1], rnn.hidden_size)
    losses = []
    for inputs, targets in zip(xs.split(chunk), ys.split(chunk), strict=True):
        outputs, last = rnn(inputs, state)
        error = nn.functional.mse_loss(head(outputs), targets)
        losses.append(error.item())
        error.backward()
        optimiser.step()
        optimiser.zero_grad()
        state = last.detach()
    return losses
    # END SOLUTION


def train_tagger(
    rnn: nn.RNN, head: nn.Linear, xs: Tensor, tags: Tensor, steps: int, lr: float = 0.02
) -> list[float]:
    """Learn to give every step of a sequence its tag, in `steps` full-batch updates. Return the losses.

    Shapes: xs (N, T, n_x) and tags (N, T), int64, one sequence a row; `rnn` reads time first.
    head(state) holds a logit for each tag. The loss is the mean cross-entropy over all rows and steps.

    Range: every size and steps are at least 1, and lr is positive. Keep the default, and leave xs and
    tags unchanged.
    """
    # BEGIN SOLUTION
    optimiser = torch.optim.Adam([*rnn.parameters(), *head.parameters()], lr=lr)
    N, T, n_x = xs.shape
    losses = []
    for _ in range(steps):
        outputs, _ = rnn(xs.transpose(0, 1))
        logits = head(outputs).transpose(0, 1)
        error = nn.functional.cross_entropy(logits.reshape(N * T, -1), tags.reshape(N * T))
        losses.append(error.item())
        error.backward()
        optimiser.step()
        optimiser.zero_grad()
    return losses
    # END SOLUTION


def train_to_recall(
    cell: nn.RNNCell, head: nn.Linear, xs: Tensor, ys: Tensor, steps: int, lr: float = 0.02
) -> list[float]:
    """Learn to answer after reading a whole sequence, in `steps` full-batch updates. Return the losses.

    Shapes: xs (N, T, n_x) and ys (N, n_y). Each pass starts from a zero state. The loss is the mean
    squared error between head(last state) and ys, and each update follows its whole gradient.

    Range: every size and steps are at least 1, T is up to 130, and lr is positive. Keep the default, and
    leave xs and ys unchanged.
    """
    # BEGIN SOLUTION
    optimiser = torch.optim.Adam([*cell.parameters(), *head.parameters()], lr=lr)
    losses = []
    for _ in range(steps):
        state = torch.zeros(len(xs), cell.hidden_size)
        for x in xs.unbind(dim=1):
            state = cell(x, state)
        error = nn.functional.mse_loss(head(state), ys)
        losses.append(error.item())
        error.backward()
        optimiser.step()
        optimiser.zero_grad()
    return losses
    # END SOLUTION


def train_on_padded(
    rnn: nn.RNN, head: nn.Linear, xs: Tensor, ys: Tensor, lengths: Tensor, steps: int, lr: float = 0.02
) -> list[float]:
    """Learn from sequences of unequal lengths, in `steps` full-batch updates. Return the losses.

    Shapes: xs (N, T, n_x) and ys (N, T, n_y), rows first, as `rnn` reads them; lengths (N,), int64.
    Row i has lengths[i] real steps, from 1 to T, and then padding with any finite values. The loss is
    the mean squared error between head(state) and ys over the real steps of all rows, taken together.

    Range: every size and steps are at least 1, and lr is positive. Keep the default, and leave xs, ys and
    lengths unchanged.
    """
    # BEGIN SOLUTION
    optimiser = torch.optim.Adam([*rnn.parameters(), *head.parameters()], lr=lr)
    counts = torch.arange(xs.shape[1]) < lengths[:, None]
    losses = []
    for _ in range(steps):
        outputs, _ = rnn(xs)
        error = nn.functional.mse_loss(head(outputs)[counts], ys[counts])
        losses.append(error.item())
        error.backward()
        optimiser.step()
        optimiser.zero_grad()
    return losses
    # END SOLUTION


if __name__ == "__main__":
    from . import deeper_lab

    deeper_lab.main(deeper_lab.repair_experiment, globals())
