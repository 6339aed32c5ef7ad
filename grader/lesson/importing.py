"""The files of a lesson, made from an assignment that was written for nbgrader, pytest or unittest."""

import ast
import io
import itertools
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..kit.loader.cells import cell_id
from ..kit.loader.files import is_litter
from ..kit.loader.statements import closure, is_unchanged
from .hidden import TEST_FILE, handed_out
from .manifest import FOLDER, identifier
from .notebooks import answers_tested, is_set, lesson_cells, points_of, read_notebook
from .reading import read_text
from .solutions import DefinitionNode, find_regions, first_line, names_made, parse, read_module, statement

_MOST_FILES, _MOST_MB = 5000, 200
_TEST_FOLDERS = {"tests", "test", "testing", "hidden_tests"}
_SECRET = re.compile(r"hidden|private|secret", re.IGNORECASE)
_TOOLS = re.compile(r"util|helper|given|provided|testing|check")
_NOT_SHOWN = re.compile(r"visibility\(['\"](hidden|after_)")


@dataclass
class Draft:
    files: dict[str, bytes] = field(default_factory=dict)
    # What goes into lesson.toml.
    table: dict[str, Any] = field(default_factory=dict)
    # What was not carried over, and what was decided for the author.
    notes: list[str] = field(default_factory=list)


def files_in(folder: Path, without: Path | None = None) -> dict[str, Path]:
    found, size = dict[str, Path](), 0
    for place, folders, names in os.walk(folder):
        inner = (Path(place, name) for name in sorted(folders) if not is_litter(name))
        folders[:] = [p.name for p in inner if p != without and not (p / "pyvenv.cfg").exists()]
        for path in (Path(place, name) for name in sorted(names) if not is_litter(name)):
            if path.is_file():
                found[path.relative_to(folder).as_posix()], size = path, size + path.stat().st_size
            if len(found) > _MOST_FILES or size > _MOST_MB * 2**20:
                raise InputError(f"{folder} holds more than {_MOST_FILES:,} files or {_MOST_MB} MB.")
    return found


def from_notebooks(source: Path) -> Draft | None:
    """Return None if there is no notebook with nbgrader's cells."""
    beside = files_in(source if source.is_dir() else source.parent)
    notebooks = [name for name in beside if name.endswith(".ipynb") and "/" not in name]
    notebooks = [source.name] if source.is_file() else notebooks
    notebooks = [name for name in notebooks if any(map(cell_id, read_notebook(beside[name]).cells))]
    if not notebooks:
        return None
    draft = Draft(table={"notebooks": notebooks, "given": [], "tasks": [], "explanations": []})
    words = "".join(read_text(beside[name]) for name in notebooks)
    taken = {"outline"}
    for name, path in beside.items():
        if name in notebooks:
            _add_notebook(draft, path, taken)
        # Beside one notebook there may be anything. From a folder, nbgrader hands everything out.
        elif not name.endswith(".ipynb") and (source.is_dir() or _is_named(name, words)):
            if path.suffix == ".py" and "BEGIN SOLUTION" in read_text(path):
                raise InputError(
                    f"{path} holds a solution, which would be handed out. Move it into a notebook."
                )
            draft.table["given"].append(name)
        elif source.is_dir():
            draft.notes.append(
                f"{name} is left out: it is no notebook with nbgrader's cells in the top folder."
            )
    draft.files = {
        f"solutions/{name}": beside[name].read_bytes() for name in notebooks + draft.table["given"]
    }
    if not draft.table["tasks"]:
        raise InputError(f"{source} has no test cell with points that follows an answer's cell.")
    return draft


def _add_notebook(draft: Draft, path: Path, taken: set[str]) -> None:
    def id_for(word: str) -> str:
        word = identifier(word)
        numbered = itertools.chain([word], (f"{word}_{number}" for number in itertools.count(2)))
        taken.add(name := next(name for name in numbered if name not in taken))
        return f"{identifier(path.stem)}.{name}"

    cells = lesson_cells(path, with_hidden=True)
    pairs = [(test, answer) for test, answer in answers_tested(cells) if test.points]
    for answer in cells:
        if tests := [test for test, other in pairs if other is answer]:
            body = parse(path, answer.source).body
            words = set(re.findall(r"\w+", "".join(test.source for test in tests)))
            # The task is named after the first thing that its tests name, a definition before a variable.
            made = names_made(sorted(body, key=lambda node: not isinstance(node, DefinitionNode)))
            id = id_for(max(made, key=words.__contains__, default=answer.id))
            draft.table["tasks"].append({"id": id, "points": sum(t.points for t in tests), "cell": answer.id})
    for cell in read_notebook(path).cells:
        id = cell_id(cell)
        if is_set(cell, "task") or (is_set(cell, "grade") and is_set(cell, "solution")):
            entry = {"id": id_for(id), "manual_points": points_of(cell), "cell": id}
            draft.table["explanations"].append(entry)
        if re.search(r"^#+ *(HASHED )?AUTOTEST", cell.source, re.MULTILINE):
            draft.notes.append(f"{path.name}: the AUTOTEST lines of {id} test nothing. Write asserts.")


