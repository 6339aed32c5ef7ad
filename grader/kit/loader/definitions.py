"""The index of a student's functions and classes: where a task is written down, and whether it holds work."""

import ast
import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .findings import Finding
from .methods import parse_definition
from .outline import TaskOutline
from .statements import Statement, all_statements, gives_up, inner_statements, is_stub, is_unchanged, parse

# A student's files or cells, each with its label.
Code = list[tuple[str, str]]
Node = ast.FunctionDef | ast.ClassDef

_CODE_AGAIN = re.compile(r"^(?:@|def \w+\(|class \w+[(:]|if __name__|[A-Z][A-Z_\d]{3,} = )", re.MULTILINE)
_MARKS_A_GAP = re.compile(r"to.?do|fixme|your |code here|\b(fill|implement|replace|pass)\b|\.\.\.", re.I)
_NOTHING = re.compile(r"None|\.\.\.|NotImplemented(Error(\(.*\))?)?|'(\s|\\n)*'|_+")
_EMPTY = re.compile(r"0|0\.0|-1|False|\[]|\{}|\(\)|(\w+\.)?(zeros|empty|list|dict|set)(_like)?\(.*\)")
# Calls that starter code makes to unpack the arguments, to make room, or to give up.
_IDLE_CALL = re.compile(
    r"get|len|size|print|super|__init__|(zeros|empty|list|dict|set)(_like)?|.*not_?(defined|impl).*", re.I
)
_OPERATIONS = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.AugAssign)
_WORK = (*_OPERATIONS, ast.Lambda, ast.comprehension, ast.While, ast.Yield)


@dataclass(frozen=True)
class Definition:
    statement: Statement
    node: Node
    # `Class.method` for a method, and empty inside any other block, where no task counts.
    name: str

    @property
    def label(self) -> str:
        return self.statement.label

    def lines(self) -> list[tuple[int, str]]:
        """The numbered lines as they were typed, less the docstrings that came with the stub."""
        lines, skipped = split_lines(self.statement.source), set()
        for part in (self.node, *self.node.body):
            if isinstance(part, Node) and ast.get_docstring(part, clean=False) is not None:
                first = part.body[0]
                if first.lineno > part.lineno:
                    skipped |= set(range(first.lineno, (first.end_lineno or 0) + 1))
        numbers = range(self.node.lineno, (self.node.end_lineno or 0) + 1)
        return [(number, lines[number - 1]) for number in numbers if number not in skipped]

    def text(self) -> str:
        return "\n".join(line for _, line in self.lines())

    def progress(self, starter: str) -> Literal["handed out", "blank", "begun"]:
        """It is handed out if it is a stub, or just as students get it."""
        if is_stub(self.node) or (starter and is_unchanged(self.node, starter)):
            return "handed out"
        return "blank" if self.is_blank(starter) else "begun"

    def is_blank(self, starter: str = "") -> bool:
        """Tell whether it has the form of some course's starter code: nothing computed, and a gap left.

        A right answer might, as `return 0  # TODO` can, so such code is still run.
        """
        given = set(map(ast.dump, _steps(parse_definition(starter)))) if starter else set()
        if any(_computes(step) and not (given and ast.dump(step) in given) for step in _steps(self.node)):
            return False
        functions = [node for node in all_statements(self.node) if isinstance(node, ast.FunctionDef)]
        is_marked = bool(_MARKS_A_GAP.search(self.text()))
        if not functions:
            return all(isinstance(step, ast.Pass | ast.Expr) for step in _steps(self.node))
        return any(_leaves_a_gap(function, is_marked) for function in functions)


def _steps(top: ast.AST) -> list[ast.stmt]:
    """Return the statements that hold no others, and each `while`, which is work in itself."""
    return [node for node in all_statements(top) if isinstance(node, ast.While) or not hasattr(node, "body")]


def _computes(step: ast.stmt) -> bool:
    return not isinstance(step, ast.Raise | ast.Assert) and any(
        isinstance(node, _WORK)
        or (isinstance(node, ast.Call) and not _IDLE_CALL.fullmatch(ast.unparse(node.func).split(".")[-1]))
        for node in ast.walk(step)
    )


