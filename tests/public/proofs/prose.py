"""Tell when the words of a proof matter, so that a person should read it."""

import re

_NOTATION = {"prod", "product", "abs", "frac", "claim", "base", "step", "case", "proof", "for", "all", "qed"}
_JOINING = {"and", "as", "assume", "because", "if", "let", "since", "suppose", "then", "where", "with"}
# These arrange the formulas, and hold no reasoning of their own.
_USUAL = re.compile(
    "we|the|that|this|it|is|so|to|of|on|by|in|at|some|now|have|get|show|prove|want|holds|true|hence"
    "|thus|therefore|induction|inductive|hypothesis|conclusion|particular|which|" + "|".join(_JOINING)
)
# A word before a bracket or a colon is a misspelt function or label. Scripts without spaces count by pairs.
_WORD = re.compile(r"[\u2e80-\u9fff]{2}|(?<![^\W\d_])[^\W\d_]{2,30}(?![^\W\d_]|[(:])")
_OTHER_NOTATION = re.compile(r"\\[a-zA-Z]{2}|\.\.\.|[~∂⇔]|=>|\bd ?c_?[0-9T{(]")
_WORDS_IN_A_SENTENCE = 5

_HARMLESS = re.compile(
    r"\b(?:non.?|not |never |(?:nothing|none|no \w+) (?:is|are|can be) |can(?:not|'t) be )negative"
    r"|\b(?:does ?n[o']t|do not|never|without) (?:flip|change|revers)\w*"
    r"|no (?:more|greater|larger|bigger) than"
    r"|(?:does ?n[o']t|cannot|can't|never) exceeds?|at least (?=[0-9]|zero)|strictly (?=\w+ than [0-9])"
    # A short reason at the end of a line, with no formula in it.
    r"|(?<=[0-9)]),? (?:by|using) [a-z '-]{0,60}\.?$|(?<=[0-9)]) [(\[][a-z .'-]{2,60}[)\]]\.?$",
    re.I | re.M,
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|cannot|\w+n['’]t|false|wrong|fails?|negative|strictly|at least|exceeds?|twice|squared"
    r"|sums?|plus|minus|log|flips?|reverses?|lower bound|bounded below|forty|sixty|fifty.one)\b",
    re.I,
)
_SUPPOSING = re.compile(
    r"\b(?:worst|best|max\w*|largest|biggest|contradiction|otherwise|equality|tight|sharp)\b", re.I
)


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in _NOTATION]


def has_a_sentence(text: str) -> bool:
    """Whether the words say more than where the formulas belong."""
    return sum(not _USUAL.fullmatch(word) for word in _words(text)) >= 3


def is_informal(text: str) -> bool:
    """Whether text that cannot be read is worth a person's time."""
    words = _words(text)
    if not re.search("[<>=]", text):
        return len(words) >= _WORDS_IN_A_SENTENCE
    return len(set(words)) > 2 or bool(_JOINING.intersection(words) or _OTHER_NOTATION.search(text))


def doubtful_word(text: str) -> str | None:
    """Return a word that may deny or alter what the formulas say."""
    found = _DOUBT.search(_HARMLESS.sub(" ", text))
    return found[0] if found else None


def supposes(text: str) -> bool:
    """Whether some formulas may be meant for a special case only, and so need not hold for all gates."""
    return bool(_SUPPOSING.search(text))
