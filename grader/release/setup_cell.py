"""The cell that makes a notebook run by itself: it carries the public tests and the given files."""

import base64

from ..grading.suite import Suite
from ..kit.loader.outline import PACKAGE
from .archive import zipped
from .folder import test_files
from .stubs import stub_files

_CHECKS = "lesson_checks"
# Code finds the lesson's data files beside `__file__`, which a kernel does not set.
_BESIDE_DATA = "notebook.py"
_SOURCE = """\
# kit: run this cell first. It only unpacks the checks.
if __name__ == "__main__":

    def _unpack(parcel):
        import atexit, base64, io, os, shutil, sys, tempfile, zipfile

        folder = tempfile.mkdtemp(prefix="lesson-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        zipfile.ZipFile(io.BytesIO(base64.b64decode(parcel))).extractall(folder)
        sys.path.insert(0, folder)
        if os.path.exists(beside_data := os.path.join(folder, "{package}", "{beside_data}")):
            globals().setdefault("__file__", beside_data)
        from {checks}.kit.runner.notebook import Kit

        return Kit(globals())

    kit = _unpack("{parcel}")"""


def setup_source(suite: Suite) -> str:
    own = {f"{module}.py" for module in suite.solutions}
    given = {"__init__.py": b""} | {
        name: data for name, data in stub_files(suite.lesson).items() if name not in own
    }
    if not all(name.endswith(".py") for name in given):
        given[_BESIDE_DATA] = b""
    files = {f"{PACKAGE}/{name}": content for name, content in given.items()}
    files |= {f"{_CHECKS}/{name}": content for name, content in test_files(suite).items()}
    files[f"{_CHECKS}/recorded/prelude.txt"] = suite.prelude.encode()
    return _SOURCE.format(
        checks=_CHECKS,
        package=PACKAGE,
        beside_data=_BESIDE_DATA,
        parcel=base64.b64encode(zipped(files)).decode(),
    )
