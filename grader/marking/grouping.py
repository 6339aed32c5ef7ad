"""Putting like answers together: the same ones to be marked once, and near ones side by side."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from ..grades.values import fold
from .piles import Script

_MOST_ALIKE = 12  # as many as can be read at a glance
_ALIKE = 0.8  # the cosine between two answers' words and pairs of words


def words_of(script: Script) -> tuple[str, ...]:
    """Equal for answers that differ only in case and spacing. "See my scan" differs with each scan."""
    text, code, *_ = script.shown
    return fold(text).rstrip(". "), code, script.digest if script.attachments else ""


def group(scripts: list[Script]) -> list[list[list[Script]]]:
    """Return sets of alike answers, the commonest first. Each answer is the list of those who gave it."""
    same = defaultdict(list)
    for script in sorted(scripts, key=lambda script: script.alias):
        same[words_of(script), script.shown[2:]].append(script)
    answers = sorted(same.values(), key=len, reverse=True)
    sets = alike(["" if each[0].attachments else " ".join(each[0].shown[:2]) for each in answers])
    return sorted(([answers[at] for at in each] for each in sets), key=lambda each: -sum(map(len, each)))


def alike(texts: list[str]) -> list[list[int]]:
    """Share the texts' numbers out into sets."""
    having, sizes = defaultdict(list), np.ones(len(texts))
    for at, features in enumerate(map(_features, texts)):
        sizes[at] = len(features) or 1
        for feature in features:
            having[feature].append(at)
    holders = {feature: np.array(found) for feature, found in having.items() if len(found) > 1}
    is_free, sets, at = np.ones(len(texts), bool), [], 0
    while is_free.any():
        sharing = [np.array([at]), *(holders[feature] for feature in _features(texts[at]) & holders.keys())]
        shared = np.bincount(np.concatenate(sharing), minlength=len(texts))
        is_free[at], cosines = False, shared / np.sqrt(sizes * sizes[at])
        near = np.flatnonzero(is_free & (cosines >= _ALIKE))
        sets.append([at, *sorted(near.tolist(), key=lambda other: -cosines[other])[: _MOST_ALIKE - 1]])
        is_free[sets[-1]] = False
        # The next set is the one nearest to this, so that the marker's mind need not jump.
        at = int(np.where(is_free, cosines, -1).argmax())
    return sets


def _features(text: str) -> set[str]:
    words = re.findall(r"\w+|[<>=≤≥]+", text.casefold())
    return {*words, *map(" ".join, pairwise(words))}
