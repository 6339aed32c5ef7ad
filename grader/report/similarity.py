"""Pairs of submissions that share code which the rest of the class does not. It never changes a score.

Each answer becomes the sequence of its syntax nodes, so names, comments and layout play no part. Short
runs of nodes are hashed, and only runs that few students have count. Capping "few" keeps the search
linear in the size of the class.
"""

import ast
import warnings
import zlib
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

MIN_CLASS = 5  # in a smaller class, nothing tells what is usual
_RUN = 12  # nodes, about one line
_KEEP_ONE_IN = 2
_MIN_SHARED = 30  # kept runs, about six lines
_MIN_TASKS = 2
_MIN_SHARE = 0.6
_FEW_AT_MOST = 20  # students
_FORGET_EVERY = 50  # students

Definition = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    # Of the uncommon code in the submission that has less of it, the part that the other has too.
    share: float
    # Where it is, the most first.
    tasks: list[str]


class Similarity:
    def __init__(self) -> None:
        self.students: list[str] = []
        self._tasks: dict[str, int] = {}
        # For each student: a task's number in the high half of each entry, a run's hash in the low.
        self._runs: list[array[int]] = []
        # Runs that too many have for them ever to count.
        self._common: set[int] = set()

    def add(self, student: str, code: list[tuple[str, str]], tasks: list[str]) -> None:
        found = definitions(code)
        runs = set()
        for task in tasks:
            if (name := task.rpartition(".")[2]) in found:
                number = self._tasks.setdefault(task, len(self._tasks))
                runs |= {number << 32 | run for run in _hashed_runs(found[name][0])}
        if runs:
            self.students.append(student)
            self._runs.append(array("q", runs - self._common))
            if len(self.students) % _FORGET_EVERY == 0:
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

    def pairs(self) -> list[Pair]:
        if len(self.students) < MIN_CLASS:
            return []
        few = min(max(3, len(self.students) // 5), _FEW_AT_MOST)
        runs, holders = self._holders()
        sizes, shared_by, index = [], [], defaultdict(list)
        for student, own in enumerate(map(np.asarray, self._runs)):
            counts = holders[np.searchsorted(runs, own)]
            sizes.append(int((counts <= few).sum()))
            shared_by.append(own[(counts > 1) & (counts <= few)])
            for run in shared_by[-1].tolist():
                index[run].append(student)
        names, pairs = list(self._tasks), []
        for one, own in enumerate(shared_by):
            for other, shared in Counter(at for run in own.tolist() for at in index[run] if at > one).items():
                share = shared / min(sizes[one], sizes[other])
                if shared >= _MIN_SHARED and share >= _MIN_SHARE:
                    where = Counter((np.intersect1d(own, shared_by[other]) >> 32).tolist())
                    if len(where) >= min(_MIN_TASKS, len(names)):
                        tasks = [names[number] for number, _ in where.most_common()]
                        pairs.append(Pair(self.students[one], self.students[other], share, tasks))
        return sorted(pairs, key=lambda pair: (-pair.share, -len(pair.tasks), pair.first, pair.second))


def definitions(code: list[tuple[str, str]]) -> dict[str, tuple[Definition, str]]:
    """The last top-level definition of each name, with the source of the piece that holds it."""
    found: dict[str, tuple[Definition, str]] = {}
    for _, source in code:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        found |= {node.name: (node, source) for node in tree.body if isinstance(node, Definition)}
    return found


def excerpt(node: Definition, source: str) -> str:
    """A definition as it was typed, less the docstring that came with the stub."""
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    first = node.body[0]
    skipped = range(first.lineno, (first.end_lineno or 0) + 1) if _is_stub_text(first) else range(0)
    numbers = range(node.lineno, (node.end_lineno or 0) + 1)
    return "\n".join(lines[number - 1] for number in numbers if number not in skipped)


def _hashed_runs(node: Definition) -> set[int]:
    words = _words(node)
    runs = zip(*(words[start:] for start in range(_RUN)), strict=False)
    hashes = [zlib.crc32(" ".join(run).encode(errors="replace")) for run in runs]
    return {value for value in hashes if value % _KEEP_ONE_IN == 0}


def _words(top: Definition) -> list[str]:
    """This is the inner loop of the reports, so it avoids calls where it can."""
    words: list[str] = []
    # A stack, as a student's expression may be nested deeper than Python recurses.
    stack: list[Any] = [top]
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind is ast.Name:
            words.append("Name")
        elif kind is ast.Constant:
            is_number = isinstance(node.value, (int, float)) and node.value < 1e18
            words.append(repr(node.value) if is_number else "Constant")
        elif kind is ast.FunctionDef or kind is ast.ClassDef:
            stack += reversed(node.body)  # the signature is stub text
        elif isinstance(node, ast.AST) and not (kind in (ast.Raise, ast.Expr) and _is_stub_text(node)):
            words.append(node.attr if isinstance(node, ast.Attribute) else kind.__name__)
            for name in node._fields[::-1]:
                if type(child := getattr(node, name, None)) is list:
                    stack += child[::-1]
                elif name != "ctx":
                    stack.append(child)
    return words


def _is_stub_text(node: ast.AST) -> bool:
    if isinstance(node, ast.Raise):
        return any(isinstance(part, ast.Name) and part.id == "NotImplementedError" for part in ast.walk(node))
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
