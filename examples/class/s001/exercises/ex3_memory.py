import torch
from torch import nn

from exercises.memory import Reader, accuracy, memory_task, train_reader

MEMORY_EXPLANATION = """None was reliable, and most runs stayed at chance. The open forget gate did best, because
sigmoid(3) = 0.95 lets some gradient reach step 1. Five seeds are too few to rank the other two."""
CELLS = {"lstm": nn.LSTM, "lstm_open": nn.LSTM, "gru": nn.GRU}


def set_forget_bias(lstm, value):
    for bias in (lstm.bias_ih_l0, lstm.bias_hh_l0):
        bias.data.view(4, -1)[1] = value / 2


def memory_accuracies(kind, seeds, length=200, n=2000, steps=400):
    def one_run(seed):
        torch.manual_seed(seed)
        net = Reader(CELLS[kind])
        if kind == "lstm_open":
            set_forget_bias(net.rnn, 3)
        train_reader(net, *memory_task(length, n, 0), steps)
        return accuracy(net, *memory_task(length, n, 1))

    return [one_run(seed) for seed in seeds]


def reliability(accuracies, threshold=0.9):
    return len([a for a in accuracies if a >= threshold]) / len(accuracies)


def memory_findings():
    return dict(learned="some", failures="guessing", forget_bias="reaches_back", evidence=["b_is_able", "start_matters"])
