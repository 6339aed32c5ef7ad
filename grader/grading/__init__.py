"""Turn submissions into results: here, on Dask, in nbgrader or on Gradescope."""

from typing import Any


def __getattr__(name: str) -> Any:
    # `Grader` imports torch, which a coordinator must not.
    if name == "Grader":
        from .grader import Grader

        return Grader
    raise AttributeError(name)
