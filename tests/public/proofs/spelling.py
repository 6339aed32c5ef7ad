"""Turn the many ways to type a symbol (Unicode, LaTeX, Python) into one."""

import re
import unicodedata

# In a string without the r prefix, Python has already eaten the start of these commands.
_EATEN = {"\frac": r"\frac", "\times": r"\times", "\right": r"\right", "\begin": r"\begin"}
_EATEN |= {"\forall": r"\forall", "\text{": r"\text{"}

_SYMBOLS = {
    "≤≦⩽": "<=",
    "≥≧⩾": ">=",
    "·⋅×∙•∗": "*",
    "−–": "-",
    "÷⁄∕": "/",
    "∏Π": " prod",
    "⋯": "...",
    "∀": " for all ",
    "∈": " in ",
    "∴": " so ",
    "→": "->",
    "∎□■✓✔$&`\ufeff\u200b": " ",
}
_TABLE = str.maketrans({symbol: plain for symbols, plain in _SYMBOLS.items() for symbol in symbols})

_COMMANDS = {
    "le leq leqslant": "<=",
    "ge geq geqslant": ">=",
    "cdot times": "*",
    "dots cdots ldots": "...",
    "prod": " prod",
    "frac dfrac tfrac": " frac",
    "forall": " for all ",
    "in": " in ",
    "therefore": " so ",
    "left right limits displaystyle quad qquad qed square blacksquare": "",
}
_LATEX = {name: plain for names, plain in _COMMANDS.items() for name in names.split()}
_LATEX_LAYOUT = re.compile(r"\\(?:begin|end)\{(?:align|aligned|equation)\*?\}|\\[\\,;! \[\]()]|\\$")

_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿⁱᵗᵏᵐʲᵀ]+")
_LOWERED = re.compile("[₀-₉₊₋₌₍₎ₜₖₙₘᵢⱼ]+")


def plain_lines(text: str) -> list[str]:
    """Return the lines from the first that is not blank, in plain notation and without comments."""
    for eaten, command in _EATEN.items():
        text = text.replace(eaten, command)
    return [_plain(line.partition("#")[0]) for line in text.strip().splitlines()]


def _plain(line: str) -> str:
    # Before NFKC, which would put raised and lowered digits on the line.
    line = _LOWERED.sub(r"_(\g<0>)", _RAISED.sub(r"^(\g<0>)", line))
    line = "".join(map(_compatible, line)).translate(_TABLE)
    line = _LATEX_LAYOUT.sub(" ", line)
    line = re.sub(r"\\([a-zA-Z]+)", lambda found: _LATEX.get(found[1], found[0]), line)
    return " ".join(line.replace("**", "^").replace("==", "=").replace("=<", "<=").split())


def _compatible(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    # A sign such as one half would run into the digits beside it and change the number.
    return plain if len(plain) == 1 or plain == "..." else character
