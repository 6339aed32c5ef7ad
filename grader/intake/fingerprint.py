"""Telling that an entry has not changed, without the cost of making sense of it."""

import hashlib

import msgspec

from .handin import HandIn
from .limits import Unreadable
from .walk import Walk

# Beyond this, reading the entry properly is cheaper, as that passes over large files.
_MOST_BYTES = 8 * 2**20


def fingerprint(hand_in: HandIn) -> str | None:
    """A digest of every byte and name that intake can see. None where some could not be read."""
    walk, left = Walk(), _MOST_BYTES
    for age, attempt in enumerate(hand_in.attempts):
        walk.add(attempt.items, age)
    times = [attempt.time for attempt in hand_in.attempts]
    facts = hand_in.origin, hand_in.notes, times, [str(fault) for fault in walk.faults]
    digest = hashlib.sha256(msgspec.json.encode(facts))
    for found in (*walk.code, *walk.timestamps, *walk.saved, *walk.others):
        try:
            content = found.file.read(left)
        except Unreadable:
            return None
        left -= len(content)
        digest.update(ascii((found.path, found.age, len(content))).encode() + content)
    return digest.hexdigest()
