"""Your own LSTM cell at work: on torch's weights, and on a padded batch. Then forecasts far ahead."""

import torch
from torch import Tensor, nn

from .cells import lstm_cell


def gru_parameter_count(n_x: int, n_h: int) -> int:
    """Return how many numbers the GRU cell of the first homework learns.

    It has no biases. Each of W_z, W_r and W_h maps a state joined with an input to n_h numbers.

    Range: n_x and n_h are at least 1.

    >>> gru_parameter_count(n_x=1, n_h=16)
    816
    """
    # BEGIN SOLUTION
    return 3 * n_h * (n_h + n_x)
    # END SOLUTION


def lstm_weights(cell: nn.LSTMCell) -> dict[str, Tensor]:
    """Return the weights with which `lstm_cell` computes what torch's `cell` does.

    The dict has exactly the keys W_f, W_i, W_c, W_o, b_f, b_i, b_c and b_o. Each W is (n_h, n_h + n_x)
    and acts on [h, x], state first; each b is (n_h,). The tensors may be detached.
    The cell may have any size, and it has biases: help(nn.LSTMCell) tells how it stores them.
    Leave its parameters unchanged and trainable.

    Range: the cell's input and hidden sizes are at least 1.

    >>> weights = lstm_weights(nn.LSTMCell(2, 3))
    >>> weights["W_f"].shape, weights["b_o"].shape
    (torch.Size([3, 5]), torch.Size([3]))
    """
    # BEGIN SOLUTION
    joined = torch.cat([cell.weight_hh, cell.weight_ih], dim=1)
    W_i, W_f, W_c, W_o = joined.chunk(4)
    b_i, b_f, b_c, b_o = (cell.bias_ih + cell.bias_hh).chunk(4)
    return {"W_f": W_f, "W_i": W_i, "W_c": W_c, "W_o": W_o, "b_f": b_f, "b_i": b_i, "b_c": b_c, "b_o": b_o}
    # END SOLUTION


def lstm_last_states(xs: Tensor, lengths: Tensor, weights: dict[str, Tensor]) -> Tensor:
    """Return each row's hidden state after its own lengths[i] steps, from h = c = 0.

    Shapes: xs (N, T, n_x); lengths (N,), int64, each from 1 to T, in any order; the result (N, n_h).
    After its length a row is padded with any finite values, which must not count. `weights` has the
    keys of lstm_weights, in any order. Write it out, with none of torch's recurrent layers or cells;
    you may call your `lstm_cell`. Gradients must reach xs and every weight, so stay in torch.
    Leave the arguments unchanged.

    Range: N, n_x and n_h are at least 1, T is from 1 to 70, and a sum inside a gate is from -40 to 40.

    >>> W, b = torch.tensor([[0., 1.]]), torch.zeros(1)
    >>> weights = {f"W_{gate}": W for gate in "fico"} | {f"b_{gate}": b for gate in "fico"}
    >>> xs = torch.tensor([[[1.], [99.]], [[1.], [1.]]])
    >>> lstm_last_states(xs, torch.tensor([1, 2]), weights)  # the 99 is padding
    tensor([[0.3696],
            [0.5453]])
    """
    # BEGIN SOLUTION
    states = []
    for row, length in zip(xs, lengths, strict=True):
        h = c = torch.zeros_like(weights["b_f"])
        for x in row[:length]:
            h, c = lstm_cell(x, h, c, **weights)
        states.append(h)
    return torch.stack(states)
    # END SOLUTION


def forecast_ahead(model: nn.Module, window: Tensor, steps: int) -> Tensor:
    """Return the next `steps` values, shape (steps,), forecast one at a time.

    `window` is 1-D, oldest first. `model` maps a window of shape (1, T, 1) to its next value, shape
    (1, 1). Each forecast is fed back in as the newest value, and the oldest drops out, so the window
    keeps its length. Leave `window` and the model's weights unchanged.

    Range: the window has at least 1 value, each from -1000 to 1000, and steps is from 1 to more than the
    window's length.

    >>> add_up = lambda x: x.sum(dim=1)
    >>> forecast_ahead(add_up, torch.tensor([1., 1.]), steps=4)
    tensor([2., 3., 5., 8.])
    """
    # BEGIN SOLUTION
    forecasts = []
    for _ in range(steps):
        forecast = model(window[None, :, None])[0]
        forecasts.append(forecast)
        window = torch.cat([window[1:], forecast])  # checkpoint: the window for the next forecast
    return torch.cat(forecasts).detach()
    # END SOLUTION
