"""GCC saves declarations and macros in a precompiled header, but not what pragmas have set. That is said again."""

import re

PRAGMA = re.compile(rb"^[ \t]*#[ \t]*pragma[ \t]+(.*)", re.MULTILINE)
KINDS = {
    "options": rb"GCC (?:optimize|target|\w+_options)\b",
    "diagnostics": rb"(?:GCC|clang) diagnostic\b",
    "visibility": rb"GCC visibility\b",
    "pack": rb"pack\b",
}
LEAVES_NOTHING = re.compile(
    rb"(?:once|region|endregion|warning|comment|omp|GCC (?:unroll|ivdep|novector|system_header))\b"
)
REPEATABLE = re.compile(rb"GCC (?:optimize|target|\w+_options)\b|(?:GCC|clang) diagnostic (?:ignored|push|pop)\b")
FUNCTION = re.compile(rb"\)\s*(?:(?:const|noexcept)\s*)*\{")
RESET = b"#pragma GCC reset_options\n"
"""Ends a header that sets options, so that saying them again starts from the same state."""


def replay(preprocessed: bytes) -> bytes | None:
    """Code that leaves the compiler as this text does. None if there is no such code."""
    standing: list[tuple[str, bytes, int]] = []
    for found in PRAGMA.finditer(preprocessed):
        words = b" ".join(found[1].split())
        kind = next((kind for kind, pattern in KINDS.items() if re.match(pattern, words)), "")
        if not kind and LEAVES_NOTHING.match(words):
            continue
        pushes = [at for at, (other, text, _) in enumerate(standing) if other == kind and _says(b"push", text)]
        if kind and pushes and _says(b"pop", words):
            standing[pushes[-1] :] = [each for each in standing[pushes[-1] :] if each[0] != kind]
        else:
            standing.append((kind, found[1], found.end()))
    code = b""
    ends = [*(start for _, _, start in standing[1:]), len(preprocessed)]
    for (_, text, start), end in zip(standing, ends, strict=False):
        if not REPEATABLE.match(b" ".join(text.split())):
            return None
        code += b"#pragma %s\n" % text
        # GCC settles its options when it meets a function, which changes what a later pragma makes of them.
        if FUNCTION.search(preprocessed, start, end) and sets_options(code):
            code += b"__inline__ void __veris_%d() {}\n" % len(code)
    return code


def sets_options(code: bytes) -> bool:
    return bool(re.search(KINDS["options"], b" ".join(code.split())))


def restoring(wanted: bytes, found: bytes) -> bytes:
    """Directives that turn one list of macros into another. Resetting `Ofast` leaves its macros behind."""
    old, new = ({line for line in text.splitlines() if line.startswith(b"#define ")} for text in (found, wanted))
    removed = (b"#undef " + re.split(rb"[ (]", line)[1] for line in sorted(old - new))
    return b"".join(line + b"\n" for line in (*removed, *sorted(new - old)))


def _says(verb: bytes, pragma: bytes) -> bool:
    return bool(re.match(rb"(?:(?:GCC|clang)\s+)?(?:\w+[\s(]+)?%s(?:_options)?\b" % verb, pragma))
