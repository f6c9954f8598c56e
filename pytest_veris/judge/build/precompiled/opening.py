"""The opening of a C++ source: its includes, and the directives and aliases between them.

It ends at the first thing that is not plainly one of those. A shorter opening is slower, and never wrong.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_ITEMS = 500
# A backslash at the end of a line, or a trigraph, could move the end of a comment.
LINE_COMMENT = rb"//(?:(?!\?\?/|\\[ \t]*\r?\n)[^\r\n])*+(?=\r?\n)"
COMMENT = rb"/\*(?:(?!\*/|\?\?/|\*\\\s*\n)[\s\S])*+\*/"
GAP = re.compile(rb"(?:[ \t]|\r?\n|%s|%s)*+" % (LINE_COMMENT, COMMENT))
END = rb"(?=[ \t]*(?:%s[ \t]*)?(?:%s)?\r?\n)" % (COMMENT, LINE_COMMENT)
WORDS = rb"""(?:(?!R"|\?\?|/[/*\\])[^"'\\\r\n]|\\\n|"(?:\\.|(?!\?\?)[^"\\\r\n])*+"|'(?:\\.|[^'\\\r\n])')*+"""
INCLUDE = re.compile(rb'#[ \t]*include[ \t]*(<[^>\r\n]+>|"[^"\r\n]+")' + END)
DIRECTIVE = re.compile(
    rb"#[ \t]*(define|undef|if|ifdef|ifndef|elif|else|endif|pragma(?![ \t]*(?:once|\w+[ \t]+system_header)))\b"
    + WORDS
    + END
)
ALIAS = re.compile(rb"(?:using|typedef)[ \t][\w \t:<>,=*&]+;")
# What a stranger's source may have precompiled outside the sandbox: none of it can name a file of the user's.
TAME = re.compile(
    rb'#include [<"](?:[\w+-]+/)*[\w+-]+(?:\.\w+)?[>"]|#[ \t]*pragma GCC (?:optimize|target)\b.*|using .*'
)


class Item(NamedTuple):
    text: bytes
    start: int
    end: int


class Opening(NamedTuple):
    source: bytes
    items: list[Item]

    @property
    def header(self) -> bytes:
        """Without the comments, so that more sources share it."""
        return b"".join(item.text + b"\n" for item in self.items)

    @property
    def is_tame(self) -> bool:
        return all(TAME.fullmatch(item.text) for item in self.items)

    def rest(self) -> bytes:
        """The source without its opening. All else keeps its line and column."""
        text = bytearray(self.source)
        for _, start, end in self.items:
            text[start:end] = re.sub(rb"[^\n]", b" ", self.source[start:end])
        return bytes(text)

    def lines(self) -> list[int]:
        """For each line of the header, its number in the source."""
        firsts = ((self.source.count(b"\n", 0, item.start) + 1, item) for item in self.items)
        return [first + more for first, item in firsts for more in range(item.text.count(b"\n") + 1)]


def openings(source: bytes) -> Iterator[Opening]:
    """One for each include that stands outside a condition, or for the condition around it. Shortest first."""
    items: list[Item] = []
    at, depth, includes = 0, 0, False
    while len(items) < MAX_ITEMS and (gap := GAP.match(source, at)):
        at = gap.end()
        starts_line = not source[source.rfind(b"\n", 0, at) + 1 : at].strip()
        if starts_line and (found := INCLUDE.match(source, at)):
            text, includes = b"#include " + found[1], True
        elif starts_line and (found := DIRECTIVE.match(source, at)):
            text = found[0].rstrip(b" \t")
            depth += found[1].startswith(b"if") - (found[1] == b"endif")
        elif found := ALIAS.match(source, at):
            text = found[0]
        else:
            return
        items.append(Item(text, at, at := found.end()))
        if includes and depth == 0:
            includes = False
            yield Opening(source, list(items))
