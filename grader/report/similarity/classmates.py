"""Pairs in a large group: those who share code that the others do not.

Only runs that few have count. Capping "few" keeps the search linear in the size of the group.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from .fingerprints import Work
from .pair import Pair, ranked

MIN_GROUP = 5  # in a smaller one, nothing tells what is usual
_MIN_SHARED = 60  # runs, about six lines
_MIN_TASKS = 2
_MIN_SHARE = 0.6
_FEW_AT_MOST = 20
_FORGET_EVERY = 50


class Group:
    def __init__(self) -> None:
        self.names: list[str] = []
        self._tasks: dict[str, int] = {}
        # For each member: a task's number in the high half of each entry, a run's hash in the low.
        self._runs: list[array[int]] = []
        # Runs that too many have for them ever to count.
        self._common: set[int] = set()

    def add(self, name: str, work: Work) -> None:
        numbers = {task: self._tasks.setdefault(task, len(self._tasks)) << 32 for task in work}
        runs = {numbers[task] | run for task, answer in work.items() for run in answer.runs}
        self.names.append(name)
        self._runs.append(array("q", runs - self._common))
        if len(self.names) % _FORGET_EVERY == 0:
            self._forget_common_runs()

    def _holders(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(np.concatenate([np.asarray(own) for own in self._runs]), return_counts=True)

    def _forget_common_runs(self) -> None:
        """Most of everyone's runs are common, so this keeps memory from growing with the class."""
        runs, holders = self._holders()
        common = set(runs[holders > _FEW_AT_MOST].tolist())
        self._common |= common
        for at, own in enumerate(self._runs):
            if not common.isdisjoint(own):
                self._runs[at] = array("q", (run for run in own if run not in common))

    def pairs(self, students: int) -> Iterator[Pair]:
        """The first `students` members are the class, and the rest are known solutions."""
        if len(self.names) < MIN_GROUP:
            return
        few = min(max(3, len(self.names) // 5), _FEW_AT_MOST)
        runs, holders = self._holders()
        sizes, shared_by, index = [], [], defaultdict(list)
        for member, own in enumerate(map(np.asarray, self._runs)):
            counts = holders[np.searchsorted(runs, own)]
            sizes.append(int((counts <= few).sum()))
            shared_by.append(own[(counts > 1) & (counts <= few)])
            for run in shared_by[-1].tolist():
                index[run].append(member)
        tasks = list(self._tasks)
        for one, own in enumerate(shared_by[:students]):
            for other, shared in Counter(at for run in own.tolist() for at in index[run] if at > one).items():
                share = shared / min(sizes[one], sizes[other])
                if shared >= _MIN_SHARED and share >= _MIN_SHARE:
                    where = Counter(
                        tasks[at] for at in (np.intersect1d(own, shared_by[other]) >> 32).tolist()
                    )
                    if len(where) >= min(_MIN_TASKS, len(tasks)):
                        yield Pair(
                            self.names[one], self.names[other], share, ranked(where), other >= students
                        )
