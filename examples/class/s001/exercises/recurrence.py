import torch


def rnn_forward(xs, W_xh, W_hh, b):
    drive = xs @ W_xh.T + b  # the input part does not depend on h, so do it all at once
    state = drive.new_zeros(drive.shape[1])
    for row in drive:
        state = (row + W_hh.mv(state)).tanh()
    return state


def bptt_jacobian(hs, W_hh):
    # chain rule, newest step first
    J = torch.eye(hs.shape[1])
    for slope in (1 - hs * hs).flip(0):
        J = J @ (slope[:, None] * W_hh)
    return J


def rnn_parameter_count(n_x, n_h):
    return n_h * (n_x + n_h + 1)
