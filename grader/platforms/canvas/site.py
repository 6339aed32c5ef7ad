"""One assignment on a Canvas site. canvasapi sets no time-out and never retries, so this does."""

import contextlib
import ipaddress
import os
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from ...errors import InputError

try:
    import requests
    from canvasapi import exceptions
    from canvasapi.course import Course
    from canvasapi.requester import Requester
except ImportError:
    raise InputError("This needs canvasapi. In the kit's folder, run: pip install '.[canvas]'") from None

TOKEN = "CANVAS_TOKEN"
SECONDS_TO_ANSWER = 60.0
PAUSES = (1, 2, 4, 8, 16, 32, 60)
# What can go wrong with a request. ValueError covers a reply that is not what the API promises.
FAULTS = (exceptions.CanvasException, requests.RequestException, ValueError)


class _Patient(requests.adapters.HTTPAdapter):
    def __init__(self, site: str, token: str) -> None:
        super().__init__()
        self._site, self._token = site, token

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        # Files often live on another host, which must not learn the token.
        if not (request.url or "").startswith(f"{self._site}/"):
            request.headers.pop("Authorization", None)
        elif request.method == "GET":
            request.headers["Authorization"] = f"Bearer {self._token}"
        options["timeout"] = SECONDS_TO_ANSWER
        for pause in PAUSES:
            response = super().send(request, *args, **options)
            # A throttled request did nothing. After a server's error, only a read is safe to repeat.
            if not (_is_throttled(response) or (response.status_code >= 500 and request.method == "GET")):
                return response
            response.close()
            time.sleep(pause)
        return super().send(request, *args, **options)


def _is_throttled(response: requests.Response) -> bool:
    is_older_way = response.status_code == 403 and "Rate Limit Exceeded" in response.text
    return response.status_code == 429 or is_older_way


class Site:
    def __init__(self, address: str) -> None:
        found = re.match(r"(https?://[^/@\s]+)/courses/(\d+)/assignments/(\d+)(?:[/?#]|$)", address.strip())
        if not found:
            raise InputError(
                "Give the assignment's address as your browser shows it, such as "
                "https://canvas.example.edu/courses/12/assignments/345."
            )
        self._site = site = found[1].lower()
        if site.startswith("http:") and not _is_loopback(urlsplit(site).hostname or ""):
            raise InputError("The address must start with https://, or the token would travel in the clear.")
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError(f"Set {TOKEN} to an access token. Canvas makes one under Account, Settings.")
        requester = Requester(site, self._token)
        self.session: requests.Session = requester._session
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, _Patient(site, self._token))
        self.course = Course(requester, {"id": int(found[2])})
        with self.explaining("Reading the assignment"):
            self.assignment = self.course.get_assignment(int(found[3]))
        if getattr(self.assignment, "anonymize_students", False):
            raise InputError(
                "This assignment is graded anonymously, so Canvas does not say whose work is whose. "
                "Turn anonymous grading off first. `grader mark` can hide names from the markers."
            )

    def submissions(self) -> list[Any]:
        """One for each student of the course, whether or not they have handed anything in."""
        parts = ["user", "group", "submission_comments", "visibility"]
        with self.explaining("Reading the submissions"):
            rows = self.assignment.get_submissions(include=parts, per_page=100)
            return sorted({row.user_id: row for row in rows}.values(), key=lambda row: row.user_id)

    def takes_a_late_penalty(self) -> bool | None:
        """None if this token may not read the course's late policy."""
        with self.explaining("Reading the late policy"):
            try:
                return bool(self.course.get_late_policy().late_submission_deduction_enabled)
            except exceptions.ResourceDoesNotExist:
                return False
            except (exceptions.Unauthorized, exceptions.Forbidden):
                return None

    @contextlib.contextmanager
    def explaining(self, doing: str) -> Iterator[None]:
        try:
            yield
        except FAULTS as error:
            raise InputError(f"{doing} failed: {self.cause(error)}") from None

    def cause(self, error: Exception) -> str:
        causes: dict[Any, str] = {
            exceptions.InvalidAccessToken: f"Canvas does not accept the token in {TOKEN}.",
            exceptions.ResourceDoesNotExist: "Canvas has no such thing. Check the address.",
            exceptions.RateLimitExceeded: "Canvas kept asking us to slow down. Try again later.",
            exceptions.Unauthorized: "this token's user is not allowed to do that.",
            requests.Timeout: f"there was no answer within {SECONDS_TO_ANSWER:g} seconds.",
            requests.ConnectionError: f"the connection to {self._site}, or to its file store, failed.",
            requests.HTTPError: "the file was refused.",
        }
        known = (words for kind, words in causes.items() if isinstance(error, kind))
        return next(known, None) or " ".join(str(error).replace(self._token, "[token]").split())[:200]


def name_of(row: Any) -> str:
    return str((getattr(row, "user", None) or {}).get("name") or row.user_id)


def group_of(row: Any) -> dict[str, Any]:
    """Canvas gives a group whose id is null for work that was done alone."""
    group = getattr(row, "group", None) or {}
    return group if group.get("id") else {}


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
