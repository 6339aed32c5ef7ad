"""What each puzzle asks for: its cell, its sequences, and the answer that is wanted at each step."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from numpy.random import RandomState

LONG = 200
RANDOM_SEQUENCES = 24
# One tuple of inputs for each step.
Inputs = Sequence[tuple[float, ...]]


@dataclass(frozen=True)
class Job:
    cell: str
    units: int
    inputs: tuple[str, ...]
    # The value that is judged, and how far it may lie from what `wanted` yields for each step.
    answer: str
    within: float
    wanted: Callable[[Inputs], Iterator[float]]
    # All sequences of a few steps, the plainest first.
    short: Callable[[], list[Inputs]]
    # The hardest long sequences, and a way to draw others.
    hard: Callable[[], list[Inputs]]
    draw: Callable[[RandomState], Inputs]
    largest_weight: float = math.inf


def every(letters: Sequence[tuple[float, ...]], length: int) -> list[Inputs]:
    return list(itertools.product(letters, repeat=length))


def then(start: Inputs, *repeated: tuple[float, ...]) -> Inputs:
    """A long sequence that goes on by repeating some steps."""
    return [*start, *repeated * LONG][:LONG]


def picks(random: RandomState, letters: Sequence[tuple[float, ...]]) -> Inputs:
    """A long sequence, with chances of its own for the letters, so that some come in long runs."""
    return [letters[k] for k in random.choice(len(letters), LONG, p=random.dirichlet([1] * len(letters)))]


def noise(random: RandomState, size: float) -> list[float]:
    return random.uniform(-size, size, LONG).round(2).tolist()


TRITS, BITS = [(1,), (-1,), (0,)], [(0,), (1,)]
echo = Job(
    "rnn",
    3,
    ("x",),
    "h[0]",
    0.1,
    lambda xs: (xs[t - 2][0] if t >= 2 else 0 for t in range(len(xs))),
    short=lambda: every(TRITS, 6),
    hard=lambda: [then([first], rest) for first in TRITS for rest in TRITS],
    draw=lambda random: picks(random, TRITS),
)

latch = Job(
    "rnn",
    1,
    ("x",),
    "h",
    0.1,
    lambda xs: (xs[0][0] for _ in xs),
    short=lambda: [[(first,), *rest] for rest in every([(0,), (-3,), (3,)], 4) for first in (1, -1)],
    hard=lambda: [then([(first,)], (rest,)) for rest in (0, -3, 3) for first in (1, -1)],
    draw=lambda random: [(random.choice([1, -1]),), *zip(noise(random, 3)[1:], strict=True)],
    largest_weight=10,
)


def swinging(xs: Inputs) -> Iterator[float]:
    push, since = 0.0, 0
    for (x,) in xs:
        push, since = (x, 0) if x else (push, since + 1)
        yield push * 0.1 * math.cos(math.radians(30 * since))


def pushed(before: int, push: int, after: int) -> Inputs:
    return [(0,)] * before + [(push,)] + [(0,)] * after


swing = Job(
    "rnn",
    2,
    ("x",),
    "h[0]",
    0.03,
    swinging,
    short=lambda: [pushed(before, push, 12) for before in (0, 3) for push in (1, -1)],
    hard=lambda: [pushed(before, push, 60) for before in (*range(12), 100) for push in (1, -1)],
    draw=lambda random: pushed(random.randint(100), random.choice([1, -1]), 60),
)

parity = Job(
    "rnn",
    3,
    ("x",),
    "h[0]",
    0.1,
    lambda xs: (ones % 2 * 2 - 1 for ones in itertools.accumulate([0, *(x for (x,) in xs[:-1])])),
    short=lambda: every(BITS, 8),
    hard=lambda: [then([first], rest) for first in BITS for rest in BITS],
    draw=lambda random: picks(random, BITS),
)


def last_marked(xs: Inputs) -> Iterator[float]:
    return itertools.islice(
        itertools.accumulate(xs, lambda kept, x: x[0] if x[1] else kept, initial=0), 1, None
    )


def marked(values: list[float], places: Sequence[int]) -> Inputs:
    return [(value, int(t in places)) for t, value in enumerate(values)]


VALUES = [(value, marker) for marker in (1, 0) for value in (0.5, -0.5, 0.2, 0)]
HELD = [[], [(0.5, 1)], [(-0.5, 1)], [(0, 1)]]
store = Job(
    "lstm",
    1,
    ("value", "marker"),
    "c",
    0.05,
    last_marked,
    short=lambda: [xs for xs in every(VALUES, 3) if sum(marker for _, marker in xs) <= 1],
    hard=lambda: [then(start, (rest, 0)) for rest in (0, -0.5, 0.5) for start in HELD],
    draw=lambda random: marked(noise(random, 0.5), [random.randint(LONG)]),
)


def with_ones(xs: Inputs) -> Inputs:
    return [(*x, 1) for x in xs]


follow = Job(
    "gru",
    1,
    ("value", "marker", "one"),
    "h",
    0.05,
    last_marked,
    short=lambda: list(map(with_ones, every(VALUES, 3))),
    hard=lambda: list(map(with_ones, [*store.hard(), then([], (0.5, 1)), then([], (0.5, 1), (-0.5, 1))])),
    draw=lambda random: with_ones(marked(noise(random, 0.5), random.choice(LONG, random.randint(1, 30)))),
)

OPEN, CLOSE, STOP, LETTER = (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)
DEEPEST = 20


def depths(xs: Inputs) -> Iterator[float]:
    depth = 0.0
    for opens, closes, stops in xs:
        yield (depth := 0 if stops else depth + opens - closes)


def text(random: RandomState) -> Inputs:
    """A bracket that would leave the range from 0 to DEEPEST becomes a letter."""
    xs, depth = [], 0
    for x in picks(random, [OPEN] * 6 + [CLOSE] * 5 + [LETTER] * 4 + [STOP]):
        xs.append(x := x if 0 <= depth + x[0] - x[1] <= DEEPEST else LETTER)
        depth = 0 if x == STOP else depth + x[0] - x[1]
    return xs


count_brackets = Job(
    "lstm",
    1,
    ("open", "close", "stop"),
    "c",
    0.25,
    depths,
    short=lambda: [xs for xs in every([OPEN, CLOSE, LETTER, STOP], 5) if min(depths(xs)) >= 0],
    hard=lambda: [
        *(then([OPEN] * depth, LETTER) for depth in (0, 1, DEEPEST)),
        *(then([OPEN] * depth, OPEN, CLOSE) for depth in (0, DEEPEST - 1)),
        then([], *[OPEN] * DEEPEST, STOP),
        then([], *[OPEN] * DEEPEST, *[CLOSE] * DEEPEST),
        then([], STOP),
    ],
    draw=text,
)


def sums(xs: Inputs) -> Iterator[float]:
    totals = itertools.accumulate(value * marker for value, marker, _ in xs)
    return (total * ask for total, (_, _, ask) in zip(totals, xs, strict=True))


def requests(random: RandomState) -> Inputs:
    xs, often = marked(noise(random, 0.2), random.choice(LONG, 2)), random.uniform(0, 0.5)
    return [(value, marker, int(not marker and random.uniform() < often)) for value, marker in xs]


TERMS = [(value, *flags) for flags in ((1, 0), (0, 1), (0, 0)) for value in (0.2, -0.2)]
add_on_request = Job(
    "lstm",
    1,
    ("value", "marker", "ask"),
    "h",
    0.05,
    sums,
    short=lambda: [xs for xs in every(TERMS, 4) if sum(x[1] for x in xs) <= 2],
    hard=lambda: [
        then([(first, 1, 0), (second, 1, 0)], *[(rest, 0, 0)] * wait, (rest, 0, 1))
        for wait in (0, LONG - 3)
        for rest in (0, -0.2, 0.2)
        for first, second in ((0.2, 0.2), (-0.2, -0.2), (0.2, -0.2))
    ],
    draw=requests,
)

FLIP, OFF, REST = BUTTONS = [(1, 0, 1), (0, 1, 1), (0, 0, 1)]


def lamp(xs: Inputs) -> Iterator[float]:
    lit = 0.0
    for flip, off, _ in xs:
        yield (lit := 0 if off else abs(lit - flip))


light_switch = Job(
    "gru",
    1,
    ("flip", "off", "one"),
    "h",
    0.1,
    lamp,
    short=lambda: every(BUTTONS, 6),
    hard=lambda: [
        *(then([first], rest) for first in BUTTONS for rest in BUTTONS),
        *(then([], FLIP, *[REST] * wait) for wait in (1, 20, LONG - 2)),
        then([], *[REST] * (LONG - 2), FLIP),
    ],
    draw=lambda random: picks(random, BUTTONS),
)
