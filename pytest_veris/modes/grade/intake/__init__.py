"""From the files as a student sent them to those that the tests expect. Each repair is put into words."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files import cleaning
from pytest_veris.judge.build.languages import PROGRAM_MAGIC
from pytest_veris.modes.grade.needs import MAKEFILES, FileNeeds, fits
from pytest_veris.modes.grade.submissions import StudentWork, beginning, walk
from pytest_veris.text import some

from . import archives, java, names

EDITORS_FOLDERS = {".idea", ".vscode", ".vs", ".settings", ".pytest_cache", ".ipynb_checkpoints"}
SCREENSHOT = re.compile(r"websnappr.*\.png")
DOCUMENT = re.compile(r'\{\\rtf|%PDF-|PK\x03\x04|\{\s*"(?:cells|nbformat)":')
BUILDERS = re.compile(r"make|cmake|cc|c\+\+|(?:gcc|g\+\+|clang|clang\+\+)(?:-[0-9]+)?|javac|mvn|gradle")
STEERS_PYTEST = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml|py)|tox\.ini|setup\.cfg|pyproject\.toml|(?:site|user)customize\.py"
)


def take_in(work: StudentWork, needs: FileNeeds, spare: Callable[[], Path]) -> StudentWork:
    """`spare` names a place for new files. The student's own are never changed."""
    if work.withheld:
        return work
    intake = Intake(work, needs, spare)
    try:
        intake.repair()
    except SetupError as error:
        return replace(work, withheld=str(error))
    except OSError as error:
        return replace(work, withheld=f"cannot read {os.path.basename(error.filename or '')}: {error.strerror}")
    return replace(work, files=intake.files, repairs=tuple(intake.repairs))


