"""Getting the numbers of many runs: from disk where they are kept, and from workers otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .progress import Progress
from .run import Outcome, Run
from .store import Store
from .tuning import default_jobs
from .work import LabError
from .workers import perform_all

# {arm: {seed: number}}
Results = dict[str, dict[int, float]]


class Stopped(LabError):
    """The user interrupted the runs."""


def collect(runs: Sequence[Run], folder: Path, jobs: int | None = None, device: str = "cpu") -> Results:
    """Return the numbers of all the runs, keeping each in `folder` as soon as it is finished."""
    store, runs = Store(folder), [replace(run, device=str(device)) for run in runs]
    places = [store.place(run) for run in runs]
    numbers = [store.load(place, run) for place, run in zip(places, runs, strict=True)]
    todo = [i for i, found in enumerate(numbers) if found is None]
    kept = len(runs) - len(todo)
    if kept:
        print(f"{kept} of {len(runs)} runs are kept from before, in {folder}.")
    if todo:
        progress = Progress([runs[i].cost for i in todo], kept)
        printed = False

        def listen(index: int, news: float | Outcome) -> None:
            nonlocal printed
            if isinstance(news, Outcome):
                store.save(places[todo[index]], news)
                numbers[todo[index]] = news.numbers
                printed = printed or bool(news.printed)
                run = runs[todo[index]]
                found = ", ".join(f"{arm} {number:{run.shown_as}}" for arm, number in news.numbers.items())
                progress.update(index, 1.0, finished=True, result=f"seed {run.seed}: {found}")
            else:
                progress.update(index, news)

        try:
            perform_all([runs[i] for i in todo], jobs or default_jobs(), listen)
        except KeyboardInterrupt:
            safe = sum(place.is_file() for place in places)
            raise Stopped(f"Stopped. {safe} of {len(runs)} runs are kept; start again to go on.") from None
        finally:
            progress.close()
        if store.failure:
            print(f"The runs could not be kept in {folder}: {store.failure.strerror}.")
        elif printed:
            print(f"What your code printed is in the .txt files in {folder}.")
    results: Results = {}
    for run, found in zip(runs, numbers, strict=True):
        for arm, number in (found or {}).items():
            results.setdefault(arm, {})[run.seed] = number
    return results
