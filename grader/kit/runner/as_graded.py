"""A process of its own that loads an unpacked hand-in as the grader does, and writes down what it found."""

import ast
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from ..loader.cells import cell_pieces
from ..loader.files import Sources, read_sources
from ..loader.outline import NOTEBOOK, PACKAGE
from ..loader.statements import parse
from ..loader.work import Options, Work
from . import screen
from .local import TESTS, LocalRunner, read_outline

FINDINGS = "findings.json"
# What every grader has, beside the standard library.
_INSTALLED = {"torch", "numpy", "matplotlib", "tqdm", "IPython", "ipywidgets", "__main__", PACKAGE}
_ASTRAY = {
    "deleted": "is deleted again at {place}",
    "replaced": "is replaced by something else at {place}",
    "nested": "is defined inside another statement, at {place}. Move it to the left margin",
    "renamed": "seems to be called {name}, at {place}. Give it its name back",
}


@dataclass
class Findings:
    overview: list[str]
    # For each task that does not pass, its account.
    unfinished: dict[str, str]
    explanations: dict[str, str]
    # What the loader skipped or undid.
    notes: list[str]
    # Work that is there, and would not count.
    losses: list[str]


def examine(notebook: Path | None) -> Findings:
    tasks, folder = read_outline(), Path(PACKAGE).resolve()
    sources, options = dict(read_sources(folder)), Options(folder=folder)
    if notebook:
        sources[NOTEBOOK] = cell_pieces(json.loads(notebook.read_bytes())["cells"])
        options.prelude = (TESTS / "recorded/prelude.txt").read_text(encoding="utf-8")
    work = Work(sources, tasks, options)
    runner = LocalRunner(work, tasks)
    for task in tasks:
        if runner.verdict(task).standing == "failed" and work.rebound(task.name):
            # The grader gives a task another try, with the notebook as it stood after the task's cell.
            again = LocalRunner(work.as_it_stood(task.name), tasks).verdict(task)
            if again.standing == "passed":
                runner.verdicts[task.id] = again
    unfinished = [task for task in tasks if runner.verdict(task).standing not in ("passed", "for review")]
    written = [(task.module, name) for task in tasks for name in task.explanations]
    losses = [
        f"{name} {_ASTRAY[stray.kind].format(place=stray.place, name=stray.name)}."
        for name, stray in work.strays([task.name for task in unfinished]).items()
    ]
    losses += [
        f"{name} in {garbled[0]} is not a whole string. Look for a stray quote."
        for module, name in dict.fromkeys(written)
        if not work.text(module, name) and (garbled := work.garbled_text(module, name))
    ]
    return Findings(
        overview=screen.overview(runner, tasks),
        unfinished={task.name: screen.account(task, runner.verdict(task)) for task in unfinished},
        explanations={name: work.text(module, name) for module, name in written},
        notes=[*work.notes, *dict.fromkeys(_other_libraries(sources))],
        losses=losses,
    )


def _other_libraries(sources: Sources) -> Iterator[str]:
    known = {*_INSTALLED, *sys.stdlib_module_names, *(module.partition(".")[0] for module in sources)}
    given = json.loads((TESTS / "recorded/given.json").read_bytes())
    for label, text in (piece for module in sources.keys() - given for piece in sources[module]):
        for node in (node for statement in parse(label, "", text)[0] for node in ast.walk(statement.node)):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
            for name in sorted({name.partition(".")[0] for name in names} - known):
                yield f"{label} imports {name}, which the grader may lack. Do not let a task rely on it."


if __name__ == "__main__":
    found = examine(Path(sys.argv[1]) if sys.argv[1:] else None)
    (TESTS / FINDINGS).write_text(json.dumps(asdict(found)), encoding="utf-8")
