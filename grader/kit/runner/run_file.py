"""Lets `python exercises/NAME.py` and an editor's Run button work. There is nothing to fill in here."""

import runpy
import sys
from pathlib import Path


def run(file: str) -> None:
    """Run a file as `python -m exercises.NAME` does, so that it finds the others."""
    path = Path(file).resolve()
    sys.path.insert(0, str(path.parents[1]))
    runpy.run_module(f"{path.parent.name}.{path.stem}", run_name="__main__", alter_sys=True)
    print(f"To check your work in {path.name}, type: pytest --task {path.name}")
    sys.exit()
