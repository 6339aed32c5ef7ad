"""What the import linter's layers leave open: circles within a package, and the declared dependencies."""

import graphlib
import re
import tomllib
from importlib import metadata

import grimp
import pytest
from packaging.utils import canonicalize_name

from grader.lesson import DEFAULT_LESSON


@pytest.fixture(scope="module")
def imports():
    """Every import counts, also one inside a function or behind TYPE_CHECKING."""
    graph = grimp.build_graph("grader", include_external_packages=True, cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_imports_run_in_a_circle(imports):
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("grader.grading.run") < order.index("grader.grading.grader")


def test_each_dependency_is_imported_unless_its_line_says_why_not(imports):
    text = (DEFAULT_LESSON / "pyproject.toml").read_text()
    owners = metadata.packages_distributions()
    used = {canonicalize_name(owner) for module in imports for owner in owners.get(module, [])}
    needed = [line for line in tomllib.loads(text)["project"]["dependencies"] if f'"{line}",  #' not in text]
    assert {re.match(r"[\w-]+", line)[0] for line in needed} - used == set()
