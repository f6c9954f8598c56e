"""What may be prepared for a build, and whether it is ready."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from pytest_veris.files.cache import Cache, digest
from pytest_veris.judge.build.dependencies import Dependencies
from pytest_veris.judge.build.flags import Flags
from pytest_veris.judge.build.languages import RULES, Language
from pytest_veris.judge.build.program import SUPPORT
from pytest_veris.judge.build.staging import Staged
from pytest_veris.judge.build.toolchain import Toolchain

from .opening import Opening, openings

# Any other flag might bring in a file that is not listed, or treat a header otherwise than the source.
HARMLESS_FLAG = re.compile(
    r"-(?:[DUOgmI]|W(?![pa],|.*unused-macros)|f(?!plugin|profile|module|test-cov)|i(?:quote|system|dirafter)"
    r"|std=|stdlib=|pipe$|pthread$|pedantic|w$)"
)
FOR_LINKER = re.compile(r"-(?:Wl,|L.|static|fuse-ld|s$)")
INCLUDED = re.compile(rb'include[ \t]*"?([^\s"<]+)')
SEQUEL = "after-{}"
"""The name of a header that follows the precompiled one."""


class PreludeRecipe(Struct, frozen=True, kw_only=True):
    command: str
    usage: str
    """The flags with which a build uses the result."""
    toolchain: Toolchain
    main: str
    files: dict[str, bytes]
    is_header: bool = False
    flags: list[str] = []
    search: dict[str, list[str]] = {}
    folders: list[str] = []
    """Those that the flags and the search variables name."""
    origin: str = str(SUPPORT)

    def key(self, is_local: bool = False) -> str:
        """A local one serves the sources of one folder."""
        shared = (self.command, self.usage, self.toolchain, self.files, self.flags, self.search)
        return digest("recipe", shared, is_local and self.origin)


class Prelude(Struct, frozen=True):
    """What a recipe made."""

    folder: Path
    home: Path
    dependencies: Dependencies
    """A compiler that uses it does not list them."""


class Lookup(Struct, frozen=True):
    prelude: Prelude | None = None
    wanted: str = ""
    """A name for what is missing. Empty if it is ready, or cannot be made."""
    is_outdated: bool = False


def look_up(cache: Cache, recipe: PreludeRecipe) -> Lookup:
    missing = Lookup(wanted=recipe.key())
    for key in (recipe.key(), recipe.key(is_local=True)):
        if listed := cache.read(key):
            dependencies = Dependencies.loads(listed)
            state = digest(key, dependencies.digest(Path(recipe.origin)))
            if (place := cache.read(state)) == b"":
                return Lookup()
            if place and (folder := cache.find(Path(place.decode()).parts[0])):
                return Lookup(Prelude(folder, cache.root / place.decode(), dependencies))
            missing = Lookup(wanted=state, is_outdated=True)
    return missing


def recipes(
    language: Language, staged: Staged, toolchain: Toolchain, flags: Flags, is_confined: bool
) -> Iterator[tuple[PreludeRecipe, dict[str, Opening]]]:
    """The most useful first, each with the openings that it stands for, by source."""
    main, command, usage = language.prelude, language.precompile, language.precompiled_flags
    if not command:
        return
    if Path(main).suffix not in language.headers:
        files = {main: (SUPPORT / main).read_bytes()}
        yield PreludeRecipe(command=command, usage=usage, toolchain=toolchain, main=main, files=files), {}
        return
    words = [flag for flag in flags.words if not FOR_LINKER.match(flag)]
    folders = [path for path in flags.paths if not os.path.isfile(path)]
    if RULES not in command or (is_confined and flags.paths) or not all(_is_harmless(x, folders) for x in words):
        return
    if any(name.endswith(main) for name in staged.files):
        return
    texts = (staged.files[name] for name in staged.sources)
    included = {os.fsdecode(name) for text in texts for name in INCLUDED.findall(text)}
    if not included.isdisjoint(["__FILE__", "__BASE_FILE__", *staged.sources]):  # it would lack its opening there too
        return
    headers = {name: data for name, data in staged.files.items() if Path(name).suffix in language.headers}
    is_scattered = "/" in "".join(staged.sources) or any(name.startswith("..") for name in headers)
    each = (openings(staged.files[name]) for name in staged.sources)
    for alike in reversed(list(zip(*each, strict=False))):
        text = alike[0].header
        is_personal = bool(folders) or b'"' in re.sub(rb"(?m)^#[ \t]*pragma.*", b"", text)
        if any(other.header != text for other in alike) or (is_confined and not alike[0].is_tame):
            continue
        if is_personal and (is_scattered or (is_confined and headers)):
            continue
        recipe = PreludeRecipe(
            command=command,
            usage=usage,
            toolchain=toolchain,
            main=main,
            files={main: text, **(headers if is_personal else {})},
            is_header=True,
            flags=words,
            search=flags.search,
            folders=folders,
            origin=str(SUPPORT if is_confined else staged.origin),
        )
        yield recipe, dict(zip(staged.sources, alike, strict=True))


def _is_harmless(flag: str, folders: list[str]) -> bool:
    return bool(HARMLESS_FLAG.match(flag)) or flag.startswith(f"-include{SUPPORT}") or flag in folders
