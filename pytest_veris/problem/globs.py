"""The globs of submissions.yaml: `*` within one name, and `{a,b}`."""

import re
from fnmatch import fnmatchcase
from functools import cache

from pytest_veris.errors import SetupError

MAX_EXPANSIONS = 10_000
INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def matches(glob: str, path: str) -> bool:
    """Whether the glob matches the path, or a folder that holds it."""
    names = path.split("/")
    return any(len(parts) <= len(names) and all(map(fnmatchcase, names, parts)) for parts in _alternatives(glob))


@cache
def _alternatives(glob: str) -> list[list[str]]:
    # To fnmatch, `?` and `[` are special too.
    pending = {re.sub(r"[?[]", r"[\g<0>]", glob)}
    expanded: list[list[str]] = []
    while pending:
        if len(pending) + len(expanded) > MAX_EXPANSIONS:
            raise SetupError(f"The glob {glob} has over {MAX_EXPANSIONS} alternatives. Use * in place of some braces.")
        text = pending.pop()
        if braces := INNERMOST_BRACES.search(text):
            pending |= {text[: braces.start()] + one.strip() + text[braces.end() :] for one in braces[1].split(",")}
        else:
            expanded.append(text.rstrip("/").split("/"))
    return expanded
