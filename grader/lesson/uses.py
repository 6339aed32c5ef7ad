"""Which of a lesson's top-level names use which.

Unlike the guess that is made of a student's code, this follows imports: an attribute or another module's
helper that shares a task's name must not get that task's solution handed out.
"""

import ast
import copy
from collections import defaultdict
from collections.abc import Iterable

from ..kit.loader.outline import PACKAGE
from ..kit.loader.statements import closure
from .solutions import statement

# A module of solutions/ and one of its top-level names, or "" for the module itself.
Name = tuple[str, str]
Import = ast.Import | ast.ImportFrom


def is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


def binds(node: ast.stmt) -> set[str]:
    return set() if is_main_block(node) else statement(node).binds


def imported_from(node: Import, home: str) -> str:
    """Return the dotted name after `from`, counted from solutions/, in the module whose path is `home`."""
    if isinstance(node, ast.Import):
        return ""
    parts = [*(home.split("/")[: -node.level] if node.level else []), *(node.module or "").split(".")]
    return ".".join(part for part in parts if part not in ("", PACKAGE))


class Uses:
    def __init__(self, trees: dict[str, ast.Module], tasks: Iterable[Name] = ()) -> None:
        self._trees = trees
        self._edges: dict[Name, set[Name]] = defaultdict(set)
        # For each class, those of its methods that are tasks.
        self._methods: dict[Name, set[Name]] = defaultdict(set)
        for module, name in tasks:
            if "." in name:
                self._methods[module, name.partition(".")[0]].add((module, name))
        self._imports = {module: self._imported(tree.body, module) for module, tree in trees.items()}
        for module, tree in trees.items():
            for local, target in self._imports[module]:
                self._edges[module, local].add(target)
            for node in (node for node in tree.body if not isinstance(node, Import)):
                if isinstance(node, ast.ClassDef) and (module, node.name) in self._methods:
                    self._add_class(module, node)
                elif bound := binds(node):
                    used = self.read_by(module, node)
                    for name in bound:
                        self._edges[module, name] |= used

    def _add_class(self, module: str, node: ast.ClassDef) -> None:
        given = copy.copy(node)
        given.body = []
        for item in node.body:
            name = (module, f"{node.name}.{getattr(item, 'name', '')}")
            if name in self._methods[module, node.name]:
                self._edges[name] = self.read_by(module, item) | {(module, node.name)}
            else:
                given.body.append(item)
        self._edges[module, node.name] |= self.read_by(module, given)

    def reach(self, names: Iterable[Name], whole_classes: bool = False) -> set[Name]:
        """Return the names and all that they use, directly or not.

        Source does not show which methods of an object are called. `whole_classes` takes all of them.
        """
        methods = self._methods if whole_classes else {}
        return closure(names, lambda name: [*self._edges.get(name, ()), *methods.get(name, ())])

    def read_by(self, module: str, top: ast.stmt) -> set[Name]:
        """Return the names that a top-level statement uses directly."""
        nodes = list(ast.walk(top))
        inner = self._imported(nodes, module)
        modules = {local: home for local, (home, name) in [*self._imports[module], *inner] if not name}
        used = {(module, name) for name in statement(top).reads} | {target for _, target in inner}
        for node in nodes:
            match node:
                case ast.Attribute(value=ast.Name(id=local), attr=name) if local in modules:
                    used.add((modules[local], name))
        return used

    def target(self, node: Import, alias: ast.alias, home: str) -> Name | None:
        """Return what of the lesson an import names, in the module whose path is `home`."""
        path = f"{imported_from(node, home)}.{alias.name}".split(".")
        path = [part for part in path if part not in ("", "*", PACKAGE)]
        places = (("/".join(path[:at]), "".join(path[at : at + 1])) for at in range(len(path), 0, -1))
        return next((place for place in places if place[0] in self._trees), None)

    def _imported(self, nodes: Iterable[ast.AST], home: str) -> list[tuple[str, Name]]:
        """Return each name that the imports among some nodes bind, with what of the lesson it stands for."""
        found = []
        for node in (item for item in nodes if isinstance(item, Import)):
            for alias in node.names:
                if (target := self.target(node, alias, home)) and alias.name == "*":
                    names = (name for item in self._trees[target[0]].body for name in binds(item))
                    found += [(name, (target[0], name)) for name in names]
                elif target:
                    found.append((alias.asname or alias.name, target))
        return found
