"""Gated cells. Each W acts on the joined vector [h, x], state first."""

import torch
from torch import Tensor, nn


def lstm_cell(
    x: Tensor,
    h: Tensor,
    c: Tensor,
    W_f: Tensor,
    W_i: Tensor,
    W_c: Tensor,
    W_o: Tensor,
    b_f: Tensor,
    b_i: Tensor,
    b_c: Tensor,
    b_o: Tensor,
) -> tuple[Tensor, Tensor]:
    """Return (h_new, c_new) after one LSTM step. Below, * multiplies entry by entry.

        gates f, i, o = sigmoid(W [h, x] + b), each with its own W and b
        candidate     = tanh(W_c [h, x] + b_c)
        c_new         = f * c + i * candidate
        h_new         = o * tanh(c_new)

    Shapes: x (n_x,); h, c, each b and both results (n_h,); each W (n_h, n_h + n_x), state first.
    Write it out, with none of torch's recurrent layers or cells. Gradients must reach every
    argument, so stay in torch. Leave the arguments unchanged.

    Range: n_x and n_h are at least 1, c is from -1000 to 1000, and x, h, the weights and the biases make
    sums from -40 to 40.

    >>> x, h, c = torch.tensor([1.]), torch.tensor([0.]), torch.tensor([2.])
    >>> W, W_c, b = torch.zeros(1, 2), torch.tensor([[0., 1.]]), torch.zeros(1)
    >>> lstm_cell(x, h, c, W, W, W_c, W, b, b, b, b)  # every gate is 0.5, the candidate tanh(1)
    (tensor([0.4406]), tensor([1.3808]))
    """
    # BEGIN SOLUTION
    joined = torch.cat([h, x])  # checkpoint: the joined vector
    f = torch.sigmoid(W_f @ joined + b_f)  # checkpoint: the forget gate
    i = torch.sigmoid(W_i @ joined + b_i)  # checkpoint: the input gate
    o = torch.sigmoid(W_o @ joined + b_o)  # checkpoint: the output gate
    candidate = torch.tanh(W_c @ joined + b_c)  # checkpoint: the candidate
    # The old cell state is only scaled and added to: the skip connection that lets gradients last.
    c_new = f * c + i * candidate  # checkpoint: the new cell state
    h_new = o * torch.tanh(c_new)
    return h_new, c_new
    # END SOLUTION


def gru_cell(x: Tensor, h: Tensor, W_z: Tensor, W_r: Tensor, W_h: Tensor) -> Tensor:
    """Return h_new after one GRU step, without biases. Below, * multiplies entry by entry.

        z     = sigmoid(W_z [h, x])
        r     = sigmoid(W_r [h, x])
        h_new = (1 - z) * h + z * tanh(W_h [r * h, x])

    Shapes: x (n_x,); h and the result (n_h,); each W (n_h, n_h + n_x), state first.
    nn.GRU follows another convention, so its numbers differ. Write this one out, with none of
    torch's recurrent layers or cells. Gradients must reach every argument, so stay in torch.
    Leave the arguments unchanged.

    Range: n_x and n_h are at least 1, h is from -3 to 3, and x and the weights make sums from -40 to 40.

    >>> x, h = torch.tensor([1.]), torch.tensor([1.])
    >>> W_z, W_r, W_h = torch.tensor([[0., 2.]]), torch.zeros(1, 2), torch.tensor([[1., 0.]])
    >>> gru_cell(x, h, W_z, W_r, W_h)  # z = 0.8808, r = 0.5
    tensor([0.5262])
    """
    # BEGIN SOLUTION
    joined = torch.cat([h, x])  # checkpoint: the joined vector
    z = torch.sigmoid(W_z @ joined)  # checkpoint: the update gate
    r = torch.sigmoid(W_r @ joined)  # checkpoint: the reset gate
    candidate = torch.tanh(W_h @ torch.cat([r * h, x]))  # checkpoint: the candidate
    return (1 - z) * h + z * candidate
    # END SOLUTION


def lstm_parameter_count(n_x: int, n_h: int) -> int:
    """Return how many numbers `lstm_cell` learns, in all its weights and biases.

    Range: n_x and n_h are at least 1.

    >>> lstm_parameter_count(n_x=1, n_h=16)
    1152
    """
    # BEGIN SOLUTION
    return 4 * (n_h * (n_h + n_x) + n_h)
    # END SOLUTION


def cell_gradient(cell: nn.LSTMCell, xs: Tensor) -> float:
    """Return how strongly the last cell state c_T depends on the first, c_0.

    Run `cell` over xs, shape (T, 1, n_x), from h_0 = c_0 = 0. Let autograd find the gradient of
    sum(c_T) by c_0, through every path, and return the mean of its absolute values over the units.
    The cell may have any size. Leave xs and the cell's weights unchanged; `.grad` may be left on them.

    Range: T is from 1 to 70, xs is from -1 to 1, and a result counts however small it is.

    >>> cell = nn.LSTMCell(1, 2)
    >>> for parameter in cell.parameters():
    ...     _ = nn.init.zeros_(parameter)
    >>> cell_gradient(cell, torch.ones(3, 1, 1))  # every forget gate is 0.5
    0.125
    """
    # BEGIN SOLUTION
    c_0 = torch.zeros(1, cell.hidden_size, requires_grad=True)
    h, c = torch.zeros(1, cell.hidden_size), c_0
    for x in xs:
        h, c = cell(x, (h, c))  # checkpoint: the states after each step
    (gradient,) = torch.autograd.grad(c.sum(), c_0)  # checkpoint: the gradient by c_0
    return gradient.abs().mean().item()
    # END SOLUTION


if __name__ == "__main__":
    from . import lab

    lab.main([lab.gates_experiment, lab.gradient_experiment, lab.forget_bias_experiment], globals())
