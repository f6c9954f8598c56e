"""Requests to Canvas. Neither the token nor a signed address ever appears in an error."""

import ipaddress
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import TypeVar

import httpx
import msgspec

from pytest_veris.errors import SetupError

T = TypeVar("T")
Form = Mapping[str, str]
Upload = tuple[str, bytes, str]
"""A file's name, content and type."""
MAX_REDIRECTS = 10


class Refused(SetupError):
    """The request had no effect."""


class Unanswered(SetupError):
    """The request may or may not have had its effect."""


class Connection:
    def __init__(self, url: str, token: str, pauses: Sequence[float]) -> None:
        try:
            address = httpx.URL(url.strip() if "://" in url else f"https://{url.strip()}")
        except httpx.InvalidURL:
            address = httpx.URL()
        if not address.host or not _is_private_channel(address):
            raise SetupError("CANVAS_API_URL must be Canvas's https address, such as https://canvas.example.edu")
        if not re.fullmatch("[!-~]+", token.strip()):
            raise SetupError("CANVAS_API_TOKEN holds characters that no token has. Copy it from Canvas again.")
        self.url = f"{address.scheme}://{address.netloc.decode()}"
        self.pauses = pauses
        self._api = httpx.URL(f"{self.url}/api/v1/")
        self._authorization = {"Authorization": f"Bearer {token.strip()}"}
        # A proxy would see the token of a plain HTTP request.
        self._http = httpx.Client(timeout=60, trust_env=address.scheme == "https")

    def close(self) -> None:
        self._http.close()

    def address(self, path: str, **query: str | list[str]) -> httpx.URL:
        params = {f"{key}[]" if isinstance(value, list) else key: value for key, value in query.items()}
        return self._api.join(path).copy_merge_params(params) if params else self._api.join(path)

    def get(self, shape: type[T], address: httpx.URL) -> tuple[T, str | None]:
        """The reply, and the address of its next page."""
        return self.exchange(
            "GET", address, None, lambda reply: (decode(shape, reply), reply.links.get("next", {}).get("url"))
        )

    def pages(self, shape: type[list[T]], path: str, **query: str | list[str]) -> Iterator[T]:
        address, seen = self.address(path, per_page="100", **query), set()
        while True:
            seen.add(address)
            page, following = self.get(shape, address)
            yield from page
            if following is None:
                return
            address = address.join(following)
            if not self._is_canvas(address) or address in seen:
                raise Refused(f"Canvas named a next page that is not a new page of {self.url}. Check CANVAS_API_URL.")

    def exchange(
        self,
        method: str,
        address: httpx.URL,
        form: Form | None,
        read: Callable[[httpx.Response], T],
        file: Upload | None = None,
    ) -> T:
        """Repeat only what is safe to repeat: reads, and requests that were throttled or never sent."""
        failure: SetupError
        for tries, pause in enumerate((0, *self.pauses)):
            time.sleep(pause)
            try:
                with closing(self._send(method, address, form, file)) as reply:
                    if reply.is_success or (file and reply.has_redirect_location):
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

    def _send(self, method: str, address: httpx.URL, form: Form | None, file: Upload | None) -> httpx.Response:
        """Whether the token goes along is decided anew at each hop. A file's signed address takes none."""
        for _ in range(MAX_REDIRECTS):
            if not _is_private_channel(address):
                raise Refused(f"Canvas pointed to {address.host} without https")
            headers = self._authorization if self._is_canvas(address) and not file else {}
            request = self._http.build_request(
                method, address, data=form, files=file and {"file": file}, headers=headers
            )
            reply = self._http.send(request, stream=True)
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


def decode(shape: type[T], reply: httpx.Response) -> T:
    try:
        return msgspec.json.decode(reply.read(), type=shape)
    except msgspec.DecodeError as error:
        raise Unanswered(f"{reply.url.host} does not answer like Canvas ({error}). Check CANVAS_API_URL.") from None


def _explain(reply: httpx.Response) -> str:
    if reply.status_code == 401 and "WWW-Authenticate" in reply.headers:
        return "Canvas does not accept CANVAS_API_TOKEN. It may have expired; make a new one."
    if reply.status_code in (401, 403):
        return "Canvas does not allow this. Check your role in the course, and that the grading period is open."
    if reply.status_code == 404:
        return "Canvas has no such course, assignment, student or file."
    detail = f": {reply.text[:200]}" if "json" in reply.headers.get("Content-Type", "") else ""
    return f"Canvas answered {reply.status_code} {reply.reason_phrase}{detail}"
