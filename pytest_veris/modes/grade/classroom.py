"""From the settings to what is graded: the skeleton, the submissions, and the means to run them."""

import os
from pathlib import Path

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import MIB, Limits
from pytest_veris.modes.mode import Console, Context
from pytest_veris.problem.cases import natural_key
from pytest_veris.results.gradebook import Origin
from pytest_veris.skeleton import loader
from pytest_veris.skeleton.model import Skeleton

from . import submissions
from .command_runner import CommandRunner
from .intake import take_in
from .intake.one_student import is_one_students
from .materials import Materials, expected_outputs
from .needs import FileNeeds
from .programs import Programs, lack
from .prompts import choose
from .starter import Starter
from .submissions import StudentWork

USE_CASES = 'Write the test with "cases": "FOLDER", which compares outside the sandbox.'


class Classroom:
    """Whatever would spoil the whole class's grades is a SetupError here, before anything runs."""

    def __init__(self, context: Context) -> None:
        settings, environment = context.settings, context.environment
        if not settings.skeleton or bool(settings.submissions) == bool(settings.solution):
            raise SetupError(
                "Grading a class takes both --veris-skeleton=PATH and --veris-submissions=PATH.\n"
                "To try your own work, give --veris-solution=PATH in place of the submissions."
            )
        self._settings, self.notes = settings, list[str]()
        self.skeleton = _skeleton(settings.skeleton, context.console)
        if settings.solution:
            self.skeleton = self._for_a_student(self.skeleton)
        self.programs, self.materials = Programs(self.skeleton), Materials(self.skeleton, context)
        extensions = (each for language in environment.languages for each in language.extensions)
        self._needs = FileNeeds(self.skeleton, extensions, self.materials.provided)
        self.notes += dict.fromkeys(self.materials.notes)
        self.origin: Origin | None = None
        self._reports = [*filter(None, (settings.json, settings.csv, settings.gradescope, settings.feedback))]
        try:
            self.sent = {each.student.id: each for each in self._find(environment.scratch.path())}
            """As the students sent them."""
        except OSError as error:
            raise SetupError(f"Cannot read the submissions: {error}") from None
        self.submissions = [take_in(each, self._needs, environment.scratch.path) for each in self.sent.values()]
        submitted = {*self.materials.provided, *(name for each in self.submissions for name in each.files)}
        if lacking := list(self.programs.certainly_lacking(submitted)):
            raise SetupError("\n".join(lack(test, self.programs.templates[test][0]) for test in lacking))
        if settings.sandbox != "off":
            self._use_sandbox(environment, [settings.skeleton, *filter(None, [settings.submissions]), *self._reports])
        limits = Limits(memory=settings.memory_bytes or 2048 * MIB, output=settings.output_bytes or 8 * MIB)
        starter = Starter(environment, self.programs, limits)
        self.runner = CommandRunner(environment, starter, self._needs, self.materials)

    def _for_a_student(self, skeleton: Skeleton) -> Skeleton:
        visible = tuple(replace(check, prompt_for_score=False) for check in skeleton.tests if not check.hidden)
        if not visible:
            raise SetupError(f"Every test of {skeleton.path.name} is hidden.")
        if hidden := len(skeleton.tests) - len(visible):
            self.notes.append(f"These are the visible tests. The grade also counts {hidden} that are hidden.")
        return replace(skeleton, tests=visible, disarm=True)

    def _find(self, spare: Path) -> list[StudentWork]:
        settings, path = self._settings, self._settings.submissions
        teachers = [self.skeleton.path, *self._reports, *self.materials.paths]
        if not path:  # the instructor's files may have been handed out to lie beside the student's
            return [submissions.single(settings.solution, teachers)]
        if settings.gradescope or (path.is_file() and path.suffix.lower() != ".zip"):
            return [submissions.single([path], teachers)]
        folder = path if path.is_dir() else submissions.unpack(path, spare)
        if manifest := submissions.read_manifest(folder):
            self.origin = manifest.origin
        elif is_one_students(folder, self._needs, teachers):
            self.notes.append(f"{path.name} is graded as the work of one student.")
            return [submissions.single([path], teachers)]
        expected = self.programs.words | {check.target_file for check in self.skeleton.tests if check.target_file}
        if not (found := submissions.find(folder, expected, teachers)):
            raise SetupError(f"{path} holds no submission. It needs a folder or a file for each student.")
        return sorted(found, key=lambda each: (natural_key(each.student.name), each.student.id))

    def _use_sandbox(self, environment: Environment, private: list[Path]) -> None:
        self._refuse_expected_outputs()
        hidden = [*private, *self.materials.answers]
        try:
            sandbox = environment.use_sandbox(self.programs.installed.values(), hidden, self._settings.share)
        except SetupError:
            if self._settings.submissions or self._settings.sandbox:
                raise
            self.notes.append("There is no sandbox here, so your program ran with all your rights.")
            return
        for word in sorted(self.programs.words):
            is_outside = os.path.isabs(word) and not word.startswith(("/dev/", "/proc/")) and word not in ("/", "/tmp")
            if is_outside and os.path.exists(word) and not sandbox.shows(Path(os.path.normpath(word))):
                raise SetupError(
                    f"The skeleton names {word}, which the sandbox hides.\n"
                    f"If students' code may read it, keep it outside the submissions and pass --veris-share={word}"
                )

    def _refuse_expected_outputs(self) -> None:
        """Whatever a test's command can read, the student's program can read and print."""
        needs, provided, answers = self._needs, self.materials.provided, self.materials.answers
        exposed = [*{*expected_outputs(self._settings.share)} - answers, *answers & {*provided.values()}]
        exposed += expected_outputs(provided.values())
        for test, called in needs.called.items():
            for word in needs.mentioned[test] if {"diff", "cmp"} & {*called} else ():
                path = provided.get(word, Path(word))
                is_shown = word in provided or any(map(path.is_relative_to, self._settings.share))
                is_fed = path.suffix == ".in" or "in" in path.stem.lower() or needs.is_code(word)
                exposed += [path] if is_shown and path.is_file() and not is_fed else []
        if exposed:
            raise SetupError(f"Students' programs could read the expected output {min(exposed)}.\n{USE_CASES}")


def _skeleton(path: Path, console: Console) -> Skeleton:
    if not path.is_dir():
        return loader.load(path)
    skeletons, errors = loader.load_folder(path)
    if len(skeletons) == 1 and not errors:
        return skeletons[0]
    if not skeletons:
        raise SetupError("\n".join([f"{path} holds no skeleton that loads.", *errors]))
    if errors and console.can_ask:
        console.say("\n".join(errors))
    options = [f"{skeleton.descriptor} ({skeleton.path.name})" for skeleton in skeletons]
    if (index := choose(console, "Which skeleton?", options)) is None:
        raise SetupError("\n  ".join(["Name one skeleton with --veris-skeleton=FILE:", *options, *errors]))
    return skeletons[index]
