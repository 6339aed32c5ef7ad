import torch
import torch.nn.functional as F


def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
    # one big matmul, like nn.LSTMCell does
    z = F.linear(torch.hstack((h, x)), torch.vstack((W_f, W_i, W_c, W_o)), torch.hstack((b_f, b_i, b_c, b_o)))
    forget, write, new, show = z.chunk(4)
    c = forget.sigmoid() * c + write.sigmoid() * new.tanh()
    return show.sigmoid() * c.tanh(), c


def gru_cell(x, h, W_z, W_r, W_h):
    z, r = (W.mv(torch.hstack((h, x))).sigmoid() for W in (W_z, W_r))
    return torch.lerp(h, W_h.mv(torch.hstack((r * h, x))).tanh(), z)


def lstm_parameter_count(n_x, n_h):
    return 4 * n_h * (n_x + n_h + 1)


def cell_gradient(cell, xs):
    start = torch.zeros(1, cell.hidden_size).requires_grad_()
    state = (torch.zeros_like(start), start)
    for t in range(len(xs)):
        state = cell(xs[t], state)
    state[1].sum().backward()
    return float(start.grad.abs().mean())
