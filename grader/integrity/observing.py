"""The quiz's probes. They note the calls that the public tests make, and try the student's code on them.

No reference and no hidden case is in this process, so code that makes them lie spoils only its own quiz.
"""

import ast
import contextlib
import copy
import inspect
import linecache
import sys
from types import FrameType
from typing import Any

from ..kit.checks.values import leaves
from ..kit.diagnosis.mutator import Tree
from ..kit.diagnosis.own_code import LiveDefinition, own_code
from ..kit.diagnosis.tracing import reads, writes
from ..kit.probes import Task
from .planting import is_a_slip, parsed
from .replay import NO_VALUE, NOTHING, Call, Run, chance
from .working_out import ask_for

Runs = list[tuple[Call, Run]]
_heard: list[tuple[str, dict[str, Any]]] = []  # the function's name and the arguments of each call


def listen(task: Task) -> None:
    """Note the next call of each of the task's functions. They go by name: a notebook defines them anew."""
    codes = [function.__code__ for item in own_code(task.function, ())[:1] for function in item.functions]
    waiting = {(code.co_filename, code.co_name) for code in codes if code.co_name != "__init__"}

    def note(frame: FrameType, event: str, argument: Any) -> None:
        if event == "call" and (key := (frame.f_code.co_filename, frame.f_code.co_name)) in waiting:
            waiting.remove(key)
            arguments = {name: value for name, value in frame.f_locals.items() if name != "__class__"}
            # A function that a test hands over may be gone once the test is.
            if not any(map(inspect.isroutine, leaves(arguments))):
                with contextlib.suppress(Exception):
                    _heard.append((key[1], copy.deepcopy(arguments)))
            sys.setprofile(note if waiting else None)

    sys.setprofile(note)


def offer(task: Task, kind: str, seed: int, own: list[int], slips: list[Any]) -> Any:
    """Return a question about the lines `own`, or for the kind "planted" the first clear one of `slips`."""
    sys.setprofile(None)
    chance.seed(seed)
    code, heard, _heard[:] = own_code(task.function, ())[0], _heard[:], []
    nodes, functions = code.function_nodes(), {each.__code__.co_name: each for each in code.functions}
    calls = [Call(functions[n.name], n, given) for name, given in heard for n in nodes if n.name == name]
    # Code that keeps something from one call to the next has no one answer.
    runs = [(c, run) for c in calls if not (run := c.run()).error and c.run().beside(run) == NOTHING]
    if kind == "planted":
        return next((slip for slip in slips if _is_clear(runs, code, *slip)), None)
    return _left_out(runs, code, own) if kind == "left_out" else ask_for(kind, runs, code, own)


def _effects(runs: Runs, code: LiveDefinition, form: ast.stmt, line: int) -> set[str]:
    """Say what another form of the code does to the calls that reach a line."""
    with code.running_as(form):
        return {c.run(fuel=2 * len(run.reached) + 50).beside(run) for c, run in runs if line in run.reached}


def _left_out(runs: Runs, code: LiveDefinition, own: list[int]) -> dict[str, Any] | None:
    """Ask what leaving a line out does. The wrong options are what that does for other lines."""
    statements = [node for node in ast.walk(code.node) if isinstance(node, ast.stmt)]
    starts, effects = [node.lineno for node in statements], {}
    for node in (node for node in statements if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr)):
        # Without the line, a variable might be taken from a notebook's other cells, which are not shown.
        is_global = any(name in code.namespace for name in writes(node) if name not in reads(node))
        if (line := node.lineno) == node.end_lineno and starts.count(line) == 1 and not is_global:
            found = _effects(runs, code, code.tree.rewritten({node: "pass"}), line)
            if len(found) == 1 and found != {""}:
                effects[line] = found.pop()
    # That nothing changes is known for these calls only, so it is never the answer.
    lines = [line for line in effects if line in own and effects[line] != NOTHING]
    # It takes no thought to see that a variable is never set, so that is seldom asked.
    weights = [0.03 if effects[line] == NO_VALUE or effects[line].endswith("None.") else 1 for line in lines]
    [line], others = chance.choices([0, *lines], [0.1, *weights]), {NOTHING, *effects.values()}
    if not line or len(others) < 3:
        return None
    wrong = chance.sample(sorted(others - {effects[line]}), min(3, len(others) - 1))
    options = chance.sample([effects[line], *wrong], len(wrong) + 1)
    text = f"Line {line} is replaced by `pass`. What happens in a call that reaches it, and why?"
    answer = f"{'ABCD'[options.index(effects[line])]}. {effects[line]}"
    return {"line": line, "text": text, "options": options, "answer": answer}


def _is_clear(runs: Runs, code: LiveDefinition, line: int, changed: str) -> bool:
    """Tell whether a slip has an effect that no slip on another line undoes, as far as the calls show."""
    source, top = linecache.getlines(code.statement.file), code.node
    lines = {number: source[number - 1].rstrip() for number in range(top.lineno, (top.end_lineno or 0) + 1)}
    tree, reaching = Tree(parsed(lines | {line: changed})), [x for x in runs if line in x[1].reached]
    effects = [_effects([pair], code, tree.top, line) for pair in reaching]
    failing = [pair for pair, effect in zip(reaching, effects, strict=True) if effect != {NOTHING}]
    others = (change for change in tree.mutations(()) if change[0].lineno != line and is_a_slip(*change))
    forms = (tree.rewritten({node: new}) for node, new in others)
    mends = (all(_effects([pair], code, form, line) == {NOTHING} for pair in failing) for form in forms)
    # No words for the effect mean a loop without end.
    return not reaching or (bool(failing) and {""} not in effects and not any(mends))
