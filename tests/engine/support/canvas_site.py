"""A stand-in for Canvas on loopback, written from its API docs, with a file store on a second port."""

import contextlib
import itertools
import json
import re
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "7~synthetic-token"
ASSIGNMENT = "/api/v1/courses/12/assignments/345"
PAGE_SIZE = 2


class Canvas:
    def __init__(self):
        self.assignment = {"id": 345, "course_id": 12, "name": "Lab", "grading_type": "points"}
        self.assignment["points_possible"] = 10
        self.rows, self.files, self.pending, self.late_policy = {}, {}, {}, None
        # Each request as (server, method, path, whether it had the token).
        self.log = []
        # Called before and after a request is carried out. It may return (status, body) to send instead.
        self.before = self.after = lambda method, path: None
        self._ids = itertools.count(9_000_001)

    def enrol(self, user, name, login="", group=None, **fields):
        self.rows[user] = {
            "user_id": user,
            "assignment_id": 345,
            "user": {"id": user, "name": name, "login_id": login},
            "group": {"id": group, "name": group and f"Team {group}"},
            "submission_comments": [],
            "assignment_visible": True,
            "late": False,
            **dict.fromkeys(["submitted_at", "attempt", "score", "entered_score", "excused"]),
            **fields,
        }

    def hand_in(self, user, files, at="2026-10-05T20:00:00Z", late=False):
        attachments = [self._store(name, text.encode()) for name, text in files.items()]
        for row in self._with_partners(user):
            row |= {"attachments": attachments, "submitted_at": at, "late": late}
            row["attempt"] = (row["attempt"] or 0) + 1

    def grades(self):
        return {user: "EX" if row["excused"] else row["entered_score"] for user, row in self.rows.items()}

    def pages(self, user):
        comments = self.rows[user]["submission_comments"]
        return [self.files[file["id"]][1].decode() for comment in comments for file in comment["attachments"]]

    def _with_partners(self, user):
        group = self.rows[user]["group"]["id"]
        return [row for id, row in self.rows.items() if id == user or (group and row["group"]["id"] == group)]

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
            return self._list(query)
        if found := re.fullmatch(r"/files/(\d+)/download", path):
            return 302, "", {"Location": f"{self.store}/{found[1]}"}
        if found := re.fullmatch(r"/api/v1/files/(\d+)/create_success", path):
            return 200, self.files[int(found[1])][0]
        if method == "POST" and re.fullmatch(rf"{ASSIGNMENT}/submissions/\d+/comments/files", path):
            self.pending[key := str(next(self._ids))] = form["name"][0]
            return 200, {"upload_url": f"{self.store}/upload", "upload_params": {"key": key}}
        if method == "PUT" and (found := re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)", path)):
            return 200, self._grade(int(found[1]), form)
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}

    def _list(self, query):
        page, asked = int(query.get("page", ["1"])[0]), query.get("include[]", [])
        unasked = {"user", "group", "submission_comments"} - set(asked)
        rows = [{key: row[key] for key in row.keys() - unasked} for row in self.rows.values()]
        more = f"{self.site}{ASSIGNMENT}/submissions?page={page + 1}" + "".join(
            f"&include[]={a}" for a in asked
        )
        links = {"Link": f'<{more}>; rel="next"'} if page * PAGE_SIZE < len(rows) else {}
        return 200, rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], links

    def _grade(self, user, form):
        row = self.rows[user]
        row["excused"] = form.get("submission[excuse]") == ["true"] or row["excused"]
        is_alone = self.assignment.get("grade_group_students_individually")
        for member in [row] if is_alone else self._with_partners(user):
            for score in map(float, form.get("submission[posted_grade]", [])):
                member["entered_score"], member["score"] = (
                    score,
                    score - bool(self.late_policy and row["late"]),
                )
        if "comment[text_comment]" in form:
            files = [self.files[int(id)][0] for id in form.get("comment[file_ids][]", [])]
            row["submission_comments"].append({"id": next(self._ids), "attachments": files})
        return row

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
