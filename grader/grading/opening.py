"""Opening a `Grader` quickly, and only on a sandbox that is known to work."""

import gc
from typing import TYPE_CHECKING

from ..lesson import Lesson
from ..sandbox.routes import Route, open_route
from .settings import Settings

if TYPE_CHECKING:
    from .grader import Grader


def open_grader(lesson: Lesson, settings: Settings, route: Route | None = None) -> "Grader":
    # The sandbox goes first, so that the two interpreters import torch side by side.
    route = route or open_route(settings.route)
    # Nothing that an import makes is garbage, so collecting it only costs time.
    gc.disable()
    try:
        from .grader import Grader

        grader = Grader(lesson, settings, route, on_disk=True)
        grader.check_itself()
    except BaseException:
        route.close()
        raise
    finally:
        gc.freeze()
        gc.enable()
    return grader
