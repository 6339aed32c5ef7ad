"""Questions on the table that a student's own experiment printed: which of two settings gave which number."""

import itertools
import random
import re
from collections.abc import Iterator

from ...grades.results import Explanation
from .pages import Question

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?(?=%|\s|$)")
# Which of two repeats came out ahead is luck, and nobody need remember it.
_REPEAT = re.compile(r"\b(seed|run|fold|trial) *\d", re.IGNORECASE)


def ask_about_table(item: Explanation, file: str, chance: random.Random) -> Iterator[Question]:
    """Take two columns, or two rows, of which one is never below the other and mostly well above it."""
    lines = (item.table or "").splitlines()
    split = (re.split(r"\s{2,}|\s*[\t|]\s*", line.strip(" |")) for line in lines)
    rows = {n: cells for n, cells in enumerate(split, 1) if len(cells) > 1 and "".join(cells).strip("-=: ")}
    rows = {n: cells for n, cells in rows.items() if len(cells) == len(rows[min(rows)])}
    about = " ".join(lines[: min(rows, default=1) - 1])[:300]
    for is_turned, grid in enumerate([[*map(list, zip(*rows.values(), strict=True))], [*rows.values()]]):
        for (place, one), (_, other) in itertools.combinations(list(enumerate(grid))[1:], 2):
            found = {at: (_NUMBER.match(one[at]), _NUMBER.match(other[at])) for at in range(1, len(one))}
            values = {at: (float(a[0]), float(b[0])) for at, (a, b) in found.items() if a and b}
            clear = [at for at, both in values.items() if max(map(abs, both)) > 1.25 * min(map(abs, both))]
            is_steady = len({a > b for a, b in values.values() if a != b}) == 1
            if is_steady and 2 * len(clear) > len(values) and not _REPEAT.search(one[0]):
                at, line = clear[-1], list(rows)[place if is_turned else clear[-1]]
                both = " and ".join(chance.sample([one[at], other[at]], 2))
                text = f"At “{grid[0][at]}”, your table of “{grid[0][0]}” has {both}. "
                text += f"Which is that of “{one[0]}”, which that of “{other[0]}”, and why?"
                answer = f"“{one[0]}”: {one[at]}; “{other[0]}”: {other[at]}"
                yield Question(task=item.id, file=file, line=line, answer=answer, text=text, about=about)
