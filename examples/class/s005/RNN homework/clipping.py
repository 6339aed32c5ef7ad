import math
from collections.abc import Iterable
import torch
from torch import Tensor
import torch
from torch import nn
import torch.nn.functional as F
from torch.nn.utils import parameters_to_vector


def clip_gradients(parameters, max_norm):
    ps = [p for p in parameters if p.grad is not None]
    if not ps:
        return torch.tensor(0.0)
    flat = parameters_to_vector([p.grad.contiguous() for p in ps])
    total = flat.norm()
    if total > max_norm:
        for p, part in zip(ps, (flat * (max_norm / total)).split([p.numel() for p in ps])):
            p.grad = part.view_as(p)
    return total
