"""What verifying and stress testing share: finding packages, and leaving languages out of them."""

from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.formats.locate import find_packages
from pytest_veris.judge.jury.sources import canonical

from .mode import Context


def packages_at(path: Path, context: Context) -> dict[Path, Path]:
    """Where the user sees each, and the folder that it is in."""
    if found := find_packages(path, context.environment.cache):
        return found
    cure = "Name a folder or a zip with a problem.yaml, a problem.xml or an info.toml."
    raise SetupError(f"No problem package in {path}.\n{cure}")


def skipped_languages(context: Context) -> set[str]:
    languages = context.environment.languages
    return {canonical(name, languages) or languages.named(name).name for name in context.settings.skip_language}
