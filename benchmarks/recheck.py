"""Checks the holes of a report without veris: plain compilers, plain processes, and the package's own programs."""

import functools
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

CPP = (".cpp", ".cc")


def run(command, given, folder=None):
    with open(given, "rb") as stdin:
        unlimited = ["sh", "-c", 'ulimit -s unlimited; exec "$@"', "sh"]
        return subprocess.run(
            [*unlimited, *map(str, command)], stdin=stdin, capture_output=True, timeout=120, cwd=folder
        )


class Package:
    def __init__(self, root, scratch):
        self.root, self.scratch = root, scratch
        self.settings = next((yaml.safe_load(each.read_text()) for each in root.glob("problem.yaml")), {})
        self.command = functools.cache(self._command)

    def _command(self, path, beside=None):
        """Builds a file or a folder. `beside` is where a mutant's original finds its headers."""
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        main = next(each for each in files if each.suffix in (*CPP, ".c", ".py", ".java", ".ctd"))
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        if main.suffix == ".ctd":
            return [Path(sys.executable).with_name("pyctd"), main]
        if main.suffix == ".py":
            return ["python2" if b"python2" in main.read_bytes().partition(b"\n")[0] else "python3", "-B", main]
        if main.suffix == ".java":
            subprocess.run(["javac", "-d", folder, shutil.copy(main, folder)], check=True, capture_output=True)
            return ["java", "-Xss512m", "-cp", folder, main.stem]
        compiler = ["g++", "-std=gnu++23"] if main.suffix in CPP else ["gcc"]
        flags = ["-O2", "-static", "-DONLINE_JUDGE", "-w", "-iquote", beside or main.parent]
        subprocess.run([*compiler, *flags, main, "-o", folder / "a", "-lm"], check=True, capture_output=True)
        return [folder / "a"]

    def flags(self, case, key):
        """From the nearest testdata.yaml that has them."""
        for folder in case.parents:
            if (file := folder / "testdata.yaml").exists() and key in (found := yaml.safe_load(file.read_text()) or {}):
                return str(found[key] or "").split()
        return []

    def programs(self, *folders):
        found = (each for folder in folders for each in sorted(self.root.glob(f"{folder}/[!.]*")))
        return [each for each in found if each.is_dir() or each.suffix in (*CPP, ".c", ".py", ".java", ".ctd")]

    def is_valid(self, given, like):
        flags = self.flags(like, "input_validator_flags")
        validators = self.programs("input_validators", "input_format_validators")
        statuses = (
            run(self.command(each), given).returncode in (0, 42)
            if each.suffix == ".ctd"
            else run([*self.command(each), *flags], given).returncode == 42
            for each in validators
        )
        return bool(validators) and all(statuses)

    def accepts(self, command, given, answer, like):
        if (done := run(command, given, self.scratch)).returncode:
            return False
        flags = str(self.settings.get("validator_flags") or "").split() + self.flags(like, "output_validator_flags")
        if "custom" not in self.settings.get("validation", ""):
            return same_tokens(done.stdout, answer.read_bytes(), flags)
        (output := self.scratch / "output").write_bytes(done.stdout)
        checker = self.command(self.programs("output_validators")[0])
        return run([*checker, given, answer, f"{self.scratch}/", *flags], output).returncode == 42

    def fault_of(self, hole):
        """Why it is no hole, if so."""
        given, answer, like = Path(hole["input"]), Path(hole["answer"]), self.root / "data" / hole["beside"]
        original = self.root / "submissions" / hole["solution"]
        mutant = self.command(Path(hole["mutant"]), original if original.is_dir() else original.parent)
        if not self.is_valid(given, like):
            return "the input is not valid"
        if not self.accepts(self.command(original), given, answer, like):
            return "its original fails on the input"
        if self.accepts(mutant, given, answer, like):
            return "it is right on the input"
        cases = {x.read_bytes(): x for x in (self.root / "data").glob("s*/**/*.in") if not x.name.startswith("hole-")}
        failed = (x for x in cases.values() if not self.accepts(mutant, x, x.with_suffix(".ans"), x))
        return next((f"it fails {case.name}" for case in failed), "")


def same_tokens(output, answer, flags):
    def tolerance(kind):
        names = (f"float_{kind}_tolerance", "float_tolerance")
        return next((float(flags[flags.index(name) + 1]) for name in names if name in flags), 0)

    def same(ours, theirs):
        if ours == theirs or ("case_sensitive" not in flags and ours.lower() == theirs.lower()):
            return True
        try:
            error = abs(float(ours) - float(theirs))
        except ValueError:
            return False
        allowed = max(tolerance("absolute"), tolerance("relative") * abs(float(theirs)))
        return any("tolerance" in flag for flag in flags) and math.isfinite(error) and error <= allowed

    return len(output.split()) == len(answer.split()) and all(map(same, output.split(), answer.split()))


def faults(root, holes):
    """One line for each hole that does not stand."""
    with tempfile.TemporaryDirectory() as scratch:
        package = Package(root, Path(scratch))
        for hole in holes:
            try:
                fault = package.fault_of(hole)
            except (subprocess.SubprocessError, OSError) as error:
                fault = f"it could not be checked: {error}"
            if fault:
                yield f"{hole['solution']}, {hole['change']}: {fault}"
