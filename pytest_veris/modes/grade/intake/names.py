"""Finding the files that are wanted under the names, and in the folders, that a student gave them."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pytest_veris.errors import SetupError
from pytest_veris.modes.grade.needs import MAKEFILES, FileNeeds, fits
from pytest_veris.modes.grade.submissions import RENAMED, beginning
from pytest_veris.text import some

# What browsers and file managers add to a second file of one name.
COPY = re.compile(r"(?: ?\([0-9]+\)| (?:- )?[Cc]opy(?: [0-9]+)?)+(?=(?:\.[^.]+){0,2}\Z)")
TEST_FOLDERS = {"test", "tests"}


def is_near(name: str, wanted: str) -> bool:
    """For names without folders. HW1.py, hw1 (2).py, hw1-1.py, hw1.py.py and hw1.py.txt are all near hw1.py."""
    if "*" in wanted:
        return fits(name, wanted)
    goal = _plain(wanted)
    forms = (goal, goal + PurePosixPath(goal).suffix, f"{goal}.txt")
    return any(_plain(each) in forms for each in (name, COPY.sub("", name), _uncopied(name)))


def best_move(files: list[str], needs: FileNeeds) -> tuple[str, str]:
    """The folder whose files should move, and where to, so that the most wanted files are in place."""
    votes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for wanted in (each for each in needs.wanted if "**" not in each):
        *goal, base = wanted.split("/")
        for name in files:
            if is_near(os.path.basename(name), base):
                votes[_move(name.split("/")[:-1], goal)].add(wanted)
    if not votes:
        return _wrapper(files, needs), ""
    ranks = {
        (old, new): (-len(found), bool(TEST_FOLDERS & {*old.split("/")}), bool(new), old.count("/"))
        for (old, new), found in votes.items()
    }
    best, *rivals = sorted(move for move in ranks if ranks[move] == min(ranks.values()))
    if rivals and rivals[0][0] != best[0]:
        raise SetupError(f"{min(votes[best])} could be the one in {best[0]} or in {rivals[0][0]}")
    return best


def programs_apart(files: list[str], needs: FileNeeds) -> dict[str, str]:
    """New names, where programs lie each in a folder of its name and the tests want them flat, or the reverse."""
    changes: dict[str, str] = {}
    moved = 0
    for wanted in needs.wanted:
        goal, base = os.path.split(wanted)
        if len(found := [name for name in files if os.path.basename(name) == base]) != 1 or found == [wanted]:
            continue
        home, title = os.path.dirname(found[0]), PurePosixPath(base).stem
        if title in (os.path.basename(home), os.path.basename(goal)):
            moved += 1
            # Its own headers and modules go with it. Among other programs, those are the ones of its name.
            beside = (name for name in files if os.path.dirname(name) == home and needs.is_source(name))
            own = (name for name in beside if title in (os.path.basename(home), PurePosixPath(name).stem))
            changes |= {name: PurePosixPath(goal, os.path.basename(name)).as_posix() for name in own}
    if twice := [name for name, count in Counter(changes.values()).items() if count > 1 and moved > 1]:
        raise SetupError(f"there are two versions of {twice[0]}")
    return changes if moved > 1 else {}


def near_names(files: Mapping[str, Path], needs: FileNeeds, owner: str) -> dict[str, str]:
    """Only where one file fits. A file that is named after its student fits any name with its extension."""
    changes: dict[str, str] = {}
    for wanted in needs.named:
        if "*" in wanted or wanted in files or (wanted in MAKEFILES and not files.keys().isdisjoint(MAKEFILES)):
            continue
        folder, base = os.path.split(wanted)
        free = [name for name in files if os.path.dirname(name) == folder and name not in (*needs.named, *changes)]
        is_own = [*files] == [owner + PurePosixPath(base).suffix] and wanted in needs.wanted
        fitting = [name for name in free if is_own or is_near(os.path.basename(name), base)]
        if not fitting and wanted in needs.wanted:
            alike = [name for name in free if PurePosixPath(name).suffix == PurePosixPath(base).suffix]
            fitting = alike if len(alike) == 1 and _is_labelled(os.path.basename(alike[0]), base) else []
        if len(fitting) > 1 and wanted in needs.wanted:
            raise SetupError(f"{wanted} could be any of {some(fitting)}")
        # A Java file has the name of its class, so main.java cannot become Main.java.
        if len(fitting) == 1 and (not base.endswith(".java") or _mentions(beginning(files[fitting[0]]), base[:-5])):
            changes[fitting[0]] = wanted
    return changes


def restored_names(files: Mapping[str, Path], needs: FileNeeds, owner: str) -> dict[str, str]:
    """Account-1.java is Account.java again if the student's own code speaks of Account, and not of Account-1."""
    originals: dict[str, list[str]] = defaultdict(list)
    for name in files:
        if (original := _uncopied(name)) not in files and name not in needs.named:
            originals[original].append(name)
    if not originals:
        return {}
    code = "\n".join(beginning(path) for name, path in files.items() if needs.is_code(_uncopied(name)))
    changes = {}
    for original, (name, *others) in originals.items():
        is_evident = _mentions(code, PurePosixPath(original).stem) and not _mentions(code, PurePosixPath(name).stem)
        if is_evident and others and needs.is_source(original):
            raise SetupError(f"{original} could be any of {some([name, *others])}")
        if is_evident and not others:
            changes[name] = original
    return changes


def _is_labelled(name: str, wanted: str) -> bool:
    """As smith_hw1.py and hw1 final.py are, and test_hw1.py, hw1_2.py and hw10.py are not."""
    stem, goal = PurePosixPath(name).stem.casefold(), re.escape(PurePosixPath(wanted).stem.casefold())
    found = re.fullmatch(rf"(.+[ _-])?{goal}([ _-][^\W\d].*)?", stem)
    return bool(found) and "test" not in re.split("[ _-]", stem)


def _mentions(code: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", code))


def _uncopied(name: str) -> str:
    return COPY.sub("", RENAMED.sub("", name, count=1), count=1)


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", unicodedata.normalize("NFC", name).casefold())


def _move(actual: list[str], goal: list[str]) -> tuple[str, str]:
    while actual and goal and actual[-1] == goal[-1]:
        actual, goal = actual[:-1], goal[:-1]
    return "".join(f"{part}/" for part in actual), "".join(f"{part}/" for part in goal)


def _wrapper(files: list[str], needs: FileNeeds) -> str:
    """The folders around all files, up to the first that the skeleton names."""
    known = {part for word in needs.words for part in re.split(r"[/.=:]", word)}
    wrapper = ""
    for part, *others in zip(*(name.split("/")[:-1] for name in files), strict=False):
        if part in known or {*others} - {part}:
            break
        wrapper += f"{part}/"
    return wrapper
