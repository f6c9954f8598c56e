"""From the settings to what is graded: the skeleton, the submissions, and the means to run them."""

import os
from pathlib import Path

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
from .programs import Programs, lack
from .prompts import choose
from .submissions import StudentWork


class Classroom:
    """Whatever would spoil the whole class's grades is a SetupError here, before anything runs."""

    def __init__(self, context: Context) -> None:
        settings = self._settings = context.settings
        if not settings.skeleton or not settings.submissions:
            raise SetupError("Grading a class takes both --veris-skeleton=PATH and --veris-submissions=PATH.")
        self.skeleton = _skeleton(settings.skeleton, context.console)
        self.programs = Programs(self.skeleton)
        self.origin: Origin | None = None
        try:
            self.submissions = self._submissions(settings.submissions, context.environment.scratch.path())
        except OSError as error:
            raise SetupError(f"Cannot read the submissions: {error}") from None
        submitted = {name for submission in self.submissions for name in submission.files}
        if lacking := list(self.programs.certainly_lacking(submitted)):
            raise SetupError("\n".join(lack(test, self.programs.templates[test][0]) for test in lacking))
        private = [settings.skeleton, settings.submissions, settings.json, settings.csv]
        if settings.sandbox != "off":
            self._use_sandbox(context.environment, [*filter(None, private)])
        limits = Limits(memory=settings.memory_bytes or 2048 * MIB, output=settings.output_bytes or 8 * MIB)
        self.runner = CommandRunner(context.environment, self.programs, limits)

    def _submissions(self, path: Path, spare: Path) -> list[StudentWork]:
        if self._settings.gradescope:
            return [submissions.single(path)]
        if not path.is_dir() and path.suffix.lower() != ".zip":
            raise SetupError(f"{path} is neither a folder of submissions nor a zip of them.")
        folder = path if path.is_dir() else submissions.unpack(path, spare)
        if manifest := submissions.read_manifest(folder):
            self.origin = manifest.origin
        expected = self.programs.words | {check.target_file for check in self.skeleton.tests if check.target_file}
        own_files = [self.skeleton.path, self._settings.json, self._settings.csv]
        if not (found := submissions.find(folder, expected, own_files)):
            raise SetupError(f"{path} holds no submission. It needs a folder or a file for each student.")
        return sorted(found, key=lambda each: (natural_key(each.student.name), each.student.id))

    def _use_sandbox(self, environment: Environment, private: list[Path]) -> None:
        sandbox = environment.use_sandbox(self.programs.installed.values(), private, self._settings.share)
        for word in sorted(self.programs.words):
            is_outside = os.path.isabs(word) and not word.startswith(("/dev/", "/proc/")) and word not in ("/", "/tmp")
            if is_outside and os.path.exists(word) and not sandbox.shows(Path(os.path.normpath(word))):
                raise SetupError(
                    f"The skeleton names {word}, which the sandbox hides.\n"
                    f"If students' code may read it, keep it outside the submissions and pass --veris-share={word}"
                )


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
