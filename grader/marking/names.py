"""Taking students' names and identifiers out of what they wrote."""

import re
import unicodedata
from collections import defaultdict

from ..grades.results import Result

_HIDDEN = "[name]"
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-z]{2,3}\b(?![.(\w]\w)", re.IGNORECASE)
# Letters and digits, so that a name is found in ada_quill_proof too.
_WORD = re.compile(r"[^\W_]+")
# Scripts without spaces between words start here.
_UNSPACED = "\u0e00"


class Names:
    def __init__(self) -> None:
        # Everyone's whole names and identifiers, by their first word.
        self._whole: dict[str, set[str]] = defaultdict(set)
        # A single part of a name, such as Long or Max, is hidden only in its bearer's own work.
        self._own: dict[str, set[str]] = {}
        # Those of the parts that are long enough to be told inside a word, as in AQuill.
        self._long: dict[str, set[str]] = defaultdict(set)

    def add(self, result: Result) -> None:
        origin = result.origin
        names = [result.student, origin.name, *origin.ids.values()]
        names += [value for partner in origin.partners for value in partner.values()]
        own = self._own[result.student] = set()
        for name in names:
            words = _WORD.findall(unicodedata.normalize("NFC", name.partition("@")[0]))
            # A short number or a single letter is more likely to be mathematics.
            if len("".join(words)) < (5 if "".join(words).isdigit() else 2):
                continue
            for order in (words, words[::-1]):
                pattern = r"(?i:" + r"[\W_]{0,2}".join(map(re.escape, order)) + ")"
                self._whole[order[0].casefold()].add(pattern)
                own.add(pattern)
            for word in words:
                if len(word) > 4:
                    self._long[result.student].add(f"(?i:{word})")
                elif len(word) > 1 and not word.isdigit():
                    own.add(f"{word.capitalize()}|{word.upper()}")

    def hide(self, text: str, student: str) -> str:
        text = _EMAIL.sub(_HIDDEN, unicodedata.normalize("NFC", text))
        words = set(_WORD.findall(text.casefold()))
        patterns = self._own[student].union(*(self._whole.get(word, ()) for word in words))
        if not patterns:
            return text
        letter = f"[^\\W_{_UNSPACED}-\U0010ffff]"
        either = "|".join(sorted(patterns, key=len, reverse=True))
        inside = sorted(self._long[student], key=len, reverse=True)
        pattern = "|".join([f"(?<!{letter})(?:{either})(?!{letter})", *inside])
        # Comments on code go by the numbers of lines, so a name that spans two leaves two.
        return re.sub(pattern, lambda found: _HIDDEN + "\n" * found[0].count("\n"), text)
