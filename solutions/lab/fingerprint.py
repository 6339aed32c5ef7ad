"""Recognising the code that a result came from, so that a kept run is used only while it is true.

A fingerprint covers a function and all of your own code and data that it refers to. Comments,
docstrings, findings, explanations and unrelated functions are no part of it.
"""

import dis
import functools
import hashlib
import importlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from .work import is_own

PLAIN = (type(None), int, float, complex, str, bytes, range, slice, PurePath, torch.dtype, torch.device)
BOOKKEEPING = {"__doc__", "__module__", "__firstlineno__", "__annotations__", "__annotate_func__"}


def fingerprint(*values: object) -> str:
    digest = hashlib.sha256()
    try:
        for part in _parts(values, {}):
            digest.update(part.encode(errors="backslashreplace") + b"\0")
    except Exception:
        # Something that cannot be read must count as changed.
        digest.update(os.urandom(16))
    return digest.hexdigest()[:20]


def _parts(value: Any, seen: dict[int, object]) -> Iterator[str]:
    if isinstance(value, (*PLAIN, np.generic)):
        yield repr(value)
    elif isinstance(value, (tuple, frozenset, set)):
        yield f"{len(value)} items"
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _parts(item, seen)
    elif id(value) in seen:
        yield f"again {list(seen).index(id(value))}"
    else:
        # Holding the value keeps its id from being given to another.
        seen[id(value)] = value
        yield type(value).__name__
        yield from _parts(_contents(value), seen)


def _contents(value: Any) -> object:
    if isinstance(value, (torch.Tensor, np.ndarray)):
        return repr(value.tolist())
    if isinstance(value, (list, Mapping)):
        return tuple(value.items() if isinstance(value, Mapping) else value)
    if isinstance(value, CodeType):
        return tuple(
            (step.opname, step.argval) for step in dis.get_instructions(value) if step.opname != "NOP"
        )
    if isinstance(value, FunctionType) and is_own(value.__globals__):
        return value.__code__, value.__defaults__, value.__kwdefaults__, _closure(value), _referred_to(value)
    if isinstance(value, type) and _is_own_class(value):
        return value.__bases__, tuple(item for item in vars(value).items() if item[0] not in BOOKKEEPING)
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return value.fget
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, ModuleType):
        # What is used of your own modules is found by name, in _referred_to.
        return None if _is_own_module(value) else value.__name__
    if isinstance(value, (SimpleNamespace, torch.nn.Module)) or _is_own_class(type(value)):
        return type(value), getattr(value, "__dict__", None)
    # Something of a library's, perhaps a decorator around something of yours.
    return str(getattr(value, "__name__", "")), getattr(value, "__wrapped__", None)


def _is_own_module(value: object) -> bool:
    return isinstance(value, ModuleType) and "__file__" in vars(value) and is_own(vars(value))


def _is_own_class(cls: type) -> bool:
    if cls.__module__ in ("__main__", "__mp_main__"):
        return True
    with suppress(ImportError, TypeError, ValueError):
        if _is_own_module(importlib.import_module(cls.__module__)):
            return True
    methods = [member for member in vars(cls).values() if isinstance(member, FunctionType)]
    return bool(methods) and all(is_own(method.__globals__) for method in methods)


def _closure(function: FunctionType) -> tuple[object, ...]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the cell is still empty
            values.append(cell.cell_contents)
    return tuple(values)


def _referred_to(function: FunctionType) -> tuple[object, ...]:
    """The globals that a function reads, and what it may take from your other modules."""
    steps, home = list(_instructions(function.__code__)), function.__globals__
    loaded = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    found = [home[name] for name in dict.fromkeys(loaded) if name in home]
    imported = (step.argval for step in steps if step.opname in ("IMPORT_NAME", "IMPORT_FROM"))
    modules = [value for value in (*found, *_neighbours(home, imported)) if _is_own_module(value)]
    attributes = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
    for module in modules:  # grows, to follow exercises.memory.Reader
        members = [vars(module)[name] for name in attributes if name in vars(module)]
        modules.extend(member for member in members if _is_own_module(member) and member not in modules)
        found.extend(members)
    return tuple(found)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield step
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)


def _neighbours(home: Mapping[str, Any], imported: Iterator[str]) -> Iterator[ModuleType]:
    """Your modules that a function imports in its body; they may not be loaded yet."""
    package, folder = home.get("__package__"), Path(home.get("__file__") or ".").parent
    for dotted in imported:
        name = dotted.rpartition(".")[2]
        for place, prefix in ((folder, f"{package}." if package else ""), (Path(), "")):
            if name and (place / f"{name}.py").is_file():
                with suppress(Exception):  # the run itself will report it
                    yield importlib.import_module(prefix + name)
                break
