"""`grader measure`: rerun a lesson's experiments, and rewrite its table of results."""

import importlib
import json
import math
import operator
import os
import platform
import sys
from importlib import metadata
from pathlib import Path
from statistics import median
from typing import Any

import typer

from ..errors import InputError, KitError
from ..files import write_atomically
from .options import JobsOption, LessonOption, PartOption

CONTRACT = "measure(folder, jobs), which returns {arm: {seed: number}}"

Arms = dict[str, dict[str, list[float]]]


def measure(lesson: LessonOption = None, jobs: JobsOption = None, part: PartOption = None) -> None:
    """Rerun the training experiments, and rewrite the table of measured results.

    Finished runs are kept in the lesson's runs/measure, so a stopped command goes on where it was.
    Delete that folder to measure everything again.
    """
    from ..lesson import load_lesson

    loaded = load_lesson(lesson, part)
    root, ending = loaded.root, loaded.part and f"_{loaded.part}"
    source, table = root / f"tests/hidden/measure{ending}.py", root / f"tests/hidden/measured{ending}.json"
    if not source.is_file():
        raise InputError(
            f"This lesson has nothing to measure. To add experiments, write {source} with {CONTRACT}."
        )
    if not os.access(table.parent, os.W_OK):
        raise InputError(f"{table} cannot be written. `grader new DIR --from NAME` makes a copy to edit.")
    try:
        protocol, results = _run(root, source, jobs)
    except KeyboardInterrupt:
        print("Stopped. Finished runs are kept, and the same command goes on from there.", file=sys.stderr)
        raise typer.Exit(130) from None
    arms = _checked(results, source)
    write_atomically(table, _as_json(protocol, arms))
    _show(arms)
    print(f"Wrote {table}.")


def _run(root: Path, source: Path, jobs: int | None) -> tuple[object, object]:
    # First on the path, so that `tests` and `solutions` are this lesson's.
    sys.path.insert(0, str(root))
    try:
        module = importlib.import_module(f"tests.hidden.{source.stem}")
        if Path(module.__file__ or "").resolve() != source.resolve():
            raise ImportError(
                "another package named tests is in the way; add tests/__init__.py to the lesson"
            )
        if not callable(getattr(module, "measure", None)):
            raise AttributeError(f"it must define {CONTRACT}")
        # Through JSON now, and not after an hour of training.
        protocol = json.loads(json.dumps(getattr(module, "PROTOCOL", {})))
        return protocol, module.measure(root / "runs" / source.stem, jobs)
    except Exception as error:
        raise KitError(f"{source}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(root))


def _checked(results: Any, source: Path) -> Arms:
    try:
        arms: Arms = {
            str(arm): {
                "seeds": [operator.index(seed) for seed in by_seed],
                "values": [float(f"{float(value):.6g}") for value in by_seed.values()],
            }
            for arm, by_seed in results.items()
        }
    except (AttributeError, TypeError, ValueError):
        arms = {}
    if not arms or not all(
        entry["values"] and all(map(math.isfinite, entry["values"])) for entry in arms.values()
    ):
        raise KitError(f"{source} must define {CONTRACT}, with finite numbers and no empty arm.")
    return arms


def _as_json(protocol: object, arms: Arms) -> str:
    """One arm a line, so that a diff shows which arms changed."""
    versions = {
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("torch", "numpy")},
    }
    head = {
        "format": 1,
        "versions": versions,
        "machine": f"{platform.system()} {platform.machine()}",
        "protocol": protocol,
    }
    fields = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    rows = ",\n".join(f"    {json.dumps(arm)}: {json.dumps(entry)}" for arm, entry in arms.items())
    return f'{{\n{fields}  "arms": {{\n{rows}\n  }}\n}}\n'


def _show(arms: Arms) -> None:
    width = max(map(len, ["arm", *arms]))
    print(f"\n{'arm':<{width}}  seeds", *(f"{name:>9}" for name in ("lowest", "median", "highest")))
    for arm, entry in arms.items():
        values = entry["values"]
        print(f"{arm:<{width}}  {len(values):>5}", *(f"{pick(values):>9.4g}" for pick in (min, median, max)))
    print()
