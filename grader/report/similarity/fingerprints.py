"""Code as hashes, from which it cannot be read back.

An answer becomes the sequence of its syntax nodes, so that names, comments and layout play no part, and
each short run of nodes is hashed. Comments are hashed apart: nobody writes another's sentence by chance.
"""

import ast
import re
import zlib
from collections.abc import Iterable
from typing import Any

import msgspec

from ...kit.loader.definitions import Code, Node, find_definition, is_stub_text

_RUN = 12  # nodes, about one line
# A comment of six words or more.
_COMMENT = re.compile(r"#\s*((?:\S+\s+){5,}\S+)")


class Fingerprint(msgspec.Struct, omit_defaults=True):
    runs: frozenset[int] = frozenset()
    comments: frozenset[int] = frozenset()

    def without(self, other: "Fingerprint | None") -> "Fingerprint":
        return Fingerprint(self.runs - other.runs, self.comments - other.comments) if other else self


# By task.
Work = dict[str, Fingerprint]


def fingerprint(code: Code, tasks: Iterable[str], handed_out: Work | None = None) -> Work:
    """Leave out whatever was `handed_out`, such as the faulty program of a task that is a repair."""
    work = {}
    for task in tasks:
        if definition := find_definition(code, task):
            words = _words(definition.node)
            runs = zip(*(words[start:] for start in range(_RUN)), strict=False)
            comments = (_COMMENT.search(line[:300]) for _, line in definition.lines() if "#" in line)
            whole = Fingerprint(_hashes(runs), _hashes(found[1].split() for found in comments if found))
            own = whole.without((handed_out or {}).get(task))
            if own.runs or own.comments:
                work[task] = own
    return work


def _hashes(texts: Iterable[Iterable[str]]) -> frozenset[int]:
    return frozenset(zlib.crc32(" ".join(words).encode(errors="replace")) for words in texts)


def _words(top: Node) -> list[str]:
    """This is the inner loop, so it avoids calls where it can."""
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
        elif isinstance(node, ast.AST) and not (kind in (ast.Raise, ast.Expr) and is_stub_text(node)):
            words.append(node.attr if isinstance(node, ast.Attribute) else kind.__name__)
            for name in node._fields[::-1]:
                if type(child := getattr(node, name, None)) is list:
                    stack += child[::-1]
                elif name != "ctx":
                    stack.append(child)
    return words