def _is_named(name: str, words: str) -> bool:
    """Tell whether code names a file, or a folder that it lies in."""
    path = PurePosixPath(name)
    if path.suffix == ".py":
        forms = [rf"(import .*|from \S*)\b{re.escape(path.stem)}\b"]
    else:
        forms = [rf"['\"/]{re.escape(folder)}\\?['\"/]" for folder in path.parts[:-1]]
    return bool(re.search("|".join([re.escape(path.name), *forms]), words))


class Modules:
    """Solution modules with their tests."""

    def __init__(self, source: Path, starter: Path | None) -> None:
        self.draft, self._data = Draft(table={"given": []}), list[str]()
        every = files_in(source, starter)
        tests = {name: path for name, path in every.items() if _is_for_tests(name)}
        if not any(TEST_FILE.fullmatch(path.name) for path in tests.values()):
            raise InputError(
                f"{source} holds no lesson.toml, no nbgrader notebook, and no test_*.py or *_test.py file."
            )
        self.test_words = "\n".join(read_text(path) for path in tests.values() if path.suffix == ".py")
        rest = {name: path for name, path in every.items() if name not in tests}
        root = self._root_of(rest)
        rest = {name.removeprefix(root): path for name, path in rest.items()}
        theirs = {} if not starter else files_in(starter) if starter.is_dir() else {starter.name: starter}
        # The starter's file for each of the solution's, wherever its folder begins.
        self._starters = {
            n: p for n in rest for other, p in reversed(theirs.items()) if f"/{other}".endswith(f"/{n}")
        }
        self._has_starter = bool(starter)
        self.texts = self._used({n: read_text(path) for n, path in rest.items() if path.suffix == ".py"})
        self._is_marked = any(find_regions(Path(n), t) for n, t in self.texts.items() if parse(rest[n], t))
        self._tested = " ".join(tests)
        self._add_tests(tests, root)
        self._add_data({name: path for name, path in rest.items() if name not in self.texts}, theirs)

    def _root_of(self, files: Collection[str]) -> str:
        """Return the folder from which the tests import, such as src/."""
        imported = set(re.findall(r"^\s*(?:from|import) +(\w+)", self.test_words, re.MULTILINE))
        roots = ["", *sorted({name.partition("/")[0] + "/" for name in files if "/" in name})]

        def rank(root: str) -> tuple[int, bool, bool]:
            modules = (name[len(root) :] for name in files if name.startswith(root) and name.endswith(".py"))
            return len({re.split(r"[/.]", name)[0] for name in modules} & imported), not root, "sol" in root

        return max(roots, key=rank)

    def _used(self, texts: dict[str, str]) -> dict[str, str]:
        """A script that nothing imports may be anything, even another solution."""

        def named_in(words: str) -> list[str]:
            return [name for name in texts if _is_named(name.replace("/__init__.py", ".py"), words)]

        start = [*named_in(self.test_words), *(name for name in texts if name in self._starters)]
        used = closure(start, lambda name: named_in(texts[name]))
        packages = {f"{parent}/__init__.py" for name in used for parent in PurePosixPath(name).parents}
        used = closure(used | (packages & texts.keys()), lambda name: named_in(texts[name]))
        return {n: t for n, t in texts.items() if n in used and all(map(str.isidentifier, n[:-3].split("/")))}

    def _add_tests(self, tests: dict[str, Path], root: str) -> None:
        places = {name: re.sub(r"(?<![^/])(public|hidden)/", "", name.removeprefix(root)) for name in tests}
        folders = [PurePosixPath(places[n]).parent for n in tests if TEST_FILE.fullmatch(tests[n].name)]
        shared = os.path.commonpath(folders) or "."
        self.draft.table["tests_at"] = shared if re.match(FOLDER, shared) else "tests"
        for name, path in tests.items():
            side = "hidden" if _SECRET.search(name) else "public"
            content = _hiding_by_visibility(path).encode() if path.suffix == ".py" else path.read_bytes()
            key = f"tests/{side}/{places[name].removeprefix(f'{shared}/')}"
            # A conftest.py above the tests joins theirs.
            self.draft.files[key] = self.draft.files.get(key, b"") + content

    def _add_data(self, files: dict[str, Path], starter: dict[str, Path]) -> None:
        shown, left_out = "\n".join(self.texts.values()), []
        for name, content in self.draft.files.items():
            if name.startswith("tests/public") and name.endswith(".py"):
                shown += "\n" + handed_out(content, name).decode()
        for name, path in files.items():
            is_data = path.suffix not in (".py", ".ipynb")
            if is_data and (name in self._starters or _is_named(name, shown)):
                self.draft.files[f"solutions/{name}"] = self._starters.get(name, path).read_bytes()
                self._data.append(name)
            elif is_data and _is_named(name, self.test_words):
                self.draft.files[f"tests/hidden/{name}"] = path.read_bytes()
            else:
                left_out.append(name)
        if readme := starter.get("README.md"):
            self.draft.files["prose/intro.md"] = readme.read_bytes()
        if left_out:
            self.draft.notes.append(f"Left out, since no test and no code uses them: {', '.join(left_out)}.")

    def mark(self, given: Collection[str] = ()) -> list[str]:
        """Put the modules into the draft, with markers around what students write. Return the ids of that."""
        ids, whole = list[str](), []
        for name, text in self.texts.items():
            module, path = name.removesuffix(".py"), Path(name)
            starter = read_text(self._starters[name]) if name in self._starters else ""
            kept = {id.partition(".")[2] for id in given if id.startswith(f"{module}.")}
            is_tool = _TOOLS.search(path.stem) and path.stem not in self._tested
            if not find_regions(path, text) and (self._has_starter or not (is_tool or self._is_marked)):
                before = parse(self._starters.get(name, path), starter).body
                made = (node for node in ast.parse(text).body if self._is_answer(node, before))
                text = _with_markers(text, [n for n in made if kept.isdisjoint(statement(n).binds)], before)
            spans = read_module(path, text).spans if path.stem != "__init__" else {}
            ids += [f"{module}.{task}" for task in spans]
            self.draft.files[f"solutions/{name}"] = (text if spans else self.texts[name]).encode()
            if not spans:
                whole.append(name)
            elif self._has_starter:
                self.draft.files[f"starter/{name}"] = starter.encode()
        if not ids:
            raise InputError(
                "Students have nothing to write: the tests import no code that the starter lacks."
            )
        self.draft.table["given"] = self._data + whole
        return ids

    def _is_answer(self, node: ast.stmt, starter: list[ast.stmt]) -> bool:
        made = names_made([node]) if isinstance(node, DefinitionNode | ast.Assign | ast.AnnAssign) else []
        if made and self._has_starter:
            return not any(is_unchanged(node, ast.unparse(other)) for other in starter)
        return isinstance(node, DefinitionNode) or any(re.search(rf"\b{n}\b", self.test_words) for n in made)


