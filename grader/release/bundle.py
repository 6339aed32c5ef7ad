"""Gradescope's autograder zip: two scripts, the kit's own code and the lesson."""

import re
import sys
from importlib import metadata

import msgspec

from ..errors import KitError
from ..grades.policy import Policy
from ..lesson import PACKAGE_DIR, Lesson
from ..lesson.manifest import engine_files
from ..platforms.gradescope import Visibility
from .writing import zipped

_DISTRIBUTION = "rnn-grader"
# In a module, or in a line of a notebook's cell.
_IMPORT = re.compile(rb'^[ \t"]*(?:import|from) +(\w+)', re.MULTILINE)


def bundle(lesson: Lesson, visibility: Visibility, policy: Policy) -> bytes:
    # The image gets the versions that the instructor has tried the lesson with.
    values = {"@PYTHON@": f"python3.{sys.version_info.minor}", "@TORCH@": _pinned("torch")}
    options = {"visibility": visibility, "part": lesson.part, "policy": policy}
    files = {f"lesson/{name}": content for name, content in lesson.packed().items()}
    files["options.json"] = msgspec.json.encode(options)
    files["requirements.txt"] = "".join(f"{line}\n" for line in _requirements(lesson)).encode()
    for name in ("setup.sh", "run_autograder"):
        # Read as text, so that a checkout with Windows line ends still gives a script that Bash can run.
        text = (PACKAGE_DIR / "platforms/gradescope" / name).read_text(encoding="utf-8")
        files[name] = re.sub(r"@[A-Z]+@", lambda found: values[found[0]], text).encode()
    for path in [*engine_files(), *(PACKAGE_DIR / "report/templates").iterdir()]:
        files[f"kit/{path.relative_to(PACKAGE_DIR.parent).as_posix()}"] = path.read_bytes()
    return zipped(files)


def _requirements(lesson: Lesson) -> list[str]:
    """Return those of the kit, and the installed libraries that the lesson imports."""
    try:
        listed = metadata.requires(_DISTRIBUTION) or []
    except metadata.PackageNotFoundError:
        raise KitError("The kit's requirements are unknown until you install it with pip.") from None
    code = {path: content for path, content in lesson.packed().items() if path.endswith((".py", ".ipynb"))}
    imported = {name.decode() for content in code.values() for name in _IMPORT.findall(content)}
    imported -= {"grader", *(part for path in code for part in path.removesuffix(".py").split("/"))}
    installed = metadata.packages_distributions()
    libraries = sorted(library for name in imported for library in installed.get(name, []))
    return list(dict.fromkeys(_pinned(line) for line in [*listed, *libraries] if "extra ==" not in line))


def _pinned(requirement: str) -> str:
    name = re.split(r"[^\w.-]", requirement)[0]
    try:
        # Without a local part such as +cu128, the pin fits the CPU build.
        return f"{name}=={metadata.version(name).partition('+')[0]}"
    except metadata.PackageNotFoundError:
        return requirement
