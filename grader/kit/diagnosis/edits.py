"""Small edits of a student's own syntax tree. None is ever shown: one that mends a task marks its line."""

import ast
import contextlib
import functools
import inspect
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from ..loader.statements import but
from .mutator import Changes
from .neighbours import Scope, extensions, is_alike, replacements
from .own_code import LiveDefinition
from .tracing import LOOPS, Trace, parts, reads

_IN_PLACE = re.compile(r"[-+*/]= |_$|_\(")


@dataclass
class Edit:
    rank: int
    definition: LiveDefinition
    statement: ast.stmt
    # Where it is made: the statement, or an expression in it.
    node: Any
    changes: Changes
    # It only adds an operation to a value, which could as well be done where the value is made.
    extends: bool = False
    # The statement beside which it puts its own.
    moves_to: ast.stmt | None = None


def edits_of(code: list[LiveDefinition], trace: Trace) -> list[Edit]:
    """Return the edits of the statements that ran. What values they had rules most edits out."""
    shared = (item.namespace.get(name) for item in code for name in item.statement.mentions)
    # An edit must not write into the data of a student's notebook.
    is_exposed = any(isinstance(value, Tensor | np.ndarray | nn.Module | list) for value in shared)
    distinct: dict[Any, Edit] = {}
    edits, written = [edit for item in code for edit in _edits_in(item, trace)], functools.cache(ast.unparse)
    for edit in sorted(edits, key=lambda edit: edit.rank):
        texts = [new if isinstance(new, str) else written(new) for new in edit.changes.values()]
        is_unsafe = is_exposed and any(map(_IN_PLACE.search, texts))
        if texts != [written(edit.node)] and not is_unsafe:
            distinct.setdefault((*edit.changes, *texts), edit)
    return list(distinct.values())


@contextlib.contextmanager
def applied(edits: list[Edit]) -> Iterator[None]:
    """Run the live code with these edits, and leave it as it was."""
    with contextlib.ExitStack() as stack:
        changes = {node: new for edit in edits for node, new in edit.changes.items()}
        for item in {edit.definition for edit in edits}:
            stack.enter_context(item.running_as(item.tree.rewritten(changes)))
        yield


def _edits_in(item: LiveDefinition, trace: Trace) -> Iterator[Edit]:
    tree = item.tree
    read = {name for statement in trace.variables for name in reads(statement) if statement in tree.parents}
    pairs = {
        (a.id, b.id): node.value
        for node in tree.parents
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple)
        for a, b in itertools.pairwise(node.targets[0].elts)
        if isinstance(a, ast.Name) and isinstance(b, ast.Name)
    }
    # For each node: the rank of a change, what takes its place, and whether that only extends it.
    mutations: dict[ast.AST, list[tuple[int, ast.AST | str, bool]]] = {}
    modules = [name for name, value in item.namespace.items() if inspect.ismodule(value)]
    for node, mutated in tree.mutations(modules):
        mutations.setdefault(node, []).append((1, mutated, False))
    for statement, variables in trace.variables.items():
        if statement not in tree.parents or _is_remark(statement):
            continue
        scope = Scope(trace.values, variables, read, pairs)
        for rank, changes in _statement_changes(statement, scope):
            yield Edit(rank, item, statement, statement, changes)
        for rank, changes, place in _moves(tree.parents[statement], statement):
            yield Edit(rank, item, statement, statement, changes, moves_to=place)
        twins: dict[str, list[ast.AST]] = {}
        for node in parts(statement):
            found = mutations.get(node, [])[:]
            if isinstance(node, ast.expr):
                found += [(*change, False) for change in replacements(node, scope)]
                found += [(*change, True) for change in extensions(node, scope)]
            # A slip is often made alike for each axis, or wherever a name is used.
            (alike := twins.setdefault(ast.dump(node) if found else "", [])).append(node)
            for rank, new, extends in found:
                for nodes in [[node], alike][: len(alike)]:
                    yield Edit(rank, item, statement, node, dict.fromkeys(nodes, new), extends)


def _is_remark(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return isinstance(statement, ast.FunctionDef | ast.Import | ast.ImportFrom)


def _statement_changes(statement: ast.stmt, scope: Scope) -> Iterator[tuple[int, Changes]]:
    for text in _other_forms(statement, scope):
        yield 1, {statement: text}
    if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Subscript | ast.Attribute):
        yield 0, {statement: f"{ast.unparse(statement.targets[0])} += {ast.unparse(statement.value)}"}
    if "seed" in scope.variables and isinstance(statement, ast.Assign):
        seeded = f"__import__('torch').manual_seed(seed)\n{ast.unparse(statement)}"
        if hasattr(scope.values.get(statement.value), "parameters"):
            yield 0, {statement: seeded}
    names = (node for node in parts(statement) if isinstance(node, ast.Name))
    variables = [node for node in names if node.id in scope.variables]
    for a, b in itertools.combinations({node.id: node for node in variables}.values(), 2):
        if is_alike(scope.variables[a.id], scope.variables[b.id]):
            swap = {a.id: b.id, b.id: a.id}
            yield 2, {node: swap[node.id] for node in variables if node.id in swap and node in scope.values}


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


def _moves(parent: Any, statement: ast.stmt) -> Iterator[tuple[int, Changes, ast.stmt | None]]:
    """A statement one place later, in the loop after or before it, or out of its own loop."""
    if isinstance(statement, LOOPS):
        return
    block = next(part for _, part in ast.iter_fields(parent) if isinstance(part, list) and statement in part)
    at, text = block.index(statement), ast.unparse(statement)
    rank = 0 if re.search(r"rand|shuffle|seed", text) else 1
    later = [loop.body[0] for loop in block[at + 1 :] if isinstance(loop, LOOPS)]
    for place in later:
        yield rank, {statement: "pass", place: f"{text}\n{ast.unparse(place)}"}, place
    places = [(before.body[-1], False) for before in block[at - 1 : at] if isinstance(before, LOOPS)]
    if isinstance(statement, ast.Expr):
        places += [(other, False) for other in block[at + 1 : at + 2]]
        places += [(other, True) for other in block[max(at - 2, 0) : at]]
    for place, goes_before in places:
        pair = [text, ast.unparse(place)]
        yield rank, {statement: "pass", place: "\n".join(pair if goes_before else pair[::-1])}, None
    if isinstance(parent, (*LOOPS, ast.If)) and block is parent.body and len(block) > 1:
        rest = ast.unparse(but(parent, body=block[:at] + block[at + 1 :]))
        yield 2, {parent: f"{rest}\n{text}" if at == len(block) - 1 else f"{text}\n{rest}"}, None
    if "manual_seed(" in text:
        # The same draws, with the global generator put back afterwards.
        fork = ast.parse("with __import__('torch').random.fork_rng([]): pass").body[0]
        forked = ast.unparse(but(fork, body=block[at:]))
        yield 1, {**dict.fromkeys(block[at:], "pass"), statement: forked}, None
