"""Judging one case, without pytest in between."""

import textwrap

import psutil

from pytest_veris.judge.build import Source
from pytest_veris.judge.check import TokenChecker
from pytest_veris.judge.check.loading import load
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.run import MIB
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem


class Bench:
    def __init__(self, environment, folder):
        self.environment, self.folder = environment, folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def build(self, name, code=None, language=None, **source):
        path = self.folder / name if code is None else self.write(name, code)
        languages = self.environment.languages
        chosen = languages.named(language) if language else languages.of(path)
        return self.environment.builder.build(Source(path=path, language=chosen, **source))

    def validator(self, name, code, protocol=None, role="checker"):
        return load(self.environment, self.build(name, code), protocol, role)

    def judge(self, program, given="", answer="", time=5, memory=512, output=8, checker=None, interactor=None, **rules):
        program = self.build("sol.py", program) if isinstance(program, str) else program
        assert program.build.ok, program.build.output
        case = Case(
            name="1", input=self.write("1.in", given), answer=None if answer is None else self.write("1.ans", answer)
        )
        checker = checker or TokenChecker()
        problem = Problem(
            root=self.folder, comparison=checker, memory_limit=memory * MIB, output_limit=output * MIB, **rules
        )
        return Judge(self.environment, problem, checker, interactor, time).judge(program, case)


def survivors(word):
    """The living processes whose command line holds this word."""
    processes = psutil.process_iter(["cmdline", "status"])
    return [
        each for each in processes if word in " ".join(each.info["cmdline"] or []) and each.info["status"] != "zombie"
    ]
