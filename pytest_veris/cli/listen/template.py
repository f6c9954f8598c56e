"""The user's template, from which each new problem's source is made."""

from contextlib import suppress
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.directories import config_home
from pytest_veris.judge.build.languages import Languages
from pytest_veris.text import some


def find_template(named: Path | None, folder: Path) -> Path | None:
    """The one that is named, or else the `template.*` that is nearest: there, here, or among the user's settings."""
    if named:
        if not (named := named.expanduser()).is_file():
            raise SetupError(f"There is no template at {named}.")
        return named
    languages = Languages()
    for place in (folder, Path(), config_home()):
        found = [path for path in sorted(place.glob("[Tt]emplate.*")) if languages.by_extension(path)]
        if len(found) > 1:
            raise SetupError(f"Choose the template with --template: {some([*map(str, found)])}.")
        if found:
            return found[0]
    return None


def start_source(template: Path, folder: Path) -> Path | None:
    """Unless the folder has a source in that language, under whatever name."""
    if not any(folder.glob(f"*{template.suffix}")):
        source, text = (
            folder / f"{'Main' if template.suffix == '.java' else 'sol'}{template.suffix}",
            template.read_bytes(),
        )
        with suppress(FileExistsError), source.open("xb") as file:
            file.write(text)
            return source
    return None
