"""Running a task's own code while noting every statement, every value, and what came from what."""

import ast
import contextlib
import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from ..loader.statements import but
from .own_code import LiveDefinition

# A statement that runs more often goes on as its latest step, and its values are not reported.
_ROUNDS = 40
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
    """Within `running()`, every call of `code` is noted, and reported to the `watchers`."""

    def __init__(
        self, code: list[LiveDefinition], watchers: list[Watcher], halt_at: int | None = None
    ) -> None:
        self.steps: list[Step] = []
        # The last value of each expression, and the variables as each statement first found them.
        self.values: dict[ast.AST, Any] = {}
        self.variables: dict[ast.stmt, dict[str, Any]] = {}
        # Those of the latest call from outside.
        self.arguments: dict[str, Any] = {}
        self._code = code
        self._watchers = watchers
        self._halt_at = halt_at
        self._nodes: list[tuple[ast.AST, LiveDefinition, list[ast.stmt]]] = []
        self._latest: dict[ast.stmt, Step] = {}
        self._rounds, self._reports = Counter[ast.AST](), Counter[ast.AST]()
        # By frame: the step that it is at, and the step that last wrote each of its names.
        self._at: dict[FrameType, Step] = {}
        self._writers: dict[FrameType, dict[str, Step]] = {}
        self._shared: dict[str, Step] = {}
        self._forms = [self._watched(item.node, item, []) for item in code]

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for item, form in zip(self._code, self._forms, strict=True):
                item.namespace[_HOOK] = self
                stack.callback(item.namespace.pop, _HOOK, None)
                stack.enter_context(item.running_as(form))
            yield

    def begin(self, number: int) -> None:
        if len(self.steps) == self._halt_at:
            raise Halt
        _, item, (*around, node) = self._nodes[number]
        frame = sys._getframe(1)
        own = self._writers[frame] = self._writers[frame] if frame in self._writers else self._enter(frame)
        self._rounds[node] += 1
        if self._rounds[node] <= _ROUNDS:
            names = frame.f_code.co_varnames + frame.f_code.co_cellvars
            writers = {name: (own if name in names else self._shared).get(name) for name in reads(node)}
            within = [self._latest[outer] for outer in around if isinstance(outer, (*LOOPS, ast.If))]
            step = Step(node, item.statement.file, {k: v for k, v in writers.items() if v}, within)
            if caller := self._caller(frame):
                self._at[caller].called.append(step)
            self.steps.append(step)
            self._latest[node] = step
            self.variables.setdefault(node, dict(frame.f_locals))
        self._at[frame] = self._latest[node]
        for name in writes(node):
            own[name] = self._shared[name] = self._latest[node]

    def value(self, number: int, value: Any) -> Any:
        node, _, around = self._nodes[number]
        self._reports[node] += 1
        if self._reports[node] <= _ROUNDS and around[-1] in self._latest:
            self.values[node] = value
            for watcher in self._watchers:
                # A value may be anything, and watching must not change what the code does.
                with contextlib.suppress(Exception):
                    watcher(self._latest[around[-1]], node, value)
        return value

    def assigned(self, number: int) -> None:
        variables = sys._getframe(1).f_locals
        names = writes(self._nodes[number][2][-1])
        self.value(number, {name: variables[name] for name in names if name in variables and name != "_"})

    def _caller(self, frame: FrameType) -> FrameType | None:
        outer = frame.f_back
        while outer and outer not in self._at:
            outer = outer.f_back
        return outer

    def _enter(self, frame: FrameType) -> dict[str, Step]:
        """An argument that is one of the caller's variables comes from where that was made."""
        arguments, made = dict(frame.f_locals), {}
        if caller := self._caller(frame):
            made = {id(caller.f_locals.get(name, self)): at for name, at in self._at[caller].sources.items()}
        else:
            self.arguments = arguments
        return {name: made[id(value)] for name, value in arguments.items() if id(value) in made}

    def _watched(self, node: Any, item: LiveDefinition, around: list[ast.stmt]) -> Any:
        """Return a copy of the tree that reports to this trace. `around` ends with the node's statement."""
        around = [*around, node] if isinstance(node, ast.stmt) else around
        if not isinstance(node, ast.AST) or isinstance(node, ast.pattern | ast.arguments):
            return node
        twin = but(node)
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                setattr(twin, name, [new for old in child for new in self._expanded(old, item, around)])
            else:
                setattr(twin, name, self._watched(child, item, around))
        is_read = isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_read and not isinstance(node, _UNWATCHED):
            return self._report("value", node, item, around, twin)
        return twin

    def _expanded(self, node: Any, item: LiveDefinition, around: list[ast.stmt]) -> list[Any]:
        twin = self._watched(node, item, around)
        if not isinstance(node, ast.stmt):
            return [twin]
        hooks = ["begin", "assigned"] if isinstance(node, _ASSIGNMENTS) else ["begin"]
        calls = (self._report(hook, node, item, [*around, node]) for hook in hooks)
        before, *after = (ast.copy_location(ast.Expr(call), node) for call in calls)
        return [before, twin, *after]

    def _report(self, hook: str, node: Any, item: LiveDefinition, around: list[ast.stmt], *value: Any) -> Any:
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


@functools.lru_cache(1000)
def reads(node: ast.AST) -> list[str]:
    is_update = isinstance(node, ast.AugAssign)
    read = (part for part in parts(node) if is_update or not _is_stored(part))
    return [name for name in map(name_of, read) if name]


@functools.lru_cache(1000)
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
