"""Tell an attempt in words, which a human should read, from a formal proof with a slip in it."""

import re

_NOTATION = {"prod", "product", "abs", "frac", "claim", "base", "step", "case", "proof", "for", "all", "qed"}
_JOINING = {"and", "as", "assume", "because", "if", "let", "since", "suppose", "then", "where", "with"}
# A word before a bracket or a colon is a misspelt function or label. Scripts without spaces count by pairs.
_WORD = re.compile(r"[\u2e80-\u9fff]{2}|(?<![^\W\d_])[^\W\d_]{2,30}(?![^\W\d_]|[(:])")
_OTHER_NOTATION = re.compile(r"\\[a-zA-Z]{2}|\.\.\.|[≈∂⇒⟹⇔]|=>|\bd ?c_?[0-9T{(]")
_WORDS_IN_A_SENTENCE = 5


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in _NOTATION]


def has_a_sentence(text: str) -> bool:
    return len(_words(text)) >= _WORDS_IN_A_SENTENCE


def is_informal(text: str) -> bool:
    """Whether text that cannot be read is worth a human's time."""
    words = _words(text)
    if not re.search("[<>=]", text):
        return has_a_sentence(text)
    return len(set(words)) > 2 or bool(_JOINING.intersection(words) or _OTHER_NOTATION.search(text))
