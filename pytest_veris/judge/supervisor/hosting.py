"""Choosing the resident for a command. Each kind is imported when it is first needed."""

from __future__ import annotations

import os
import sys

assert sys.platform == "linux"

from .residents import ResidentLinux  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .forking import Interpreters
    from .keeper import Keepers
    from .linux import LinuxChild
    from .residents import Resident, Streams


class HostingLinux(ResidentLinux):
    _interpreters: Interpreters | None = None
    _keepers: Keepers | None = None

    def _hosted(self, command: dict[str, Any], streams: Streams) -> tuple[Resident, LinuxChild] | None:
        if command["keeper"]:
            from .keeper import Keepers

            self._keepers = self._keepers or Keepers(self)
            return self._keepers.start(command, streams)
        if command.get("may_fork") and os.path.basename(command["argv"][0]).startswith("python"):
            from .forking import Interpreters

            self._interpreters = self._interpreters or Interpreters(self)
            return self._interpreters.start(command, streams)
        return None
