"""The terminal, on which text is never read as markup or as escape codes."""

import sys
from collections.abc import Callable, Iterable

from rich.console import Console
from rich.text import Text

from ..kit.loader.text import printable, shorten


def styled(text: str, style: str = "") -> Text:
    # A name must not stop the program on a terminal that cannot show its script.
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)


def say(text: str = "", style: str = "") -> None:
    Console().print(styled(text, style), soft_wrap=True)


def say_each(texts: Iterable[str], indent: int = 2, style: str = "", limit: int = 400) -> None:
    for text in texts:
        say(" " * indent + one_line(text, limit), style)


def note(text: str) -> None:
    """On stderr, beside the command's own output."""
    print(printable(text), file=sys.stderr, flush=True)


def print_warnings(warnings: dict[str, list[str]], outcome: str, tell: Callable[[str], None] = note) -> None:
    for heading, cases in warnings.items():
        if cases:
            tell("\n  ".join([f"{heading} ({len(cases)}):", *(" ".join(case.split()) for case in cases)]))
    tell(outcome)


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(printable(text).split()), limit)


def some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
