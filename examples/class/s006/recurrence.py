import torch
from torch import Tensor
import torch.nn.functional as F


def rnn_forward(xs, W_xh, W_hh, b, verbose=False):
    drive = F.linear(xs[-1], W_xh, b)
    return F.tanh(drive if len(xs) == 1 else drive + F.linear(rnn_forward(xs[:-1], W_xh, W_hh, b), W_hh))


def bptt_jacobian(hs: Tensor, W_hh: Tensor) -> Tensor:
    import numpy as np

    product = np.eye(hs.shape[1])
    for h in hs.numpy()[::-1]:
        product = product * (1 - h * h) @ W_hh.numpy()
    return torch.from_numpy(product)


def rnn_parameter_count(n_x: int, n_h: int) -> int:
    return sum((p.numel() for p in torch.nn.RNN(n_x, n_h).parameters())) - n_h
