"""`veris generate`: write packages' generated data and missing answers into them."""

import sys
from functools import partial
from pathlib import Path

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.formats.locate import find_packages
from pytest_veris.formats.registry import package_format
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.run import Limits
from pytest_veris.judge.run.scheduler import default_jobs
from pytest_veris.modes.generating import Writer
from pytest_veris.text import plural, some, visible

from .parser import Parser

EXAMPLES = """\
  veris generate problems/lift     one package
  veris generate problems          every package in a folder"""


def main(argv: list[str]) -> int:
    description = "Write generated data and missing answers into packages.\nFiles made by hand are never replaced."
    parser = Parser(prog="veris generate", description=description, epilog=EXAMPLES)
    parser.add_argument("package", nargs="?", type=Path, default=Path(), help="a package, or a folder of packages")
    parser.add_argument("--languages", type=Path, metavar="PATH", help="a further table of languages")
    parser.add_argument("--rejudge", action="store_true", help="make everything anew, and take nothing from the cache")
    arguments = parser.read(argv)
    if not arguments.package.is_dir():
        raise SetupError(f"{arguments.package} is no folder. Name a package that is unpacked.")
    tables = filter(None, [arguments.languages])
    environment = Environment(default_jobs(Limits().memory), tables, is_rejudging=arguments.rejudge)
    try:
        found = [seen for seen, root in find_packages(arguments.package, environment.cache).items() if seen == root]
        if not found:
            raise SetupError(f"No problem package in {arguments.package}.")
        return max(_generate(root, environment) for root in found)
    finally:
        environment.close(was_interrupted=True)


def _generate(root: Path, environment: Environment) -> int:
    read = partial(package_format(root).read, root.absolute())
    try:
        writer = Writer(read(), environment)
        writer.write()
        # Cases that a fault in the package hides must not be taken for leftovers.
        if not (errors := writer.errors or read().errors):
            writer.remove_leftovers()
        changes = {"wrote": writer.written, "removed": writer.removed}
        done = [f"{verb} {plural(len(names), 'file')} ({some(names, 3)})" for verb, names in changes.items() if names]
        print(visible(f"{root}: {', and '.join(done) or ('wrote nothing' if errors else 'is up to date')}"))
    except (SetupError, JudgeError, OSError) as error:
        errors = [str(error)]
    for text in errors:
        print(visible(f"ERROR: {root}: {text}"), file=sys.stderr)
    return int(bool(errors))
