"""Recognising the code that a result came from, so that a kept run is used only while it is true.

A fingerprint covers a function and all of your own code and data that it refers to. Comments,
docstrings, findings, explanations and unrelated functions are no part of it.
"""

import dis
import hashlib
import importlib
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import torch

from .work import is_own


def fingerprint(*values: object) -> str:
    digest = hashlib.sha256()
    pickler = _ByContents(SimpleNamespace(write=digest.update))
    pickler.fast, pickler.seen = True, {}  # fast: equal values give equal bytes, shared or not
    try:
        pickler.dump(values)
    except Exception:
        digest.update(os.urandom(16))  # what cannot be read must count as changed
    return digest.hexdigest()[:20]


class _ByContents(pickle.Pickler):
    """pickle reads data of any kind, but knows code by its name alone. This reads yours."""

    seen: dict[object, int]

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, (torch.Tensor, set, frozenset)):
            return repr(value.tolist()) if isinstance(value, torch.Tensor) else sorted(value, key=repr)
        if isinstance(value, CodeType):
            keywords = [c for c in value.co_consts if isinstance(c, tuple)]  # Python 3.11's dis hides them
            return value.co_varnames, keywords, [(s.opname, s.argval) for s in dis.get_instructions(value)]
        if _is_yours(value):
            if value in self.seen:
                return self.seen[value]
            self.seen[value] = len(self.seen)
            if isinstance(value, FunctionType):
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                used = list(_used(value.__code__, value.__globals__))
                return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
            members = [(k, v) for k, v in vars(value).items() if k[:2] != "__" or isinstance(v, FunctionType)]
            return getattr(value, "__bases__", ()), members
        if isinstance(value, (ModuleType, FunctionType, property)) or hasattr(value, "__wrapped__"):
            # Something of a library's, perhaps a decorator around something of yours.
            return [getattr(value, part, None) for part in ("__name__", "__wrapped__", "fget")]
        return None


def _is_yours(value: object) -> bool:
    if isinstance(value, FunctionType):
        return is_own(value.__globals__) or value.__globals__.get("__package__") == __package__
    home = sys.modules.get(value.__module__) if isinstance(value, type) else value
    if not isinstance(home, ModuleType):
        return isinstance(value, type)
    return home.__name__ == "__main__" or (bool(vars(home).get("__file__")) and is_own(vars(home)))


def _used(code: CodeType, home: dict[str, Any]) -> Iterator[object]:
    """The globals that the code reads, and your modules that it imports."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _used(step.argval, home)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield home.get(step.argval)
        elif step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
            name = step.argval.rpartition(".")[2]
            if home.get("__package__") and Path(home["__file__"]).with_name(f"{name}.py").is_file():
                yield importlib.import_module(f".{name}", home["__package__"])
            elif Path(f"{name}.py").is_file():
                yield importlib.import_module(name)
            else:
                yield sys.modules.get(step.argval)
