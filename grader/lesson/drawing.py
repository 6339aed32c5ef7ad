"""Inputs for hidden tests: drawn by hypothesis once for a whole class, and shrunk after a failure."""

import functools
import os
import random
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from ..kit.checks.cases import FINE, Builder, Case, Cases, Unsuitable, make_case

# Shrinking prefers whole numbers, then halves, then tenths.
_STEPS = (1, 0.5, 0.1, FINE)
# Counted in runs, not in seconds, so that a message never depends on the machine.
_SHRINK_RUNS = 40


@functools.cache
def _hypothesis() -> Any:
    """Imported late: with the cases in the cache, right work is graded without it."""
    import hypothesis.configuration
    import hypothesis.strategies

    # Hypothesis would otherwise leave a cache wherever the grader is run.
    hypothesis.configuration.set_hypothesis_home_dir(os.devnull)
    return hypothesis


def _settings(examples: int, *phases: str) -> Any:
    hypothesis = _hypothesis()
    return hypothesis.settings(
        max_examples=examples,
        phases=[hypothesis.Phase[name] for name in phases],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )


class drawn(Cases):
    """Cases from a builder, with each size taken from its range or list, simplest first.

    The corners that catch most mistakes are always there, so that no verdict rests on luck: all
    ranges at different sizes, all at one size, each at its smallest, and every value of every list.
    Hypothesis adds `examples` more.
    """

    def __init__(self, build: Builder, examples: int = 3, **sizes: Sequence[Any]) -> None:
        self.build = build
        self.examples = examples
        self.sizes = sizes
        self._salt = zlib.crc32(repr((build.__name__, sorted(sizes))).encode())

    def draw(self, seed: int) -> list[Case]:
        rows, hypothesis = self._corners(), _hypothesis()

        @hypothesis.seed(seed + self._salt)
        @_settings(self.examples + 1, "generate")
        @hypothesis.given(self._strategy)
        def collect(sizes: dict[str, Any]) -> None:
            rows.append(sizes)

        if self.examples:
            collect()
        return [make_case(self.build, row, [seed, self._salt, k]) for k, row in enumerate(rows)]

    def shrink(self, seed: int, fails: Callable[[Case], bool]) -> Case | None:
        tried: dict[str, Case | None] = {}

        def failing(recipe: tuple[dict[str, Any], float, int]) -> Case | None:
            sizes, step, variant = recipe
            if repr(recipe) not in tried:
                try:
                    case = make_case(self.build, sizes, [seed, self._salt, variant], step)
                    tried[repr(recipe)] = case if len(tried) < _SHRINK_RUNS and fails(case) else None
                except Unsuitable:
                    tried[repr(recipe)] = None
            return tried[repr(recipe)]

        hypothesis, strategies = _hypothesis(), _hypothesis().strategies
        recipes = strategies.tuples(
            self._strategy, strategies.sampled_from(_STEPS), strategies.integers(0, 3)
        )
        try:
            smallest = hypothesis.find(
                recipes,
                lambda recipe: failing(recipe) is not None,
                settings=_settings(_SHRINK_RUNS // 2, "generate", "shrink"),
                random=random.Random(seed),
            )
        except hypothesis.errors.NoSuchExample:
            return None
        return failing(smallest)

    @functools.cached_property
    def _strategy(self) -> Any:
        strategies = _hypothesis().strategies
        return strategies.fixed_dictionaries(
            {name: strategies.sampled_from(values) for name, values in self.sizes.items()}
        )

    def _corners(self) -> list[dict[str, Any]]:
        ranges = {name: values for name, values in self.sizes.items() if isinstance(values, range)}
        different: dict[str, int] = {}
        for name, values in ranges.items():
            different[name] = next(
                (size for size in values[::-1] if size not in different.values()), values[-1]
            )
        rows = [different, *({**different, name: values[0]} for name, values in ranges.items())]
        if len(ranges) > 1 and (shared := set.intersection(*map(set, ranges.values()))):
            rows.append(dict.fromkeys(ranges, max(shared)))
        lists = {name: values for name, values in self.sizes.items() if name not in ranges}
        longest = max(map(len, lists.values()), default=1)
        # Every value of a list meets the telling sizes; the other corners take the values in turn.
        rows = [different] * (longest - 1) + rows
        return [
            {**row, **{name: values[k % len(values)] for name, values in lists.items()}}
            for k, row in enumerate(rows)
        ]
