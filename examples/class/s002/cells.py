import torch

def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
    raise NotImplementedError

def gru_cell(x, h, W_z, W_r, W_h):
    raise NotImplementedError
