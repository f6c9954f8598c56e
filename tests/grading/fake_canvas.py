"""A Canvas for tests, over real HTTP on loopback. It follows Canvas's API documentation and source, traps included."""

import html
import json
import re
import threading
from datetime import UTC, datetime, timedelta
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, quote_plus, urlencode, urlsplit

from pytest_veris.skeleton.model import Notice

TOKEN = "7~secret-token"
COURSE, ASSIGNMENT, TEACHER = 11, 22, 99
START = datetime(2026, 3, 1, tzinfo=UTC)
IDS = (f"--course={COURSE}", f"--assignment={ASSIGNMENT}")
FAILED = {"comment": "Wrong mean.", "notices": {"mean": Notice("Mean", "Look again.")}}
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


def form(kind, body):
    if not (kind or "").startswith("multipart"):
        return parse_qs(body.decode(), keep_blank_values=True)
    parts = message_from_bytes(f"Content-Type: {kind}\n\n".encode() + body).get_payload()
    return {part.get_param("name", header="Content-Disposition"): [part.get_payload(decode=True)] for part in parts}


def shown(comment):
    """What a student sees of a comment: one with a tag in it is HTML, and any other is text."""
    if not re.search(r"(?s)</?[A-Za-z].*>", comment):
        return comment
    return html.unescape(re.sub(r"<[^<>]*>", "", comment.replace("<br>", "\n"))).replace("\xa0", " ")


