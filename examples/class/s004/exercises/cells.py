import torch
from torch import Tensor, nn


def layer(W, h, x):
    return W[:, : len(h)] @ h + W[:, len(h) :] @ x


def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
    kept = torch.sigmoid(layer(W_f, h, x) + b_f) * c
    added = torch.sigmoid(layer(W_i, h, x) + b_i) * torch.tanh(layer(W_c, h, x) + b_c)
    return torch.sigmoid(layer(W_o, h, x) + b_o) * torch.tanh(kept + added), kept + added


def gru_cell(x, h, W_z, W_r, W_h):
    update = torch.sigmoid(layer(W_z, h, x))
    reset = torch.sigmoid(layer(W_r, h, x))
    h_new = h + update * (torch.tanh(layer(W_h, reset * h, x)) - h)


def lstm_parameter_count(n_x: int, n_h: int) -> int:
    return 4 * sum([n_h * n_x, n_h * n_h, n_h])


def cell_gradient(cell: nn.LSTMCell, xs: Tensor) -> float:
    raise NotImplementedError
