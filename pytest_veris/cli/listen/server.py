"""Receives what the browser extension posts to the loopback address, and turns away what a web page could."""

from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from sys import platform
from threading import Lock

import msgspec

from .problem import CompanionProblem

# A browser states the origin of every POST that a page makes, and no page can claim one of these.
_EXTENSIONS = ("chrome-extension://", "moz-extension://", "safari-web-extension://")
_LARGEST_BODY = 64 << 20


class Listener(ThreadingTCPServer):
    allow_reuse_address = platform != "win32"  # On Windows it would take a port that is in use.
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, receive: Callable[[CompanionProblem], None], refuse: Callable[[str], None]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.receive, self.refuse = receive, refuse
        self.turn = Lock()


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = 10

    def do_POST(self) -> None:
        origin = self.headers.get("Origin")
        host = self.headers.get("Host", "").lower().partition(":")[0]
        length = self.headers.get("Content-Length", "")
        if (origin is not None and not origin.startswith(_EXTENSIONS)) or host not in ("localhost", "127.0.0.1"):
            self._refuse(HTTPStatus.FORBIDDEN, f"it comes from a web page ({origin or host})")
        elif self.headers.get_content_type() != "application/json":
            # A page may post this type only with a permission that is never given here.
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "its Content-Type is not application/json")
        elif not length.isdecimal():
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "it has no Content-Length")
        elif float(length) > _LARGEST_BODY:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"it is larger than {_LARGEST_BODY >> 20} MiB")
        else:
            self._accept(self.rfile.read(int(length)))

    def _accept(self, body: bytes) -> None:
        try:
            problem = msgspec.json.decode(body, type=CompanionProblem)
            with self.server.turn:
                self.server.receive(problem)
        except (ValueError, RecursionError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, f"it is not a problem in Competitive Companion's format: {error}")
        except OSError as error:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"it cannot be saved: {error}")
        else:
            self._reply(HTTPStatus.OK)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.server.refuse(reason)
        self._reply(status)

    def _reply(self, status: HTTPStatus) -> None:
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """What matters is told through the listener's callbacks."""
