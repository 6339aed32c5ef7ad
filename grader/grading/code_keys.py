"""Which of a submission's code a task can reach, so that a resubmission keeps the other verdicts.

It is read here, since the sandbox might lie about it. Whatever is in doubt counts for every task.
"""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..intake.submission import Submission
from ..kit.loader.files import is_notebook
from ..kit.loader.statements import closure, is_main_guard
from .task_keys import digest_of

# Code with one of these may reach a name that it does not spell.
_INDIRECT = re.compile(
    r"(?<![.\w])(?:globals|locals|vars|dir|eval|exec|getattr|open|inspect)\s*[(.]|\bmodules\s*[\[.]"
    r"|import_module|attrgetter|__(?!init__|call__|name__|main__|future__)\w{1,30}__"
)
# No watchdog guards this process, and a huge file can stall the parser. A homework has about 50,000.
_MOST_CHARACTERS = 150_000


@dataclass
class _Part:
    """A top-level statement."""

    text: str
    place: tuple[str, int]
    # The text in which it may name other parts.
    code: str
    name: str = ""
    # Running it binds its name and does nothing else.
    is_inert: bool = False


class CodeKeys:
    def __init__(self, submission: Submission) -> None:
        self._shared: list[object] = [submission.files]
        # Each with the number of shared parts before it, as it may replace what those made.
        self._named: dict[str, list[tuple[int, _Part]]] = {}
        self._top_level = ""
        size = sum(len(text) for pieces in submission.modules.values() for _, text in pieces)
        self._is_read = size <= _MOST_CHARACTERS
        for module, pieces in submission.modules.items() if self._is_read else []:
            self._shared.append(module)
            for part in (part for piece in pieces for part in _parts(*piece, is_notebook(module))):
                self._named.setdefault(part.name, []).append((len(self._shared), part))
                if not part.is_inert:
                    self._shared.append(part.text)
                    self._top_level += f"{part.code}\n"

    def reach(self, names: Iterable[str]) -> set[str]:
        """Return the names that these or the top-level code can lead to, or none if that cannot be told."""

        def code_of(name: str) -> str:
            return "\n".join(part.code for _, part in self._named.get(name, []))

        def words(code: str) -> list[str]:
            # Python reads a ligature in a name as its letters.
            return re.findall(r"\w+", unicodedata.normalize("NFKC", code))

        found = closure([*names, *words(self._top_level)], lambda name: words(code_of(name)))
        code = "\n".join([self._top_level, *map(code_of, found)])
        return found if self._is_read and not _INDIRECT.search(code) else set()

    def key(self, names: set[str], with_places: bool) -> str:
        """Identify the top-level code and these definitions. A failure also tells of their lines."""
        parts = (each for name in sorted(names & self._named.keys()) for each in self._named[name])
        return digest_of(self._shared, [(at, part.text, with_places and part.place) for at, part in parts])


def _parts(label: str, text: str, is_cell: bool) -> Iterator[_Part]:
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        body = None
    # Parts are cut out by their lines, so statements that share one stay together.
    if body is None or any(one.end_lineno == other.lineno for one, other in pairwise(body)):
        yield _Part(text, (label, 0), text)
        return
    lines = re.split(r"\r\n?|\n", text)
    for node in body:
        first = min(item.lineno for item in [node, *getattr(node, "decorator_list", [])]) - 1
        own = "\n".join(lines[first : node.end_lineno])
        part = _Part(own, (label, first), own)
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                part.name, part.is_inert = node.name, _only_defines(node)
                part.code = own.replace(ast.get_docstring(node, clean=False) or "\0", "", 1)
            case ast.Assign([ast.Name(name)], ast.Constant()):
                part.name, part.is_inert, part.code = name, True, ""
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                part.code = " ".join(alias.name for alias in aliases if alias.asname)
            case ast.Expr(ast.Constant()):
                part.code = ""
            case ast.If(orelse=[]) if is_main_guard(node) and not is_cell:
                part.code = ""
        yield part


def _only_defines(node: ast.stmt) -> bool:
    head: list[ast.AST]
    match node:
        case ast.FunctionDef(name, decorator_list=[]) if name not in ("__getattr__", "__init_subclass__"):
            head = [node.args, node.returns or ast.Pass()]
        case ast.ClassDef(keywords=[], decorator_list=[]) if all(map(_only_defines, node.body)):
            head = [*node.bases]
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Assign([ast.Name()], ast.Constant()):
            return True
        case _:
            return False
    return not any(isinstance(item, ast.Call | ast.NamedExpr) for top in head for item in ast.walk(top))
