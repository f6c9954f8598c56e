"""Canvas's REST API. Neither the token nor a signed address ever appears in an error."""

import ipaddress
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import httpx
import msgspec

from pytest_veris.errors import SetupError
from pytest_veris.skeleton.model import Notice

from .shapes import Assignment, CanvasSubmission, Course

T = TypeVar("T")
PAUSES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
MAX_REDIRECTS = 10
MAX_FILE_BYTES = 1 << 30
INCLUDE = ["user", "group", "submission_comments"]


class Refused(SetupError):
    """The request had no effect."""


class Unanswered(SetupError):
    """The request may or may not have had its effect."""


class Client:
    def __init__(self, url: str, token: str) -> None:
        try:
            address = httpx.URL(url.strip() if "://" in url else f"https://{url.strip()}")
        except httpx.InvalidURL:
            address = httpx.URL()
        if not address.host or not _is_private_channel(address):
            raise SetupError("CANVAS_API_URL must be Canvas's https address, such as https://canvas.example.edu")
        if not re.fullmatch("[!-~]+", token.strip()):
            raise SetupError("CANVAS_API_TOKEN holds characters that no token has. Copy it from Canvas again.")
        self.url = f"{address.scheme}://{address.netloc.decode()}"
        self.pauses = PAUSES
        self._api = httpx.URL(f"{self.url}/api/v1/")
        self._authorization = {"Authorization": f"Bearer {token.strip()}"}
        # A proxy would see the token of a plain HTTP request.
        self._http = httpx.Client(timeout=60, trust_env=address.scheme == "https")

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Client":
        url, token = environment.get("CANVAS_API_URL"), environment.get("CANVAS_API_TOKEN")
        if not url or not token:
            raise SetupError(
                "Set CANVAS_API_URL to your Canvas address, and CANVAS_API_TOKEN to an access token.\n"
                "Canvas makes tokens under Account > Settings > New Access Token."
            )
        return cls(url, token)

    def close(self) -> None:
        self._http.close()

    def courses(self) -> list[Course]:
        found = {
            course.id: course
            for role in ("teacher", "ta")
            for course in self._pages(list[Course], "courses", enrollment_type=role, enrollment_state="active")
        }
        return [course for course in found.values() if course.name]

    def assignments(self, course: int) -> list[Assignment]:
        return list(self._pages(list[Assignment], f"courses/{course}/assignments"))

    def assignment(self, course: int, assignment: int) -> Assignment:
        return self._get(Assignment, self._address(f"courses/{course}/assignments/{assignment}"))[0]

    def records(self, assignment: Assignment) -> list[CanvasSubmission]:
        return list(self._pages(list[CanvasSubmission], f"{assignment.path}/submissions", include=INCLUDE))

    def record(self, assignment: Assignment, user: int) -> CanvasSubmission:
        return self._get(CanvasSubmission, self._address(f"{assignment.path}/submissions/{user}", include=INCLUDE))[0]

    def put_grade(self, assignment: Assignment, record: CanvasSubmission, grade: str, comment: str) -> CanvasSubmission:
        form = {"submission[posted_grade]": grade, "prefer_points_over_scheme": "true"}
        if comment:
            form["comment[text_comment]"] = comment
            if record.attempt:
                form["comment[attempt]"] = str(record.attempt)
            if assignment.grades_groups:
                form["comment[group_comment]"] = "true"
        address = self._address(f"{assignment.path}/submissions/{record.user_id}")
        return self._exchange("PUT", address, form, lambda reply: _decode(CanvasSubmission, reply))

    def send_message(self, course: int, user: int, notice: Notice) -> None:
        form = {
            "recipients[]": str(user),
            "subject": notice.subject[:255],
            "body": notice.body,
            "force_new": "true",
            "context_code": f"course_{course}",
        }
        self._exchange("POST", self._address("conversations"), form, lambda reply: _decode(list[object], reply))

    def download(self, url: str, path: Path) -> None:
        def save(reply: httpx.Response) -> None:
            with path.open("wb") as file:
                for chunk in reply.iter_bytes():
                    if file.tell() + len(chunk) > MAX_FILE_BYTES:
                        raise Refused(f"the file has more than {MAX_FILE_BYTES >> 20} MiB")
                    file.write(chunk)

        self._exchange("GET", self._api.join(url), None, save)

    def _address(self, path: str, **query: str | list[str]) -> httpx.URL:
        params = {f"{key}[]" if isinstance(value, list) else key: value for key, value in query.items()}
        return self._api.join(path).copy_merge_params(params)

    def _get(self, shape: type[T], address: httpx.URL) -> tuple[T, str | None]:
        """The reply, and the address of its next page."""
        return self._exchange(
            "GET", address, None, lambda reply: (_decode(shape, reply), reply.links.get("next", {}).get("url"))
        )

    def _pages(self, shape: type[list[T]], path: str, **query: str | list[str]) -> Iterator[T]:
        address, seen = self._address(path, per_page="100", **query), set()
        while True:
            seen.add(address)
            page, following = self._get(shape, address)
            yield from page
            if following is None:
                return
            address = address.join(following)
            if not self._is_canvas(address) or address in seen:
                raise Refused(
                    f"Canvas named a next page that is not a new page of {self.url}. SkeletonTest CANVAS_API_URL."
                )

    def _exchange(
        self, method: str, address: httpx.URL, form: dict[str, str] | None, read: Callable[[httpx.Response], T]
    ) -> T:
        """Repeat only what is safe to repeat: reads, and requests that were throttled or never sent."""
        failure: SetupError
        for tries, pause in enumerate((0, *self.pauses)):
            time.sleep(pause)
            try:
                with closing(self._send(method, address, form)) as reply:
                    if reply.is_success:
                        return read(reply)
                    reply.read()
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = Refused(f"cannot connect to {address.host}: {error}")
            except httpx.RequestError as error:
                failure = Unanswered(f"no whole answer came from {address.host} ({type(error).__name__})")
            else:
                if reply.status_code == 429 or (reply.status_code == 403 and "Rate Limit Exceeded" in reply.text):
                    failure = Refused("Canvas keeps throttling requests. Try again in a few minutes.")
                    continue
                if not reply.is_server_error:
                    raise Refused(_explain(reply))
                failure = Unanswered(f"{address.host} answered {reply.status_code} {reply.reason_phrase}")
            if tries >= 3 or (method != "GET" and isinstance(failure, Unanswered)):
                break
        raise failure

    def _send(self, method: str, address: httpx.URL, form: dict[str, str] | None) -> httpx.Response:
        """Whether the token goes along is decided anew at each hop."""
        for _ in range(MAX_REDIRECTS):
            if not _is_private_channel(address):
                raise Refused(f"Canvas pointed to {address.host} without https")
            headers = self._authorization if self._is_canvas(address) else {}
            reply = self._http.send(self._http.build_request(method, address, data=form, headers=headers), stream=True)
            if reply.next_request is None or method != "GET":
                return reply
            reply.close()
            address = reply.next_request.url
        raise Refused("Canvas redirected too many times")

    def _is_canvas(self, address: httpx.URL) -> bool:
        return (address.scheme, address.host, address.port) == (self._api.scheme, self._api.host, self._api.port)


def _is_private_channel(address: httpx.URL) -> bool:
    try:
        loopback = address.host == "localhost" or ipaddress.ip_address(address.host).is_loopback
    except ValueError:
        loopback = False
    return address.scheme == "https" or (address.scheme == "http" and loopback)


def _decode(shape: type[T], reply: httpx.Response) -> T:
    try:
        return msgspec.json.decode(reply.read(), type=shape)
    except msgspec.DecodeError as error:
        raise Unanswered(
            f"{reply.url.host} does not answer like Canvas ({error}). SkeletonTest CANVAS_API_URL."
        ) from None


def _explain(reply: httpx.Response) -> str:
    if reply.status_code == 401 and "WWW-Authenticate" in reply.headers:
        return "Canvas does not accept CANVAS_API_TOKEN. It may have expired; make a new one."
    if reply.status_code in (401, 403):
        return "Canvas does not allow this. SkeletonTest your role in the course, and that the grading period is open."
    if reply.status_code == 404:
        return "Canvas has no such course, assignment, student or file."
    detail = f": {reply.text[:200]}" if "json" in reply.headers.get("Content-Type", "") else ""
    return f"Canvas answered {reply.status_code} {reply.reason_phrase}{detail}"
