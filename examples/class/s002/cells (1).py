import torch

def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
    combined = torch.cat((x, h))
    f_t = torch.sigmoid(torch.matmul(W_f, combined) + b_f)
    i_t = torch.sigmoid(torch.matmul(W_i, combined) + b_i)
    g_t = torch.tanh(torch.matmul(W_c, combined) + b_c)
    o_t = torch.sigmoid(torch.matmul(W_o, combined) + b_o)
    c_t = f_t*c + i_t*g_t
    return o_t*torch.tanh(c_t), c_t

def gru_cell(x, h, W_z, W_r, W_h):
    z_t = torch.sigmoid(torch.matmul(W_z, torch.cat((h, x))))
    r_t = torch.sigmoid(torch.matmul(W_r, torch.cat((h, x))))
    n_t = torch.tanh(torch.matmul(W_h, torch.cat((r_t*h, x))))
    return (1 - z_t)*n_t + z_t*h   # from the pytorch docs

def lstm_parameter_count(n_x, n_h):
    one_gate = n_h*(n_x + n_h) + n_h
    return one_gate*4
