"""Questions on the shape or the value of what a line makes, with all that it takes to work that out."""

import ast
import contextlib
import inspect
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from ..kit.checks.values import leaves, plain
from ..kit.diagnosis.own_code import LiveDefinition
from ..kit.diagnosis.tracing import LOOPS, Step, Trace, reads
from ..kit.loader.outline import PACKAGE
from .replay import Call, Run, chance, filled, is_array, is_close, shapes

# What these give takes a calculator, or depends on a convention, even where it looks round.
_NOT_BY_HAND = re.compile(r"(tanh|sigmoid|exp|\blog.?|softmax|sin|cos|topk)\(|\.(eig|arg|empty|linalg.[^n])")
# Code that seeds its own draws gives the same each time, so no rerun would show them up.
_DRAWS = re.compile(r"\w*(seed|rand|rng|Random|Generator)\w*|bernoulli|multinomial|[dD]ropout|normal_?")
_TIMES = ["", " for the first time", " for the second time", " for the third time"]


@dataclass
class _Made:
    line: int
    value: Any
    # The arguments and constants that it comes from.
    given: dict[str, Any]
    # How many statements lead to it, and how many numbers they compute. A hard one counts as too many.
    steps: int
    effort: int


def ask_for(
    kind: str, runs: list[tuple[Call, Run]], code: LiveDefinition, own: list[int]
) -> dict[str, Any] | None:
    """`kind` is "shape" or "value". Sizes may be tied in ways that nothing states, so several are tried."""
    is_shape, calls = kind == "shape", [call for call, _ in runs]

    def choose(old: list[int]) -> list[int]:
        if not is_shape:
            return [chance.choice([1, 2, 2, 2, min(size, 4)]) for size in old]
        free, keeps = chance.sample(sorted({*range(2, 10 + len(old))} - {*old}), len(old)), chance.random()
        kept = [n not in [1, *old[:at]] and chance.random() < keeps for at, n in enumerate(old)]
        return np.where(kept, old, free).tolist()

    def answer(item: _Made) -> str:
        return str(tuple(item.value.shape)) if is_shape else _written(item.value)

    def answers(call: Call, what: str, kept: Any) -> set[str]:
        """Run it again a few times, with other numbers in all arrays but those that are `kept`."""

        def refill(x: Any) -> Any:
            is_free = is_array(x) and not any(is_close(plain(x), y) for y in leaves(kept))
            return filled(x, x.shape) if is_free else x

        return {answer(_values(call.with_each(refill), code, seed)[what]) for seed in range(1, 6)}

    # What a function does with a model that it is handed cannot be read off the page.
    handed = [x for c in calls for name, x in c.arguments.items() if name != "self" or not is_shape]
    draws = not is_shape and any(map(_DRAWS.fullmatch, code.statement.mentions))
    tries = 0 if draws or any(map(callable, handed)) else 8 if any(shapes(handed)) else len(calls)
    # Equal axes hide which is which, and it takes two calls of one form to show that they must be equal.
    forms = {tuple(shapes(call.arguments)) for call in calls}
    ties = len(forms) > len({tuple(map(len, form)) for form in forms})
    for call in (chance.choice(calls).resized(calls, choose) for _ in range(tries)):
        fit = [x for x in _values(call, code).items() if x[1].line in own and _is_fair(x[1], is_shape, ties)]
        for what, item in sorted(fit, key=lambda pair: -min(pair[1].steps, 4) - 3 * chance.random())[:3]:
            with contextlib.suppress(TypeError, AttributeError, KeyError):
                given = [f"{name} = {_written(item.given[name], is_shape)}" for name in sorted(item.given)]
                # The answer must follow from what is given, and a value must depend on it.
                is_sure = answers(call, what, [] if is_shape else plain(item.given)) == {answer(item)}
                is_idle = not is_shape and any(shapes(item.given)) and len(answers(call, what, [])) == 1
                if is_sure and not is_idle and len("".join(given)) <= 230:
                    text = f"What is the {kind} of {what}?"
                    return {"line": item.line, "text": text, "given": given, "answer": answer(item)}
    return None


