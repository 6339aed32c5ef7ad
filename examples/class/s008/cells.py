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

    def score(W, b):
        return W[:, : len(h)].double() @ h.double() + W[:, len(h) :].double() @ x.double() + b

    def gate(W, b):
        return 1 / (1 + torch.exp(-score(W, b)))

    c = gate(W_f, b_f) * c + gate(W_i, b_i) * score(W_c, b_c).tanh()
    return (gate(W_o, b_o) * c.tanh(), c)


def gru_cell(x: Tensor, h: Tensor, W_z: Tensor, W_r: Tensor, W_h: Tensor) -> Tensor:
    joined = torch.cat([h, x])
    z = torch.sigmoid(W_z @ joined)
    r = torch.sigmoid(W_r @ joined)
    candidate = torch.tanh(W_h @ torch.cat([r * h, x]))
    return torch.lerp(h, candidate, z)


from exercises.recurrence import rnn_parameter_count


def lstm_parameter_count(n_x, n_h):
    return 4 * rnn_parameter_count(n_x, n_h)


def cell_gradient(cell: nn.LSTMCell, xs: Tensor) -> float:
    import copy

    twin = copy.deepcopy(cell).double()

    def last(c):
        h = torch.zeros_like(c)
        for x in xs[:, 0].double():
            h, c = twin(x, (h, c))
        return c

    return (
        torch.autograd.functional.jacobian(last, torch.zeros(cell.hidden_size).double()).sum(0).abs().mean()
    )
