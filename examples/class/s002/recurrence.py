import torch

def rnn_forward(xs, W_xh, W_hh, b):
    h = torch.zeros(W_hh.shape[0])
    for t in range(xs.shape[0]):
        h = torch.tanh(torch.matmul(W_xh, xs[t]) + torch.matmul(h, W_hh) + b)
    return h

def bptt_jacobian(hs, W_hh):
    result = torch.eye(W_hh.shape[0])
    for t in range(hs.shape[0]):
        result = torch.matmul(result, torch.matmul(torch.diag(1 - hs[t]**2), W_hh))
    return result

def rnn_parameter_count(n_x, n_h):
    # checked against nn.RNN
    return n_x*n_h + n_h**2 + 2*n_h
