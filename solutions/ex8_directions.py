"""Exercise 8: when does reading a review in two directions beat reading it in one?"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .reviews import WORDS, make_reviews, teach

# In your own words: where did the second direction help, where did it not, and why?
DIRECTION_EXPLANATION = ""


class ReviewReader(nn.Module):
    """Map token ids (N, T), all of one length, to logits (N,), reading in one direction or in two.

    It has three layers, under these names: `embed`, an nn.Embedding with `embed_dim` numbers for each
    of `vocab_size` tokens (0 is a token like any other); `lstm`, a one-layer nn.LSTM with `hidden` units
    a direction (either `batch_first` setting); and `head`, one nn.Linear with a bias. The head reads the
    hidden state that each direction has after the whole review; two are joined, forward first.
    Gradients must reach all three layers. Keep no state between calls, and leave the input unchanged.

    Range: N, T and every size are at least 1, ids are from 0 to vocab_size - 1, and a logit may be of any
    size. Keep the defaults.

    >>> ReviewReader(vocab_size=10, bidirectional=False)(torch.tensor([[4, 0, 9]])).shape
    torch.Size([1])
    """

    def __init__(self, vocab_size: int, bidirectional: bool, embed_dim: int = 8, hidden: int = 16) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.embed = nn.Embedding(vocab_size, embed_dim)
        self.lstm = nn.LSTM(embed_dim, hidden, batch_first=True, bidirectional=bidirectional)
        self.head = nn.Linear(2 * hidden if bidirectional else hidden, 1)
        # END SOLUTION

    def forward(self, tokens: Tensor) -> Tensor:
        # BEGIN SOLUTION
        _, (final, _) = self.lstm(self.embed(tokens))
        return self.head(torch.cat(list(final), dim=1))[:, 0]
        # END SOLUTION


def direction_accuracies(
    place: str, seeds: Sequence[int], length: int = 15, n: int = 1024, steps: int = 100
) -> dict[str, list[float]]:
    """Return {"one_way": [...], "two_way": [...]}: test accuracies, one for each seed, in order.

    For each seed and each of the two models: call torch.manual_seed(seed), make a new ReviewReader for
    WORDS with the default sizes, `teach` it for `steps` updates on make_reviews(place, length, n, seed=0),
    and test it on make_reviews(place, length, n, seed=1). Its accuracy is the share, from 0 to 1, of
    reviews where logit > 0 agrees with the label. Train in this process, and leave `seeds` unchanged.

    Range: there is at least one seed, each 0 or more, and length, n and steps are at least 1. Keep the
    defaults.

    >>> found = direction_accuracies("last", seeds=[0, 1], length=1, n=8, steps=1)
    >>> len(found["one_way"]), len(found["two_way"])
    (2, 2)
    """
    # BEGIN SOLUTION
    training = make_reviews(place, length, n, seed=0)
    tokens, labels = make_reviews(place, length, n, seed=1)
    found: dict[str, list[float]] = {"one_way": [], "two_way": []}
    for seed in seeds:
        for arm, bidirectional in {"one_way": False, "two_way": True}.items():
            torch.manual_seed(seed)
            model = ReviewReader(len(WORDS), bidirectional)
            teach(model, *training, steps)
            found[arm].append(((model(tokens) > 0) == labels).float().mean().item())
    return found
    # END SOLUTION


def direction_findings() -> dict[str, str | list[str]]:
    """Return what you conclude from five seeds of each model, as {question: option}.

    `python -m exercises.ex8_directions` runs the experiment. A model has "learned" when its median test
    accuracy over the seeds is at least 90%. Where a question says "all that hold", give a list.
    A question earns its share only when exactly the right options are chosen.

    one_way: With the verdict in which places did the one-way model learn? Choose all that hold.
        first: In the first sentence.
        middle: In the middle sentence.
        last: In the last sentence.

    two_way: With the verdict in which places did the two-way model learn? Choose all that hold.
        first: In the first sentence.
        middle: In the middle sentence.
        last: In the last sentence.

    cause: What best explains where the two models differ? Choose one.
        more_words: The two-way model reads words that the one-way model never gets to see.
        more_weights: The two-way model has about twice the weights, so it can store more of the review.
        shorter_path: A verdict can lie few steps from a final state in one model, and many in the other.
        negation: Only a model that reads backwards can connect "not" with the word after it.

    failure: A model ends near 50% after these 100 updates. What does that show? Choose one.
        unable: No weights exist with which that model could solve the task.
        not_found_yet: This much training did not find the signal, which says little about longer training.
        half_understood: The model has understood half of the verdicts.
        noisy_labels: With the verdict in that place, the words do not determine the label.

    >>> sorted(direction_findings())
    ['cause', 'failure', 'one_way', 'two_way']
    """
    # BEGIN SOLUTION
    return {
        "one_way": "last",
        "two_way": ["first", "last"],
        "cause": "shorter_path",
        "failure": "not_found_yet",
    }
    # END SOLUTION


if __name__ == "__main__":
    from . import deeper_lab

    deeper_lab.main(deeper_lab.direction_experiment, globals())
