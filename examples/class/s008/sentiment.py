import torch
from torch import Tensor, nn
import torch
from torch import nn
import torch.nn.functional as F


class SentimentRNN(nn.Module):
    def __init__(self, vocab_size, embed_dim=64, hidden=64):
        super().__init__()
        self.embed = nn.Embedding(vocab_size, embed_dim)
        self.lstm = nn.LSTM(embed_dim, hidden, batch_first=True, bidirectional=True)
        self.head = nn.Linear(2 * hidden, 1)

    def forward(self, ids):
        packed = nn.utils.rnn.pack_sequence(list(self.embed(ids)))
        _, (h, _) = self.lstm(packed)
        front, back = self.head.weight[0].chunk(2)
        return h[0] @ front + h[1] @ back + self.head.bias
