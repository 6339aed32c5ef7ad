"""Reading a review in both directions."""

import torch
from torch import Tensor, nn


class SentimentRNN(nn.Module):
    """Map token ids (N, T), all of one length and without padding, to logits (N,).

    It has three layers, under these names: `embed`, an nn.Embedding with `embed_dim` numbers for each
    of `vocab_size` tokens (0 is a token like any other); `lstm`, a one-layer bidirectional nn.LSTM with
    `hidden` units a direction (either `batch_first` setting); and `head`, one nn.Linear with a bias.
    The head reads the two directions' final hidden states, joined, forward first. A direction's final
    state is the one it has after reading the whole review. Gradients must reach all three layers.
    Keep no state between calls, and leave the input unchanged.

    Range: N, T and every size are at least 1, ids are from 0 to vocab_size - 1, and a logit may be of any
    size. Keep the defaults.

    >>> SentimentRNN(vocab_size=10, embed_dim=3, hidden=4)(torch.tensor([[4, 0, 9]])).shape
    torch.Size([1])
    """

    def __init__(self, vocab_size: int, embed_dim: int = 64, hidden: int = 64) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.embed = nn.Embedding(vocab_size, embed_dim)
        self.lstm = nn.LSTM(embed_dim, hidden, batch_first=True, bidirectional=True)
        self.head = nn.Linear(2 * hidden, 1)
        # END SOLUTION

    def forward(self, tokens: Tensor) -> Tensor:
        # BEGIN SOLUTION
        # Not the last output: at the last position the backward direction has read one token only.
        _, (final, _) = self.lstm(self.embed(tokens))
        both = torch.cat([final[0], final[1]], dim=1)  # checkpoint: the two final states, joined
        return self.head(both).squeeze(-1)
        # END SOLUTION
