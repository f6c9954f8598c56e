"""`veris watch` in a pseudo-terminal, and what a person would see there."""

import time

import pexpect
import pyte

READY = "Waiting for a save."


class Screen:
    def __init__(self, command, folder, environment, rows=60, columns=100):
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        environment = environment | {"TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(rows)}
        self.process = pexpect.spawn(command[0], command[1:], cwd=folder, env=environment, dimensions=(rows, columns))
        self.process.delaybeforesend = None
        self.printed = b""

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).strip()

    def shows(self, *phrases):
        """Wait until all of these are on the screen."""
        deadline = time.monotonic() + 90
        while not all(phrase in self.text for phrase in phrases):
            assert time.monotonic() < deadline, f"{phrases} never appeared in:\n{self.text}"
            assert self.read(0.2), f"it ended without showing {phrases}:\n{self.text}"
        return self.text

    def read(self, seconds):
        """False once the process has ended."""
        try:
            data = self.process.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.printed += data
        self._stream.feed(data)
        return True

    def press(self, keys):
        self.process.send(keys)

    def exit_code(self):
        deadline = time.monotonic() + 90
        while self.read(0.2):
            assert time.monotonic() < deadline
        return self.process.wait()
