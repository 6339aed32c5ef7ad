"""The files of a lesson, made from an assignment that was written for nbgrader, pytest or unittest."""

import ast
import io
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..kit.loader.cells import cell_id
from ..kit.loader.files import is_litter
from ..kit.loader.statements import Statement, closure, is_unchanged
from .hidden import TEST_FILE, handed_out
from .manifest import module_of_notebook
from .notebooks import answers_tested, is_marked_by_hand, lesson_cells, points_of, read_notebook
from .reading import read_text
from .solutions import BEGIN, END, find_markers, first_line, parse, read_module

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
        # Beside one notebook there may be anything. From a folder, nbgrader hands everything out.
        is_wanted = not name.endswith(".ipynb") and (source.is_dir() or _is_named(name, words))
        if name in notebooks:
            _add_notebook(draft, path, taken)
        elif is_wanted and path.suffix == ".py" and "BEGIN SOLUTION" in read_text(path):
            raise InputError(
                f"{path} holds a solution, which would be handed out. Move that into a notebook."
            )
        elif is_wanted:
            draft.table["given"].append(name)
        elif source.is_dir():
            draft.notes.append(
                f"{name} is left out: it is no notebook with nbgrader's cells at the top of the folder."
            )
        if name in notebooks or is_wanted:
            draft.files[f"solutions/{name}"] = path.read_bytes()
    if not draft.table["tasks"]:
        raise InputError(f"{source} has no test cell with points that follows an answer's cell.")
    return draft


def _add_notebook(draft: Draft, path: Path, taken: set[str]) -> None:
    def id_for(word: str) -> str:
        word = re.sub(r"\W+|^(?=\d)", "_", word, flags=re.ASCII)
        taken.add(name := next(n for n in (word, *(f"{word}_{k}" for k in range(2, 9999))) if n not in taken))
        return f"{module_of_notebook(path.name)}.{name}"

    cells = lesson_cells(path, with_hidden=True)
    pairs = [(test, answer) for test, answer in answers_tested(cells) if test.points]
    for answer in cells:
        if tests := [test for test, other in pairs if other is answer]:
            statements = [Statement("", "", node) for node in parse(path, answer.source).body]
            made = [(s.is_definition, n) for s in statements if not s.is_import for n in sorted(s.binds)]
            words = set(re.findall(r"\w+", "".join(test.source for test in tests)))
            ranked = [(n in words, is_definition, -at, n) for at, (is_definition, n) in enumerate(made)]
            name = max(ranked)[-1] if ranked else answer.id
            draft.table["tasks"].append(
                {"id": id_for(name), "points": sum(t.points for t in tests), "cell": answer.id}
            )
    for cell in read_notebook(path).cells:
        if is_marked_by_hand(cell):
            entry = {"id": id_for(cell_id(cell)), "manual_points": points_of(cell), "cell": cell_id(cell)}
            draft.table["explanations"].append(entry)
        if re.search(r"^#+ *(HASHED )?AUTOTEST", cell.source, re.MULTILINE):
            draft.notes.append(
                f"{path.name}: the AUTOTEST lines of {cell_id(cell)} test nothing. Write asserts."
            )


def _is_named(name: str, words: str) -> bool:
    """Tell whether code names a file, or a folder that it lies in."""
    path = PurePosixPath(name)
    stem = (
        rf"import .*\b{re.escape(path.stem)}\b|from \S*\b{re.escape(path.stem)}\b"
        if path.suffix == ".py"
        else "$^"
    )
    folders = "".join(
        rf"|['\"/]{re.escape(folder)}\\?['\"/]" for folder in path.parts[:-1] if path.suffix != ".py"
    )
    return bool(re.search(rf"{re.escape(path.name)}|{stem}{folders}", words))


