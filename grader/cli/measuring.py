"""Rerunning a lesson's experiments, for the table of results that its hidden checks read."""

import importlib
import json
import math
import operator
import os
import platform
import sys
from importlib import metadata
from pathlib import Path

from ..errors import InputError, KitError
from ..files import write_atomically
from ..lesson import Lesson

_CONTRACT = "measure(folder, jobs), which returns {arm: {seed: number}}"


def write_measurements(lesson: Lesson, jobs: int | None) -> tuple[Path, dict[str, list[float]]]:
    """Return the table's file, and each arm's values."""
    root, ending = lesson.root, lesson.part and f"_{lesson.part}"
    source, table = root / f"tests/hidden/measure{ending}.py", root / f"tests/hidden/measured{ending}.json"
    if not source.is_file():
        raise InputError(f"This lesson has nothing to measure. Write {source} with {_CONTRACT}.")
    if not os.access(table.parent, os.W_OK):
        raise InputError(f"{table} cannot be written. `grader new DIR --from NAME` makes a copy to edit.")
    # First on the path, so that `tests` and `solutions` are this lesson's.
    sys.path.insert(0, str(root))
    try:
        module = importlib.import_module(f"tests.hidden.{source.stem}")
        if Path(module.__file__ or "").resolve() != source.resolve():
            raise ImportError("another package named tests is in the way; give the lesson tests/__init__.py")
        if not callable(getattr(module, "measure", None)):
            raise AttributeError(f"it must define {_CONTRACT}")
        # Now, so that a fault in it does not wait for an hour of training.
        head = _head(getattr(module, "PROTOCOL", {}))
        arms = module.measure(root / "runs" / source.stem, jobs)
        seeds = {arm: list(map(operator.index, arms[arm])) for arm in arms}
        values = {arm: [float(f"{float(value):.6g}") for value in arms[arm].values()] for arm in arms}
        if not arms or not all(each and all(map(math.isfinite, each)) for each in values.values()):
            raise ValueError(f"it must define {_CONTRACT}, with finite numbers and no empty arm")
    except Exception as error:
        raise KitError(f"{source}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(root))
    # One arm a line, so that a diff shows which arms changed.
    entries = {str(arm): {"seeds": seeds[arm], "values": values[arm]} for arm in arms}
    rows = ",\n".join(f"    {json.dumps(arm)}: {json.dumps(entry)}" for arm, entry in entries.items())
    write_atomically(table, f'{{\n{head}  "arms": {{\n{rows}\n  }}\n}}\n')
    return table, values


def _head(protocol: object) -> str:
    versions = {"python": platform.python_version()} | {n: metadata.version(n) for n in ("torch", "numpy")}
    machine = f"{platform.system()} {platform.machine()}"
    fields = {"format": 1, "versions": versions, "machine": machine, "protocol": protocol}
    return "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in fields.items())
