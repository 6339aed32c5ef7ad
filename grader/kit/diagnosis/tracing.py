"""Running a task's own code while noting every statement, every value, and what came from what."""

import ast
import contextlib
import copy
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .own_code import Definition

# A longer run goes on unwatched.
MAX_STEPS = 1500
LOOPS = (ast.For, ast.While)
_ASSIGNMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign)
_UNWATCHED = (ast.Constant, ast.Starred, ast.Slice, ast.Tuple, ast.FormattedValue, ast.JoinedStr)
_HOOK = "__trace__"


class Halt(Exception):
    """Ends a run before the step `Trace.halt_at`."""


@dataclass(eq=False)
class Step:
    """One execution of a statement. That of a loop or an `if` stands for its first line only."""

    node: ast.stmt
    file: str
    # The step that last wrote each name that this one reads.
    sources: dict[str, "Step"]
    # The loops and conditions around it.
    within: list["Step"]
    # The steps of the helpers that it called.
    called: list["Step"] = field(default_factory=list)

    def line(self, node: ast.expr | None = None) -> list[Any]:
        return [self.file, (node or self.node).lineno]


# Is told of each value as it is made. For an assignment's own statement, the value is {name: value}.
Watcher = Callable[[Step, ast.AST, Any], None]


class Trace:
    def __init__(self, code: list[Definition], watchers: list[Watcher], halt_at: int | None = None) -> None:
        self.steps: list[Step] = []
        # The last value of each expression, and the variables as each statement first found them.
        self.values: dict[ast.AST, Any] = {}
        self.variables: dict[ast.stmt, dict[str, Any]] = {}
        self.is_whole = True
        self._code = code
        self._watchers = watchers
        self._halt_at = halt_at
        self._nodes: list[tuple[ast.AST, Definition, list[ast.stmt]]] = []
        self._latest: dict[ast.stmt, int] = {}
        self._writers: dict[tuple[int, str], Step] = {}

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for item in self._code:
                item.namespace[_HOOK] = self
                stack.callback(item.namespace.pop, _HOOK, None)
                stack.enter_context(item.running_as(self._watched(item.node, item, [])))
            yield

    def begin(self, number: int) -> None:
        if len(self.steps) == self._halt_at:
            raise Halt
        self.is_whole = len(self.steps) < MAX_STEPS
        if not self.is_whole:
            return
        _, item, (*around, node) = self._nodes[number]
        writers = {name: self._writers.get((id(item), name)) for name in reads(node)}
        within = [self.steps[self._latest[outer]] for outer in around if _is_branch(outer)]
        step = Step(node, item.statement.file, {k: v for k, v in writers.items() if v}, within)
        self._writers.update({(id(item), name): step for name in writes(node)})
        self._latest[node] = len(self.steps)
        self.steps.append(step)
        self.variables.setdefault(node, dict(sys._getframe(1).f_locals))

    def value(self, number: int, value: Any) -> Any:
        node, _, around = self._nodes[number]
        if self.is_whole and around[-1] in self._latest:
            at = self._latest[around[-1]]
            self.values[node] = value
            if isinstance(node, ast.Call) and not isinstance(around[-1], ast.While):
                self.steps[at].called = self.steps[at + 1 :]
            for watcher in self._watchers:
                watcher(self.steps[at], node, value)
        return value

    def assigned(self, number: int) -> None:
        variables = sys._getframe(1).f_locals
        names = writes(self._nodes[number][2][-1])
        self.value(number, {name: variables[name] for name in names if name in variables and name != "_"})

    def _watched(self, node: Any, item: Definition, around: list[ast.stmt]) -> Any:
        """Return a copy of the tree that reports to this trace. `around` ends with the node's statement."""
        around = [*around, node] if isinstance(node, ast.stmt) else around
        if not isinstance(node, ast.AST) or isinstance(node, ast.pattern | ast.arguments):
            return node
        twin = copy.copy(node)
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                setattr(twin, name, [new for old in child for new in self._expanded(old, item, around)])
            else:
                setattr(twin, name, self._watched(child, item, around))
        is_read = isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_read and not isinstance(node, _UNWATCHED):
            return self._report("value", node, item, around, twin)
        return twin

    def _expanded(self, node: Any, item: Definition, around: list[ast.stmt]) -> list[Any]:
        twin = self._watched(node, item, around)
        if not isinstance(node, ast.stmt):
            return [twin]
        hooks = ["begin", "assigned"] if isinstance(node, _ASSIGNMENTS) else ["begin"]
        calls = (self._report(hook, node, item, [*around, node]) for hook in hooks)
        before, *after = (ast.copy_location(ast.Expr(call), node) for call in calls)
        return [before, twin, *after]

    def _report(self, hook: str, node: Any, item: Definition, around: list[ast.stmt], *value: Any) -> Any:
        where: Any = {"lineno": node.lineno, "end_lineno": node.lineno, "col_offset": 0, "end_col_offset": 0}
        method = ast.Attribute(ast.Name(_HOOK, ast.Load(), **where), hook, ast.Load(), **where)
        self._nodes.append((node, item, around))
        return ast.Call(method, [ast.Constant(len(self._nodes) - 1, **where), *value], [], **where)


def parts(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and all below it, but for the statements in its body."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from parts(child)


def name_of(node: ast.AST) -> str:
    """Return the variable that a node is, if it is one. Each attribute of `self` counts as one."""
    match node:
        case ast.Attribute(ast.Name("self"), attribute):
            return f"self.{attribute}"
        case ast.Name(name) if name != "self":
            return name
    return ""


def reads(node: ast.AST) -> list[str]:
    is_update = isinstance(node, ast.AugAssign)
    read = (part for part in parts(node) if is_update or not _is_stored(part))
    return [name for name in map(name_of, read) if name]


def writes(node: ast.stmt) -> list[str]:
    """A call whose result is not kept is taken to change its object and its arguments."""
    targets: list[ast.AST] = [part for part in parts(node) if _is_stored(part)]
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            pass
        case ast.Expr(ast.Call(ast.Attribute(receiver), arguments)):
            targets += [receiver] if name_of(receiver) or not arguments else [receiver, *arguments]
        case ast.Expr(ast.Call(_, arguments)):
            targets += arguments
    return [name for name in map(_root, targets) if name]


def _root(node: ast.AST) -> str:
    while not name_of(node) and isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return name_of(node)


def _is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _is_branch(node: ast.stmt) -> bool:
    return isinstance(node, (*LOOPS, ast.If))