def _leaves_a_gap(function: ast.FunctionDef, is_marked: bool) -> bool:
    """Look at the first thing that it returns: what follows may be a cache that the starter fills."""

    def first(node: ast.expr) -> str:
        return ast.unparse(node.elts[0] if isinstance(node, ast.Tuple) and node.elts else node)

    steps = _steps(function)
    values: dict[str, list[str]] = {}
    for step in steps:
        if isinstance(step, ast.Assign | ast.AnnAssign) and step.value:
            for target in step.targets if isinstance(step, ast.Assign) else [step.target]:
                values.setdefault(first(target), []).append(first(step.value))
    results = [first(step.value) for step in steps if isinstance(step, ast.Return) and step.value]
    if not results:
        raised = [ast.unparse(step) for step in steps if isinstance(step, ast.Raise)]
        return is_marked or not (values or raised) or any("implemented" in text.lower() for text in raised)
    return all(
        _NOTHING.fullmatch(value)
        or (is_marked and (_EMPTY.fullmatch(value) or result not in values and result.isidentifier()))
        for result in results
        for value in values.get(result, [result])
    ) and not any(name.partition("[")[0] in results for name in values if "[" in name)


def index(statements: Iterable[Statement]) -> Iterator[Definition]:
    """Yield every function and class, at any depth, in the order written."""
    for statement in statements:
        waiting: list[tuple[ast.AST, str | None]] = [(statement.node, "")]
        while waiting:
            node, owner = waiting.pop()
            if isinstance(node, Node):
                yield Definition(statement, node, "" if owner is None else owner + node.name)
            inner = f"{node.name}." if isinstance(node, ast.ClassDef) and owner == "" else None
            waiting += [(item, inner) for item in reversed(inner_statements(node))]


def pieces(modules: dict[str, Code]) -> Code:
    return [piece for module in modules.values() for piece in module]


def split_lines(source: str) -> list[str]:
    """Split where Python does. `str.splitlines` knows more line ends, which would shift the numbers."""
    return source.replace("\r\n", "\n").replace("\r", "\n").split("\n")


@lru_cache(maxsize=512)  # a student's pieces are searched once for each task
def definitions_in(label: str, source: str) -> list[Definition]:
    return list(index(parse(label, label, "\n".join(split_lines(source)))[0]))


def find_definition(code: Code, task: str) -> Definition | None:
    """The last definition that holds work: in the task's own file if there is one, else anywhere."""
    module, _, name = task.partition(".")
    holders = (piece for piece in code if name.partition(".")[0] in piece[1])
    found = [each for piece in holders for each in definitions_in(*piece) if each.name == name]
    if len(found) == 1:
        return found[0]
    return max(
        reversed(found), key=lambda each: (not each.is_blank(), each.label == f"{module}.py"), default=None
    )


def stray_answer(task: TaskOutline, found: list[Definition], taken: Collection[str]) -> Finding | None:
    """Find a task that is not started inside another statement, or under a name close to its own."""
    has_stub = any(each.node.name == task.name for each in found)
    for each in found:
        node, around = each.node, each.statement.node
        if task.owner != task.name:
            # A method that has slipped out of its class, or into another method.
            is_elsewhere = isinstance(around, ast.ClassDef) and _plain(around.name) != _plain(task.owner)
            is_alike = _plain(node.name) == _plain(task.name.partition(".")[2])
            is_astray = is_alike and isinstance(node, ast.FunctionDef) and not is_elsewhere
        elif node.name == task.name:
            is_astray = node is not around and _fits(node, task)
        else:
            # Beside its stub, a name that is merely close is more likely a helper's.
            is_close = not has_stub and difflib.get_close_matches(node.name, [task.name], 1, 0.85)
            is_alike = bool(is_close or _plain(node.name) == _plain(task.name))
            is_astray = is_alike and node.name not in taken and _fits(node, task)
        if is_astray and each.progress(task.starter) == "begun":
            kind = "nested" if node.name == task.name else "renamed"
            return Finding(kind, each.label, [task.name], node.name, node.lineno)
    return None


def _plain(name: str) -> str:
    return name.casefold().replace("_", "")


def _fits(node: Node, task: TaskOutline) -> bool:
    if isinstance(node, ast.ClassDef):
        return task.name[0].isupper()
    names = [item.arg for item in [*node.args.args, *node.args.kwonlyargs]]
    return len(names) == len(task.parameters) and "self" not in names


def is_stub_text(node: ast.AST) -> bool:
    """Whether this is a docstring, or the line that a stub ends in."""
    return gives_up(node) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def words_after(name: str, source: str) -> str:
    """Return what follows the last `name =` in source that is not valid Python, without its quotes."""
    _, *parts = re.split(
        rf"^{re.escape(name)} *(?::[\w ]+)?= *(?:[rRfF](?=['\"]))?", source, flags=re.MULTILINE
    )
    lines = _CODE_AGAIN.split(parts[-1])[0].split("\n") if parts else []
    return "\n".join(line for line in lines if not line.startswith("#")).strip("'\" \t\n")
