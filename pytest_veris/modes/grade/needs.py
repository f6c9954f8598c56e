"""What a skeleton says about files: those that students submit, and those that its tests make."""

import os
import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from pathlib import PurePosixPath

from pytest_veris.skeleton import words
from pytest_veris.skeleton.model import Skeleton, SkeletonTest

OTHER_SOURCES = ".h .hh .hpp .s .asm .bash .rb .pl .php .r .sql .ts .lua .swift .scala .ml .rkt"
MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
FILE_NAME = re.compile(r"(?!-)[\w .*/-]*[\w*]\.[A-Za-z][\w+]*")


class FileNeeds:
    def __init__(self, skeleton: Skeleton, extensions: Iterable[str], provided: Collection[str]) -> None:
        """`provided` are the instructor's files."""
        self.skeleton, self._provided = skeleton, provided
        self._suffixes = {*map(str.lower, extensions), *OTHER_SOURCES.split()} - {".exe"}
        templates = {check.name: words.template(check) for check in skeleton.tests}
        self.mentioned = {name: words.mentioned(template) for name, template in templates.items()}
        self.called = {name: words.called(template) for name, template in templates.items()}
        self.words = {word for each in self.mentioned.values() for word in each}
        self.programs = {name for each in self.called.values() for name in each}
        outputs = (found for each in templates.values() for found in re.findall(r"(?:\s-o|>)\s*(\S+)", " ".join(each)))
        self._products = {"a.out", "a.exe", *map(os.path.normpath, outputs)}
        built = (found for each in templates.values() for found in re.findall(r"\s-o\s+(\S+)", " ".join(each)))
        self.built = {*map(os.path.normpath, built)}
        self.files = {check.name: self._files_of(check) for check in skeleton.tests}
        """By test, the names and patterns in its command that look like a student's files."""
        named = [name for each in self.files.values() for name in each]
        targets = [os.path.normpath(check.target_file) for check in skeleton.tests if check.target_file]
        makes = any("make" in self.called[name] and self._stays_on_top(name) for name in templates)
        makefile = MAKEFILES[:1] if makes else ()
        wanted = [*skeleton.required_files, *targets, *filter(self.is_source, named), *makefile]
        self.wanted = [name for name in dict.fromkeys(wanted) if self.is_students(name)]
        """What a submission should hold."""
        self.named = list(dict.fromkeys([*self.wanted, *named]))

    def is_source(self, name: str) -> bool:
        return PurePosixPath(name).suffix.lower() in self._suffixes

    def is_code(self, name: str) -> bool:
        return self.is_source(name) or os.path.basename(name) in MAKEFILES

    def is_students(self, name: str) -> bool:
        is_outside = os.path.isabs(name) or ".." in PurePosixPath(name).parts
        return not (is_outside or name in self._products or name in self._provided)

    def is_named_earlier(self, name: str, test: str) -> bool:
        earlier = self.skeleton.tests[: list(self.files).index(test)]
        return any(name in " ".join([each.command, *each.args, each.input]) for each in earlier)

    def _files_of(self, check: SkeletonTest) -> list[str]:
        names = (
            f"**/{word}" if before in words.TAKES_PATTERN and "*" in word else os.path.normpath(word.partition("::")[0])
            for before, word in pairwise(["", *self.mentioned[check.name]])
        )
        is_file = FILE_NAME.fullmatch
        found = [name for name in dict.fromkeys(names) if is_file(name) and self.is_students(name)]
        return found if self._stays_on_top(check.name) else []

    def _stays_on_top(self, test: str) -> bool:
        """Otherwise there is no telling where the names in its command lead."""
        called, mentioned = self.called[test], self.mentioned[test]
        return "cd" not in called and not (
            "make" in called and any(each.startswith(("-C", "-f")) for each in mentioned)
        )


def fits(name: str, wanted: str) -> bool:
    """Whether a file is the one that is wanted, or one of those that a pattern wants."""
    if "*" not in wanted:
        return name == wanted
    pattern = re.escape(wanted).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*")
    return bool(re.fullmatch(pattern, name))