def _is_fair(item: _Made, is_shape: bool, may_tie: bool) -> bool:
    """It must take some thought, and no more than a minute or two."""
    if is_shape:
        arrays, own = [each for each in shapes(item.given) if each], shapes([item.value])[:1]
        is_plain = all(len({*each}) == len(each) or (len(each) == 2 and may_tie) for each in arrays + own)
        is_new = is_array(item.value) and own[0] not in arrays and all(own[0])
        return bool(arrays and is_plain and is_new) and len(arrays) + item.steps > 2 and item.steps <= 12
    told, numbers = _numbers(item.given), _numbers(item.value)
    is_new = numbers not in map(_numbers, [*item.given.values(), *leaves(item.given)])
    is_telling = any(numbers) and not isinstance(item.value, bool) and any(abs(x) > 1 for x in told)
    is_small = len(told) <= 14 and len(numbers) <= 6 and 2 <= item.effort <= 40 and len(str(item.value)) < 90
    return is_new and is_telling and is_small and _is_round(told + numbers)


def _values(call: Call, code: LiveDefinition, seed: int = 0) -> dict[str, _Made]:
    """Return what a call makes, by the words that point to it."""
    made, effort = dict[Step, dict[str, Any]](), Counter[Step]()

    def watch(step: Step, node: ast.AST, value: Any) -> None:
        if node is step.node or (isinstance(step.node, ast.Return) and node is step.node.value):
            made[step] = plain(value if node is step.node else {"": value})
        if isinstance(node, ast.BinOp | ast.Call | ast.Compare | ast.AugAssign | ast.Subscript):
            numbers = _numbers(value)
            is_easy = len(numbers) < 40 and _is_round(numbers) and not _NOT_BY_HAND.search(ast.unparse(node))
            effort[step] += max(1, len(numbers)) if is_easy else 1000

    with (trace := Trace([code], [watch])).running():
        has_failed = call.run(seed).error
    # With calls among its own functions, a line's number would not say which call is meant.
    steps = [] if has_failed or any(step.called for step in trace.steps) else trace.steps
    known = {name: value for name, value in code.namespace.items() if not _is_library(value)} | call.arguments
    known |= {f"self.{name}": value for name, value in inspect.getmembers(call.arguments.get("self"))}
    # After `x, w = cache`, it is plainer to be told x and w than the cache.
    unpacking = {s for s in made if not s.sources and re.fullmatch(r"\w+(, \w+)+ = \w+", ast.unparse(s.node))}

    def given(step: Step) -> dict[str, Any]:
        values = {name: known[name] for name in {*reads(step.node)} - {*step.sources} if name in known}
        return values | {name: made[s].get(name) for name, s in step.sources.items() if s in unpacking}

    found, behind = {}, dict[Step, set[Step]]()
    times, total = Counter[ast.stmt](), Counter(step.node for step in steps)
    for step in steps[:60]:
        # A branch that was not taken bears on a value too.
        causes = [*step.sources.values(), *(s for s in behind if isinstance(s.node, (ast.If, *LOOPS)))]
        cone = behind[step] = {step}.union(*(behind[s] for s in causes if s not in unpacking))
        times[step.node] += 1
        for name, value in made.get(step, {}).items() if times[step.node] < len(_TIMES) else ():
            line, time = step.node.lineno, _TIMES[times[step.node] * (total[step.node] > 1)]
            what = f"`{name}` just after line {line} has run{time}" if name else f"what line {line} returns"
            needs = dict(pair for each in cone for pair in given(each).items())
            found[what] = _Made(line, value, needs, len({s.node for s in cone}), sum(effort[s] for s in cone))
    return found


def _is_library(value: Any) -> bool:
    """The student's other code is not on the page, so no question may need it."""
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
    is_code = inspect.ismodule(value) or (callable(value) and not isinstance(value, nn.Module))
    return is_code and home.partition(".")[0] not in (PACKAGE, "__main__")


def _numbers(value: Any) -> list[Any]:
    kinds = (Tensor, np.ndarray, np.number, int, float, complex)
    return [x for item in leaves(value) if isinstance(item, kinds) for x in np.ravel(plain(item)).tolist()]


def _is_round(numbers: list[Any]) -> bool:
    return all(abs(x) <= 200 and abs(x - round(x.real * 20) / 20) < 1e-6 for x in numbers)


def _written(value: Any, as_shape: bool = False) -> str:
    """Write a value as a person would. Raise TypeError for one that cannot be told."""
    if isinstance(value, Tensor | np.ndarray | np.generic):
        return f"<shape {tuple(value.shape)}>" if as_shape and value.ndim else _written(value.tolist())
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_written(item, as_shape)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(_written(item, as_shape) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    is_layer = as_shape and isinstance(value, nn.Module) and type(value).__module__.startswith("torch.")
    if not (value is None or isinstance(value, int | float | str) or is_layer):
        raise TypeError(type(value))
    return f"{value + 0.0:.5g}" if isinstance(value, float) else repr(value)
