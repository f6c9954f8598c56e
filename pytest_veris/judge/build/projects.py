"""Cargo packages and Go modules. Their own tools build them where they lie, and decide what is out of date."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.files.cache import digest, file_digest
from pytest_veris.files.scratch import remove

from . import mirrors
from .dependencies import Dependencies, Reads, stamp
from .instances import Instances
from .languages import fill
from .program import BINARY, Layout, Program, Source, Values
from .staging import Staged
from .steps import Steps, Tools, readable
from .surroundings import surroundings

GO_FILES = (
    "{{if not .Standard}}{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}\n{{end}}"
    "{{with .Module}}{{.GoMod}}\n{{end}}{{end}}"
)
TIME_LIMIT = 900
"""The first build may have to fetch and compile every dependency."""
NO_NETWORK = re.compile(r"Could not resolve host|failed to download|dial tcp|module lookup disabled")


def manifest_of(source: Source) -> Path | None:
    path, name = Path(os.path.abspath(source.path)), source.language.project
    if not name or (source.stands_alone and path.is_file()):
        return None
    return next((folder / name for folder in (path, *path.parents) if os.path.isfile(folder / name)), None)


def build_project(tools: Tools, source: Source) -> Program | None:
    """None if the source is no program of a project."""
    if not (manifest := manifest_of(source)):
        return None
    with tools.cache.workplace(digest("workplace", manifest)) as folder:
        return (_Cargo if manifest.name == "Cargo.toml" else _Go)(tools, source, manifest, folder).program()


class _Project:
    def __init__(self, tools: Tools, source: Source, manifest: Path, folder: Path) -> None:
        self._tools, self._source, self._manifest = tools, source, manifest
        self._path = Path(os.path.abspath(source.path))
        self._origin = self._path if self._path.is_dir() else self._path.parent
        self._steps = Steps(tools, replace(source, time_limit=TIME_LIMIT), self._origin)
        self.folder = folder

    def program(self) -> Program | None:
        raise NotImplementedError

    def _run(self, argv: list[str]) -> tuple[bool, str]:
        return self._steps.run(argv, self._origin, self._steps.values)

    def _program(self, binary: Path | None, output: str, files: list[str]) -> Program:
        """It is known by its binary, so results are remembered exactly as long as the tool makes the same one."""
        if not binary and NO_NETWORK.search(output):
            raise JudgeError(f"cannot fetch what {self._path.name} depends on:\n{readable(output)}")
        cache, files = self._tools.cache, [*filter(os.path.isfile, [str(self._path), *files]), str(self._manifest)]
        key = digest("project", file_digest(binary) if binary else output)
        cached = bool(binary and cache.find(key))
        entry = cache.folder(key, lambda draft: shutil.copy(binary, draft / BINARY)) if binary else self._origin
        build = self._steps.outcome(bool(binary), readable(output), key, files, cached)
        return Program(self._source, build, Instances(entry, cache), Layout(main=files[0]), self._steps.values)


class _Go(_Project):
    def program(self) -> Program:
        source, binary = self._source, self.folder / f"{digest(self._path)}-{BINARY}"
        with self._tools.scratch.folder() as copy:
            sources = ["." if self._path.is_dir() else f"./{self._path.name}"]
            if source.overlay or source.included or source.substitutions or self._path.is_file():
                staged = Staged(source)
                if not staged.is_as_saved():
                    home = staged.write(copy)
                    sources = [str(home / name) for name in staged.sources if "/" not in name]
            values: Values = {**self._steps.values, "binary": str(binary), "sources": sources}
            # The state of the repository is no part of a program.
            values["flags"] = [*(["-buildvcs=false"] if sources == ["."] else []), *self._steps.flags.words]
            succeeded, output = self._run(fill(source.language.compile, values))
            commands = list(self._steps.commands)
            _, listed = self._run([self._steps.toolchain.tool, "list", "-e", "-deps", "-f", GO_FILES, *sources])
        self._steps.commands = commands
        return self._program(binary if succeeded else None, output, listed.splitlines())


class _Cargo(_Project):
    def program(self) -> Program | None:
        source = self._source
        if source.overlay or source.included or not (cargo := shutil.which("cargo")):
            return None
        succeeded, output = self._run([cargo, "metadata", "--no-deps", "--format-version=1"])
        if not succeeded:
            is_part = self._path.is_dir() or self._path.is_relative_to(self._manifest.with_name("src"))
            return self._program(None, output, []) if is_part else None
        metadata = _messages(output)[0]
        if not (chosen := self._target(metadata)):
            return None
        package, target = chosen
        self._steps.commands.clear()
        root, manifest, tree = Path(metadata["workspace_root"]), Path(package["manifest_path"]), self.folder / "tree"
        self._forget_if_backdated()
        linked = mirrors.mirrored(tree, manifest) if mirrors.link(tree, root) else manifest
        binary, said = self._rustc(cargo, linked, target, "target")
        listing, known = Reads(), self._read().files
        if binary:
            listing.add_rules(os.fsdecode(binary.with_suffix(".d").read_bytes()), self.folder)
        read = [name.removeprefix(str(tree)) for name in sorted(listing.read)]
        # The target folder holds the other binaries too, and a build that fails may still have compiled the library.
        (self.folder / "read").write_bytes(Dependencies.of(self.folder, {*known, *read}, known=known).dumps())
        files = [target["src_path"], *(read or known)]
        if not (binary and _knows_its_folder(binary, tree)):
            return self._program(binary, said, files)
        # Through the links it could write to the real files, so it is built again among copies.
        paths = [Path(os.path.normpath(name)) for name in files if os.path.isfile(name)]
        near = surroundings(manifest.parent, source.language, [path.read_bytes() for path in paths]).files
        mirrors.copy(self.folder / "copies", [*paths, *mirrors.packages_of(paths), *near])
        binary, said = self._rustc(
            cargo, mirrors.mirrored(self.folder / "copies", manifest), target, "target-of-copies"
        )
        program = self._program(binary, said, files)
        program.build = replace(program.build, fingerprint=os.urandom(16).hex())  # it may read any of them
        return program

    def _rustc(self, cargo: str, manifest: Path, target: Any, folder: str) -> tuple[Path | None, str]:
        argv = [cargo, "rustc", "--quiet", "--message-format=json-render-diagnostics", f"--manifest-path={manifest}"]
        argv += [f"--target-dir={self.folder / folder}", f"--{target['kind'][0]}={target['name']}"]
        argv += [*([] if self._source.debug else ["--release"]), "--", "--cfg=ONLINE_JUDGE", *self._extra_flags()]
        succeeded, output = self._run(argv)
        binaries = [Path(each["executable"]) for each in _messages(output) if each.get("executable")]
        said = "\n".join(line for line in output.splitlines() if not line.startswith('{"'))
        return binaries[-1] if succeeded else None, said

    def _target(self, metadata: Any) -> tuple[Any, Any] | None:
        """The binary whose source was named, or the one that `cargo run` starts in the folder."""
        path = self._path.resolve()
        targets = [
            (package, target)
            for package in metadata["packages"]
            for target in package["targets"]
            if target["kind"] in (["bin"], ["example"]) and Path(target["src_path"]).resolve().is_relative_to(path)
        ]
        targets = [each for each in targets if each[1]["kind"] == ["bin"]] or targets
        targets = [each for each in targets if each[1]["name"] == each[0].get("default_run")] or targets
        if len(targets) > 1 or (not targets and self._manifest.parent == self._path):
            names = ", ".join(os.path.relpath(target["src_path"], path) for _, target in targets[:5])
            raise SetupError(
                f"Cannot tell which binary of {self._source.path} to run. Name its source. {names}".strip()
            )
        return targets[0] if targets else None

    def _extra_flags(self) -> list[str]:
        """The package's profile takes the place of the language's own flags."""
        words, language = self._steps.flags.words, self._source.language
        stack = [word for word in words if word.startswith("-Clink-arg")]
        given = len(self._source.flags) + len(fill(language.extra_flags, {}))
        return [*stack, *words[len(words) - given :]]

    def _forget_if_backdated(self) -> None:
        """Cargo goes by dates, so it would miss an older file that was moved into place."""
        for name, (old, content) in self._read().files.items():
            is_backdated = (new := stamp(name)) and new != old and new[0] <= (self.folder / "read").stat().st_mtime_ns
            if is_backdated and file_digest(Path(name)) != content:
                remove(self.folder / "target")

    def _read(self) -> Dependencies:
        with suppress(OSError, ValueError):
            return Dependencies.loads((self.folder / "read").read_bytes())
        return Dependencies.of(self.folder, ())


def _knows_its_folder(binary: Path, tree: Path) -> bool:
    """Whether rustc says that a crate took a path in the tree from a variable, such as CARGO_MANIFEST_DIR."""
    profile = binary.parent.parent if binary.parent.name == "examples" else binary.parent
    lines = (line for rules in profile.glob("*/*.d") for line in rules.read_bytes().splitlines())
    return any(line.startswith(b"# env-dep:") and os.fsencode(tree) in line for line in lines)


def _messages(output: str) -> list[Any]:
    return [json.loads(line) for line in output.splitlines() if line.startswith('{"')]
