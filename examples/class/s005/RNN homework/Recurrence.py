import torch

def rnn_forward(xs, W_xh, W_hh, b):
    h = torch.zeros(b.shape)
    for x in xs:
        h = torch.tanh(W_xh.mv(x) + W_hh.mv(h) + b)
        print("h =", h)
    return h

# try it out
xs = torch.load("my_test_inputs.pt")
print(rnn_forward(xs, torch.ones(2, 3), torch.eye(2), torch.zeros(2)))

def bptt_jacobian(hs, W_hh):
    step = torch.diag(1 - hs[-1] ** 2).mm(W_hh)
    return step if len(hs) == 1 else step.mm(bptt_jacobian(hs[:-1], W_hh))

def rnn_parameter_count(n_x, n_h):
    return (n_x + n_h + 1) * n_h

n = int(input("hidden size? "))
print(rnn_parameter_count(1, n))
