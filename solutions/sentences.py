"""A small language for the character model to learn. There is nothing to fill in here.

    sentence = subject ["near" phrase] verb "."      the verb agrees with the subject, not with the phrase
    verb     = "sleep" | "sing" | ("see" | "hear" | "like") phrase
    phrase   = ("a" | "the") animal | ("two" | "the") animal "s"      and a subject is a phrase

That makes 44,400 sentences, such as "the cat near two dogs sees a pig."
"""

import random
import re
from collections.abc import Iterable

import torch
from torch import Tensor

# A line break stands before and after every sentence.
ALPHABET = "\n .acdeghiklnoprstw"
_ANIMALS = ["cat", "dog", "hen", "pig", "rat", "cow"]
_ALONE, _WITH_OBJECT = ["sleep", "sing"], ["see", "hear", "like"]


def encode(text: str) -> list[int]:
    """Return each character's place in ALPHABET.

    >>> encode("a cat")
    [3, 1, 4, 3, 17]
    """
    return [ALPHABET.index(character) for character in text]


def decode(ids: Iterable[int]) -> str:
    """Undo `encode`.

    >>> decode([3, 1, 4, 3, 17])
    'a cat'
    """
    return "".join(ALPHABET[index] for index in ids)


def is_sentence(text: str) -> bool:
    """Tell whether the grammar allows this text.

    >>> is_sentence("a cat near two dogs sleeps."), is_sentence("a cat near two dogs sleep.")
    (True, False)
    """
    animal = "|".join(_ANIMALS)
    one, many = f"(a|the) ({animal})", f"(two|the) ({animal})s"
    phrase = f"({one}|{many})"
    patterns = (
        rf"{subject}( near {phrase})? (({'|'.join(_ALONE)}){s}|({'|'.join(_WITH_OBJECT)}){s} {phrase})\."
        for subject, s in [(one, "s"), (many, "")]
    )
    return any(re.fullmatch(pattern, text) for pattern in patterns)


def random_sentence(draws: random.Random) -> str:
    def phrase() -> str:
        return draws.choice(["a {}", "the {}", "two {}s", "the {}s"]).format(draws.choice(_ANIMALS))

    subject, verb = phrase(), draws.choice(_ALONE + _WITH_OBJECT)
    near = f" near {phrase()}" if draws.random() < 0.5 else ""
    ending = "" if subject.endswith("s") else "s"
    return f"{subject}{near} {verb}{ending}{f' {phrase()}' if verb in _WITH_OBJECT else ''}."


def training_text(n: int, seed: int) -> Tensor:
    """Return ids of shape (n, 40). Each row is a line break, and then sentences, one a line."""
    draws = random.Random(seed)
    rows = ("".join("\n" + random_sentence(draws) for _ in range(4)) for _ in range(n))
    return torch.tensor([encode(row[:40]) for row in rows])
