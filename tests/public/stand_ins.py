"""What a student's own checks use in place of an earlier answer that they have not copied in.

It is built on torch's ready-made cell, so it would earn nothing as an answer to the first homework.
"""

import torch


def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
    if x.ndim != 1 or h.ndim != 1:
        raise ValueError("lstm_cell takes one vector at a time")
    W, b = torch.cat([W_i, W_f, W_c, W_o]), torch.cat([b_i, b_f, b_c, b_o])
    h, c = torch.lstm_cell(torch.cat([h, x])[None], (h[None], c[None]), W, W.new_zeros(len(W), len(h)), b)
    return h[0], c[0]
