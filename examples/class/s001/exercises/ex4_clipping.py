from copy import deepcopy

import torch
from torch import nn

from .memory import Reader, accuracy, memory_task, train_reader

CLIPPING_EXPLANATION = "Hardly: both arms learned. Clipping guards against spikes, and cannot revive a gradient that has faded."


def train_clipped(model, x, target, max_norm=1.0, steps=400, lr=0.005):
    train_reader(model, x, target, steps, lr, lambda: nn.utils.clip_grad_norm_(model.parameters(), max_norm))


def compare_clipping(seeds, length=50, n=2000, steps=400, max_norm=1.0):
    train, test = (memory_task(length, n, s) for s in (0, 1))
    out = dict(plain=[], clipped=[])
    for seed in seeds:
        torch.manual_seed(seed)
        net = Reader(nn.RNN)
        twin = deepcopy(net)
        train_clipped(twin, *train, max_norm, steps)
        train_reader(net, *train, steps)
        out["plain"] += [accuracy(net, *test)]
        out["clipped"] += [accuracy(twin, *test)]
    return out


def clipping_findings():
    return dict(outcome="both", effect=["can_be_idle", "tames_spikes"], faded="same_share")
