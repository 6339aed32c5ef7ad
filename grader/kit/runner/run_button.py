"""Lets an editor's Run button work. There is nothing to fill in here.

A file that is run by itself finds this one when it says `import exercises`, and is then joined to the others.
"""

import atexit
import importlib.util
import sys
from pathlib import Path

folder, main = Path(__file__).resolve().parent, sys.modules["__main__"]
file = Path(getattr(main, "__file__", "")).resolve()
sys.path.insert(0, str(folder.parent))
del sys.modules[__name__]
importlib.import_module(folder.name)
if file.parent == folder:
    main.__package__, main.__spec__ = folder.name, importlib.util.find_spec(f"{folder.name}.{file.stem}")
    atexit.register(print, f"To check your work in {file.name}, type: pytest --task {file.name}")
