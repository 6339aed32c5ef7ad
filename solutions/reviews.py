"""Film reviews from a small grammar, and a loop that trains on them. There is nothing to fill in here.

    review  = one verdict among many remarks
    verdict = "it was" ("very" | "not") ("good" | "great" | "bad" | "dull")
    remark  = ("we" | "they" | "friends") ("saw" | "booked" | "discussed") "it" ("today" | "twice" | "late")

A review is favourable if its verdict is: "it was not dull" counts as praise. Remarks say nothing.
"""

import random

import torch
from torch import Tensor, nn

_VERDICT = [["it"], ["was"], ["very", "not"], ["good", "great", "bad", "dull"]]
_REMARK = [["we", "they", "friends"], ["saw", "booked", "discussed"], ["it"], ["today", "twice", "late"]]
WORDS = sorted({word for choices in _VERDICT + _REMARK for word in choices})
PLACES = ("first", "middle", "last")


def make_reviews(place: str, length: int, n: int, seed: int) -> tuple[Tensor, Tensor]:
    """Return n reviews of `length` sentences, with the verdict "first", in the "middle" or "last".

    The result is (tokens, labels): places in WORDS, shape (n, 4 * length), and 1.0 for a favourable
    review or else 0.0, shape (n,). torch's random state is left alone.

    >>> tokens, labels = make_reviews("first", length=2, n=1, seed=0)
    >>> " ".join(WORDS[token] for token in tokens[0]), labels
    ('it was very bad friends booked it twice', tensor([0.]))
    """
    at = {"first": 0, "middle": length // 2, "last": length - 1}[place]
    draws = random.Random(seed)
    tokens, labels = [], []
    for _ in range(n):
        words = [draws.choice(slot) for k in range(length) for slot in (_VERDICT if k == at else _REMARK)]
        tokens.append([WORDS.index(word) for word in words])
        labels.append(float(("good" in words or "great" in words) != ("not" in words)))
    return torch.tensor(tokens), torch.tensor(labels)


def teach(model: nn.Module, tokens: Tensor, labels: Tensor, steps: int) -> None:
    """Train a model that maps tokens to logits, in place: `steps` updates, on 32 reviews each, in turn."""
    adam = torch.optim.Adam(model.parameters(), lr=0.01)
    batches = torch.arange(len(tokens)).split(32)
    for step in range(steps):
        rows = batches[step % len(batches)]
        model.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(tokens[rows]), labels[rows]).backward()
        adam.step()
