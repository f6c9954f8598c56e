"""A Canvas for tests, over real HTTP on loopback. It follows Canvas's API documentation and source, traps included."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, quote_plus, urlencode, urlsplit

TOKEN = "7~secret-token"
COURSE, ASSIGNMENT = 11, 22
PAGE_CAP = 3
UNAUTHORIZED = (401, {"status": "unauthorized", "errors": [{"message": "user not authorized"}]}, {})
NOT_FOUND = (404, "<html>Page Not Found</html>", {})
FAULTS = {
    "429": (429, "429 Too Many Requests", {}),
    "403": (403, "403 Forbidden (Rate Limit Exceeded)", {}),
    "forbidden": (403, {"status": "unauthorized"}, {}),
    "502": (502, "<html>Bad Gateway</html>", {}),
    "login page": (200, "<html>Sign in</html>", {}),
    "drop": None,
}


class Server:
    """Logs each request, and answers it with `answer`. An answer of None drops the connection."""

    def __init__(self):
        self.log = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                params = parse_qs(f"{address.query}&{body}", keep_blank_values=True)
                server.log.append((self.command, address.path, self.headers.get("Authorization")))
                if reply := server.answer(self.command, address.path, params, self.headers):
                    self.reply(*reply)

            do_PUT = do_POST = do_GET

            def reply(self, status, body, headers):
                is_json = isinstance(body, list | dict)
                data = body if isinstance(body, bytes) else (json.dumps(body) if is_json else body).encode()
                self.send_response(status)
                kind = "application/json" if is_json else "text/plain"
                for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class Storage(Server):
    """The other origin, which downloads are redirected to."""

    def __init__(self):
        super().__init__()
        self.files = {}

    def answer(self, method, path, params, headers):
        content = self.files.get(path[1:]) if params.get("signature") == ["signed"] else None
        return (403, "denied", {}) if content is None else (200, content, {})


class Canvas(Server):
    def __init__(self):
        super().__init__()
        self.storage = Storage()
        self.courses = {
            "teacher": [{"id": COURSE, "name": "Programming 1"}, {"id": 12, "access_restricted_by_date": True}],
            "ta": [{"id": 13, "name": "Algorithms"}, {"id": COURSE, "name": "Programming 1"}],
        }
        self.assignment = {
            "id": ASSIGNMENT,
            "course_id": COURSE,
            "name": "Homework 1",
            "points_possible": 100.0,
            "grading_type": "points",
            "submission_types": ["online_upload"],
            "published": True,
            "post_manually": False,
            "group_category_id": None,
            "grade_group_students_individually": False,
            "moderated_grading": False,
            "anonymous_grading": False,
            "anonymize_students": False,
        }
        self.students = {}
        self.conversations = []
        self.scheme = {}
        self.late_penalty = 0
        self.period_is_closed = False
        self.next_origin = self.url
        self.faults = []
        self._ids = count(500)

    def close(self):
        super().close()
        self.storage.close()

    def enrol(self, user, name=None, group=None, **fields):
        self.students[user] = {
            "id": next(self._ids),
            "assignment_id": ASSIGNMENT,
            "user_id": user,
            "workflow_state": "unsubmitted",
            **dict.fromkeys(["attempt", "score", "grade", "entered_score", "entered_grade", "excused"]),
            "late": False,
            "grade_matches_current_submission": True,
            "submission_comments": [],
            "user": {"id": user, "name": name or f"student_{user}"},
            "group": {"id": group, "name": group and f"group_{group}"},
            **fields,
        }

    def submit(self, user, files):
        """A name that was used before gets a suffix."""
        if user not in self.students:
            self.enrol(user)
        attempt, attachments = (self.students[user]["attempt"] or 0) + 1, []
        for name, content in files.items():
            file_id, data = next(self._ids), content.encode()
            self.storage.files[str(file_id)] = data
            shown = name if attempt == 1 else re.sub(r"(?=\.|$)", f"-{attempt - 1}", name, count=1)
            url = f"{self.url}/files/{file_id}/download?download_frd=1&verifier=unguessable"
            attachment = {"id": file_id, "display_name": shown, "filename": quote_plus(name), "url": url}
            attachments.insert(0, attachment | {"size": len(data), "content-type": "text/plain"})
        for member in self._team(user):
            member.update(attempt=attempt, attachments=attachments, workflow_state="submitted")
            member["grade_matches_current_submission"] = member["score"] is None

    def fail(self, method, path, fault, *, landed=False, after=0, times=1):
        """Meet matching requests with one of FAULTS, or with a function that runs before them."""
        self.faults.append({"request": f"{method} .*{path}", "fault": fault, "landed": landed, "turn": -after})
        self.faults[-1]["times"] = times

    @property
    def scores(self):
        return {user: each["entered_score"] for user, each in self.students.items() if each["grade"] is not None}

    @property
    def comments(self):
        return [(user, each["comment"]) for user, own in self.students.items() for each in own["submission_comments"]]

    @property
    def messages(self):
        return [(each["audience"][0], each["subject"], body) for each in self.conversations for body in each["bodies"]]

    @property
    def writes(self):
        return [(method, path) for method, path, _ in self.log if method != "GET"]

    def answer(self, method, path, params, headers):
        for fault in self.faults:
            if re.fullmatch(fault["request"], f"{method} {path}"):
                fault["turn"] += 1
                if 0 < fault["turn"] <= fault["times"]:
                    if callable(fault["fault"]):
                        fault["fault"]()
                        continue
                    if fault["landed"]:
                        self._route(method, path, params)
                    return FAULTS[fault["fault"]]
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"status": "unauthenticated", "errors": []}, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
        return self._route(method, path, params)

    def _route(self, method, path, params):
        assignments = f"/api/v1/courses/{COURSE}/assignments"
        submissions = f"{assignments}/{ASSIGNMENT}/submissions"
        if file := re.fullmatch(r"/files/(\d+)/download", path):
            return 302, "", {"Location": f"{self.storage.url}/{file[1]}?signature=signed"}
        if (method, path) == ("POST", "/api/v1/conversations"):
            return self._converse(params)
        if (user := path.removeprefix(f"{submissions}/")).isdigit() and int(user) in self.students:
            return self._put(int(user), params) if method == "PUT" else (200, self._view(int(user), params), {})
        lists = {
            "/api/v1/courses": self.courses.get(params.get("enrollment_type", [""])[-1]),
            assignments: [self.assignment, self.assignment | {"id": 23, "submission_types": ["online_quiz"]}],
            submissions: [self._view(user, params) for user in sorted(self.students)],
        }
        if path in lists:
            return self._page(path, params, lists[path])
        return (200, self.assignment, {}) if path == f"{assignments}/{ASSIGNMENT}" else NOT_FOUND

    def _page(self, path, params, items):
        size = min(int(params.get("per_page", [10])[0]), PAGE_CAP)
        start = int(params.get("page", ["bookmark:0"])[0].removeprefix("bookmark:"))
        pages = {"first": 0} | ({"next": start + size} if start + size < len(items) else {})
        links = [
            f'<{self.next_origin}{path}?{urlencode(params | {"page": f"bookmark:{at}"}, doseq=True)}>; rel="{name}"'
            for name, at in pages.items()
        ]
        return 200, items[start : start + size], {"link": ",".join(links), "X-Rate-Limit-Remaining": "699.5"}

    def _view(self, user, params):
        left_out = {"user", "group", "submission_comments"} - set(params.get("include[]", []))
        return {key: value for key, value in self.students[user].items() if key not in left_out}

    def _team(self, user):
        own = self.students[user]
        return (
            [each for each in self.students.values() if each["group"] == own["group"]] if own["group"]["id"] else [own]
        )

    def _put(self, user, params):
        assignment = self.assignment
        if assignment["moderated_grading"] or not assignment["published"] or self.period_is_closed:
            return UNAUTHORIZED
        team = [self.students[user]]
        if assignment["group_category_id"] and not assignment["grade_group_students_individually"]:
            team = [each for each in self._team(user) if each["user_id"] == user or not each["excused"]]
        score = self._score(params["submission[posted_grade]"][0], "prefer_points_over_scheme" in params)
        for each in team:
            grade = None if score is None else f"{score:g}"
            each.update(entered_score=score, entered_grade=grade, grade=grade, excused=False, workflow_state="graded")
            each.update(score=score and score - self.late_penalty * each["late"], grade_matches_current_submission=True)
        top = team[-1]
        for text in params.get("comment[text_comment]", []):
            attempt = int(params.get("comment[attempt]", [0])[0]) or None
            for each in team if "comment[group_comment]" in params else [top]:
                each["submission_comments"].append({"id": next(self._ids), "comment": text.strip(), "attempt": attempt})
        reply = self._view(top["user_id"], {"include[]": ["submission_comments"]})
        return 200, reply | {"all_submissions": [self._view(each["user_id"], {}) for each in team]}, {}

    def _score(self, grade, prefers_points):
        kind = self.assignment["grading_type"]
        score = float(grade) if re.fullmatch(r"[+-]?\d*\.?\d+", grade) else None
        if kind == "pass_fail":
            return (score or 0.0) if (score or 0) in (0, self.assignment["points_possible"]) else None
        if kind in ("letter_grade", "gpa_scale") and not prefers_points:
            return self.scheme.get(grade, score)
        return None if kind == "not_graded" else score

    def _converse(self, params):
        audience, body = [int(user) for user in params["recipients[]"]], params["body"][0]
        subject = params.get("subject", [""])[0]
        if not body.strip() or len(subject) > 255:
            return 400, [{"attribute": "body", "message": "blank"}], {}
        if not set(audience) <= set(self.students) or params.get("context_code") != [f"course_{COURSE}"]:
            return 400, [{"attribute": "recipients", "message": "invalid"}], {}
        earlier = [each for each in self.conversations if each["audience"] == audience and "force_new" not in params]
        if not earlier:
            self.conversations.append({"id": next(self._ids), "subject": subject, "audience": audience, "bodies": []})
        conversation = (earlier or self.conversations)[-1]
        conversation["bodies"].append(body)
        return 201, [conversation], {}