def _is_for_tests(name: str) -> bool:
    *folders, file = name.split("/")
    return bool(_TEST_FOLDERS.intersection(folders) or TEST_FILE.fullmatch(file) or file == "conftest.py")


def _hiding_by_visibility(path: Path) -> str:
    """Put each test that Gradescope would not show into a hidden region."""
    lines = io.StringIO(text := read_text(path).rstrip("\n") + "\n").readlines()
    for node in ast.walk(parse(path, text)):
        decorators = map(ast.unparse, getattr(node, "decorator_list", []))
        if isinstance(node, ast.FunctionDef) and any(map(_NOT_SHOWN.search, decorators)):
            _surround(lines, first_line(node), node, "HIDDEN TESTS", node.col_offset)
    return "".join(lines)


def _surround(lines: list[str], first: int, last: ast.stmt, what: str, column: int) -> None:
    indent = lines[first - 1][:column]
    lines[first - 1] = f"{indent}# BEGIN {what}\n{lines[first - 1]}"
    lines[(last.end_lineno or 0) - 1] += f"{indent}# END {what}\n"


def _with_markers(text: str, answers: list[ast.stmt], starter: list[ast.stmt]) -> str:
    """Mark the bodies of functions and methods. Anything else, and a private helper, is marked whole."""
    lines = io.StringIO(text.rstrip("\n") + "\n").readlines()
    kept = [ast.unparse(item) for node in starter if isinstance(node, ast.ClassDef) for item in node.body]
    done = 0
    for node in answers:
        members = node.body if isinstance(node, ast.ClassDef) else [node]
        functions = [item for item in members if isinstance(item, ast.FunctionDef | ast.AsyncFunctionDef)]
        bodies = [f.body[ast.get_docstring(f) is not None :] for f in functions if ast.unparse(f) not in kept]
        has_own_lines = all(
            body and not lines[first_line(body[0]) - 1][: body[0].col_offset].strip(" \t") for body in bodies
        )
        if bodies and has_own_lines and not getattr(node, "name", "").startswith("_"):
            for body in bodies:
                first, column = first_line(body[0]), body[0].col_offset
                # Comments above the first statement may describe the solution.
                while lines[first - 2].lstrip().startswith("#") and lines[first - 2][:column].isspace():
                    first -= 1
                _surround(lines, first, body[-1], "SOLUTION", column)
        elif first_line(node) > done:
            _surround(lines, first_line(node), node, "SOLUTION", 0)
        done = node.end_lineno or 0
    return "".join(lines)
