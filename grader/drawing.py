"""Inputs for hidden tests: drawn by hypothesis once for a whole class."""

import functools
import os
import zlib
from collections.abc import Sequence
from typing import Any

from .kit.checks.cases import Builder, Case, Cases, make_case


@functools.cache
def _hypothesis() -> Any:
    """Imported late: with the cases in the cache, right work is graded without it."""
    import hypothesis.configuration
    import hypothesis.strategies

    # Hypothesis would otherwise leave a cache wherever the grader is run.
    hypothesis.configuration.set_hypothesis_home_dir(os.devnull)
    return hypothesis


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
        choices = {name: hypothesis.strategies.sampled_from(values) for name, values in self.sizes.items()}

        @hypothesis.seed(seed + self._salt)
        @hypothesis.settings(
            max_examples=self.examples + 1,
            phases=[hypothesis.Phase.generate],
            database=None,
            deadline=None,
            derandomize=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(hypothesis.strategies.fixed_dictionaries(choices))
        def collect(sizes: dict[str, Any]) -> None:
            rows.append(sizes)

        if self.examples:
            collect()
        return [make_case(self.build, row, [seed, self._salt, k]) for k, row in enumerate(rows)]

    def others(self, seed: int) -> list[Case]:
        # Beyond any seed that a lesson can be graded with.
        return self.draw(seed + 2**31)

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
