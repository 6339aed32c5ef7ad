"""The terminal, on which text is never read as markup or as escape codes."""

import sys
from typing import TextIO

from rich.console import Console
from rich.text import Text

from ..kit.loader.text import printable, shorten


class Screen:
    def __init__(self) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False)

    def text(self, text: str, style: str = "") -> Text:
        # A name must not stop the program on a terminal that cannot show its script.
        encoding = self.console.encoding
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)

    def say(self, text: str = "", style: str = "") -> None:
        self.console.print(self.text(text, style), soft_wrap=True)


def print_warnings(warnings: dict[str, list[str]], outcome: str, file: TextIO | None = None) -> None:
    """On stderr unless told otherwise, since an export's own output is the file."""
    lines = []
    for heading, cases in warnings.items():
        lines += [
            f"{heading} ({len(cases)}):",
            *(f"  {' '.join(printable(case).split())}" for case in cases),
        ] * bool(cases)
    print(printable("\n".join([*lines, outcome])), file=file or sys.stderr, flush=True)


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(printable(text).split()), limit)
