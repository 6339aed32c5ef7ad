import torch
import torch.nn as nn

from .memory import Reader, accuracy, memory_task, train_reader

MEMORY_EXPLANATION = "The LSTM has gates so it remembers. With bias 3 it forgets the noise faster."


def set_forget_bias(lstm, value):
    k = lstm.hidden_size
    for name, tensor in lstm.named_parameters():
        if "bias" in name:
            nn.init.constant_(tensor[k:k + k], value)


def memory_accuracies(kind, seeds, length=200, n=2000, steps=400):
    found = []
    data, labels = memory_task(length, n, seed=0)
    for s in seeds:
        torch.manual_seed(s)
        net = Reader(nn.LSTM if kind.startswith("lstm") else nn.GRU)
        if kind.endswith("_open"):
            set_forget_bias(net.rnn, 3.0)
        train_reader(net, data, labels, steps=steps)
        found.append(accuracy(net, data, labels))
    return found


def memory_findings():
    return {"learned": "some", "failures": "guessing", "forget_bias": "wipes_noise", "evidence": ["a_is_better"]}
