"""A model that writes, one character at a time."""

import torch
from torch import Tensor, nn


class CharModel(nn.Module):
    """Map ids (N, T) to logits (N, T, vocab_size): at each position, a score for every possible next id.

    It has three layers, under these names: `embed`, an nn.Embedding with `embed_dim` numbers for each
    of `vocab_size` ids (0 is an id like any other); `lstm`, an nn.LSTM with one layer, one direction and
    `hidden` units (either `batch_first` setting); and `head`, one nn.Linear with a bias, which reads the
    hidden state at every position. Logits are not squashed. Gradients must reach all three layers.
    Keep no state between calls, and leave the input unchanged.

    Range: N, T and every size are at least 1, ids are from 0 to vocab_size - 1, and a logit may be of any
    size. Keep the defaults.

    >>> CharModel(vocab_size=10)(torch.tensor([[4, 0, 9]])).shape
    torch.Size([1, 3, 10])
    """

    def __init__(self, vocab_size: int, embed_dim: int = 16, hidden: int = 64) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.embed = nn.Embedding(vocab_size, embed_dim)
        self.lstm = nn.LSTM(embed_dim, hidden, batch_first=True)
        self.head = nn.Linear(hidden, vocab_size)
        # END SOLUTION

    def forward(self, ids: Tensor) -> Tensor:
        # BEGIN SOLUTION
        states, _ = self.lstm(self.embed(ids))
        return self.head(states)
        # END SOLUTION


def next_token_loss(logits: Tensor, ids: Tensor) -> Tensor:
    """Return the mean cross-entropy of the logits at each position t against the id at t + 1.

    Shapes: logits (N, T, vocab_size) and ids (N, T), with T at least 2; the result is a 0-d tensor.
    The mean is over all rows, and all positions that have a next id. Every id counts, 0 too.
    Gradients must reach the logits, so stay in torch. Leave the arguments unchanged.

    Range: N is at least 1, vocab_size at least 2, and the logits are from -40 to 40.

    >>> logits = torch.tensor([[[0., 0.], [9., -9.]]])
    >>> next_token_loss(logits, torch.tensor([[0, 1]]))  # one guess, at even odds: log 2
    tensor(0.6931)
    """
    # BEGIN SOLUTION
    guesses, following = logits[:, :-1], ids[:, 1:]
    return nn.functional.cross_entropy(guesses.flatten(end_dim=1), following.flatten())
    # END SOLUTION


def generate(model: nn.Module, start: list[int], length: int, temperature: float = 0.0) -> list[int]:
    """Return a list of `length` new ids that follow the non-empty list `start`, without `start` itself.

    Each id is chosen from the model's logits for the next position, given all ids so far. At
    temperature 0 it is the likeliest. At any other, it is drawn from
    softmax(logits / temperature), over all the ids. No id ends the text early.
    `model` is any module that maps ids (N, T) to logits (N, T, vocab_size): call it, and not its layers.
    Any source of random numbers will do, but every id and every call needs a fresh draw, so set no
    seed here. Leave `start` and the model's weights unchanged.

    Range: start has from 1 to 530 ids, length is from 1 to 140, temperature is 0 or from 0.005 to 3, and
    the logits are from -60 to 45. Keep the defaults.

    >>> count_on = lambda ids: nn.functional.one_hot((ids + 1) % 4, 4).float()
    >>> generate(count_on, start=[0, 1], length=5)
    [2, 3, 0, 1, 2]
    """
    # BEGIN SOLUTION
    ids = list(start)
    for _ in range(length):
        logits = model(torch.tensor([ids]))[0, -1]
        if temperature == 0:
            chosen = logits.argmax()
        else:
            chosen = torch.multinomial(torch.softmax(logits / temperature, dim=0), 1)
        ids.append(int(chosen))
    return ids[len(start) :]
    # END SOLUTION
