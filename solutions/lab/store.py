"""Keeping finished runs on disk, one small file each."""

import json
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from .fingerprint import fingerprint
from .run import Outcome, Run


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failure: OSError | None = None

    def place(self, run: Run) -> Path:
        """Other code, other arguments, another device or another torch give another file."""
        versions = str(torch.__version__), np.__version__
        key = fingerprint(run.function, run.arguments, run.arms, run.wide, run.device, versions)
        return self.folder / f"{next(iter(run.arms))}-seed{run.seed}-{key}.json"

    def load(self, place: Path, run: Run) -> dict[str, float] | None:
        with suppress(OSError, ValueError, LookupError, TypeError):  # missing or damaged: run it again
            numbers = json.loads(place.read_text(encoding="utf-8"))
            return {arm: float(numbers[arm]) for arm in run.arms}
        return None

    def save(self, place: Path, outcome: Outcome) -> None:
        """A folder that cannot be written costs the keeping, never the experiment."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if outcome.printed:
                place.with_suffix(".txt").write_text(outcome.printed, encoding="utf-8", errors="replace")
            partial = place.with_suffix(f".{os.getpid()}.partial")
            partial.write_text(json.dumps(outcome.numbers), encoding="utf-8")
            partial.replace(place)
        except OSError as error:
            self.failure = error
