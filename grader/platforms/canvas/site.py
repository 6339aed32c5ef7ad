"""One assignment on a Canvas site. canvasapi sets no time-out and never retries, so this does."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from typing import Any

from ...errors import InputError
from ...grades.roster import Listed
from ...grades.values import parse_time
from ...grading.settings import is_private

try:
    import requests
    import urllib3
    from canvasapi import exceptions
    from canvasapi.course import Course
    from canvasapi.group import GroupCategory
    from canvasapi.requester import Requester
except ImportError:
    raise InputError("This needs canvasapi. In the kit's folder, run: pip install '.[canvas]'") from None

TOKEN = "CANVAS_TOKEN"
SECONDS_TO_ANSWER = 60.0
# The pause doubles each time, up to a minute.
RETRIES, PAUSE = 7, 1.0
# What can go wrong with a request. ValueError covers a reply that is not what the API promises.
FAULTS = (exceptions.CanvasException, requests.RequestException, ValueError)


class _Retry(urllib3.Retry):
    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        # A throttled request did nothing. After a time-out or an error, only a read is safe to repeat.
        return status_code == 429 or super().is_retry(method, status_code, has_retry_after)


class _Patient(requests.adapters.HTTPAdapter):
    def __init__(self, site: str, token: str) -> None:
        errors = range(500, 600)
        retry = _Retry(RETRIES, connect=2, read=2, allowed_methods=["GET"], status_forcelist=errors)
        super().__init__(max_retries=retry.new(backoff_factor=PAUSE, backoff_max=60, raise_on_status=False))
        self._site, self._token = site, token

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        # Files often live on another host, which must not learn the token.
        if not (request.url or "").startswith(f"{self._site}/"):
            request.headers.pop("Authorization", None)
        elif request.method == "GET":
            request.headers["Authorization"] = f"Bearer {self._token}"
        options["timeout"] = SECONDS_TO_ANSWER
        for tried in range(RETRIES):
            response = super().send(request, *args, **options)
            # Older sites throttle with a 403, which only its text tells from a refusal.
            if response.status_code != 403 or "Rate Limit Exceeded" not in response.text:
                break
            time.sleep(PAUSE * 2**tried)
        return response


class Site:
    def __init__(self, address: str) -> None:
        found = re.match(r"(https?://[^/@\s]+)/courses/(\d+)/assignments/(\d+)(?:[/?#]|$)", address.strip())
        if not found:
            raise InputError(
                "Give the assignment's address as your browser shows it, such as "
                "https://canvas.example.edu/courses/12/assignments/345."
            )
        self._site = site = found[1].lower()
        if not is_private(site):
            raise InputError("The address must start with https://, or the token would travel in the clear.")
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError(
                f"Set {TOKEN} to an access token. Canvas makes one under Account, Settings. "
                f"In Docker, add `-e {TOKEN}` to `docker run`, and leave out `--network none`."
            )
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

    def submissions(self, *more: str) -> list[Any]:
        """One for each student who is assigned it, whether or not they have handed anything in."""
        with self.explaining("Reading the submissions"):
            # Asking for `visibility` too would turn the paging off.
            pages = self.assignment.get_submissions(include=["user", "group", *more], per_page=100)
            rows = {row.user_id: row for row in pages}
        return [rows[user] for user in sorted(rows) if not _is_test_student(rows[user])]

    def groups(self, rows: list[Any]) -> dict[int, int]:
        """The group over which each user's grade would spread. A submission's own may be out of date."""
        if getattr(self.assignment, "grade_group_students_individually", False):
            return {}
        if not (category := getattr(self.assignment, "group_category_id", None)):
            return {row.user_id: group_of(row)["id"] for row in rows if group_of(row)}
        with self.explaining("Reading the groups"):
            groups = GroupCategory(self.course._requester, {"id": category}).get_groups(per_page=100)
            return {user.id: group.id for group in groups for user in group.get_users(per_page=100)}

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
        # A time-out that was retried comes as a failed connection.
        error = requests.Timeout() if "ReadTimeoutError" in str(error) else error
        known = (words for kind, words in causes.items() if isinstance(error, kind))
        return next(known, None) or " ".join(str(error).replace(self._token, "[token]").split())[:200]


def name_of(row: Any) -> str:
    return str((getattr(row, "user", None) or {}).get("name") or row.user_id)


def group_of(row: Any) -> dict[str, Any]:
    """Canvas gives a group whose id is null for work that was done alone."""
    group = getattr(row, "group", None) or {}
    return group if group.get("id") else {}


def as_listed(rows: list[Any]) -> list[Listed]:
    """Those who have the same files under one group share that work, whatever their groups are now."""
    teams: dict[object, str] = {}
    listed = []
    for row in rows:
        user, group = getattr(row, "user", None) or {}, group_of(row)
        kinds = {"name": "name", "username": "login_id", "sid": "sis_user_id", "email": "email"}
        known_as = {"canvas": str(row.user_id)}
        known_as |= {kind: str(user[key]) for kind, key in kinds.items() if user.get(key)}
        times = (getattr(row, key, None) for key in ("submitted_at", "cached_due_date"))
        submitted, deadline = (parse_time(text) if text else None for text in times)
        listed.append(about := Listed(known_as, bool(submitted), submitted, deadline, said=time.time()))
        about.is_excused = bool(getattr(row, "excused", None))
        if group and submitted:
            name = str(group.get("name") or group["id"])
            work = group["id"], *(file.id for file in row.attachments)
            about.team = teams.setdefault(work, f"{name} ({row.user_id})" if name in teams.values() else name)
    return listed


def _is_test_student(row: Any) -> bool:
    """Its name follows the course's language, but its login is always a digest."""
    login = (getattr(row, "user", None) or {}).get("login_id") or ""
    return name_of(row) == "Test Student" or bool(re.fullmatch("[0-9a-f]{40}", login))
