"""Small edits of a student's own syntax tree. None is ever shown: one that mends a task marks its line."""

import ast
import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from .neighbours import Scope, expression_changes, is_alike
from .own_code import Definition
from .tracing import LOOPS, Trace, parts

# The new source of each node that changes.
Changes = dict[ast.AST, str]


@dataclass
class Edit:
    # Likelier edits have lower ranks, from 0 to 3.
    rank: int
    definition: Definition
    statement: ast.stmt
    line: int
    changes: Changes


def edits_of(code: list[Definition], trace: Trace) -> list[Edit]:
    """Return the edits of the statements that ran. What values they had rules most edits out."""
    shared = (item.namespace.get(name) for item in code for name in item.statement.mentions)
    # An edit must not write into the data of a student's notebook.
    is_exposed = any(isinstance(value, Tensor | np.ndarray | nn.Module | list) for value in shared)
    return [edit for edit in _all_edits(code, trace) if not (is_exposed and _writes_in_place(edit))]


def _writes_in_place(edit: Edit) -> bool:
    return any(re.search(r"[-+*/]= |_$|_\(", text) for text in edit.changes.values())


def _all_edits(code: list[Definition], trace: Trace) -> Iterator[Edit]:
    for item in code:
        names = [node for node in ast.walk(item.node) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        pairs = [
            (a.id, b.id)
            for node in ast.walk(item.node)
            if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store)
            for a, b in itertools.pairwise(node.elts)
            if isinstance(a, ast.Name) and isinstance(b, ast.Name)
        ]
        for parent, block, at in _statements(item.node):
            statement = block[at]
            if statement not in trace.variables or _is_remark(statement):
                continue
            scope = Scope(trace.values, trace.variables[statement], read, pairs)
            moves = [*_statement_changes(statement, scope), *_moves(parent, block, at)]
            for rank, changes in moves:
                yield Edit(rank, item, statement, statement.lineno, changes)
            for node, rank, text in expression_changes(statement, scope):
                yield Edit(rank, item, statement, node.lineno, {node: text})


@contextlib.contextmanager
def applied(edits: list[Edit]) -> Iterator[None]:
    """Run the live code with these edits, and leave both it and its tree as they were."""
    with contextlib.ExitStack() as stack:
        for item in {id(edit.definition): edit.definition for edit in edits}.values():
            changes = {node: text for edit in edits for node, text in edit.changes.items()}
            with contextlib.ExitStack() as undo:
                for parent, name in {item.slots[node] for node in changes if node in item.slots}:
                    old = getattr(parent, name)
                    undo.callback(setattr, parent, name, old)
                    setattr(parent, name, _replaced(old, changes))
                stack.enter_context(item.running_as(item.node))
        yield


def _replaced(old: Any, changes: Changes) -> Any:
    if isinstance(old, list):
        new = (_replaced(item, changes) for item in old)
        return [node for item in new for node in (item if isinstance(item, list) else [item])]
    if old not in changes:
        return old
    return ast.parse(changes[old]).body if isinstance(old, ast.stmt) else _expression(changes[old], old)


def _expression(text: str, old: ast.expr) -> ast.expr:
    if isinstance(getattr(old, "ctx", None), ast.Store):
        return ast.parse(f"{text} = 0").body[0].targets[0]  # type: ignore[attr-defined]
    # Between brackets, so that a slice is an expression too.
    return ast.parse(f"_[{text}]", mode="eval").body.slice  # type: ignore[attr-defined]


def _statements(top: ast.stmt) -> Iterator[tuple[ast.AST, list[ast.stmt], int]]:
    for parent in ast.walk(top):
        for block in (getattr(parent, name, None) for name in ("body", "orelse")):
            if isinstance(block, list):
                yield from ((parent, block, at) for at in range(len(block)))


def _is_remark(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.FunctionDef() | ast.Import():
            return True
    return isinstance(statement, ast.ImportFrom)


def _statement_changes(statement: ast.stmt, scope: Scope) -> Iterator[tuple[int, Changes]]:
    for text in _other_forms(statement, scope):
        yield 1, {statement: text}
    if "seed" in scope.variables and isinstance(statement, ast.Assign):
        seeded = f"__import__('torch').manual_seed(seed)\n{ast.unparse(statement)}"
        if hasattr(scope.values.get(statement.value), "parameters"):
            yield 0, {statement: seeded}
    variables = [
        node for node in parts(statement) if isinstance(node, ast.Name) and node.id in scope.variables
    ]
    for a, b in itertools.combinations({node.id: node for node in variables}.values(), 2):
        if is_alike(scope.variables[a.id], scope.variables[b.id]):
            swap = {a.id: b.id, b.id: a.id}
            yield 2, {node: swap[node.id] for node in variables if node.id in swap and node in scope.values}
    for name, count in ((name, [node.id for node in variables].count(name)) for name in scope.variables):
        for other in scope.alike(scope.variables[name]) if count > 1 else []:
            if other != name:
                yield 2, {node: other for node in variables if node.id == name and node in scope.values}


def _other_forms(statement: ast.stmt, scope: Scope) -> Iterator[str]:
    source = ast.unparse
    match statement:
        case ast.Break():
            yield "continue"
        case ast.Continue():
            yield "break"
        case ast.Expr(value):
            yield f"return {source(value)}"
            match value:
                case ast.Call(ast.Attribute(ast.Name(name))) if name in scope.variables:
                    yield f"{name} = {source(value)}"
            if isinstance(value, ast.Attribute):
                yield f"{source(value)}()"
        case ast.AugAssign(target, operator, value):
            yield f"{source(target)} = {source(ast.BinOp(target, operator, value))}"
            yield from (f"{source(target)} {sign}= {source(value)}" for sign in ("", "+", "-", "*", "/"))
        case ast.Assign([ast.Name(name)], value) if name in scope.variables:
            yield from (f"{name} {sign}= {source(value)}" for sign in "+*")
            yield f"{name}.data.copy_({source(value)})"
        case ast.With(_, body) | ast.If(_, body):
            yield "\n".join(map(source, body))
    if not isinstance(statement, (ast.Return, *LOOPS)):
        is_first_use = isinstance(statement, ast.Assign) and source(statement.targets[0]).isidentifier()
        if not is_first_use or source(statement.targets[0]) in scope.variables:  # type: ignore[attr-defined]
            yield "pass"


def _moves(parent: ast.AST, block: list[ast.stmt], at: int) -> Iterator[tuple[int, Changes]]:
    """A statement one place later, in the loop after or before it, or out of its own loop."""
    statement, text = block[at], ast.unparse(block[at])
    if isinstance(statement, LOOPS):
        return
    places = [(loop.body[0], True) for loop in block[at + 1 :] if isinstance(loop, LOOPS)]
    places += [(before.body[-1], False) for before in block[at - 1 : at] if isinstance(before, LOOPS)]
    if isinstance(statement, ast.Expr):
        places += [(other, False) for other in block[at + 1 : at + 2]]
        places += [(other, True) for other in block[max(at - 2, 0) : at]]
    for place, goes_before in places:
        pair = [text, ast.unparse(place)]
        yield 1, {statement: "pass", place: "\n".join(pair if goes_before else pair[::-1])}
    if isinstance(parent, (*LOOPS, ast.If)) and block is parent.body and len(block) > 1:
        parent.body = block[:at] + block[at + 1 :]
        rest = ast.unparse(parent)
        parent.body = block
        yield 2, {parent: f"{rest}\n{text}" if at == len(block) - 1 else f"{text}\n{rest}"}