class Modules:
    """Solution modules with their tests."""

    def __init__(self, source: Path, starter: Path | None) -> None:
        self.draft = Draft(table={"given": []})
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
        self.texts = self._used(
            {name: read_text(path) for name, path in rest.items() if path.suffix == ".py"}
        )
        self._is_marked = any(find_markers(Path(n), t) for n, t in self.texts.items() if parse(rest[n], t))
        self._tested = " ".join(tests)
        self._add_tests(tests, root)
        self._add_data({name: path for name, path in rest.items() if name not in self.texts}, theirs)

    def _root_of(self, files: Collection[str]) -> str:
        """Return the folder from which the tests import, such as src/."""
        imported = set(re.findall(r"^\s*(?:from|import) +(\w+)", self.test_words, re.MULTILINE))
        roots = ["", *sorted({name.partition("/")[0] + "/" for name in files if "/" in name})]
        tops = {
            root: {
                re.split(r"[/.]", n[len(root) :])[0]
                for n in files
                if n.startswith(root) and n.endswith(".py")
            }
            for root in roots
        }
        return max(roots, key=lambda root: (len(tops[root] & imported), not root, "sol" in root))

    def _used(self, texts: dict[str, str]) -> dict[str, str]:
        """A script that nothing imports may be anything, even another solution."""

        def named_in(words: str) -> list[str]:
            places = {
                name: name.removesuffix("/__init__.py") + ".py" * name.endswith("/__init__.py")
                for name in texts
            }
            return [name for name in texts if _is_named(places[name], words)]

        start = [*named_in(self.test_words), *(name for name in texts if name in self._starters)]
        used = closure(start, lambda name: named_in(texts[name]))
        packages = {f"{parent}/__init__.py" for name in used for parent in PurePosixPath(name).parents}
        used = closure(used | (packages & texts.keys()), lambda name: named_in(texts[name]))
        return {n: t for n, t in texts.items() if n in used and all(map(str.isidentifier, n[:-3].split("/")))}

    def _add_tests(self, tests: dict[str, Path], root: str) -> None:
        places = {name: re.sub(r"(?<![^/])(public|hidden)/", "", name.removeprefix(root)) for name in tests}
        folders = [
            PurePosixPath(places[name]).parent for name in tests if TEST_FILE.fullmatch(tests[name].name)
        ]
        shared = os.path.commonpath(folders) or "."
        self.draft.table["tests_at"] = shared if re.fullmatch(r"[\w/.-]+", shared) else "tests"
        for name, path in tests.items():
            side = "hidden" if _SECRET.search(name) else "public"
            content = _hiding_by_visibility(path).encode() if path.suffix == ".py" else path.read_bytes()
            inner = places[name].removeprefix(f"{shared}/")
            key = f"tests/{side}/{inner}"
            # A conftest.py above the tests joins theirs.
            self.draft.files[key] = self.draft.files.get(key, b"") + content

    def _add_data(self, files: dict[str, Path], starter: dict[str, Path]) -> None:
        public = (
            handed_out(text, name).decode()
            for name, text in self.draft.files.items()
            if name.startswith("tests/public") and name.endswith(".py")
        )
        shown, left_out = "\n".join([*self.texts.values(), *public]), []
        for name, path in files.items():
            is_data = path.suffix not in (".py", ".ipynb")
            if is_data and (name in self._starters or _is_named(name, shown)):
                self.draft.files[f"solutions/{name}"] = self._starters.get(name, path).read_bytes()
                self.draft.table["given"].append(name)
            elif is_data and _is_named(name, self.test_words):
                self.draft.files[f"tests/hidden/{name}"] = path.read_bytes()
            else:
                left_out.append(name)
        if readme := starter.get("README.md"):
            self.draft.files["prose/intro.md"] = readme.read_bytes()
        if left_out:
            self.draft.notes.append(
                f"Left out, since neither the tests nor the code use them: {', '.join(left_out)}."
            )

    def written(self, given: Collection[str] = ()) -> tuple[dict[str, bytes], list[str], list[str]]:
        """Mark what students write, but for `given`. Return the files, their ids, and the given modules."""
        files, ids, whole = {}, list[str](), []
        for name, text in self.texts.items():
            module, path = name.removesuffix(".py"), Path(name)
            starter = (
                read_text(self._starters[name])
                if name in self._starters
                else ""
                if self._has_starter
                else None
            )
            is_tool = starter is None and _TOOLS.search(path.stem) and path.stem not in self._tested
            if not find_markers(path, text) and not is_tool and (starter is not None or not self._is_marked):
                before = parse(self._starters.get(name, path), starter or "").body
                text = _with_markers(
                    text,
                    [n for n in ast.parse(text).body if self._is_answer(n, before, module, given)],
                    before,
                )
            spans = read_module(path, text).spans if path.stem != "__init__" else {}
            ids += [f"{module}.{task}" for task in spans]
            if not spans:
                whole.append(name)
                text = self.texts[name]
            elif starter is not None:
                files[f"starter/{name}"] = starter.encode()
            files[f"solutions/{name}"] = text.encode()
        return files, ids, whole

    def _is_answer(
        self, node: ast.stmt, starter: list[ast.stmt], module: str, given: Collection[str]
    ) -> bool:
        statement = Statement("", "", node)
        if not isinstance(
            node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign
        ):
            return False
        if not statement.binds or any(f"{module}.{name}" in given for name in statement.binds):
            return False
        if self._has_starter:
            return not any(is_unchanged(node, ast.unparse(other)) for other in starter)
        return statement.is_definition or any(
            re.search(rf"\b{name}\b", self.test_words) for name in statement.binds
        )


