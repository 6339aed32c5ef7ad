"""How a test went, and what may be said of that."""

import ast
import linecache
import re
import traceback
from dataclasses import dataclass
from typing import Any

from ...loader.text import shorten

_LINES = 12
# What pytest adds about methods and about its own options.
_NOISE = re.compile(r"(where|and) +<(built-in|bound|function|class)|\s'?-vv?\b")
_UNRAISED = re.compile(r"DID NOT RAISE\W*(?:class ')?([\w.]+)|(\w+) not raised")


@dataclass
class Outcome:
    error: BaseException | None = None
    # The share of its points that a test gave itself.
    credit: float = 1.0

    @property
    def passed(self) -> bool:
        return self.error is None and self.credit >= 1


def report(outcome: Outcome, is_tests: Any, is_hidden: bool) -> dict[str, Any]:
    """Describe a failure as plain data. Of a hidden test, leave out whatever could tell what it expects."""
    if not (error := outcome.error):
        return {"seen": f"The test gave {outcome.credit:.0%} of its points.", "credit": outcome.credit}
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    statement = next((_statement(*place) for place in reversed(frames) if is_tests(place[0])), None)
    seen = "An assertion of the test does not hold."
    if not isinstance(error, AssertionError) and isinstance(error, Exception):
        seen = f"The test could not use your result, and stopped with {type(error).__name__}."
    match statement:
        case ast.Assert(msg=ast.Constant(str(words))) if isinstance(error, AssertionError):
            seen = words
    if type(error).__name__ in ("Failed", "AssertionError") and (unraised := _UNRAISED.match(str(error))):
        seen = f"Your code should have raised {unraised[1] or unraised[2]}, and did not."
    if is_hidden:
        return {"seen": seen, "credit": 0.0}
    message = re.sub(r"<built-in method (\w+) of .*?>\(", r"\1(", str(error)).removeprefix(seen)
    told = "\n".join([message, *getattr(error, "__notes__", [])])
    lines = [shorten(line, 300) for line in told.splitlines() if line.strip() and not _NOISE.search(line)]
    return {
        "seen": seen,
        "credit": 0.0,
        "call": shorten(ast.unparse(statement), 600) if statement else "",
        "error": re.sub(r" at 0x[0-9a-fA-F]+", "", "\n".join(lines[:_LINES])),
    }


def _statement(file: str, line: int) -> ast.stmt | None:
    """Return the innermost statement on a line."""
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    found = [n for n in nodes if isinstance(n, ast.stmt) and n.lineno <= line <= (n.end_lineno or 0)]
    return found[-1] if found else None
