"""Pairs in a group: those who share, function by function, what the others do not.

A trait counts for more the fewer have it, and for nothing if more than a few do. Capping "few" keeps the
search linear in the size of the group.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from .fingerprints import RUN, Match, Pair, Work

MIN_GROUP = 5  # in a smaller one, nothing tells what is usual
# What a trait that two have alone is worth, in lines of code.
_WORTH = {"runs": 1 / RUN, "lines": 0.5, "names": 0.25, "comments": 0.5, "mistakes": 1.0}
# What any function may share by chance, and how much more in all makes a pair.
_BY_CHANCE, _ENOUGH = 0.3, 2.0
# In a group below this size, it is less of a surprise that nobody else has a trait.
_LARGE = 50
# In one below this size a usual answer can pass for rare, so it takes more, or most of the whole work.
_SMALL, _MOSTLY = 24, 0.6
_FEW_AT_MOST = 20
_HASH = 2**32


class Group:
    def __init__(self) -> None:
        self.names: list[str] = []
        # A number for each task and kind of trait.
        self._slots: dict[tuple[str, str], int] = {}
        # For each member: a slot in the high half of each entry, and a trait's hash in the low.
        self._traits: list[np.ndarray] = []
        # Those that too many have for them ever to count.
        self._common = np.empty(0, np.int64)

    def add(self, name: str, work: Work) -> None:
        traits = [
            self._slots.setdefault((task, kind), len(self._slots)) * _HASH + np.fromiter(hashes, np.int64)
            for task in work
            for kind, hashes in work[task].items()
        ]
        self.names.append(name)
        self._traits.append(np.setdiff1d(np.concatenate([self._common[:0], *traits]), self._common, True))
        if len(self.names).bit_count() == 1:  # at each doubling, so that all of them together stay linear
            self._forget_common_traits()

    def _forget_common_traits(self) -> None:
        """Most of everyone's traits are common, so this keeps memory from growing with the class."""
        traits, holders = np.unique(np.concatenate(self._traits), return_counts=True)
        self._common = np.union1d(self._common, traits[holders > _FEW_AT_MOST])
        self._traits = [own[~np.isin(own, self._common)] for own in self._traits]

    def pairs(self, students: int) -> Iterator[Pair]:
        """The first `students` members are the class, and the rest are known solutions."""
        if (size := len(self.names)) < MIN_GROUP:
            return
        self._forget_common_traits()
        traits, holders = np.unique(np.concatenate(self._traits), return_counts=True)
        rarity = np.log(size / np.maximum(holders - 1, 1)) / np.log(max(size, _LARGE))
        rarity[holders > min(max(3, size // 5), _FEW_AT_MOST)] = 0
        weights = rarity * np.array([_WORTH[kind] for _, kind in self._slots])[traits // _HASH]
        # From here on a trait is its place in `traits`.
        owned = [np.searchsorted(traits, own) for own in self._traits]
        totals = [np.bincount(traits[own] // _HASH, weights[own], len(self._slots)) for own in owned]
        shareable, index = [own[(holders[own] > 1) & (weights[own] > 0)] for own in owned], defaultdict(list)
        for member, own in enumerate(shareable):
            for trait in own.tolist():
                index[trait].append(member)
        for one, own in enumerate(shareable[:students]):
            at_most = defaultdict[int, float](float)
            for trait, weight in zip(own.tolist(), weights[own].tolist(), strict=True):
                for other in index[trait]:
                    at_most[other] += weight
            for other in (other for other in at_most if other > one and at_most[other] >= _ENOUGH):
                both, least = np.intersect1d(own, shareable[other]), np.minimum(totals[one], totals[other])
                if found := self._weigh(traits[both], weights[both], least):
                    yield Pair(self.names[one], self.names[other], *found, other >= students)

    def _weigh(
        self, both: np.ndarray, weights: np.ndarray, least: np.ndarray
    ) -> tuple[float, list[Match]] | None:
        """Return a pair's share and matches, if they are enough.

        Two long answers have some rare things in common by chance, and a copy has nearly all. So what a
        function shares counts by the cube of the part that is shared.
        """
        sums = np.bincount(both // _HASH, weights, len(self._slots))
        code = {task: slot for (task, kind), slot in self._slots.items() if kind == "runs"}
        shares = {task: float(sums[slot] / least[slot]) for task, slot in code.items() if sums[slot]}
        evidence = defaultdict[str, float](float)
        for (task, _), slot in self._slots.items():
            evidence[task] += sums[slot] * shares.get(task, 0) ** 3
        tasks, slots = sorted(evidence, key=lambda task: -evidence[task]), list(code.values())
        share = float(sums[slots].sum() / (least[slots].sum() or 1))
        doubt = 1 if share >= _MOSTLY else max(1, _SMALL / len(self.names)) ** 2
        if sum(max(0, each - _BY_CHANCE) for each in evidence.values()) < _ENOUGH * doubt:
            return None
        shared: Work = {task: {} for task in tasks}
        for (task, kind), slot in self._slots.items():
            if sums[slot]:
                shared[task][kind] = frozenset((both[both // _HASH == slot] % _HASH).tolist())
        matches = [Match(task, shares.get(task, 0), shared[task]) for task in tasks if shared[task]]
        return share, matches
