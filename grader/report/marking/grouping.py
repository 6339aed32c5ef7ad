"""Putting like answers together: the same ones to be marked once, and near ones side by side."""

import re
import zlib
from collections import defaultdict
from itertools import pairwise

import numpy as np

from ...grades.values import fold
from .piles import Script

_FEATURES = 2048
_MOST_ALIKE = 12  # as many as can be read at a glance
_ALIKE = 0.8  # the cosine between two answers' words and pairs of words


def group(scripts: list[Script]) -> list[list[list[Script]]]:
    """Return sets of alike answers, the commonest first. Each answer is the list of those who gave it."""
    same = defaultdict(list)
    for script in sorted(scripts, key=lambda script: script.alias):
        answer = script.answer
        # "See my scan" is a different answer for each scan.
        files = answer.digest if answer.attachments else ""
        same[fold(answer.text).rstrip(". "), answer.code, files, answer.attention, answer.table].append(
            script
        )
    answers = sorted(same.values(), key=len, reverse=True)
    vectors = np.array([_vector(each[0].answer.text + " " + each[0].answer.code) for each in answers])
    likeness = vectors @ vectors.T
    has_files = np.array([bool(each[0].answer.attachments) for each in answers])
    left, sets, at = np.ones(len(answers), bool), [], 0
    while left.any():
        near = left & (likeness[at] >= _ALIKE) & ~has_files & ~has_files[at]
        nearest = sorted(np.flatnonzero(near).tolist(), key=likeness[at].tolist().__getitem__, reverse=True)
        members: list[int] = [at, *(other for other in nearest if other != at)]
        del members[_MOST_ALIKE:]
        sets.append([answers[member] for member in members])
        left[members] = False
        # The next set is the one nearest to this, so that the marker's mind need not jump.
        at = int(np.argmax(np.where(left, likeness[at], -1)))
    return sorted(sets, key=lambda answers: -sum(map(len, answers)))


def _vector(text: str) -> np.ndarray:
    words = re.findall(r"\w+|[<>=≤≥]+", text.casefold())
    vector = np.zeros(_FEATURES, np.float32)
    for feature in {*words, *map(" ".join, pairwise(words))}:
        vector[zlib.crc32(feature.encode(errors="replace")) % _FEATURES] = 1
    return vector / max(float(np.linalg.norm(vector)), 1)
