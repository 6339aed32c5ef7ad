"""Putting like answers together: the same ones to be marked once, and near ones side by side."""

import re
import zlib
from array import array
from collections import Counter, defaultdict
from itertools import chain, pairwise

from ..grades.values import fold
from .piles import Script

_MOST_ALIKE = 12  # as many as can be read at a glance
_ALIKE = 0.8  # the cosine between two answers' words and pairs of words
# An answer is compared only with so many of those that share each of so many of its rarest features.
_RAREST, _CANDIDATES = 8, 16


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
    """Share the texts' numbers out into sets. The work for each text has a bound, however many there are."""
    features = list(map(_features, texts))
    counts = Counter(chain.from_iterable(features))
    holders: dict[int, list[int]] = defaultdict(list)
    for at in reversed(range(len(texts))):
        for feature in features[at]:
            if counts[feature] > 1:
                holders[feature].append(at)
    is_placed, sets = [False] * len(texts), []

    def neighbours(at: int) -> list[tuple[float, int]]:
        own, found = set(features[at]), set[int]()
        for feature in sorted(filter(holders.get, own), key=lambda each: (counts[each], each))[:_RAREST]:
            waiting, live = holders[feature], list[int]()
            # One that has been placed is dropped as it is met, and so is never met again.
            while waiting and len(live) < _CANDIDATES:
                if not is_placed[other := waiting.pop()]:
                    live.append(other)
            waiting += reversed(live)
            found.update(live)
        shared = ((len(own.intersection(features[other])), other) for other in sorted(found))
        cosines = ((size / (len(own) * len(features[other])) ** 0.5, other) for size, other in shared)
        return sorted(cosines, key=lambda each: -each[0])

    for at in range(len(texts)):
        while not is_placed[at]:
            is_placed[at] = True
            near = neighbours(at)
            sets.append([at, *(other for cosine, other in near[: _MOST_ALIKE - 1] if cosine >= _ALIKE)])
            for member in sets[-1]:
                is_placed[member] = True
            # The next set is the one nearest to this, so that the marker's mind need not jump.
            at = next((other for _, other in near if not is_placed[other]), at)
    return sets


def _features(text: str) -> "array[int]":
    words = re.findall(r"\w+|[<>=≤≥]+", text.casefold())
    return array(
        "I", {zlib.crc32(each.encode(errors="replace")) for each in {*words, *map(" ".join, pairwise(words))}}
    )
