"""Code as hashes, from which it cannot be read back, and the pairs that the search makes of them.

An answer becomes the sequence of its syntax nodes, so that names, comments and layout play no part, and
each short run of nodes is hashed. What a lazy copy keeps as well is hashed apart: lines, names and comments.
"""

import ast
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...kit.loader.definitions import Code, Definition, Node, find_definition, is_stub_text

RUN = 12  # nodes, about one line
# A comment of six words or more.
_COMMENT = re.compile(r"#\s*((?:\S+\s+){5,}\S+)")
_SHORTEST_LINE = 12  # characters

# Hashes by their kind: "runs", "lines", "names", "comments" or "mistakes".
Fingerprint = dict[str, frozenset[int]]
# By task.
Work = dict[str, Fingerprint]


@dataclass(frozen=True)
class Match:
    """What two answers to one task have in common."""

    task: str
    # Of the code that counts in whichever has less of it, the part that the other has too.
    share: float
    shared: Fingerprint


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    # As in a Match, over all tasks.
    share: float
    # The most telling first.
    matches: list[Match]
    # The second is no classmate, but the reference or a known solution.
    is_known: bool = False

    @property
    def close(self) -> int:
        """How many answers are nearly the same."""
        return sum(match.share >= 0.75 for match in self.matches)


def fingerprint(code: Code, tasks: Iterable[str], handed_out: Work | None = None) -> Work:
    """Leave out whatever was `handed_out`, such as the faulty program of a task that is a repair."""
    work = {}
    for task in tasks:
        found: dict[str, set[int]] = {}
        if definition := find_definition(code, task):
            for kind, text, _ in traits(definition):
                found.setdefault(kind, set()).add(hashed(text))
        given = (handed_out or {}).get(task, {})
        if own := {kind: new for kind in found if (new := frozenset(found[kind] - given.get(kind, set())))}:
            work[task] = own
    return work


def hashed(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def traits(definition: Definition) -> Iterator[tuple[str, str, int]]:
    """Yield the kind, the text and the line of all that is compared."""
    words, places, names = _words(definition.node)
    for start in range(len(words) - RUN + 1):
        yield "runs", " ".join(words[start : start + RUN]), places[start + RUN // 2]
    yield from (("names", name, line) for name, line in names.items())
    has_code = set(places)
    for number, line in definition.lines():
        if "#" in line and (comment := _COMMENT.search(line[:300])):
            yield "comments", " ".join(comment[1].split()), number
        if number in has_code and len(text := "".join(line.partition("#")[0].split())) >= _SHORTEST_LINE:
            yield "lines", text, number


def _words(top: Node) -> tuple[list[str], list[int], dict[str, int]]:
    """Return a word for each node, the line of each word, and the variables that are set.

    This is the inner loop, so it avoids calls where it can.
    """
    words, places, names, line = list[str](), list[int](), dict[str, int](), top.lineno
    # A stack, as a student's expression may be nested deeper than Python recurses.
    stack: list[Any] = [top]
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind is ast.Name:
            words.append("Name")
            if type(node.ctx) is ast.Store:
                names.setdefault(node.id, node.lineno)
        elif kind is ast.Constant:
            is_number = isinstance(node.value, (int, float)) and node.value < 1e18
            words.append(repr(node.value) if is_number else "Constant")
        elif kind is ast.FunctionDef or kind is ast.ClassDef:
            stack += reversed(node.body)  # the signature is stub text
            continue
        elif isinstance(node, ast.AST) and not (kind in (ast.Raise, ast.Expr) and is_stub_text(node)):
            words.append(node.attr if isinstance(node, ast.Attribute) else kind.__name__)
            for name in node._fields[::-1]:
                if type(child := getattr(node, name, None)) is list:
                    stack += child[::-1]
                elif name != "ctx" and child is not None:
                    stack.append(child)
        else:
            continue
        places.append(line := getattr(node, "lineno", line))
    return words, places, names
