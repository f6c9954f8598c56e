"""Sorting cases by the source that each is named after, as `banana-2.in` and `banana/1.in` are after `banana.c`."""

import re

from .names import CASE_WORDS, Name, is_data_folder, is_scratch, key, subject, words

NOBODY = ""
MOST_HINTS = 20
BETWEEN_WORDS = re.compile(r"\.[^/]*$|[\W_]")

NUMBERED_PROBLEM = re.compile(r"((?:p|prob|problem|task)[ _-]?)(?:[0-9]+|[a-z])", re.IGNORECASE)


class Groups:
    def __init__(self, paths: list[str], sources: set[Name], below: list[list[str]]) -> None:
        self.paths, self.below = paths, below
        """`below` has the cases of each folder that has solutions of its own."""
        self.named: dict[str, list[str]] = {}
        self.doubtful: dict[str, list[str]] = {}
        self.contexts: dict[str, str] = {}
        """The folders, such as a year, that come before the problem's name in a case's path."""
        self.places: dict[str, int] = {}
        """Which of a case's labels has the problem's name."""
        self._sources = set(map(key, sources))
        # Most cases hold no word of any source's name, which is quick to see.
        hints = {word.lstrip("0") or word for source in sources for word in source}
        likely = re.compile("|".join(map(re.escape, hints)) if len(hints) < MOST_HINTS else "")
        named = [path for path in paths if hints and likely.search(BETWEEN_WORDS.sub("", path.lower()))]
        labels = {label for path in named for label in labels_of(path)}
        self._subjects = {key(subject(label)) for label in labels} - {NOBODY}
        self._whole = {key(words(label)) for label in labels}
        self._starts = {start for label in labels for start in _starts(label)}
        self._problems = set(filter(None, map(self.problem_of, sources)))
        for path in named:
            self._place(path)
        self.free = [path for path in paths if path not in self.places]

    def problem_of(self, source: Name) -> str | None:
        """`jump` for `jump2` and `jump_dp`, unless cases are named after all of it."""
        shorter = key(source[:-1])
        if source[-1].isdigit() and shorter in self._sources and key(source) in self._whole:
            numbered = (f"{shorter}{number}." for number in (1, 2))
            if any(each in self._whole and each != key(source) and each not in self._sources for each in numbered):
                return shorter  # `a2.in` is the second case of `a`, as `a1.in` is the first
        if key(source) in self._starts:
            return key(source)
        for end in range(len(source) - 1, 0, -1):
            start = key(source[:end])
            if start in self._whole or (start in self._sources and start in self._starts):
                return start
            if start in self._subjects and not source[end].isdigit():
                return start
        return next((key(source[n:]) for n in range(1, len(source)) if key(source[n:]) in self._subjects), None)

    def is_by_folder(self, path: str) -> bool:
        return self.places[path] < path.count("/")

    def is_one_of_a_series(self, problem: str) -> bool:
        """`data/prob6` is, beside `data/prob5`."""
        folders = {labels_of(path)[self.places[path]] for path in self.named[problem] if self.is_by_folder(path)}
        titles = {found[1] for found in map(NUMBERED_PROBLEM.fullmatch, folders) if found}
        others = (NUMBERED_PROBLEM.fullmatch(each) for path in self.free if titles for each in path.split("/")[:-1])
        return any(found and found[1] in titles for found in others)

    def _place(self, path: str) -> None:
        labels = labels_of(path)
        for place, label in enumerate(labels):
            if found := [start for start in _starts(label) if start in self._problems]:
                self.named.setdefault(found[0], []).append(path)
                self.places[path] = place
                self.contexts[path] = "/".join(each for each in labels[:place] if not is_data_folder(each))
                # `sum2.in`, beside `sum.py` and `sum2.py`
                if found[1:] and found == [key(words(label)), key(words(label)[:-1])] and words(label)[-1].isdigit():
                    for problem in found if label == labels[-1] else ():
                        self.doubtful.setdefault(problem, []).append(path)
                return


def labels_of(path: str) -> list[str]:
    *folders, name = path.split("/")
    return [*(folder.removesuffix(".zip") for folder in folders), name.partition(".")[0]]


def _starts(label: str) -> list[str]:
    """The names that a case or its folder could be called after, longest first."""
    name = words(label)
    starts = [] if is_scratch(label) else [key(name[:end]) for end in range(len(name), 0, -1)]
    if name and name[0] in CASE_WORDS and subject(label):
        rest = tuple(word for word in name if word not in CASE_WORDS)
        starts += [] if rest[0].isdigit() else [key(rest[:end]) for end in range(len(rest), 0, -1)]
    return starts
