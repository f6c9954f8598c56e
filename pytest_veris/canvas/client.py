"""The calls of Canvas's REST API that are used here."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import httpx

from pytest_veris.errors import SetupError
from pytest_veris.skeleton.model import Notice

from .connection import Connection, Refused, decode
from .shapes import Assignment, Attachment, CanvasGroup, CanvasSubmission, Comment, Course, UploadSlot, User

PAUSES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
MAX_FILE_BYTES = 1 << 30
INCLUDE = ["user", "group", "submission_comments"]


class Client(Connection):
    def __init__(self, url: str, token: str) -> None:
        super().__init__(url, token, PAUSES)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Client":
        url, token = environment.get("CANVAS_API_URL"), environment.get("CANVAS_API_TOKEN")
        if not url or not token:
            raise SetupError(
                "Set CANVAS_API_URL to your Canvas address, and CANVAS_API_TOKEN to an access token.\n"
                "Canvas makes tokens under Account > Settings > New Access Token."
            )
        return cls(url, token)

    def courses(self) -> list[Course]:
        found = {
            course.id: course
            for role in ("teacher", "ta")
            for course in self.pages(list[Course], "courses", enrollment_type=role, enrollment_state="active")
        }
        return [course for course in found.values() if course.name]

    def assignments(self, course: int) -> list[Assignment]:
        return list(self.pages(list[Assignment], f"courses/{course}/assignments"))

    def assignment(self, course: int, assignment: int) -> Assignment:
        return self.get(Assignment, self.address(f"courses/{course}/assignments/{assignment}"))[0]

    def records(self, assignment: Assignment) -> list[CanvasSubmission]:
        return list(self.pages(list[CanvasSubmission], f"{assignment.path}/submissions", include=INCLUDE))

    def record(self, assignment: Assignment, user: int) -> CanvasSubmission:
        return self.get(CanvasSubmission, self.address(f"{assignment.path}/submissions/{user}", include=INCLUDE))[0]

    def groups(self, assignment: Assignment) -> list[CanvasGroup]:
        """The course's list needs no right to manage groups, as that of a group set does."""
        groups = self.pages(list[CanvasGroup], f"courses/{assignment.course_id}/groups")
        return [group for group in groups if group.group_category_id == assignment.group_category_id]

    def members(self, group: int) -> set[int]:
        return {user.id for user in self.pages(list[User], f"groups/{group}/users", exclude_inactive="true")}

    def put_grade(
        self,
        assignment: Assignment,
        user: int,
        grade: str | None,
        comment: str = "",
        attempt: int | None = None,
        file: int | None = None,
    ) -> CanvasSubmission:
        """A grade of None leaves the present one alone, and an empty one erases it."""
        form = {} if grade is None else {"submission[posted_grade]": grade, "prefer_points_over_scheme": "true"}
        if comment:
            form["comment[text_comment]"] = comment
            if attempt:
                form["comment[attempt]"] = str(attempt)
            if file:
                form["comment[file_ids][]"] = str(file)
            if assignment.grades_groups:
                form["comment[group_comment]"] = "true"
        address = self.address(f"{assignment.path}/submissions/{user}")
        return self.exchange("PUT", address, form, partial(decode, CanvasSubmission))

    def delete_comment(self, assignment: Assignment, user: int, comment: int) -> None:
        address = self.address(f"{assignment.path}/submissions/{user}/comments/{comment}")
        self.exchange("DELETE", address, None, partial(decode, Comment))

    def upload_page(self, assignment: Assignment, user: int, name: str, page: bytes) -> int:
        """The id of a file that nobody sees until a comment names it."""
        form = {"name": name, "size": str(len(page)), "content_type": "text/html"}
        address = self.address(f"{assignment.path}/submissions/{user}/comments/files")
        slot = self.exchange("POST", address, form, partial(decode, UploadSlot))

        def confirm(reply: httpx.Response) -> Attachment:
            if location := reply.headers.get("Location"):
                return self.get(Attachment, reply.url.join(location))[0]
            return decode(Attachment, reply)

        fields = {key: "" if value is None else str(value) for key, value in slot.upload_params.items()}
        return self.exchange("POST", self.address(slot.upload_url), fields, confirm, (name, page, "text/html")).id

    def send_message(self, course: int, user: int, notice: Notice) -> None:
        form = {
            "recipients[]": str(user),
            "subject": notice.subject[:255],
            "body": notice.body,
            "force_new": "true",
            "context_code": f"course_{course}",
        }
        self.exchange("POST", self.address("conversations"), form, partial(decode, list[object]))

    def download(self, url: str, path: Path) -> None:
        def save(reply: httpx.Response) -> None:
            with path.open("wb") as file:
                for chunk in reply.iter_bytes():
                    if file.tell() + len(chunk) > MAX_FILE_BYTES:
                        raise Refused(f"the file has more than {MAX_FILE_BYTES >> 20} MiB")
                    file.write(chunk)

        self.exchange("GET", self.address(url), None, save)
