"""Judging the same replies only once.

Every student's code is asked every question. But a verdict follows from the replies alone, so replies
that are byte for byte those of an earlier pass need not be read again.
"""

import contextlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from ..kit.checks.attempt import Attempt
from ..kit.checks.cases import Case
from ..kit.checks.failure import Stopped
from ..kit.checks.student import Ask, Probe
from ..kit.probes import name_of
from ..sandbox.session import Session
from ..sandbox.wire import pack

# Right answers differ in their rounding, and the commonest come early.
_KEPT = 8


@dataclass
class _Transcript:
    # Each question with the digest of its reply.
    said: list[tuple[bytes, bytes]]
    made: Attempt


class Transcripts:
    def __init__(self) -> None:
        self._passes: dict[Hashable, list[_Transcript]] = defaultdict(list)
        self._questions: dict[bytes, bytes] = {}

    def attempt(
        self, task: str, checks: Hashable, session: Session, judge: Callable[[Ask], Attempt]
    ) -> Attempt:
        """Return what `judge` would. It runs only if a reply is new, and no question is asked twice."""
        alike = passes = self._passes[task, checks]
        ahead: deque[tuple[bytes, bytes]] = deque()
        said: list[tuple[bytes, bytes]] = []
        with contextlib.suppress(Stopped):
            while alike and (at := len(ahead)) < len(alike[0].said):
                question = alike[0].said[at][0]
                ahead.append((question, reply := session.carry(question)))
                heard = question, sha256(reply).digest()
                alike = [each for each in alike if each.said[at : at + 1] == [heard]]
            if alike:
                return replace(alike[0].made, outcomes=list(alike[0].made.outcomes))

        def ask(probe: Probe, case: Case) -> Any:
            question = pack([task, name_of(probe), case])
            reply = ahead.popleft()[1] if ahead and ahead[0][0] == question else session.carry(question)
            said.append((question, sha256(reply).digest()))
            return session.read(reply)

        made = judge(ask)
        if not (made.failures or session.hindrance) and len(passes) < _KEPT:
            said = [(self._questions.setdefault(question, question), digest) for question, digest in said]
            passes.append(_Transcript(said, replace(made, outcomes=list(made.outcomes), asked=[])))
        return made
