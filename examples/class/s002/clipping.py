import torch

def clip_gradients(parameters, max_norm):
    total = 0
    for p in parameters:
        if p.grad is not None:
            total += (p.grad**2).sum().item()
    total = total**0.5
    if total > max_norm:
        for p in parameters:
            if p.grad is not None:
                p.grad.data.mul_(max_norm/total)
    return total