class Server:
    """Logs each request, and answers it with `answer`. An answer of None drops the connection."""

    def __init__(self):
        self.log = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                params = parse_qs(address.query, keep_blank_values=True) | form(self.headers["Content-Type"], body)
                server.log.append((self.command, address.path, self.headers.get("Authorization")))
                if reply := server.answer(self.command, address.path, params, self.headers):
                    self.reply(*reply)

            do_PUT = do_POST = do_DELETE = do_GET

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
    """The other origin, which downloads are redirected to and uploads go to."""

    def __init__(self):
        super().__init__()
        self.files = {}
        self.confirms_with = 302

    def answer(self, method, path, params, headers):
        if method == "POST":
            if list(params) != ["signature", "key", "success_url", "file"]:
                return 403, "denied", {}
            self.files[params["key"][0].decode()] = params["file"][0]
            return self.confirms_with, "", {"Location": params["success_url"][0].decode()}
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
        self.groups = {}
        """Each student's group of today. A submission keeps the group that it was last saved with."""
        self.uploads = {}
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
        self.groups[user] = group
        self.students[user] = {
            "id": next(self._ids),
            "assignment_id": ASSIGNMENT,
            "user_id": user,
            "workflow_state": "unsubmitted",
            **dict.fromkeys(["attempt", "score", "grade", "entered_score", "entered_grade", "excused"]),
            **dict.fromkeys(["submission_type", "submitted_at", "graded_at", "points_deducted"]),
            "late": False,
            "seconds_late": 0,
            "grade_matches_current_submission": True,
            "submission_comments": [],
            "user": {"id": user, "name": name or f"student_{user}"},
            "group": {"id": None, "name": None},
            **fields,
        }

    def submit(self, user, files, kind="online_upload"):
        """A name that was used before gets a suffix. The file of a link is Canvas's screenshot of it."""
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
        now = self._now()
        for member in self._team(user):
            member.update(attempt=(member["attempt"] or 0) + 1, workflow_state="submitted", group=self._group(user))
            member.update(attachments=attachments, submission_type=kind, submitted_at=now)
            member["grade_matches_current_submission"] = member["score"] is None
            if not attachments:
                del member["attachments"]

    def grade(self, user, score):
        """Save one student's score, as by hand. A late policy stops at 0, and the entered score is then lost."""
        own, grade = self.students[user], None if score is None else f"{score:g}"
        deducted = self.late_penalty if own["late"] and score is not None else None
        left = score if deducted is None else score - deducted if deducted <= score else min(0.0, score)
        own.update(score=left, points_deducted=deducted, entered_score=None if left is None else left + (deducted or 0))
        own.update(grade=grade, entered_grade=grade, excused=False, group=self._group(user))
        if score is not None:
            own.update(workflow_state="graded", grade_matches_current_submission=True, graded_at=self._now())

    def fail(self, method, path, fault, *, landed=False, after=0, times=1):
        """Meet matching requests with one of FAULTS, or with a function that runs before them."""
        self.faults.append({"request": f"{method} .*{path}", "fault": fault, "landed": landed, "turn": -after})
        self.faults[-1]["times"] = times

    @property
    def scores(self):
        return {user: each["entered_score"] for user, each in self.students.items() if each["grade"] is not None}

    @property
    def comments(self):
        return [(user, shown(each["comment"])) for user, each in self._comments()]

    @property
    def pages(self):
        files = [(user, file) for user, each in self._comments() for file in each.get("attachments", [])]
        return [(user, self.storage.files[str(file["id"])].decode()) for user, file in files]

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
        if file := re.fullmatch(r"/api/v1/files/(\d+)/create_success", path):
            self.uploads[file[1]]["is_pending"] = False
            return 200, self.uploads[file[1]], {}
        if target := re.fullmatch(rf"{submissions}/(\d+)/comments/(files|\d+)", path):
            return self._offer_upload(params) if method == "POST" else self._delete(int(target[2]))
        if (user := path.removeprefix(f"{submissions}/")).isdigit() and int(user) in self.students:
            return self._put(int(user), params) if method == "PUT" else (200, self._view(int(user), params), {})
        groups = sorted(set(filter(None, self.groups.values())))
        lists = {
            "/api/v1/courses": self.courses.get(params.get("enrollment_type", [""])[-1]),
            assignments: [self.assignment, self.assignment | {"id": 23, "submission_types": ["online_quiz"]}],
            submissions: [self._view(user, params) for user in sorted(self.students)],
            f"/api/v1/courses/{COURSE}/groups": [
                *({"id": group, "name": f"group_{group}", "group_category_id": 1} for group in groups),
                {"id": 1, "name": "another set's group", "group_category_id": 2},
            ],
            "/api/v1/groups/1/users": [{"id": user} for user in self.groups],
            **{
                f"/api/v1/groups/{group}/users": [{"id": user} for user in self.groups if self.groups[user] == group]
                for group in groups
            },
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

    def _now(self):
        return f"{START + timedelta(seconds=next(self._ids)):%Y-%m-%dT%H:%M:%SZ}"

    def _comments(self):
        return [(user, each) for user, own in self.students.items() for each in own["submission_comments"]]

    def _group(self, user):
        return {"id": self.groups[user], "name": self.groups[user] and f"group_{self.groups[user]}"}

    def _team(self, user):
        group = self.groups[user]
        return [own for each, own in self.students.items() if each == user or (group and self.groups[each] == group)]

    def _put(self, user, params):
        assignment, graded = self.assignment, [self.students[user]]
        if "submission[posted_grade]" in params:
            if assignment["moderated_grading"] or not assignment["published"] or self.period_is_closed:
                return UNAUTHORIZED
            if assignment["group_category_id"] and not assignment["grade_group_students_individually"]:
                graded = [each for each in self._team(user) if each["user_id"] == user or not each["excused"]]
            score = self._score(params["submission[posted_grade]"][0], "prefer_points_over_scheme" in params)
            for each in graded:
                self.grade(each["user_id"], score)
        top = graded[0]
        files = [self.uploads[file] for file in params.get("comment[file_ids][]", [])]
        if any(file["is_pending"] for file in files):
            return UNAUTHORIZED
        for text in params.get("comment[text_comment]", []):
            attempt = int(params.get("comment[attempt]", [0])[0]) or None
            comment = {"comment": text.strip(), "attempt": attempt, "author_id": TEACHER, "batch": next(self._ids)}
            comment |= {"attachments": files} if files else {}
            # Unlike a grade, a group's comment also goes to the excused.
            for each in self._team(user) if "comment[group_comment]" in params else [top]:
                each["submission_comments"].append(comment | {"id": next(self._ids)})
                each["group"] = self._group(user)
        reply = self._view(top["user_id"], {"include[]": ["submission_comments"]})
        return 200, reply | {"all_submissions": [self._view(each["user_id"], {}) for each in graded]}, {}

    def _offer_upload(self, params):
        file = next(self._ids)
        self.uploads[str(file)] = {"id": file, "display_name": params["name"][0], "is_pending": True}
        fields = {"key": str(file), "success_url": f"{self.url}/api/v1/files/{file}/create_success?uuid=verifier"}
        return 200, {"upload_url": f"{self.storage.url}/?signature=signed", "upload_params": fields}, {}

    def _delete(self, comment):
        """A group's comment goes from all its members."""
        if not (found := [each for _, each in self._comments() if each["id"] == comment]):
            return NOT_FOUND
        for own in self.students.values():
            own["submission_comments"] = [
                one for one in own["submission_comments"] if one["batch"] != found[0]["batch"]
            ]
        return 200, found[0], {}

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
