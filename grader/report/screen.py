"""The terminal, on which text is never read as markup or as escape codes."""

import sys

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


def print_warnings(warnings: dict[str, list[str]], outcome: str) -> None:
    """On stderr, since an export's own output is the file."""
    for heading, cases in warnings.items():
        print(printable(f"{heading} ({len(cases)}):"), file=sys.stderr)
        for case in cases:
            print("  " + " ".join(printable(case).split()), file=sys.stderr)
    print(printable(outcome), file=sys.stderr)


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(printable(text).split()), limit)