class Intake:
    """Where a person has to decide, a step raises SetupError with the reason."""

    def __init__(self, work: StudentWork, needs: FileNeeds, spare: Callable[[], Path]) -> None:
        self.files, self.repairs = dict(work.files), list(work.repairs)
        self._owner, self._needs, self._spare = work.student.id, needs, spare

    def repair(self) -> None:
        if not self.files:
            raise SetupError("submitted nothing")
        if all(map(SCREENSHOT.fullmatch, self.files)):
            raise SetupError("submitted a link, not a file")
        for _ in range(archives.MAX_DEPTH):
            self._unpack()
        self.files = {name: path for name, path in self.files.items() if not EDITORS_FOLDERS & {*name.split("/")[:-1]}}
        if apart := names.programs_apart(list(self.files), self._needs):
            self._rename(apart)
            self.repairs += [f"took {old} as {new}" for old, new in apart.items()]
        if self._missing() or not self._needs.wanted:
            self._move(*names.best_move(list(self.files), self._needs))
        for rename in (names.near_names, names.restored_names):
            for old, new in rename(self.files, self._needs, self._owner).items():
                self._rename({old: new})
                self.repairs.append(f"took {old} as {new}")
        self._leave_out()
        self._refuse_documents()
        self._recode()
        if package := java.needless_package(self.files, self._needs):
            for name in java.on_top(self.files):
                self._rewrite(name, java.PACKAGE.sub(b"", self.files[name].read_bytes(), count=1))
            self.repairs.append(f"took the classes out of the package {package}")
        required = self._needs.skeleton.required_files
        if lacking := [name for name in required if not any(fits(own, name) for own in self.files)]:
            raise SetupError(f"{some(lacking)} is missing; submitted {some(list(self.files)) or 'nothing'}")

    def _missing(self) -> bool:
        return not all(any(fits(name, wanted) for name in self.files) for wanted in self._needs.wanted)

    def _unpack(self) -> None:
        needs = self._needs
        is_expected = needs.programs & archives.TOOLS or any(map(archives.is_archive, needs.named))
        is_complete = any(map(needs.is_source, self.files)) and not self._missing()
        for archive in [] if is_expected else list(filter(archives.is_archive, self.files)):
            if is_complete:
                self._refuse_other_versions(archive)
                continue
            archives.unpack(self.files.pop(archive), archive, folder := self._spare())
            for inner, path in sorted(walk(folder).items()):
                name = str(PurePosixPath(archive).parent / inner)
                if self.files.setdefault(name, path).read_bytes() != path.read_bytes() and needs.is_code(name):
                    raise SetupError(f"there are two versions of {name}, one of them in {archive}")
            self.repairs.append(f"unpacked {archive}")

    def _refuse_other_versions(self, archive: str) -> None:
        """An archive that is not needed stays packed, but it may be the work that the student meant."""
        folder, packed = self._spare(), dict[str, Path]()
        with suppress(SetupError):
            archives.unpack(self.files[archive], archive, folder)
            packed = walk(folder)
        for name in filter(self._is_wanted_code, self.files):
            versions = [path.read_bytes().split() for path in packed.values() if path.name == os.path.basename(name)]
            if versions and self.files[name].read_bytes().split() not in versions:
                raise SetupError(f"there are two versions of {name}, one of them in {archive}")

    def _refuse_documents(self) -> None:
        for name in filter(self._is_wanted_code, self.files):
            if DOCUMENT.match(beginning(self.files[name])):
                raise SetupError(f"{name} is a document or a notebook, not source code")

    def _is_wanted_code(self, name: str) -> bool:
        wanted = self._needs.wanted
        return self._needs.is_code(name) and (not wanted or any(fits(name, each) for each in wanted))

    def _move(self, old: str, new: str) -> None:
        """Both are folders with a final slash, or empty for the top."""
        moved = [name for name in self.files if name.startswith(old)]
        if new:  # loose files go into a package
            moved = [name for name in moved if self._needs.is_source(name) and "/" not in name.removeprefix(old)]
        if old != new and moved:
            self._rename({name: new + name.removeprefix(old) for name in moved})
            self.repairs.append("moved the files" + f" out of {old}" * bool(old) + f" into {new}" * bool(new))

    def _rename(self, changes: dict[str, str]) -> None:
        """The order stays, as it decides which file is the first. What is in the way gets a ~ after its name."""
        taken = {part for name in changes.values() for part in (name, name.partition("/")[0])}
        renamed: dict[str, Path] = {}
        for name, path in self.files.items():
            if name not in changes and name in taken and self._needs.is_code(name):
                raise SetupError(f"there are two versions of {name}")
            renamed[changes.get(name) or name + "~" * (name in taken)] = path
        self.files = renamed

    def _leave_out(self) -> None:
        needs = self._needs
        sources = {PurePosixPath(name).stem for name in self.files if needs.is_source(name)}
        builds = sources and any(map(BUILDERS.fullmatch, needs.programs))
        counts_pytest = any(each.junit_xml and "pytest" in needs.mentioned[each.name] for each in needs.skeleton.tests)
        stale = [name for name in self.files if builds and self._is_built(PurePosixPath(name), sources)]
        steering = [name for name in self.files if counts_pytest and STEERS_PYTEST.fullmatch(os.path.basename(name))]
        for left_out, reason in ((stale, "to build from the source"), (steering, "which would steer pytest")):
            if left_out:
                self.files = {name: path for name, path in self.files.items() if name not in left_out}
                self.repairs.append(f"left out {some(left_out, 3)}, {reason}")

    def _is_built(self, name: PurePosixPath, sources: set[str]) -> bool:
        """If the build fails, an old binary must not earn the points."""
        if name.suffix in (".o", ".class"):
            return name.stem.partition("$")[0] in sources
        named = {PurePosixPath(word).stem for word in self._needs.words}
        is_program = name.suffix in ("", ".exe", ".out") and name.stem in named | sources
        if not is_program or str(name) in self._needs.skeleton.required_files:
            return False
        return str(name) in self._needs.built or self._start(str(name)).startswith(PROGRAM_MAGIC)

    def _recode(self) -> None:
        for name in filter(self._needs.is_code, self.files):
            start, is_script = self._start(name), name.endswith((".sh", *MAKEFILES))
            is_marked = start.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
            if is_marked or ((is_script or start.startswith(b"#!")) and not cleaning.is_clean(self.files[name])):
                self._rewrite(name, b"".join(cleaning.cleaned(self.files[name])))
                self.repairs.append(f"saved {name} as plain UTF-8 with LF")

    def _rewrite(self, name: str, content: bytes) -> None:
        (copy := self._spare()).write_bytes(content)
        os.utime(copy, (modified := self.files[name].stat().st_mtime, modified))
        self.files[name] = copy

    def _start(self, name: str) -> bytes:
        with open(self.files[name], "rb") as file:
            return file.read(4)
