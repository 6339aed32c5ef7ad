"""A stand-in for Canvas on loopback, with a file store on a second port. It was never tried live.

It follows instructure/canvas-lms: `index` and `update` in app/controllers/submissions_api_controller.rb, and
`grade_student`, `interpret_grade` and `update_submission` in app/models/abstract_assignment.rb.
"""

import contextlib
import itertools
import json
import re
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

TOKEN = "7~synthetic-token"
ASSIGNMENT = "/api/v1/courses/12/assignments/345"
PAGE_SIZE = 2
_UNAUTHORIZED = 401, {"status": "unauthorized", "errors": [{"message": "user not authorized"}]}


class Canvas:
    def __init__(self):
        self.assignment = {"id": 345, "course_id": 12, "name": "Lab", "grading_type": "points"}
        self.assignment |= {"points_possible": 10, "group_category_id": None}
        self.assignment["grade_group_students_individually"] = False
        self.rows, self.files, self.pending, self.late_policy = {}, {}, {}, None
        # Each user's group as it is now, and each named grade of the course's scheme with its share.
        self.groups, self.scheme = {}, {}
        # Each request as (server, method, path, whether it had the token), and the most rows in one reply.
        self.log, self.longest = [], 0
        # Called before and after a request is carried out. It may return (status, body) to send instead.
        self.before = self.after = lambda method, path: None
        self._ids = itertools.count(9_000_001)

    def enrol(self, user, name, login="", **fields):
        self.rows[user] = {
            "user_id": user,
            "assignment_id": 345,
            "user": {"id": user, "name": name, "login_id": login},
            "group": {"id": None, "name": None},
            "submission_comments": [],
            "submission_history": [],
            "is_assigned": True,
            "late": False,
            **dict.fromkeys(
                ["submitted_at", "cached_due_date", "attempt", "score", "entered_score", "excused"]
            ),
            **fields,
        }

    def join(self, group, *users):
        self.assignment["group_category_id"] = 5
        self.groups |= dict.fromkeys(users, group)

    def hand_in(self, user, files, at="2025-10-05T20:00:00Z", late=False):
        attachments = [self._store(name, text.encode()) for name, text in files.items()]
        for row in self._stamped(user):
            attempt = {"attachments": attachments, "submitted_at": at, "attempt": (row["attempt"] or 0) + 1}
            row |= attempt | {"late": late}
            row["submission_history"].append(attempt)

    def grades(self):
        return {user: "EX" if row["excused"] else row["entered_score"] for user, row in self.rows.items()}

    def pages(self, user):
        comments = self.rows[user]["submission_comments"]
        return [self.files[file["id"]][1].decode() for comment in comments for file in comment["attachments"]]

    def _stamped(self, user, whole_group=True):
        """A submission learns its group only when it is handed in, graded or commented on."""
        group = self.groups.get(user)
        members = [
            id
            for id in sorted(self.rows)
            if id == user or (whole_group and group and self.groups.get(id) == group)
        ]
        for id in members:
            self.rows[id]["group"] = {"id": group, "name": group and f"Team {group}"}
        return [self.rows[id] for id in members]

    def _store(self, name, content):
        id = next(self._ids)
        described = {"id": id, "display_name": name, "url": f"{self.site}/files/{id}/download"}
        self.files[id] = described, content
        return described

    def api(self, method, path, query, body, headers):
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"errors": [{"message": "Invalid access token."}]}, {"WWW-Authenticate": "Bearer"}
        form = parse_qs(body.decode())
        if path == ASSIGNMENT:
            return 200, self.assignment
        if path == "/api/v1/courses/12/late_policy" and self.late_policy:
            return 200, {"late_policy": {"id": 1, **self.late_policy}}
        if path == f"{ASSIGNMENT}/submissions":
            return self._submissions(path, query)
        if path == "/api/v1/group_categories/5/groups":
            return self._page(
                [{"id": id, "name": f"Team {id}"} for id in sorted({*self.groups.values()})], path, query
            )
        if found := re.fullmatch(r"/api/v1/groups/(\d+)/users", path):
            return self._page(
                [{"id": id} for id in self.groups if self.groups[id] == int(found[1])], path, query
            )
        if found := re.fullmatch(r"/files/(\d+)/download", path):
            return 302, "", {"Location": f"{self.store}/{found[1]}"}
        if found := re.fullmatch(r"/api/v1/files/(\d+)/create_success", path):
            return 200, self.files[int(found[1])][0]
        if method == "POST" and re.fullmatch(rf"{ASSIGNMENT}/submissions/\d+/comments/files", path):
            self.pending[key := str(next(self._ids))] = form["name"][0]
            return 200, {"upload_url": f"{self.store}/upload", "upload_params": {"key": key}}
        if method == "PUT" and (found := re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)", path)):
            return self._update(int(found[1]), form)
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}

    def _submissions(self, path, query):
        """A student who is not assigned the work has no submission. `visibility` ends the paging."""
        asked = query.get("include[]", [])
        unasked = {"user", "group", "submission_comments", "submission_history", "is_assigned"} - set(asked)
        rows = [
            {key: row[key] for key in row.keys() - unasked}
            for row in self.rows.values()
            if row["is_assigned"]
        ]
        reply = (200, rows) if "visibility" in asked else self._page(rows, path, query)
        self.longest = max(self.longest, len(reply[1]))
        return reply

    def _page(self, rows, path, query):
        page = int(query.get("page", ["1"])[0])
        more = f"{self.site}{path}?{urlencode(query | {'page': [page + 1]}, doseq=True)}"
        links = {"Link": f'<{more}>; rel="next"'} if page * PAGE_SIZE < len(rows) else {}
        return 200, rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], links

    def _update(self, user, form):
        (grade,), is_excuse = (
            form.get("submission[posted_grade]", [None]),
            form.get("submission[excuse]") == ["true"],
        )
        if not self.rows[user]["is_assigned"] or (grade and self.assignment.get("moderated_grading")):
            return _UNAUTHORIZED
        is_shared = bool(grade) and not self.assignment["grade_group_students_individually"]
        rows = self._stamped(user, is_shared)
        for row in rows:
            row["excused"] = is_excuse or row["excused"]
            if grade and (row["user_id"] == user or not row["excused"]):
                is_named = grade in self.scheme and form.get("prefer_points_over_scheme") != ["true"]
                score = self.scheme[grade] * self.assignment["points_possible"] if is_named else float(grade)
                row |= {
                    "entered_score": score,
                    "score": score - bool(self.late_policy and row["late"]),
                    "excused": False,
                }
        # The comment goes to the first of the submissions that were graded.
        if "comment[text_comment]" in form:
            files = [self.files[int(id)][0] for id in form.get("comment[file_ids][]", [])]
            rows[0]["submission_comments"].append({"id": next(self._ids), "attachments": files})
        return 200, rows[0] | {"all_submissions": rows}

    def file_store(self, method, path, query, body, headers):
        if method == "GET":
            return 200, self.files[int(path[1:])][1]
        message = message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
        key, content = (part.get_payload(decode=True) for part in message.get_payload())
        file = self._store(self.pending.pop(key.decode()), content)
        return 303, "", {"Location": f"{self.site}/api/v1/files/{file['id']}/create_success"}


@contextlib.contextmanager
def running_canvas():
    canvas = Canvas()
    with _serving(canvas, "api") as canvas.site, _serving(canvas, "file_store") as canvas.store:
        canvas.address = f"{canvas.site}/courses/12/assignments/345"
        yield canvas


@contextlib.contextmanager
def _serving(canvas, name):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = self.command, url.path
            canvas.log.append((name, *request, TOKEN in str(self.headers)))
            if not (reply := canvas.before(*request)):
                done = getattr(canvas, name)(*request, parse_qs(url.query), body, self.headers)
                reply = canvas.after(*request) or done
            status, content, headers = (*reply, {})[:3]
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            data = text.encode() if isinstance(text, str) else text
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for header in (headers | {"Content-Length": len(data)}).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST = do_PUT = answer

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
