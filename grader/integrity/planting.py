"""A definition as it is printed in a quiz, and the changes of one line that may be planted in it."""

import ast
import contextlib
import difflib
import io
import random
import re
import tokenize
from collections.abc import Collection, Iterator
from typing import Any

from ..kit.diagnosis.mutator import Tree
from ..kit.loader.definitions import Node

Lines = dict[int, str]  # source by line number
_TOKEN = re.compile(r"\s*(?:[\w.]+|\S)")


def bare_lines(source: list[str], node: Node) -> Lines:
    """Return every line of a definition, less its comments."""
    first = min(item.lineno for item in [node, *node.decorator_list])
    lines = dict(enumerate(source[first - 1 : node.end_lineno], first))
    for token in tokenize.generate_tokens(io.StringIO("\n".join(lines.values()) + "\n").readline):
        if token.type == tokenize.COMMENT:
            number = first + token.start[0] - 1
            lines[number] = lines[number][: token.start[1]]
    return {number: text.rstrip() for number, text in lines.items()}


def printed(lines: Lines, node: Node) -> Lines:
    """Leave out blank lines, and docstrings and other strings that only explain."""
    shown, parts = {number: text for number, text in lines.items() if text}, ast.walk(node)
    for part in (x for x in parts if isinstance(x, ast.Expr) and isinstance(x.value, ast.Constant)):
        if not lines[part.lineno][: part.col_offset].strip():
            shown = {n: text for n, text in shown.items() if not part.lineno <= n <= (part.end_lineno or 0)}
    return shown


def parsed(lines: Lines) -> Any:
    """Return the definition that the lines hold, with their numbers."""
    text, first = "\n".join(lines.values()), min(lines)
    if text[0].isspace():
        return ast.parse("\n" * (first - 2) + f"if True:\n{text}").body[0].body[0]  # type: ignore[attr-defined]
    return ast.parse("\n" * (first - 1) + text).body[0]


def slips(lines: Lines, own: Collection[int], chance: random.Random) -> Iterator[tuple[int, str]]:
    """Yield a line of the student's `own` with a text to replace it, in a random order."""
    tree = Tree(parsed(lines))
    changes = [pair for pair in tree.mutations(()) if is_a_slip(*pair, tree.parents[pair[0]])]
    for node, new in chance.sample(changes, len(changes)):
        if (line := node.lineno) == node.end_lineno and line in own:
            old, wanted = lines[line].encode(), ast.dump(tree.rewritten({node: new}))  # columns count bytes
            start, end = node.col_offset, node.end_col_offset
            before, part, after = old[:start].decode(), old[start:end].decode(), old[end:].decode()
            text = ast.unparse(new) if part == ast.unparse(node) else _restyled(part, ast.unparse(new))
            for changed in (before + text + after, f"{before}({text}){after}"):
                with contextlib.suppress(SyntaxError):
                    if text != part and ast.dump(parsed(lines | {line: changed})) == wanted:
                        yield line, changed
                        break


def is_a_slip(node: ast.AST, new: ast.AST, parent: ast.AST | None = None) -> bool:
    """A missing step could be put back on many lines, and no reasoning recovers a chosen number."""
    match node, new:
        case ast.Constant(value=int(old)), ast.Constant(value=int(value)):
            is_chosen = old > 2 or isinstance(getattr(parent, "func", None), ast.Name)
            return not is_chosen and (value > 0 or isinstance(value, bool))
        case ast.Call(), ast.Call() if (new.func, new.args) == (node.func, node.args):
            return True
        case ast.BinOp() | ast.AugAssign() | ast.Compare() | ast.BoolOp() | ast.Call(), _:
            return type(new) is type(node) and len([*ast.walk(new)]) == len([*ast.walk(node)])
    return getattr(node, "attr", "") == "T" and not isinstance(parent, ast.Assign)


def _restyled(old: str, new: str) -> str:
    """Keep the student's spacing and quotes, or the changed line would stand out by its looks."""
    theirs, ours = _TOKEN.findall(old), _TOKEN.findall(new)
    a, b = ([token.strip().replace('"', "'") for token in tokens] for tokens in (theirs, ours))
    text = ""
    for kind, start, end, first, last in difflib.SequenceMatcher(None, a, b, False).get_opcodes():
        part = "".join(theirs[start:end] if kind == "equal" else ours[first:last])
        if kind == "replace":
            part = theirs[start].removesuffix(theirs[start].lstrip()) + part.lstrip()
        text += part
    return text
