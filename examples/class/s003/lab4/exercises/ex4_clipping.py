from collections.abc import Sequence
import torch
from torch import Tensor, nn
from .clipping import clip_gradients
from .memory import Reader, accuracy, memory_task, train_reader

CLIPPING_EXPLANATION = ""
import torch
from torch import nn
import torch.nn.functional as F


def train_clipped(model, x, target, max_norm=1.0, steps=400, lr=0.005):
    opt = torch.optim.Adam(model.parameters(), lr=lr)

    def clip(optimizer, args, kwargs):
        nn.utils.clip_grad_norm_(model.parameters(), max_norm)

    opt.register_step_pre_hook(clip)
    for _ in range(steps):
        opt.zero_grad()
        F.binary_cross_entropy_with_logits(model(x), target).backward()
        opt.step()


import torch
from torch import nn
import torch.nn.functional as F
from .memory import Reader, memory_task, train_reader, accuracy


def compare_clipping(seeds, length=50, n=2000, steps=400, max_norm=1.0):
    seeds = list(seeds)

    def run(seed, limit):
        torch.manual_seed(seed)
        model = Reader(nn.RNN)
        train_clipped(model, *memory_task(length, n, 0), limit, steps)
        return accuracy(model, *memory_task(length, n, 1))

    return {
        arm: [run(s, limit) for s in seeds] for arm, limit in (("clipped", max_norm), ("plain", float("inf")))
    }


def clipping_findings() -> dict[str, str | list[str]]:
    return {"outcome": ["both"], "effect": {"can_be_idle", "tames_spikes"}, "faded": "same_share"}
