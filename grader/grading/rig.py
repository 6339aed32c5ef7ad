"""What is set up once for a lesson and kept warm between submissions: its suite and its sandbox."""

import contextlib
import os
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from ..errors import KitError
from ..kit.checks.attempt import Attempt
from ..kit.checks.compare import expect
from ..kit.checks.failure import Failure, require
from ..kit.checks.student import Student
from ..kit.loader.files import Sources
from ..kit.loader.outline import TaskOutline
from ..lesson import DEFAULT_LESSON, PACKAGE_DIR, Lesson
from ..sandbox import self_check
from ..sandbox.protocol import Load, Setup
from ..sandbox.routes import Route, open_route
from ..sandbox.session import Session
from ..sandbox.torch_setup import lighten_optimisers, slow_imports
from .cache import Cache, cache_root
from .proxied import Rehearsal, TestingSession, rehearse
from .settings import Settings
from .suite import Suite
from .task_keys import task_keys
from .transcripts import Transcripts

_SELF_CHECK_SECONDS = 30


class Rig:
    """Use as a context manager, from one thread."""

    def __init__(
        self,
        lesson: Lesson,
        settings: Settings | None = None,
        route: Route | None = None,
        on_disk: bool = False,
    ) -> None:
        """With `on_disk`, what is worked out for the lesson is kept for later runs."""
        self.lesson = lesson
        self.settings = settings = settings or Settings()
        self.feedback = settings.feedback or lesson.feedback
        self.route = route or open_route(settings.route)
        self.folder = self.route.folder
        lighten_optimisers()
        self.digest = settings.digest(lesson.digest())
        try:
            # The feedback level and the confinement have no bearing on what is cached.
            cache = Cache(Settings(seed=settings.seed).digest(lesson.digest()) if on_disk else None)
            self.suite = Suite(lesson, settings.seed, cache)
            # A fault in the catalogue must stop the run now, not at a student.
            cache.remember("lesson", "answers in the catalogue", lambda: len(self.suite.catalogue))
        except BaseException:
            self.close()
            raise
        # Each task's last run through its hidden checks, for `verify` to measure.
        self.attempts: dict[str, Attempt] = {}
        self.transcripts = Transcripts()
        secrets = [PACKAGE_DIR, DEFAULT_LESSON, cache_root(), lesson.root, *map(Path, settings.secrets)]
        witnesses = [
            lesson.root / "solutions" / lesson.label_of(lesson.modules[0]),
            lesson.root / "tests/hidden",
        ]
        limits = lesson.limits
        if settings.full:
            limits = msgspec.structs.replace(limits, memory_mb=limits.full_memory_mb)
        supplied = [TaskOutline(task_id) for task_id in self.suite.selection.supplied]
        self._setup = Setup(
            tasks=self.suite.sandbox_tasks() + supplied,
            explanations=[item.id for item in lesson.explanations if not item.cell],
            prelude=self.suite.prelude,
            probe_files=list(map(str, self.suite.probe_files)),
            limits=limits,
            secrets=[str(path.resolve()) for path in secrets],
            witnesses=[_a_file_in(path.resolve()) for path in [*witnesses, *map(Path, settings.secrets)]],
            confinement=settings.confinement,
            supplied=[task.name for task in supplied],
            handout=self.suite.sources(keep=()) if supplied else {},
        )

    @cached_property
    def task_keys(self) -> dict[str, str]:
        return task_keys(self.suite, self.settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.route.close()

    def preload(self, sources: Sources) -> None:
        libraries = self.suite.tests.libraries if self.suite.tests else []
        self.route.preload([*libraries, *slow_imports(text for file in sources.values() for _, text in file)])

    def open(self, request: Load) -> Session:
        arguments = (self.route.start, self._setup, self.folder, request)
        tests = self.suite.tests
        return TestingSession(tests, self.rehearsal, *arguments) if tests else Session(*arguments)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        def work_out() -> object:
            self.preload(sources)
            request = Load("", sources, [task.name for task in self.suite.tasks], files=self.suite.data)
            return msgspec.to_builtins(
                rehearse(self.suite, self.route.start, self._setup, self.folder, request)
            )

        sources = self.suite.sources()
        return msgspec.convert(self.suite.cache.remember("lesson", "rehearsal", work_out), Rehearsal)

    def check_itself(self) -> None:
        """Run a known right answer in the sandbox. Raise if it fails, as every student's would."""
        task = self.suite.tasks[0]
        try:
            names = [task.name for task in self.suite.tasks]
            session = self.open(Load("", self.suite.sources(), names, files=self.suite.data))
            with contextlib.closing(session), session.task(task.name, _SELF_CHECK_SECONDS) as ask:
                require(not session.loaded.notes, " ".join(map(str, session.loaded.notes)))
                answer = Student(task, ask, oracle=lambda *question: None).run({}, self_check.known_answer)
                expect(answer).close_to(self_check.EXPECTED)
        except (Failure, KitError) as error:
            cause = f"{error.seen} {error.error}" if isinstance(error, Failure) else error
            raise KitError(
                "A known right answer fails in this machine's sandbox, so nothing was graded. "
                f"{cause} {self.route.last_words()}".strip()
                + "\n`grader doctor` shows the versions and repeats this check."
            ) from None


def _a_file_in(path: Path) -> str:
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return str(next((file for file in files if file.is_file() and not file.is_symlink()), path))
