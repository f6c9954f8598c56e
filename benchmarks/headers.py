"""Build C++ sources with and without a precompiled header, and compare the programs, the messages and the CPU times.

python benchmarks/headers.py [FOLDER] [--count N] [--seconds S] [--flags FLAGS]
"""

import argparse
import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from pytest_veris.judge.build import Source
from pytest_veris.judge.build.flags import Flags
from pytest_veris.judge.build.precompiled import making
from pytest_veris.judge.build.precompiled.recipes import look_up, recipes
from pytest_veris.judge.build.program import BINARY
from pytest_veris.judge.build.staging import Staged
from pytest_veris.judge.environment import Environment


def sample(folder, count):
    """Evenly from the subfolders."""
    paths = sorted(path for path in folder.rglob("*.cpp") if path.is_file() and b"main" in path.read_bytes())
    random.Random(1).shuffle(paths)
    turns = defaultdict(itertools.count)
    return sorted(paths, key=lambda path: next(turns[path.relative_to(folder).parts[0]]))[:count]


def cpu():
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children()))


def build(environment, path, flags):
    start = cpu()
    program = environment.builder.build(Source(path=path, language=environment.languages.named("cpp"), flags=flags))
    binary = program.build.ok and (program.folder / BINARY).read_bytes()
    return program, binary, cpu() - start


def precompile(environment, path, flags):
    """What a few edits would bring about."""
    builder, source = environment.builder, Source(path=path, language=environment.languages.named("cpp"), flags=flags)
    toolchain = builder.toolchains.find(source.language)
    for recipe, _ in recipes(source.language, Staged(source), toolchain, Flags(source, builder.toolchains), False):
        builder.precompiled.make(recipe)
        if (found := look_up(environment.cache, recipe)).prelude or found.wanted:
            return


def compare(paths, flags, deadline, table):
    plain, fast = Environment(1, [table]), Environment(1)
    for path in paths:
        if time.monotonic() > deadline:
            break
        old, old_binary, old_seconds = build(plain, path, flags)
        precompile(fast, path, flags)
        new, new_binary, new_seconds = build(fast, path, flags)
        is_covered = "prelude.h" in new.build.commands[-1]
        differences = ["program"] * (old_binary != new_binary) + ["messages"] * (old.build.output != new.build.output)
        words = ["ok" if old.build.ok else "CE", "covered" if is_covered else "plain", *differences]
        print(f"{old_seconds:5.2f} s {new_seconds:5.2f} s  {' '.join(words)}  {path}", flush=True)
        yield old.build.ok, is_covered, old_seconds / new_seconds, bool(differences)
    for environment in (plain, fast):
        environment.close(was_interrupted=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parents[1] / "example_problem")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no source after this long")
    parser.add_argument("--flags", default="")
    args = parser.parse_args()
    making.MAX_HEADERS = 30  # so that few are made twice
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VERIS_CACHE"] = scratch
        (table := Path(scratch, "plain.toml")).write_text('[cpp]\nprecompile = ""')
        paths = sample(args.folder.resolve(), args.count)
        rows = list(compare(paths, tuple(args.flags.split()), time.monotonic() + args.seconds, table))
    compiling = [is_covered for ok, is_covered, _, _ in rows if ok]
    gains = [gain for ok, is_covered, gain, _ in rows if ok and is_covered] or [1]
    different = sum(differs for *_, differs in rows)
    print(f"{len(rows)} sources, of which {len(compiling)} compile and {sum(compiling)} of those are covered.")
    print(f"They build {statistics.median(gains):.1f} times as fast at the median. {different} differ.")
    return bool(different)


if __name__ == "__main__":
    sys.exit(main())
