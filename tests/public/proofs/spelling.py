"""Turn the many ways to type a symbol (Unicode, LaTeX, Python) into one."""

import re
import unicodedata

# In a string without the r prefix, Python has already eaten the start of these commands.
_EATEN = {"\frac": r"\frac", "\times": r"\times", "\right": r"\right", "\begin": r"\begin"}
_EATEN |= {"\forall": r"\forall", "\text{": r"\text{", "\approx": r"\approx"}

_SYMBOLS = {
    "≤≦⩽": "<=",
    "≥≧⩾": ">=",
    "·⋅×∙•∗": "*",
    "−–": "-",
    "÷⁄∕": "/",
    "∏Π": " prod",
    "⋯": "...",
    "‖∣∥": "|",
    "∀": " for all ",
    "∈": " in ",
    "≈≃≅∼": "~",
    "⇒⟹": " => ",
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
    "vert lvert rvert Vert lVert rVert mid": "|",
    "frac dfrac tfrac": " frac",
    "forall": " for all ",
    "in": " in ",
    "approx simeq": "~",
    "implies Rightarrow Longrightarrow": " => ",
    "to rightarrow": "->",
    "therefore": " so ",
    "left right limits displaystyle quad qquad qed square blacksquare": "",
}
_LATEX = {name: plain for names, plain in _COMMANDS.items() for name in names.split()}
_LATEX_LAYOUT = re.compile(r"\\(?:begin|end)\{(?:align|aligned|equation)\*?\}|\\[\\,;! \[\]()]|\\$")

_LIMITS = r"(?:,| for| over) ?(\w) ?(?:=|in|from) ?(\w+)(?: ?\.{2,3} ?|, ?\.{3}, ?| to )([\w+-]+)\)"
# In this order, on a line whose symbols are plain already.
_HABITS = {
    r"\\(?:text|textbf|mathrm|mathbb)\{([^{}]*)\}": r" \1 ",
    r"\\underbrace\{([^{}]*)\}_\{([^{}]*)\}": r"(\1) [count \2]",
    r"(?<![\w)])\*\*(?=[A-Za-z]{2})([^*]{1,60})\*\*": r"\1",  # bold
    r"\* ?\* ?\*|\. \. \.|\.{4,9}(?!\.)": "...",
    r"\*\*": "^",
    r"(?<=[0-9).]) x (?=[0-9(.]|\w[(_])": " * ",
    r"~=|=~|(?<![<>])= (?:about|approx\w*\.?|roughly)": "~",
    r"(?<=[A-Za-z]{4}) ?(?:-{1,2} |—)|—": ": ",  # a dash after a word
    r"==": "=",
    r"=<": "<=",
    r"^ ?(?:[-*] (?=[A-Za-z]{2})|- (?=\w[(_].*[<>=])|\(?[0-9][.)] (?![-+*/^<>=]))": "",  # an item of a list
    r"(?<=[\w).]) \((?:[1-9]|\*)\)(?= ?(?:[.,]|$| [a-z]{2}))": "",  # the number of an equation
    r"^[-=_]{3,}$": "",
    rf"(prod\((?:[^(),]|\([^()]*\))+?){_LIMITS}": r"\1, \2, \3, \4)",
}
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
    line = "".join(map(_compatible, line.lstrip().removeprefix("• "))).translate(_TABLE)
    line = _LATEX_LAYOUT.sub(" ", line)
    line = re.sub(r"\\([a-zA-Z]+)", lambda found: _LATEX.get(found[1], found[0]), line)
    line = " ".join(line.split())
    for habit, plain in _HABITS.items():
        line = re.sub(habit, plain, line)
    return " ".join(line.split())


def _compatible(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    # A sign such as one half would run into the digits beside it and change the number.
    return plain if len(plain) == 1 or plain == "..." else character