def _is_for_tests(name: str) -> bool:
    *folders, file = name.split("/")
    return bool(_TEST_FOLDERS.intersection(folders) or TEST_FILE.fullmatch(file) or file == "conftest.py")


def _hiding_by_visibility(path: Path) -> str:
    """Put each test that Gradescope would not show into a hidden region."""
    lines = io.StringIO(text := read_text(path).rstrip("\n") + "\n").readlines()
    for node in ast.walk(parse(path, text)):
        if isinstance(node, ast.FunctionDef) and any(
            _NOT_SHOWN.search(ast.unparse(d)) for d in node.decorator_list
        ):
            _surround(
                lines, first_line(node), node, "# BEGIN HIDDEN TESTS", "# END HIDDEN TESTS", node.col_offset
            )
    return "".join(lines)


def _surround(lines: list[str], first: int, last: ast.stmt, begin: str, end: str, column: int) -> None:
    indent = lines[first - 1][:column]
    lines[first - 1] = f"{indent}{begin}\n{lines[first - 1]}"
    lines[(last.end_lineno or 0) - 1] += f"{indent}{end}\n"


def _with_markers(text: str, answers: list[ast.stmt], starter: list[ast.stmt]) -> str:
    """Mark the bodies of functions and methods. Anything else, and a private helper, is marked whole."""
    lines = io.StringIO(text.rstrip("\n") + "\n").readlines()
    kept = [ast.unparse(item) for node in starter if isinstance(node, ast.ClassDef) for item in node.body]
    done = 0
    for node in answers:
        members = node.body if isinstance(node, ast.ClassDef) else [node]
        functions = [item for item in members if isinstance(item, ast.FunctionDef | ast.AsyncFunctionDef)]
        bodies = [
            item.body[ast.get_docstring(item) is not None :]
            for item in functions
            if ast.unparse(item) not in kept
        ]
        has_own_lines = all(
            body and not lines[first_line(body[0]) - 1][: body[0].col_offset].strip(" \t") for body in bodies
        )
        if bodies and has_own_lines and not getattr(node, "name", "").startswith("_"):
            for body in bodies:
                first = first_line(body[0])
                # Comments above the first statement may describe the solution.
                while (
                    lines[first - 2].lstrip().startswith("#")
                    and lines[first - 2][: body[0].col_offset].isspace()
                ):
                    first -= 1
                _surround(lines, first, body[-1], BEGIN, END, body[0].col_offset)
        elif first_line(node) > done:
            _surround(lines, first_line(node), node, BEGIN, END, 0)
        done = node.end_lineno or 0
    return "".join(lines)
